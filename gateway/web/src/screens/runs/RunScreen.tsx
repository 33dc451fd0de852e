import { lazy } from "react";
import { VList } from "virtua";
import { Link } from "wouter";
import { useApi } from "../../api/queries";
import type { Run } from "../../api/types.gen";
import { t } from "../../i18n";
import { compact, cost, dollars, shortHash } from "../../i18n/format";
import { tone, word } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { Facts, Meter, Page, Progress, Section, Tabs } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";
import { Badge, Clock, Elapsed, Sentence, Status } from "../../ui/text";
import { isFinished } from "../plans/waiting";
import { EvidenceList } from "../task/Evidence";
import { RunControls } from "./controls";
import { isLive, taskPath } from "./RunList";
import { Timeline } from "./Timeline";

const Review = lazy(() => import("./Review"));

const defaultBudget = 50;

export default function RunScreen({ runId, tab }: { runId: string; tab?: string }) {
  return (
    <Loaded query={useApi("GetRun", { projectId: useProjectId(), runId })}>
      {(run) => (
        <Page
          title={run.title}
          trail={[["/runs", t("Runs")]]}
          status={<Status value={run.state} />}
          actions={<RunControls run={run} />}
          fill={tab === "tasks"}
          bar={
            <Tabs
              base={`/runs/${runId}`}
              current={tab}
              tabs={[
                ["", t("Overview")],
                ["tasks", t("Tasks"), run.tasks.length],
                ["review", t("Review")],
              ]}
            />
          }
        >
          {tab === "tasks" ? <Tasks run={run} /> : tab === "review" ? <Review run={run} /> : <Overview run={run} />}
        </Page>
      )}
    </Loaded>
  );
}

function Overview({ run }: { run: Run }) {
  const budget = run.options?.budgetUsd ?? defaultBudget;
  const spent = run.usage?.costUsd;
  const tokens = Number(run.usage?.inputTokens ?? 0) + Number(run.usage?.outputTokens ?? 0);
  const steps = run.tasks.flatMap((task) => task.steps);
  return (
    <>
      {run.reason && <Notice tone={run.state === "RUN_STATE_FAILED" ? "bad" : "warning"} text={run.reason} />}
      {run.warnings.map((text) => (
        <Notice key={text} text={text} />
      ))}
      {run.state === "RUN_STATE_COMPLETED" && (
        <Notice text={t("The result is on the branch `{branch}`.", { branch: run.branch })}>
          <Link className="button primary" href={`/runs/${run.id}/review`}>
            {t("Review the result")}
          </Link>
        </Notice>
      )}
      <Facts
        className="figures"
        rows={[
          [
            t("Tasks"),
            <>
              {run.tasks.filter(isFinished).length}
              <small> / {run.tasks.length}</small>
              <Progress tasks={run.tasks} />
            </>,
          ],
          [
            t("Steps proven"),
            <>
              {steps.filter(({ basis }) => basis === "STEP_BASIS_PROVEN").length}
              <small> / {steps.length}</small>
            </>,
          ],
          [
            t("Cost"),
            <>
              {cost(run.usage)}
              <small> / {dollars(budget)}</small>
              {spent !== undefined && (
                <Meter share={spent / budget} label={t("Share of the budget")} tone={spent >= 0.8 * budget ? "warning" : "active"} />
              )}
            </>,
          ],
          [t("Tokens"), tokens > 0 && compact(tokens)],
          [t("Time"), <Elapsed from={run.createdAt} to={run.endedAt} />],
        ]}
      />
      <Section title={t("Timeline")}>
        <Timeline run={run} />
      </Section>
      <div className="two-up">
        <Section title={t("Wave reports")}>
          <Reports run={run} />
        </Section>
        <div className="sheet-column">
          <Section title={t("Lifecycle")}>
            <Lifecycle run={run} />
          </Section>
          <Facts
            rows={[
              [t("Branch"), <code>{run.branch}</code>],
              [
                t("Commits"),
                <code>
                  {shortHash(run.base)}..{shortHash(run.tip)}
                </code>,
              ],
              [t("Agent"), run.agent?.name],
              [t("Account"), run.agent?.account],
            ]}
          />
        </div>
      </div>
    </>
  );
}

function Reports({ run }: { run: Run }) {
  return (
    <Loaded query={useApi("ListVerifications", { projectId: run.projectId, runId: run.id })}>
      {({ verifications }) =>
        verifications.length === 0 ? (
          <p className="card calm">{isLive(run) ? t("The first checks are under way.") : t("No check has run.")}</p>
        ) : (
          <div className="card list">
            {verifications.map(({ id, stage, wave, passed, taskKeys, problems, evidence, at }) => (
              <details key={id} open={!passed}>
                <summary className="line">
                  <span className="title">
                    {stage === "STAGE_WAVE" ? t("Wave {n}", { n: wave }) : stage === "STAGE_FINAL" ? t("Final checks") : t("Preflight")}
                  </span>
                  <span className="grow muted clip">{stage === "STAGE_WAVE" && taskKeys.join(", ")}</span>
                  <span className="when wide-only">
                    <Clock at={at} />
                  </span>
                  <Badge tone={passed ? "good" : "bad"}>{passed ? t("Passed") : t("Failed")}</Badge>
                </summary>
                <div className="unfolded">
                  {problems.map((text) => (
                    <Notice key={text} tone="bad" text={text} />
                  ))}
                  <EvidenceList evidence={evidence} />
                </div>
              </details>
            ))}
          </div>
        )
      }
    </Loaded>
  );
}

function Lifecycle({ run }: { run: Run }) {
  return (
    <ol className="lifecycle">
      <li data-tone="neutral">
        <span className="grow">{t("Approved")}</span>
        <Clock at={run.createdAt} />
      </li>
      {run.transitions.map(({ to, trigger, reason, at }, index) => (
        <li key={index} data-tone={tone(to)}>
          <div className="grow">
            {word(to)} <span className="muted">· {word(trigger)}</span>
            {reason && reason !== run.reason && (
              <p className="muted clamp">
                <Sentence text={reason} />
              </p>
            )}
          </div>
          <Clock at={at} />
        </li>
      ))}
    </ol>
  );
}

function Tasks({ run }: { run: Run }) {
  return (
    <VList className="rows" data={run.tasks.toSorted((a, b) => a.wave - b.wave)}>
      {(task) => (
        <Link key={task.key} className="line" href={taskPath(run.id, task.key)}>
          <span className="number wave wide-only">{task.wave > 0 && t("Wave {n}", { n: task.wave })}</span>
          <span className="state">
            <Status value={task.status} />
          </span>
          <span className="key clip wide-only">{task.key}</span>
          <span className="title clip">{task.title}</span>
          {task.attempts > 1 && <Badge>{t("{n} attempt|{n} attempts", { n: task.attempts })}</Badge>}
          <span className="grow why clip wide-only">{task.reason}</span>
          <span className="when wide-only">{task.usage?.costUsd !== undefined && cost(task.usage)}</span>
          <span className="when wide-only">
            <Elapsed from={task.startedAt} to={task.endedAt} />
          </span>
        </Link>
      )}
    </VList>
  );
}
