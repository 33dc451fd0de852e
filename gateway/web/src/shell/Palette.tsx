import { Command } from "cmdk";
import { useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import { useProjects } from "../api/projects";
import { useApi } from "../api/queries";
import { t } from "../i18n";
import { prefer } from "../state/preferences";
import { useProjectId } from "../state/project";
import { closeDialog, Dialog } from "../ui/Dialog";
import { Status } from "../ui/text";
import { lastPlace, sections } from "./sections";
import { detach } from "./windows";

/** Every word typed must be there: fuzzy matching finds something in any long title. */
const matches = (_: string, search: string, keywords: string[] = []) => {
  const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  return Number(
    plain(search)
      .split(/\s+/)
      .every((part) => plain(keywords.join(" ")).includes(part)),
  );
};

export function Palette() {
  const projectId = useProjectId();
  const [search, setSearch] = useState("");
  const [, navigate] = useLocation();
  const enabled = projectId !== "";
  const projects = useProjects().data?.projects ?? [];
  const backlog = useApi("ListPlans", { projectId, backlog: true }, { enabled });
  const runs = useApi("ListRuns", { projectId, pageSize: 20 }, { enabled });
  const agents = useApi("ListAgents", { projectId }, { enabled });

  const item = (id: string, name: string, action: string | (() => unknown), aside?: ReactNode) => (
    <Command.Item
      key={id}
      value={id}
      keywords={[name]}
      onSelect={() => {
        closeDialog();
        if (typeof action === "string") navigate(action);
        else action();
      }}
    >
      <span className="grow clip">{name}</span>
      {aside}
    </Command.Item>
  );
  const group = (heading: string, items: ReactNode[]) => items.length > 0 && <Command.Group heading={heading}>{items}</Command.Group>;
  // Offered first, the search of memory would stay selected when something that matches arrives.
  const hasAll = enabled && [backlog, runs, agents].every(({ isPending }) => !isPending);
  const found = (backlog.data?.plans ?? []).filter((plan) => matches("", search, [`#${plan.number} ${plan.title}`])).slice(0, 20);

  return (
    <Dialog title={t("Search or jump to…")} className="palette" bare>
      <Command label={t("Search or jump to…")} filter={matches} loop>
        <Command.Input placeholder={t("Search or jump to…")} value={search} onValueChange={setSearch} />
        <Command.List label={t("Results")}>
          <Command.Empty>{t("Nothing matches")}</Command.Empty>
          {enabled &&
            group(
              t("Go to"),
              sections.map(({ path, name, key }) => item(path, t(name), path, <kbd>G {key.toUpperCase()}</kbd>)),
            )}
          {group(
            t("Plans"),
            found.map((plan) => item(plan.id, `#${plan.number} ${plan.title}`, `/plans/${plan.id}`, <Status value={plan.status} />)),
          )}
          {group(
            t("Runs"),
            (runs.data?.runs ?? []).map((run) => item(run.id, run.title, `/runs/${run.id}`, <Status value={run.state} />)),
          )}
          {group(
            t("Agents"),
            (agents.data?.agents ?? []).map(({ name }) => item(`agent/${name}`, t("Talk to {name}", { name }), `/agents?agent=${name}`)),
          )}
          {group(
            t("Projects"),
            projects.filter(({ id }) => id !== projectId).map(({ id, name }) => item(id, name, `~${lastPlace(id)}`)),
          )}
          {group(t("Actions"), [
            item("detach", t("Open in its own window"), () => detach()),
            item("light", t("Use the light theme"), () => prefer({ theme: "light" })),
            item("dark", t("Use the dark theme"), () => prefer({ theme: "dark" })),
            item("en", "English", () => prefer({ language: "en" })),
            item("fr", "Français", () => prefer({ language: "fr" })),
            item("preferences", t("Preferences"), "~/preferences"),
          ])}
          {hasAll &&
            search &&
            group(t("Memory"), [
              item(`recall/${search}`, t("Search memory for “{text}”", { text: search }), `/memory?q=${encodeURIComponent(search)}`),
            ])}
        </Command.List>
      </Command>
    </Dialog>
  );
}
