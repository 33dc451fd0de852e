import { Sparkles, Square } from "lucide-react";
import { useEffect } from "react";
import { codes, hasCode } from "../../api/client";
import { send, useApi } from "../../api/queries";
import type { DraftingAim, Plan } from "../../api/types.gen";
import { t } from "../../i18n";
import { useKept } from "../../state/kept";
import { useMay } from "../../state/rights";
import { Composer } from "../../transcript/Composer";
import { JobTranscript } from "../../transcript/Transcript";
import { Button } from "../../ui/Button";
import { Select } from "../../ui/fields";
import { Aside } from "../../ui/layout";
import { Empty, Loaded, Notice } from "../../ui/states";
import { Markdown } from "../../ui/text";
import { useAgentOptions } from "../agents/choices";

interface Turn {
  jobId: string;
  said: string;
  answer?: string;
}

/** The plan's one conversation. The server names its latest turn; this window remembers those before. */
export function Assistant({ plan }: { plan: Plan }) {
  const which = { projectId: plan.projectId, planId: plan.id };
  const latest = useApi("GetDrafting", which);
  const [message, setMessage] = useKept(`assistant/${plan.id}`, "");
  const [turns, setTurns] = useKept<Turn[]>(`turns/${plan.id}`, []);
  const [agent, setAgent] = useKept("drafter", "");
  const agents = useAgentOptions(t("Default agent"));
  const mayDraft = useMay()("StartDrafting");
  const job = latest.data;
  const isWorking = job !== undefined && job.state !== "JOB_STATE_ENDED";

  useEffect(() => {
    const index = turns.findIndex(({ jobId, answer }) => jobId === job?.id && answer === undefined);
    if (index >= 0 && job?.result) setTurns(turns.with(index, { ...turns[index]!, answer: job.result.answer }));
  });
  const start = async (aim: DraftingAim) => {
    const { id } = await send("StartDrafting", { ...which, aim, message, options: agent ? { agent } : {} });
    setTurns([...turns.slice(-20), { jobId: id, said: message }]);
    setMessage(undefined);
  };
  const stop = isWorking && <Button icon={Square} label={t("Stop")} onClick={() => send("StopDrafting", which)} />;

  if (!mayDraft && !job) return null;
  return (
    <Aside
      title={t("Assistant")}
      actions={mayDraft && agents.length > 1 && <Select aria-label={t("Agent")} value={agent} onChange={setAgent} options={agents} />}
    >
      {turns.some(({ said }) => said) && (
        <div className="turns" tabIndex={0}>
          <div className="stack tight">
            {turns.map(({ jobId, said, answer }) => (
              <div key={jobId} className="stack tight">
                {said && <p className="said verbatim">{said}</p>}
                {answer && jobId !== job?.id && <Markdown text={answer} />}
              </div>
            ))}
          </div>
        </div>
      )}
      {hasCode(latest.error, codes.notFound) && !job ? (
        <Empty
          icon={Sparkles}
          title={t("Talk it through")}
          text={t("The assistant can read the project, and change nothing but this plan.")}
        />
      ) : (
        <Loaded query={latest}>{({ id }) => <JobTranscript jobId={id} />}</Loaded>
      )}
      <Composer
        needs="StartDrafting"
        label={t("Ask the assistant")}
        value={message}
        onChange={setMessage}
        actions={stop}
        onSend={() => start("DRAFTING_AIM_DISCUSS")}
      >
        {job?.result?.error && <Notice tone="bad" text={job.result.error} />}
        <div className="row wrap">
          <Button
            needs="StartDrafting"
            disabled={isWorking || plan.status === "PLAN_STATUS_RUNNING"}
            onClick={() => start("DRAFTING_AIM_UNSPECIFIED")}
          >
            {plan.taskCount > 0 ? t("Revise the tasks") : t("Draft the tasks")}
          </Button>
          {plan.taskCount > 0 && (
            <Button
              needs="StartDrafting"
              disabled={isWorking || plan.status === "PLAN_STATUS_RUNNING"}
              onClick={() => start("DRAFTING_AIM_REFINE")}
            >
              {t("Add missing checks")}
            </Button>
          )}
        </div>
      </Composer>
    </Aside>
  );
}
