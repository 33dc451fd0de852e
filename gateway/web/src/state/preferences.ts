import { useEffect } from "react";
import { send, useApi } from "../api/queries";
import type { Preferences } from "../api/types.gen";
import { loadLanguage } from "../i18n";
import { report } from "../ui/Toasts";
import { Store } from "./store";

const storageKey = "preferences";

/** The server keeps each user's. This browser keeps a copy, to start in the right theme and to tell its other windows. */
export const preferences = new Store<Preferences>({ theme: "", language: "", terminal: false });

export async function applyPreferences() {
  const chosen = { ...preferences.get(), ...(JSON.parse(localStorage.getItem(storageKey) ?? "{}") as Partial<Preferences>) };
  const spoken = chosen.language || navigator.languages.find((tag) => /^(en|fr)\b/.test(tag));
  document.documentElement.dataset.theme = chosen.theme;
  preferences.set(chosen);
  await loadLanguage(spoken?.startsWith("fr") ? "fr" : "en");
}

function adopt(chosen: Preferences) {
  localStorage.setItem(storageKey, JSON.stringify(chosen));
  void applyPreferences();
}

let saving: Promise<unknown> = Promise.resolve();
let changedHere = false;

export function prefer(change: Partial<Preferences>) {
  const chosen = { ...preferences.get(), ...change };
  changedHere = true;
  adopt(chosen);
  saving = saving.then(() => send("SetPreferences", chosen)).catch(report);
}

/** Takes on what the user chose in another browser, unless they have chosen again since this window opened. */
export function useStoredPreferences() {
  const stored = useApi("GetPreferences", {}).data;
  useEffect(() => void (stored && !changedHere && adopt(stored)), [stored]);
}

window.addEventListener("storage", (event) => {
  if (event.key !== storageKey) return;
  changedHere = true;
  void applyPreferences();
});
