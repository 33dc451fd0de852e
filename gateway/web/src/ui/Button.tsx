import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { t } from "../i18n";
import { useMay, type Need } from "../state/rights";
import { report } from "./Toasts";

type Props = Omit<ComponentProps<"button">, "onClick"> & {
  icon?: LucideIcon;
  look?: "primary" | "quiet" | "danger";
  /** For a button that shows only its icon. */
  label?: string;
  /** If it returns a promise, the button is busy meanwhile and a failure is shown. */
  onClick?: () => unknown;
  /** It is left out for a user who may not do this. */
  needs?: Need;
};

export function Button({ icon: Icon, look, label, onClick, needs, children, className = "", ...rest }: Props) {
  const [busy, setBusy] = useState(false);
  if (!useMay()(needs)) return null;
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

interface MenuItem {
  label: string;
  run: () => unknown;
  danger?: boolean;
  needs?: Need;
}

export function Menu({
  items,
  label = t("More actions"),
  icon: Icon = Ellipsis,
}: {
  items: (MenuItem | false | undefined)[];
  label?: string;
  icon?: LucideIcon;
}) {
  const may = useMay();
  const offered = items.filter((item): item is MenuItem => !!item && may(item.needs));
  if (offered.length === 0) return null;
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger className="button quiet icon" aria-label={label} title={label}>
        <Icon aria-hidden />
      </Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content className="menu" align="end" sideOffset={4}>
          {offered.map((item) => (
            <Dropdown.Item
              key={item.label}
              data-tone={item.danger ? "bad" : undefined}
              onSelect={() => void Promise.resolve(item.run()).catch(report)}
            >
              {item.label}
            </Dropdown.Item>
          ))}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}
