import { Pause, Play } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { send, useApi } from "../../api/queries";
import type { Run, RunOptions } from "../../api/types.gen";
import { t } from "../../i18n";
import { useProjectId } from "../../state/project";
import { Button, Menu } from "../../ui/Button";
import { confirm, FormDialog, openDialog } from "../../ui/Dialog";
import { Amount } from "../../ui/fields";
import { Notice } from "../../ui/states";
import { OptionFields } from "./OptionFields";
import { isLive } from "./RunList";

export function RunControls({ run }: { run: Run }) {
  const which = { projectId: run.projectId, runId: run.id };
  const [, navigate] = useLocation();
  const isStopped = run.state === "RUN_STATE_PAUSED" || run.state === "RUN_STATE_FAILED";
  const withOptions = () => openDialog(<ResumeDialog runId={run.id} />);
  const overBudget = run.transitions.at(-1)?.trigger === "TRIGGER_BUDGET_REACHED";
  const cancel = () =>
    confirm(
      t("Cancel this run?"),
      t("Its sessions stop and their work is saved. What has landed stays on the branch."),
      t("Cancel the run"),
      () => send("CancelRun", which),
    );
  return (
    <>
      {isStopped && (
        <Button needs="ResumeRun" look="primary" icon={Play} onClick={overBudget ? withOptions : () => send("ResumeRun", which)}>
          {t("Resume")}
        </Button>
      )}
      {isLive(run) && !isStopped && (
        <Button needs="PauseRun" icon={Pause} onClick={() => send("PauseRun", which)}>
          {t("Pause")}
        </Button>
      )}
      <Menu
        items={[
          { label: t("See the plan"), run: () => navigate(`/plans/${run.planId}`) },
          isStopped && { needs: "ResumeRun", label: t("Resume with other options"), run: withOptions },
          isLive(run) && {
            needs: "PauseRun",
            label: t("Pause and stop sessions now"),
            run: () => send("PauseRun", { ...which, now: true }),
          },
          isLive(run) && { needs: "CancelRun", label: t("Cancel the run"), danger: true, run: cancel },
        ]}
      />
    </>
  );
}

export function ResumeDialog({ runId }: { runId: string }) {
  const which = { projectId: useProjectId(), runId };
  const run = useApi("GetRun", which).data;
  const [options, setOptions] = useState<RunOptions>({ pace: "PACE_UNSPECIFIED" });
  return (
    <FormDialog title={t("Resume the run")} submit={t("Resume")} onSubmit={() => send("ResumeRun", { ...which, options })} wide>
      {run?.reason && <Notice tone="warning" text={run.reason} />}
      <OptionFields value={options} onChange={setOptions} defaults={run?.options} />
      {run?.options?.taskBudgetUsd !== undefined && (
        <Amount
          label={t("Budget of one task, in dollars")}
          min={0.01}
          step="any"
          placeholder={String(run.options.taskBudgetUsd)}
          value={options.taskBudgetUsd}
          onChange={(taskBudgetUsd) => setOptions({ ...options, taskBudgetUsd })}
        />
      )}
    </FormDialog>
  );
}
