import { Puzzle } from "lucide-react";
import { Link, useLocation } from "wouter";
import { useApi } from "../api/queries";
import { t } from "../i18n";
import { useProjectId } from "../state/project";
import { sections } from "./sections";

export function Sidebar() {
  const projectId = useProjectId();
  const [place] = useLocation();
  const waiting = useApi("ListInbox", { projectId }).data?.total ?? 0;
  const plugins = useApi("ListPlugins", { projectId }).data?.plugins ?? [];
  const current = (path: string) => ((path === "/" ? place === path : place.startsWith(path)) ? "page" : undefined);
  return (
    <nav className="sidebar" aria-label={t("Sections")}>
      {sections.map(({ path, name, icon: Icon }) => (
        <Link key={path} href={path} aria-current={current(path)}>
          <Icon aria-hidden />
          <span className="name">{t(name)}</span>
          {path === "/" && waiting > 0 && <span className="count urgent">{waiting}</span>}
        </Link>
      ))}
      {plugins.flatMap(({ id, enabled, panels }) =>
        panels.map(
          ({ id: panel, title }) =>
            enabled && (
              <Link key={`${id}/${panel}`} href={`/panels/${id}/${panel}`} aria-current={current(`/panels/${id}/${panel}`)}>
                <Puzzle aria-hidden />
                <span className="name clip">{title}</span>
              </Link>
            ),
        ),
      )}
    </nav>
  );
}
