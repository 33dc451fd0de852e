import { Store } from "../state/store";
import { call, type Method } from "./client";
import { refresh, refreshAll } from "./queries";
import { watch } from "./socket";
import type { Event, Topic } from "./types.gen";

export const connected = new Store(true);

/** What each topic makes stale. */
const readers: Partial<Record<Topic, Method[]>> = {
  TOPIC_PROJECT: ["ListProjects", "ListGates"],
  TOPIC_PLAN: ["GetPlan", "ListPlans", "ListInbox", "GetRun"],
  TOPIC_RUN: ["GetRun", "ListRuns", "ListAttempts", "ListVerifications", "GetTaskReport", "GetReview"],
  TOPIC_MEMORY: ["ListNotes", "GetNote", "Recall", "GetMemoryStatus", "ListSkills", "GetSkill", "SuggestSkills", "GetProjectContext"],
  TOPIC_SCHEDULE: ["ListSchedules", "ListFirings", "ListInbox"],
  TOPIC_AGENT: ["ListAgents", "ListProfiles", "ListSecrets", "GetPermissions", "ListConversations", "ListDelegations"],
  TOPIC_REQUEST: ["ListQuestions", "ListInbox"],
  TOPIC_BACKGROUND_TASK: ["ListBackgroundTasks", "GetBackgroundTask"],
  TOPIC_PLUGIN: ["ListPlugins"],
};

function staleAfter({ touched, planEdited, jobChanged, runMoved, runEnded }: Event): {
  methods: Method[];
  only?: [field: string, id: string];
} {
  if (planEdited) return { methods: readers.TOPIC_PLAN!, only: ["planId", planEdited.planId] };
  if (runMoved || runEnded) return { methods: ["ListInbox"] };
  if (jobChanged) return { methods: jobChanged.runId ? ["ListAttempts", "ListAgents"] : ["GetDrafting", "ListAgents"] };
  const field = { TOPIC_PLAN: "planId", TOPIC_RUN: "runId" }[touched?.topic as string];
  return { methods: (touched && readers[touched.topic]) ?? [], only: field && touched?.id ? [field, touched.id] : undefined };
}

function hear(event: Event) {
  const { methods, only } = staleAfter(event);
  const fits = (asked: unknown, changed: string) => !asked || !changed || asked === changed;
  void refresh(
    (method, request) => methods.includes(method) && fits(request.projectId, event.projectId) && (!only || fits(request[only[0]], only[1])),
  );
}

/** Keeps every query current, until the returned function is called. */
export function followEvents(): () => void {
  let cursor = "";
  let caughtUp = false;
  const lost = () => {
    caughtUp = false;
    connected.set(false);
    // A socket cannot say that it was refused; a call can, and then shows the way to sign in.
    call("GetCaller", {}).catch(() => undefined);
  };
  const follow = () =>
    watch("WatchEvents", {
      request: () => ({ cursor }),
      silenceMs: 40_000,
      onLost: lost,
      onEnd: () => {
        lost();
        const timer = setTimeout(() => (stop = follow()), 2000);
        stop = () => clearTimeout(timer);
      },
      onReply: (reply) => {
        cursor = reply.cursor;
        if (reply.event) hear(reply.event);
        if (caughtUp) return;
        // Reads that failed meanwhile, or that began before the stream did, are made again.
        caughtUp = true;
        connected.set(true);
        void refreshAll();
      },
    });
  let stop = follow();
  return () => stop();
}
