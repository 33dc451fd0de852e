import { language, t } from ".";
import type { Usage } from "../api/types.gen";

/** The browser's own regional habits, where they are of the chosen language. */
const locale = () => navigator.languages.find((tag) => tag.startsWith(language.get())) ?? language.get();

const dateFormats = new Map<string, Intl.DateTimeFormat>();

// Making a format costs far more than using one, and a transcript uses many.
function formatDate(at: string | number, options: Intl.DateTimeFormatOptions) {
  const key = locale() + JSON.stringify(options);
  if (!dateFormats.has(key)) dateFormats.set(key, new Intl.DateTimeFormat(locale(), options));
  return dateFormats.get(key)!.format(new Date(at));
}

export const dateTime = (at: string | number, timeZone?: string) => formatDate(at, { dateStyle: "medium", timeStyle: "short", timeZone });

export function clock(at: string | number) {
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  return formatDate(
    at,
    isToday
      ? { timeStyle: "medium", hourCycle: "h23" }
      : { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" },
  );
}

export function relative(at: string | number, now: number) {
  const minutes = (new Date(at).getTime() - now) / 60_000;
  const format = new Intl.RelativeTimeFormat(locale(), { numeric: "auto", style: "short" });
  if (Math.abs(minutes) < 1) return format.format(0, "second");
  if (Math.abs(minutes) < 60) return format.format(Math.round(minutes), "minute");
  if (Math.abs(minutes) < 24 * 60) return format.format(Math.round(minutes / 60), "hour");
  return Math.abs(minutes) < 30 * 24 * 60 ? format.format(Math.round(minutes / 24 / 60), "day") : formatDate(at, { dateStyle: "medium" });
}

/** Reads protobuf's "1.5s". */
export const seconds = (duration: string | undefined) => parseFloat(duration ?? "0");

export function span(total: number) {
  if (total < 10) return `${Math.max(total, 0).toLocaleString(locale(), { maximumFractionDigits: 1 })} s`;
  const whole = Math.round(total);
  if (whole < 60) return `${whole} s`;
  const [large, unit, small] =
    whole < 3600 ? [Math.floor(whole / 60), "min", whole % 60] : [Math.floor(whole / 3600), "h", Math.floor(whole / 60) % 60];
  return small ? `${large} ${unit} ${String(small).padStart(2, "0")}` : `${large} ${unit}`;
}

export const dollars = (amount: number) =>
  amount.toLocaleString(locale(), { style: "currency", currency: "USD", currencyDisplay: "narrowSymbol" });

export const compact = (count: number) => count.toLocaleString(locale(), { notation: "compact" });

export const percent = (share: number) => share.toLocaleString(locale(), { style: "percent" });

/** An unknown cost is never shown as zero. */
export function cost(usage: Usage | undefined) {
  if (usage?.costUsd === undefined) return t("Unknown");
  return (usage.partial ? "≥ " : usage.estimate ? "≈ " : "") + dollars(usage.costUsd);
}

export const shortHash = (hash: string) => hash.slice(0, 8);
