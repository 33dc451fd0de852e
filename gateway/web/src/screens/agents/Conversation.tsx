import { Square } from "lucide-react";
import { lazy, Suspense } from "react";
import { send, useApi } from "../../api/queries";
import type { Agent } from "../../api/types.gen";
import { t } from "../../i18n";
import { cost } from "../../i18n/format";
import { useKept } from "../../state/kept";
import { preferences } from "../../state/preferences";
import { useProjectId } from "../../state/project";
import { useMay } from "../../state/rights";
import { useStore } from "../../state/store";
import { Button, Menu } from "../../ui/Button";
import { confirm, openDialog } from "../../ui/Dialog";
import { Segments } from "../../ui/fields";
import { Loaded, Loading } from "../../ui/states";
import { Status } from "../../ui/text";
import { AgentDialog } from "./AgentDialog";
import { Chat } from "./Chat";
import { hasEnded } from "./chatLog";

const Terminal = lazy(() => import("./Terminal"));

/** One agent's chat or terminal. Looking at either starts nothing. */
export function Conversation({ agent }: { agent: Agent }) {
  const projectId = useProjectId();
  const which = { projectId, agent: agent.name };
  const query = useApi("ListConversations", { projectId });
  const conversation = query.data?.conversations.find((held) => held.agent === agent.name);
  const isRunning = conversation?.state === "CONVERSATION_STATE_RUNNING";
  const usual = useStore(preferences).terminal ? "terminal" : "chat";
  const [chosen, choose] = useKept(
    `view/${agent.name}`,
    hasEnded(conversation) ? usual : conversation?.kind === "CONVERSATION_KIND_TERMINAL" ? "terminal" : "chat",
  );
  const hasTerminal = useMay()("WatchTerminal") && agent.hasTerminal;
  const view = !hasTerminal ? "chat" : !agent.canChat ? "terminal" : chosen;
  const kind = view === "chat" ? "CONVERSATION_KIND_CHAT" : "CONVERSATION_KIND_TERMINAL";

  const forget = () =>
    confirm(t("Delete this conversation?"), t("Its transcript, images and draft are removed."), t("Delete"), () =>
      send("DeleteConversation", which),
    );
  const remove = () =>
    confirm(t("Delete “{name}”?", { name: agent.name }), t("Its conversation stops, and the transcript stays."), t("Delete"), () =>
      send("DeleteAgent", { projectId, name: agent.name }),
    );
  return (
    <section className="talk" aria-label={agent.name}>
      <header className="talk-header">
        <h2 className="clip">{agent.name}</h2>
        {conversation && <Status value={isRunning && conversation.working ? "AGENT_STATE_BUSY" : conversation.state} />}
        {conversation?.usage?.costUsd !== undefined && <small>{cost(conversation.usage)}</small>}
        <span className="grow" />
        {agent.canChat && hasTerminal && (
          <Segments
            label={t("View")}
            value={view}
            onChange={choose}
            options={[
              ["chat", t("Chat")],
              ["terminal", t("Terminal")],
            ]}
          />
        )}
        {isRunning && (
          <Button needs="StopConversation" icon={Square} onClick={() => send("StopConversation", which)}>
            {t("Stop")}
          </Button>
        )}
        <Menu
          items={[
            conversation && {
              needs: "OpenConversation",
              label: t("Start afresh"),
              run: () => send("OpenConversation", { ...which, kind, fresh: true }),
            },
            { needs: "PutAgent", label: t("Edit the agent"), run: () => openDialog(<AgentDialog agent={agent} />) },
            conversation && { needs: "DeleteConversation", label: t("Delete the conversation"), danger: true, run: forget },
            !agent.implied && { needs: "DeleteAgent", label: t("Delete the agent"), danger: true, run: remove },
          ]}
        />
      </header>
      <Loaded query={query}>
        {() =>
          view === "chat" ? (
            <Chat which={which} conversation={conversation} />
          ) : (
            <Suspense
              fallback={
                <div className="unanswered">
                  <Loading />
                </div>
              }
            >
              <Terminal which={which} conversation={conversation} />
            </Suspense>
          )
        }
      </Loaded>
    </section>
  );
}
