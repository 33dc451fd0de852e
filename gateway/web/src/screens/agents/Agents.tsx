import { Bot, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Method } from "../../api/client";
import { useApi } from "../../api/queries";
import { t } from "../../i18n";
import { word } from "../../i18n/words";
import { useParam, useProjectId } from "../../state/project";
import { useMay } from "../../state/rights";
import { Button } from "../../ui/Button";
import { openDialog } from "../../ui/Dialog";
import { Page, Tabs } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Status } from "../../ui/text";
import { AgentDialog } from "./AgentDialog";
import { Background, CommandDialog } from "./Background";
import { Conversation } from "./Conversation";
import { ProjectPermissions } from "./Permissions";
import { ProfileDialog, Profiles } from "./Profiles";
import { SecretDialog, Secrets } from "./Secrets";

interface View {
  name: string;
  label: string;
  body: ReactNode;
  action?: ReactNode;
}

export default function Agents({ tab = "" }: { tab?: string }) {
  const may = useMay();
  const add = (needs: Method, label: string, dialog: ReactNode) => (
    <Button needs={needs} look="primary" icon={Plus} onClick={() => openDialog(dialog)}>
      {label}
    </Button>
  );
  const views: View[] = [
    { name: "", label: t("Conversations"), body: <Team />, action: add("PutAgent", t("New agent"), <AgentDialog />) },
    {
      name: "background",
      label: t("Background"),
      body: <Background />,
      action: add("StartBackgroundTask", t("Run a command"), <CommandDialog />),
    },
    { name: "profiles", label: t("Profiles"), body: <Profiles />, action: add("PutProfile", t("New profile"), <ProfileDialog />) },
    { name: "permissions", label: t("Permissions"), body: <ProjectPermissions /> },
  ];
  if (may("ListSecrets"))
    views.push({ name: "secrets", label: t("Secrets"), body: <Secrets />, action: add("PutSecret", t("New secret"), <SecretDialog />) });
  const { name, body, action } = views.find(({ name }) => name === tab) ?? views[0]!;
  return (
    <Page
      title={t("Agents")}
      bar={<Tabs base="/agents" current={name} tabs={views.map(({ name, label }) => [name, label])} />}
      fill={name === "" || name === "background"}
      narrow={name === "permissions"}
      actions={action}
    >
      {body}
    </Page>
  );
}

function Team() {
  const [chosen, choose] = useParam("agent");
  return (
    <Loaded query={useApi("ListAgents", { projectId: useProjectId() })}>
      {({ agents }) => {
        const current = agents.find(({ name }) => name === chosen) ?? agents[0];
        if (!current) {
          return (
            <Empty
              icon={Bot}
              title={t("No agent is installed")}
              text={t("Install Claude Code, Codex, OpenCode or Gemini CLI, or add a profile for an endpoint or a command.")}
            >
              <Link className="button" href="/agents/profiles">
                {t("Profiles")}
              </Link>
            </Empty>
          );
        }
        return (
          <div className="team">
            <nav className="roster" aria-label={t("Agents")}>
              {agents.map((agent) => (
                <button key={agent.name} aria-pressed={agent === current} onClick={() => choose(agent.name)}>
                  <span className="row">
                    <span className="title grow clip">{agent.name}</span>
                    <Status value={agent.state} />
                  </span>
                  <small className="clip wide-only">{agent.description || agent.model || word(agent.adapter)}</small>
                </button>
              ))}
            </nav>
            <Conversation key={current.name} agent={current} />
          </div>
        );
      }}
    </Loaded>
  );
}
