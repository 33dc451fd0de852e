import { SendHorizontal } from "lucide-react";
import { useState, type ClipboardEvent, type KeyboardEvent, type ReactNode } from "react";
import { t } from "../i18n";
import { useMay, type Need } from "../state/rights";
import { Button } from "../ui/Button";
import type { Bound } from "../ui/fields";
import { Failure } from "../ui/states";

interface Props extends Bound<string> {
  label: string;
  /** A user who may not send sees only what stands above the box. */
  needs: Need;
  onSend: () => Promise<unknown>;
  onImages?: (images: File[]) => Promise<unknown>;
  /** There is something to send even without words. */
  hasAttachment?: boolean;
  actions?: ReactNode;
  /** Shown above the box. */
  children?: ReactNode;
}

/** A box for a message. Enter sends it, and a failure leaves it there. */
export function Composer({ label, value, onChange, needs, onSend, onImages, hasAttachment, actions, children }: Props) {
  const [error, setError] = useState<unknown>();
  const [busy, setBusy] = useState(false);
  if (!useMay()(needs)) return <div className="composer">{children}</div>;
  const ready = !busy && (value.trim() !== "" || hasAttachment);
  const attempt = (action: () => Promise<unknown>) => {
    setError(undefined);
    setBusy(true);
    void action()
      .catch(setError)
      .finally(() => setBusy(false));
  };
  const press = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (ready) attempt(onSend);
  };
  const paste = (event: ClipboardEvent) => {
    const images = [...event.clipboardData.files].filter(({ type }) => type.startsWith("image/"));
    if (!onImages || images.length === 0) return;
    event.preventDefault();
    attempt(() => onImages(images));
  };
  return (
    <div className="composer">
      {error !== undefined && <Failure error={error} />}
      {children}
      <div className="box">
        <textarea
          aria-label={label}
          placeholder={label}
          rows={1}
          value={value}
          readOnly={busy}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={press}
          onPaste={paste}
        />
        {actions}
        <Button look="primary" icon={SendHorizontal} label={t("Send")} disabled={!ready} onClick={() => attempt(onSend)} />
      </div>
    </div>
  );
}
