import { useEffect, useRef, useState } from "react";
import { call } from "../../api/client";
import { watch } from "../../api/socket";
import type { Conversation, ConversationUpdate, TranscriptEntry } from "../../api/types.gen";
import { report } from "../../ui/Toasts";

export interface Which {
  projectId: string;
  agent: string;
}

/** One that is stopping still has its program. */
export const hasEnded = (conversation: Conversation | undefined) =>
  conversation?.state !== "CONVERSATION_STATE_RUNNING" && conversation?.state !== "CONVERSATION_STATE_STOPPING";

type Log = Partial<ConversationUpdate> & { error?: unknown };

const pageSize = 200;

/** A chat's last page and all that follows it. Earlier pages are read on demand. */
export function useChatLog({ projectId, agent }: Which, exists: boolean) {
  const [log, setLog] = useState<Log>({});
  const [tries, setTries] = useState(0);
  const reading = useRef(false);

  useEffect(() => {
    setLog(exists ? {} : { entries: [] });
    if (!exists) return;
    let stop = () => {};
    let left = false;
    const fail = (error: unknown) => setLog((shown) => ({ ...shown, error }));
    const follow = (entries: TranscriptEntry[]) => {
      let after = entries.at(-1)?.number;
      setLog({ entries });
      stop = watch("WatchConversation", {
        request: () => ({ projectId, agent, after }),
        onEnd: fail,
        onReply: (update) => {
          after = update.entries.at(-1)?.number ?? after;
          setLog((shown) => ({
            ...update,
            entries: update.entries.length > 0 ? (shown.entries ?? []).concat(update.entries) : shown.entries,
          }));
        },
      });
    };
    call("ListChatEntries", { projectId, agent, pageSize }).then(
      ({ entries }) => left || follow(entries),
      (error) => left || fail(error),
    );
    return () => {
      left = true;
      stop();
    };
  }, [projectId, agent, exists, tries]);

  const readEarlier = () => {
    const before = log.entries?.[0]?.number ?? 1;
    if (before === 1 || reading.current) return;
    reading.current = true;
    void call("ListChatEntries", { projectId, agent, before, pageSize })
      .then(
        ({ entries }) =>
          setLog((shown) => (shown.entries?.[0]?.number === before ? { ...shown, entries: entries.concat(shown.entries) } : shown)),
        report,
      )
      .finally(() => (reading.current = false));
  };
  return { ...log, readEarlier, retry: () => setTries(tries + 1) };
}
