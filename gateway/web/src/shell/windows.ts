import { t } from "../i18n";
import { toast } from "../ui/Toasts";

const prefix = "houle-panel";

/** A detached window shows one panel, without the tabs and the menu. Its name outlasts a reload. */
export const isDetached = window.name.startsWith(prefix);

export function detach(address = location.pathname + location.search) {
  const opened = window.open(address, prefix + address, "popup,width=1100,height=780");
  if (opened) opened.focus();
  else toast({ text: t("The browser blocked the window. Allow pop-ups for this address."), tone: "bad", retry: () => detach(address) });
}
