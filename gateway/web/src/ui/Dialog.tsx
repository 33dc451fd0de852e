import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { t } from "../i18n";
import { Store, useStore } from "../state/store";
import { Button } from "./Button";
import { Form, type FormProps } from "./Form";
import { Sentence } from "./text";

const stack = new Store<ReactNode[]>([]);

/** Shows a dialog, above any that is open. */
export const openDialog = (dialog: ReactNode) => stack.set([...stack.get(), dialog]);

export const closeDialog = () => stack.set(stack.get().slice(0, -1));

export const closeDialogs = () => stack.set([]);

export const hasDialog = () => stack.get().length > 0;

/** Where dialogs are rendered, which decides the project and the routes that they see. */
export function Dialogs() {
  return useStore(stack).map((dialog, depth) => (
    <div key={depth} hidden>
      {dialog}
    </div>
  ));
}

interface Props {
  title: string;
  className?: string;
  /** Has no header, and closes on a click outside. */
  bare?: boolean;
  children: ReactNode;
}

export function Dialog({ title, className = "", bare, children }: Props) {
  const [opener] = useState(document.activeElement as HTMLElement | null);
  return (
    <Radix.Root open onOpenChange={closeDialog}>
      <Radix.Portal>
        <Radix.Overlay className="overlay">
          <Radix.Content
            className={`dialog ${className}`}
            aria-describedby={undefined}
            onInteractOutside={(event) => bare || event.preventDefault()}
            onCloseAutoFocus={() => opener?.focus()}
          >
            <Radix.Title className={bare ? "unseen" : undefined}>{title}</Radix.Title>
            {children}
            {!bare && <Button look="quiet" className="close" icon={X} label={t("Close")} onClick={closeDialog} />}
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** A dialog that closes once its form has been accepted, unless `onSubmit` answers "stay". */
export function FormDialog({ title, wide, onSubmit, actions, ...form }: FormProps & { title: string; wide?: boolean }) {
  return (
    <Dialog title={title} className={wide ? "wide" : undefined}>
      <Form
        {...form}
        onSubmit={async () => (await onSubmit()) === "stay" || closeDialog()}
        actions={
          <>
            {actions}
            <Button onClick={closeDialog}>{t("Cancel")}</Button>
          </>
        }
      />
    </Dialog>
  );
}

/** Asks before something that cannot be undone. */
export function confirm(title: string, consequence: string, action: string, run: () => Promise<unknown>) {
  openDialog(
    <FormDialog title={title} submit={action} danger onSubmit={run}>
      <p>
        <Sentence text={consequence} />
      </p>
    </FormDialog>,
  );
}
