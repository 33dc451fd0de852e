import { X } from "lucide-react";
import { t } from "../i18n";
import { Store, useStore } from "../state/store";
import { Sentence } from "./text";

interface Toast {
  text: string;
  tone?: "warning" | "bad";
  retry?: () => void;
}

const toasts = new Store<Toast[]>([]);
const dismiss = (toast: Toast) => toasts.set(toasts.get().filter((other) => other !== toast));

/** A warning or a failure stays until it is dismissed. */
export function toast(added: Toast) {
  toasts.set([
    ...toasts
      .get()
      .filter(({ text }) => text !== added.text)
      .slice(-3),
    added,
  ]);
  if (!added.tone) setTimeout(() => dismiss(added), 5000);
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export const report = (error: unknown) => toast({ text: messageOf(error), tone: "bad" });

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useStore(toasts).map((shown) => (
        <div key={shown.text} className="toast" role={shown.tone ? "alert" : "status"} data-tone={shown.tone ?? "good"}>
          <p className="grow">
            <Sentence text={shown.text} />
          </p>
          {shown.retry && (
            <button
              className="button"
              onClick={() => {
                dismiss(shown);
                shown.retry?.();
              }}
            >
              {t("Try again")}
            </button>
          )}
          <button className="button quiet icon" aria-label={t("Dismiss")} onClick={() => dismiss(shown)}>
            <X aria-hidden />
          </button>
        </div>
      ))}
    </div>
  );
}
