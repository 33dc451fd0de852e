import { useEffect } from "react";
import type { ApiError } from "../api/client";
import { watch } from "../api/socket";
import type { TranscriptEntry } from "../api/types.gen";
import { useProjectId } from "../state/project";
import { Store, useStore } from "../state/store";

interface Transcript {
  /** Absent until the first page has come. */
  entries?: TranscriptEntry[];
  complete?: boolean;
  error?: ApiError;
}

const mostKept = 8;
const transcripts = new Map<string, Store<Transcript>>();

/** The latest few stay in memory, so that coming back to one reads only what is new. */
function storeOf(jobId: string) {
  const store = transcripts.get(jobId) ?? new Store<Transcript>({});
  transcripts.delete(jobId);
  transcripts.set(jobId, store);
  if (transcripts.size > mostKept) transcripts.delete(transcripts.keys().next().value!);
  return store;
}

/** Follows a job's transcript. Each request names the last entry held, so none is missed or repeated. */
export function useJobTranscript(jobId: string): Transcript {
  const projectId = useProjectId();
  const store = storeOf(jobId);
  useEffect(() => {
    if (store.get().complete) return;
    const stop = watch("ListTranscript", {
      request: () => ({ projectId, jobId, after: store.get().entries?.at(-1)?.number, wait: store.get().entries !== undefined }),
      silenceMs: 45_000,
      onEnd: (error) => store.set({ ...store.get(), error }),
      onReply: ({ entries, complete }, again) => {
        store.set({ entries: (store.get().entries ?? []).concat(entries), complete });
        if (complete) stop();
        else again();
      },
    });
    return stop;
  }, [projectId, jobId, store]);
  return useStore(store);
}
