import { useState, type KeyboardEvent, type ReactNode } from "react";
import { refreshAll } from "../api/queries";
import { t } from "../i18n";
import { useKept } from "../state/kept";
import { useMay, type Need } from "../state/rights";
import { Button } from "./Button";
import { Failure } from "./states";
import { toast } from "./Toasts";

export interface FormProps {
  submit: string;
  onSubmit: () => unknown;
  children?: ReactNode;
  /** Shown before the submit button. */
  actions?: ReactNode;
  disabled?: boolean;
  danger?: boolean;
  className?: string;
}

/** A form that shows its failure in place and keeps what was typed. Ctrl+Enter submits it from any field. */
export function Form({ submit, onSubmit, children, actions, disabled, danger, className = "" }: FormProps) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const run = async () => {
    setBusy(true);
    setError(undefined);
    try {
      await onSubmit();
    } catch (failure) {
      setError(failure);
    }
    setBusy(false);
  };
  const shortcut = (event: KeyboardEvent<HTMLFormElement>) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.stopPropagation();
    event.currentTarget.requestSubmit();
  };
  return (
    <form
      className={`form ${className}`}
      onKeyDown={shortcut}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        if (!busy && !disabled) void run();
      }}
    >
      {children}
      {error !== undefined && <Failure error={error} />}
      <div className="form-actions">
        {actions}
        <Button type="submit" look={danger ? "danger" : "primary"} aria-busy={busy} disabled={disabled}>
          {submit}
        </Button>
      </div>
    </form>
  );
}

interface EditorProps<T> {
  name: string;
  saved: T;
  /** A user who may not save can only read. */
  needs: Need;
  save: (value: T) => Promise<unknown>;
  children: (value: T, onChange: (value: T) => void) => ReactNode;
}

/** Edits something in place. It follows the saved value until it is changed, and keeps changes until they are saved. */
export function Editor<T>({ name, saved, needs, save, children }: EditorProps<T>) {
  const [value, setValue] = useKept(`editor/${name}`, saved);
  if (!useMay()(needs))
    return (
      <fieldset className="form" disabled>
        {children(saved, setValue)}
      </fieldset>
    );
  const submit = async () => {
    await save(value);
    await refreshAll();
    setValue(undefined);
    toast({ text: t("Saved.") });
  };
  return (
    <Form
      submit={t("Save")}
      onSubmit={submit}
      disabled={value === saved}
      actions={
        value !== saved && (
          <Button look="quiet" onClick={() => setValue(undefined)}>
            {t("Discard changes")}
          </Button>
        )
      }
    >
      {children(value, setValue)}
    </Form>
  );
}
