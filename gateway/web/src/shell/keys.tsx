import { useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Project } from "../api/types.gen";
import { t } from "../i18n";
import { Dialog, hasDialog, openDialog } from "../ui/Dialog";
import { Palette } from "./Palette";
import { lastPlace, sections } from "./sections";

export const openPalette = () => hasDialog() || openDialog(<Palette />);

let pressedG = -Infinity;

export function useShortcuts(projects: Project[], current: Project | undefined) {
  useEffect(() => {
    const press = (event: KeyboardEvent) => {
      const target = event.target as HTMLElement;
      if (event.key === "k" && (event.ctrlKey || event.metaKey) && !target.closest(".xterm")) {
        event.preventDefault();
        return openPalette();
      }
      if (
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        hasDialog() ||
        target.closest("input:not([type=radio]), textarea, select, [role=menu]")
      )
        return;
      if (event.timeStamp - pressedG < 1500) {
        const section = sections.find(({ key }) => key === event.key);
        const project = projects[Number(event.key) - 1];
        if (section && current) navigate(`/p/${current.id}${section.path}`);
        else if (project) navigate(lastPlace(project.id));
      }
      if (event.key === "?") openDialog(<Shortcuts />);
      if (event.key !== "Shift") pressedG = event.key === "g" ? event.timeStamp : -Infinity;
    };
    window.addEventListener("keydown", press);
    return () => window.removeEventListener("keydown", press);
  }, [projects, current]);
}

export function Shortcuts() {
  const rows: [string, string[]][] = [
    [t("Search or jump to…"), ["Ctrl K"]],
    ...sections.map(({ name, key }): [string, string[]] => [t(name), ["G", key.toUpperCase()]]),
    [t("Switch project"), ["G", "1–9"]],
    [t("Submit a form"), ["Ctrl ↵"]],
    [t("Leave a terminal"), ["Ctrl ⇧ ."]],
    [t("Keyboard shortcuts"), ["?"]],
  ];
  return (
    <Dialog title={t("Keyboard shortcuts")}>
      <ul className="stack tight">
        {rows.map(([name, keys]) => (
          <li key={name} className="row">
            <span className="grow">{name}</span>
            {keys.map((key, index) => (
              <kbd key={index}>{key}</kbd>
            ))}
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
