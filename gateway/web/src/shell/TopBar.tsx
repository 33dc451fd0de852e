import { useQueries } from "@tanstack/react-query";
import { CircleUser, Plus, Search } from "lucide-react";
import type { CSSProperties } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { apiQuery, useApi } from "../api/queries";
import { signOut } from "../api/session";
import type { Project } from "../api/types.gen";
import { t } from "../i18n";
import { Button, Menu } from "../ui/Button";
import { openDialog } from "../ui/Dialog";
import { openPalette, Shortcuts } from "./keys";
import { useNotifications } from "./notifications";
import { lastPlace } from "./sections";
import { AddProject } from "./Start";

export function TopBar({ projects, current }: { projects: Project[]; current: Project | undefined }) {
  const inboxes = useQueries({ queries: projects.map(({ id }) => apiQuery("ListInbox", { projectId: id })) }).map(({ data }) => data);
  const me = useApi("GetCaller", {}).data;
  useNotifications(projects, inboxes);
  return (
    <header className="top-bar">
      <img src="/icon.svg" alt="Houle" />
      <nav className="project-tabs" aria-label={t("Projects")}>
        {projects.map((project, index) => {
          const waiting = inboxes[index]?.total ?? 0;
          return (
            <Link
              key={project.id}
              href={project === current ? `/p/${project.id}` : lastPlace(project.id)}
              title={project.path}
              aria-current={project === current ? "true" : undefined}
              style={{ "--tint": project.settings?.color || "var(--accent)" } as CSSProperties}
            >
              <i />
              {project.name}
              {waiting > 0 && (
                <span className="count urgent" title={t("{n} item needs you|{n} items need you", { n: waiting })}>
                  {waiting}
                </span>
              )}
            </Link>
          );
        })}
      </nav>
      <Button needs="RegisterProject" look="quiet" icon={Plus} label={t("Add project")} onClick={() => openDialog(<AddProject />)} />
      <span className="grow" />
      <Button className="search" icon={Search} aria-label={t("Search or jump to…")} onClick={openPalette}>
        <span className="wide-only">{t("Search or jump to…")}</span>
        <kbd className="wide-only">{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
      </Button>
      <Menu
        icon={CircleUser}
        label={t("Account of {name}", { name: me?.name ?? "" })}
        items={[
          { label: t("Preferences"), run: () => navigate("/preferences") },
          { needs: "ListUsers", label: t("Users"), run: () => navigate("/team") },
          { label: t("Keyboard shortcuts"), run: () => openDialog(<Shortcuts />) },
          { label: t("Sign out"), run: signOut },
        ]}
      />
    </header>
  );
}
