import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { t } from "../i18n";
import { report } from "./Toasts";

type Props = Omit<ComponentProps<"button">, "onClick"> & {
  icon?: LucideIcon;
  look?: "primary" | "quiet" | "danger";
  /** For a button that shows only its icon. */
  label?: string;
  /** If it returns a promise, the button is busy meanwhile and a failure is shown. */
  onClick?: () => unknown;
};

export function Button({ icon: Icon, look, label, onClick, children, className = "", ...rest }: Props) {
  const [busy, setBusy] = useState(false);
  const click = () => {
    const result = busy ? undefined : onClick?.();
    if (!(result instanceof Promise)) return;
    setBusy(true);
    void result.catch(report).finally(() => setBusy(false));
  };
  return (
    <button
      type="button"
      className={`button ${look ?? ""} ${label ? "icon" : ""} ${className}`}
      aria-label={label}
      title={label}
      aria-busy={busy}
      onClick={click}
      {...rest}
    >
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export type MenuItem = { label: string; run: () => unknown; danger?: boolean } | false | undefined;

export function Menu({
  items,
  label = t("More actions"),
  icon: Icon = Ellipsis,
}: {
  items: MenuItem[];
  label?: string;
  icon?: LucideIcon;
}) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger className="button quiet icon" aria-label={label} title={label}>
        <Icon aria-hidden />
      </Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content className="menu" align="end" sideOffset={4}>
          {items.map(
            (item) =>
              item && (
                <Dropdown.Item
                  key={item.label}
                  data-tone={item.danger ? "bad" : undefined}
                  onSelect={() => void Promise.resolve(item.run()).catch(report)}
                >
                  {item.label}
                </Dropdown.Item>
              ),
          )}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}
