import { Bot, Plus } from "lucide-react";
import { Link } from "wouter";
import { useApi } from "../../api/queries";
import { t } from "../../i18n";
import { word } from "../../i18n/words";
import { useParam, useProjectId } from "../../state/project";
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

export default function Agents({ tab = "" }: { tab?: string }) {
  const views = {
    "": { body: <Team />, add: t("New agent"), dialog: <AgentDialog /> },
    background: { body: <Background />, add: t("Run a command"), dialog: <CommandDialog /> },
    profiles: { body: <Profiles />, add: t("New profile"), dialog: <ProfileDialog /> },
    permissions: { body: <ProjectPermissions />, add: "", dialog: undefined },
    secrets: { body: <Secrets />, add: t("New secret"), dialog: <SecretDialog /> },
  };
  const { body, add, dialog } = views[tab as keyof typeof views] ?? views[""];
  const tabs = (
    <Tabs
      base="/agents"
      current={tab}
      tabs={[
        ["", t("Conversations")],
        ["background", t("Background")],
        ["profiles", t("Profiles")],
        ["permissions", t("Permissions")],
        ["secrets", t("Secrets")],
      ]}
    />
  );
  return (
    <Page
      title={t("Agents")}
      bar={tabs}
      fill={tab === "" || tab === "background"}
      narrow={tab === "permissions"}
      actions={
        add && (
          <Button look="primary" icon={Plus} onClick={() => openDialog(dialog)}>
            {add}
          </Button>
        )
      }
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
