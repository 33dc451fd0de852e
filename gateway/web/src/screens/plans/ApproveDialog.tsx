import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { call } from "../../api/client";
import { send } from "../../api/queries";
import type { Plan, RunOptions } from "../../api/types.gen";
import { t } from "../../i18n";
import { dollars, seconds, span } from "../../i18n/format";
import { useProject } from "../../state/project";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Facts } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";
import { Sentence } from "../../ui/text";
import { OptionFields } from "../runs/OptionFields";
import { Gates } from "../task/Evidence";

/** Shows what a run would do, then approves exactly the revision that was shown. */
export function ApproveDialog({ plan }: { plan: Plan }) {
  const project = useProject();
  const which = { projectId: plan.projectId, planId: plan.id };
  const [options, setOptions] = useState<RunOptions>({ pace: "PACE_UNSPECIFIED" });
  const [runChecks, setRunChecks] = useState(false);
  const [, navigate] = useLocation();
  const preview = useQuery({ queryKey: ["PreviewRun", which], queryFn: () => call("PreviewRun", which), gcTime: 0 });
  const review = useQuery({
    queryKey: ["ReviewPlan", which, runChecks],
    queryFn: () => call("ReviewPlan", { ...which, skipRunning: !runChecks }),
    gcTime: 0,
  });

  const start = async () => {
    await send("ApprovePlan", { ...which, revision: plan.revision });
    navigate(`/runs/${(await send("StartRun", { ...which, options })).id}`);
  };
  return (
    <FormDialog
      title={t("Run “{name}”", { name: plan.title })}
      submit={plan.approved ? t("Run") : t("Approve and run")}
      onSubmit={start}
      wide
    >
      <Loaded query={review}>
        {({ tasks, waves, steps, checkedSteps, findings, warnings }) => (
          <>
            <Facts
              className="figures"
              rows={[
                [t("Tasks"), String(tasks)],
                [t("Waves"), String(waves)],
                [t("Steps with a check"), `${checkedSteps}/${steps}`],
                [t("Estimated time"), preview.data?.estimatedTime && span(seconds(preview.data.estimatedTime))],
                [t("Estimated cost"), preview.data?.estimatedCostUsd !== undefined && dollars(preview.data.estimatedCostUsd)],
              ]}
            />
            {warnings.map((text) => (
              <Notice key={text} tone="warning" text={text} />
            ))}
            {findings.length > 0 && (
              <ul className="card list findings" tabIndex={0} aria-label={t("Findings")}>
                {findings.map(({ id, message, answer }) => (
                  <li key={id}>
                    <code>{id}</code> <Sentence text={message} />
                    {answer && <p className="muted">{t("The agent's answer: {text}", { text: answer })}</p>}
                  </li>
                ))}
              </ul>
            )}
            {!runChecks && checkedSteps > 0 && (
              <div>
                <Button onClick={() => setRunChecks(true)}>{t("Find checks that already pass")}</Button>
              </div>
            )}
          </>
        )}
      </Loaded>
      <Loaded query={preview}>
        {({ gates, warnings }) => (
          <>
            {warnings.map((text) => (
              <Notice key={text} tone="warning" text={text} />
            ))}
            <Gates gates={gates} />
          </>
        )}
      </Loaded>
      <OptionFields value={options} onChange={setOptions} defaults={project.settings?.run} />
    </FormDialog>
  );
}
