import { Store } from "../state/store";
import type { french } from "./french";

export type Language = "en" | "fr";
/** A phrase is its own English text, and the compiler refuses one that has no French. */
export type Phrase = keyof typeof french;

export const language = new Store<Language>("en");
let dictionary: Partial<Record<Phrase, string>> = {};

export async function loadLanguage(chosen: Language) {
  dictionary = chosen === "fr" ? (await import("./french")).french : {};
  document.documentElement.lang = chosen;
  language.set(chosen);
}

/** Translates a phrase and fills in its `{values}`. One written "singular|plural" follows the value `n`. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const forms = (dictionary[phrase] ?? phrase).split("|");
  const plural = forms.length > 1 && new Intl.PluralRules(language.get()).select(Number(values.n)) !== "one";
  return forms[plural ? 1 : 0]!.replace(/\{(\w+)\}/g, (_, name: string) => (values[name] ?? "").toLocaleString(language.get()));
}
