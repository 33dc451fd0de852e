import { ImagePlus, MessageSquare, Square, X } from "lucide-react";
import { useCallback, useEffect, useEffectEvent, useRef } from "react";
import { call, fileToBase64 } from "../../api/client";
import { send, useApi } from "../../api/queries";
import type { Conversation, Draft } from "../../api/types.gen";
import { t } from "../../i18n";
import { useKept } from "../../state/kept";
import { useMay } from "../../state/rights";
import { Composer } from "../../transcript/Composer";
import { Transcript, Working } from "../../transcript/Transcript";
import { Button } from "../../ui/Button";
import { chooseFile } from "../../ui/files";
import { Empty, Failure, Loading, Notice } from "../../ui/states";
import { Markdown } from "../../ui/text";
import { Asked } from "./Answers";
import { useChatLog, type Which } from "./chatLog";

const noDraft: Draft = { text: "", imageIds: [] };

export function Chat({ which, conversation: listed }: { which: Which; conversation: Conversation | undefined }) {
  const { projectId, agent } = which;
  const log = useChatLog(which, listed !== undefined);
  const conversation = log.conversation ?? listed;
  const [draft, setDraft, cancelSaving] = useDraft(which, conversation);
  const image = useCallback(
    (imageId: string) => <Picture key={imageId} projectId={projectId} agent={agent} imageId={imageId} />,
    [projectId, agent],
  );

  const mayTalk = useMay()("SendChatMessage");
  const open = () => send("OpenConversation", { ...which, kind: "CONVERSATION_KIND_CHAT" });
  const say = async () => {
    await cancelSaving();
    if (conversation?.state !== "CONVERSATION_STATE_RUNNING" || conversation.kind !== "CONVERSATION_KIND_CHAT") await open();
    await call("SendChatMessage", { ...which, ...draft });
    setDraft(noDraft);
  };
  const attach = async (files: File[]) => {
    if (!conversation) await open();
    const added = await Promise.all(files.map(async (file) => call("AddImage", { ...which, data: await fileToBase64(file) })));
    setDraft({ ...draft, imageIds: [...draft.imageIds, ...added.map(({ id }) => id)] });
  };
  const actions = (
    <>
      <Button look="quiet" icon={ImagePlus} label={t("Attach an image")} onClick={() => chooseFile((file) => attach([file]), "image/*")} />
      {conversation?.working && <Button icon={Square} label={t("Interrupt")} onClick={() => send("InterruptChat", which)} />}
    </>
  );

  return (
    <>
      {!log.entries ? (
        <div className="unanswered grow">{!log.error && <Loading />}</div>
      ) : log.entries.length === 0 && !conversation?.working ? (
        <Empty
          icon={MessageSquare}
          title={mayTalk ? t("Talk to {name}", { name: agent }) : t("Nothing here yet")}
          text={
            mayTalk ? t("It works in your checkout, with this project's memory and permissions. Your first message starts it.") : undefined
          }
        />
      ) : (
        <Transcript entries={log.entries} image={image} onTop={log.readEarlier}>
          {log.partial && (
            <div className="entry">
              <time />
              <div className="grow">
                <Markdown text={log.partial} />
              </div>
            </div>
          )}
          {conversation?.working && <Working text={conversation.waiting ? t("Waiting") : undefined} />}
        </Transcript>
      )}
      <Composer
        needs="SendChatMessage"
        label={t("Message {name}", { name: agent })}
        value={draft.text}
        onChange={(text) => setDraft({ ...draft, text })}
        onSend={say}
        onImages={attach}
        hasAttachment={draft.imageIds.length > 0}
        actions={actions}
      >
        {!!log.error && <Failure error={log.error} retry={log.retry} />}
        {conversation?.error && <Notice tone="bad" text={conversation.error} />}
        <Asked questions={log.questions ?? []} />
        {draft.imageIds.length > 0 && (
          <div className="row wrap">
            {draft.imageIds.map((id) => (
              <span key={id} className="attachment">
                {image(id)}
                <Button
                  needs="SaveDraft"
                  icon={X}
                  label={t("Remove")}
                  onClick={() => setDraft({ ...draft, imageIds: draft.imageIds.filter((other) => other !== id) })}
                />
              </span>
            ))}
          </div>
        )}
      </Composer>
    </>
  );
}

/** What is typed is kept in this window at once, and on the server after a pause, for other windows and other days. */
function useDraft(which: Which, conversation: Conversation | undefined) {
  const [typed, setDraft] = useKept<Draft | undefined>(`draft/${which.agent}`, undefined);
  const saving = useRef<{ timer?: number; call?: Promise<unknown> }>({});
  const exists = conversation !== undefined;
  // If it fails, this window still has the draft.
  const save = useEffectEvent(() => (saving.current.call = call("SaveDraft", { ...which, draft: typed }).catch(() => undefined)));
  useEffect(() => {
    if (!typed || !exists) return;
    const timer = (saving.current.timer = window.setTimeout(() => void save(), 400));
    return () => clearTimeout(timer);
  }, [typed, exists]);
  // A save that arrived after its message would bring the draft back.
  const cancel = async () => {
    clearTimeout(saving.current.timer);
    await saving.current.call;
  };
  return [typed ?? conversation?.draft ?? noDraft, setDraft, cancel] as const;
}

function Picture(which: Which & { imageId: string }) {
  const image = useApi("GetImage", which).data;
  return <img className="picture" alt={t("Attached image")} src={image && `data:${image.mediaType};base64,${image.data}`} />;
}
