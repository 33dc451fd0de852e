import { Hourglass } from "lucide-react";
import { lazy } from "react";
import { Link } from "wouter";
import { call } from "../../api/client";
import { changeSettings } from "../../api/projects";
import { send, useApi } from "../../api/queries";
import type { Attempt, TaskReport } from "../../api/types.gen";
import { t } from "../../i18n";
import { cost, shortHash } from "../../i18n/format";
import { word } from "../../i18n/words";
import { useKept } from "../../state/kept";
import { useParam, useProject, useProjectId } from "../../state/project";
import { Composer } from "../../transcript/Composer";
import { JobTranscript } from "../../transcript/Transcript";
import { Button, Menu } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Select } from "../../ui/fields";
import { Aside, Page, Section, Tabs } from "../../ui/layout";
import { Empty, Loaded, Notice } from "../../ui/states";
import { Badge, Clock, Elapsed, Markdown, Output, Status } from "../../ui/text";
import { toast } from "../../ui/Toasts";
import { Waiting } from "../agents/Answers";
import { isFinished } from "../plans/waiting";
import { isCancelled, taskPath } from "../runs/RunList";
import { Comments } from "./comments";
import { EvidenceList, Steps } from "./Evidence";

const DiffView = lazy(() => import("./DiffView"));

interface Which {
  projectId: string;
  runId: string;
  taskKey: string;
}

export default function TaskScreen(params: { runId: string; taskKey: string; tab?: string }) {
  const which = { projectId: useProjectId(), runId: params.runId, taskKey: decodeURIComponent(params.taskKey) };
  return <Loaded query={useApi("GetTaskReport", which)}>{(report) => <Shown which={which} report={report} tab={params.tab} />}</Loaded>;
}

function Shown({ which, report, tab }: { which: Which; report: TaskReport; tab?: string }) {
  const { projectId, runId, taskKey } = which;
  const run = useApi("GetRun", { projectId, runId }).data;
  const [chosen, choose] = useParam("attempt");
  const task = report.task!;
  const attempt = report.attempts[Number(chosen) - 1] ?? report.attempts.at(-1);
  const notStarted = (
    <Empty icon={Hourglass} title={t("This task has not started")} text={run?.tasks.find(({ key }) => key === taskKey)?.reason} />
  );

  const bar = (
    <>
      <Tabs
        base={taskPath(runId, taskKey)}
        search={chosen && `?attempt=${chosen}`}
        current={tab}
        tabs={[
          ["", t("Transcript")],
          ["evidence", t("Evidence")],
          ["diff", t("Diff")],
          ["brief", t("Brief")],
          ["attempts", t("Attempts"), report.attempts.length],
        ]}
      />
      <span className="grow" />
      {report.attempts.length > 1 && tab !== "attempts" && (
        <Select
          aria-label={t("Attempt")}
          value={String(attempt?.number)}
          onChange={(number) => choose(Number(number) === report.attempts.length ? "" : number)}
          options={report.attempts.map(({ number, state }) => [String(number), `${t("Attempt {n}", { n: number })} · ${word(state)}`])}
        />
      )}
    </>
  );
  const body = () => {
    if (tab === "evidence") return <Proof which={which} report={report} attempt={attempt} />;
    if (!tab) {
      return (
        <>
          <div className="talk">
            {!attempt ? (
              notStarted
            ) : attempt.jobId ? (
              <JobTranscript jobId={attempt.jobId} />
            ) : (
              <Empty icon={Hourglass} title={t("No agent worked on this attempt")} />
            )}
            {!isFinished(task) && !isCancelled(run) && <Steering which={which} attempt={attempt} />}
          </div>
          <div className="beside">
            <Aside title={t("Steps")}>
              <div className="aside-body" tabIndex={0}>
                <Steps steps={attempt?.steps ?? task.steps} />
                {task.description && <Markdown text={task.description} />}
              </div>
            </Aside>
          </div>
        </>
      );
    }
    if (!attempt) return notStarted;
    if (tab === "brief") return <Brief which={which} attempt={attempt.number} />;
    if (tab === "attempts") return <Attempts which={which} attempts={report.attempts} />;
    if (!attempt.work && !attempt.commit)
      return <Empty icon={Hourglass} title={t("No diff yet")} text={t("The work is saved when its session ends.")} />;
    return (
      <>
        <DiffView runId={runId} commentsOn={runId} taskKey={taskKey} attempt={attempt.number} />
        <Comments runId={runId} />
      </>
    );
  };
  return (
    <Page
      title={task.title}
      trail={[[`/runs/${runId}`, run?.title ?? t("Runs")]]}
      status={<Status value={task.status} />}
      actions={<Controls which={which} report={report} isOver={isCancelled(run)} />}
      bar={bar}
      fill={!tab}
    >
      {body()}
    </Page>
  );
}

function Controls({ which, report: { task, attempts }, isOver }: { which: Which; report: TaskReport; isOver: boolean }) {
  const hasFailed = !isOver && task!.status === "TASK_STATUS_FAILED";
  const skip = () =>
    confirm(t("Skip this task?"), t("None of its work lands, and what needs it goes on."), t("Skip"), () => send("SkipTask", which));
  const recover = async () =>
    toast({ text: t("The work is on the branch `{branch}`, unverified.", { branch: (await send("RecoverWork", which)).branch }) });
  if (isFinished(task!)) return null;
  return (
    <>
      {hasFailed && (
        <Button needs="RetryTask" look="primary" onClick={() => send("RetryTask", which)}>
          {t("Retry")}
        </Button>
      )}
      <Menu
        items={[
          task!.status === "TASK_STATUS_RUNNING" && {
            needs: "RetryTask",
            label: t("Restart its session"),
            run: () => send("RetryTask", which),
          },
          hasFailed && {
            needs: "RetryTask",
            label: t("Verify again, with no agent"),
            run: () => send("RetryTask", { ...which, verifyOnly: true }),
          },
          attempts.some(({ work }) => work) && { needs: "RecoverWork", label: t("Put its work on a branch"), run: recover },
          !isOver && { needs: "SkipTask", label: t("Skip"), danger: true, run: skip },
        ]}
      />
    </>
  );
}

function Steering({ which, attempt }: { which: Which; attempt: Attempt | undefined }) {
  const [text, setText] = useKept(`steering/${which.runId}/${which.taskKey}`, "");
  const steer = async () => {
    const { sent } = await send("MessageTask", { ...which, text });
    setText(undefined);
    if (!sent) toast({ text: t("No session is running, so this goes into the task's next brief.") });
  };
  return (
    <Composer needs="MessageTask" label={t("Steer the agent")} value={text} onChange={setText} onSend={steer}>
      {attempt?.error && <Notice tone="bad" text={attempt.error} />}
      {attempt && <Waiting jobId={attempt.jobId} />}
    </Composer>
  );
}

function Proof({ which, report, attempt }: { which: Which; report: TaskReport; attempt: Attempt | undefined }) {
  const { settings } = useProject();
  const steps = attempt?.steps ?? report.task!.steps;
  const evidence = attempt?.evidence ?? [];
  const ofAStep = new Set(steps.map(({ check }) => check));
  const allow = async (fingerprint: string) => {
    const current = await call("GetProject", { projectId: which.projectId });
    await changeSettings(which.projectId, { allowedFindings: [...(current.settings?.allowedFindings ?? []), fingerprint] });
  };
  return (
    <>
      {attempt?.error && <Notice tone="bad" text={attempt.error} />}
      {attempt?.findings.map(({ fingerprint, rule, path, line, redacted }) => (
        <Notice key={fingerprint} tone="warning" text={`${rule}: \`${path}${line ? `:${line}` : ""}\` ${redacted}`}>
          {settings?.allowedFindings.includes(fingerprint) ? (
            <Badge>{t("Allowed")}</Badge>
          ) : (
            <Button needs="UpdateProjectSettings" onClick={() => allow(fingerprint)}>
              {t("It is harmless")}
            </Button>
          )}
        </Notice>
      ))}
      {report.flags.length > 0 && (
        <Section title={t("What to look at")}>
          <ul className="card list">
            {report.flags.map(({ kind, detail }) => (
              <li key={kind + detail} className="line">
                <Badge value={kind} />
                <span className="grow">{detail}</span>
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Section title={t("Steps")}>
        <Steps steps={steps} evidence={evidence} />
      </Section>
      <Section title={t("Build, tests and other checks")}>
        <div className="card padded">
          <EvidenceList
            evidence={evidence.filter(({ result }) => result?.check?.kind !== "CHECK_KIND_STEP" || !ofAStep.has(result.check.command))}
          />
        </div>
      </Section>
    </>
  );
}

function Brief({ which, attempt }: { which: Which; attempt: number }) {
  return (
    <Loaded query={useApi("GetBrief", { ...which, attempt })}>
      {({ text }) => (
        <div className="card padded">
          <Markdown text={text} />
        </div>
      )}
    </Loaded>
  );
}

function Attempts({ which, attempts }: { which: Which; attempts: Attempt[] }) {
  return (
    <ol className="card list">
      {attempts.toReversed().map((attempt) => (
        <li key={attempt.id} className="stack tight">
          <div className="row">
            <Link className="title grow" href={`${taskPath(which.runId, which.taskKey)}?attempt=${attempt.number}`}>
              {t("Attempt {n}", { n: attempt.number })}
            </Link>
            <Status value={attempt.state} />
          </div>
          <p className="meta">
            <Clock at={attempt.startedAt} />
            <span>
              <Elapsed from={attempt.startedAt} to={attempt.endedAt} />
            </span>
            {attempt.agent && <span>{attempt.agent.name}</span>}
            {attempt.usage?.costUsd !== undefined && <span>{cost(attempt.usage)}</span>}
            <span>{t("{n} file|{n} files", { n: attempt.files.length })}</span>
            {attempt.commit && <span>{shortHash(attempt.commit)}</span>}
          </p>
          {attempt.summary && <Markdown text={attempt.summary} />}
          {attempt.error && <Output text={attempt.error} />}
        </li>
      ))}
    </ol>
  );
}
