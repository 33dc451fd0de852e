import { Copy, GitMerge, GitPullRequest, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { send, useApi } from "../../api/queries";
import type { Review as Summary, ReviewedTask, Run } from "../../api/types.gen";
import { t } from "../../i18n";
import { cost, seconds, span } from "../../i18n/format";
import { Button, Menu } from "../../ui/Button";
import { confirm, openDialog } from "../../ui/Dialog";
import { Facts, Section } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";
import { Badge, Markdown, Sentence, Status } from "../../ui/text";
import { toast } from "../../ui/Toasts";
import { Comments, FollowUpDialog } from "../task/comments";
import DiffView from "../task/DiffView";
import { isCancelled, taskPath } from "./RunList";

export default function Review({ run }: { run: Run }) {
  return (
    <Loaded query={useApi("GetReview", { projectId: run.projectId, runId: run.id })}>
      {(review) => (
        <>
          {review.goal && <Markdown text={review.goal} />}
          <Figures review={review} />
          <Merging run={run} review={review} />
          <Section title={t("What to look at")}>
            {review.concerns.length === 0 ? (
              <p className="card calm">{t("Nothing stands out.")}</p>
            ) : (
              <ul className="card list">
                {review.concerns.map(({ kind, taskKey, text }, index) => (
                  <li key={index} className="line">
                    <span className="state">
                      <Badge value={kind} />
                    </span>
                    {taskKey && <span className="key">{taskKey}</span>}
                    <span className="grow clamp">
                      <Sentence text={text} />
                    </span>
                  </li>
                ))}
              </ul>
            )}
          </Section>
          {review.decisions.length > 0 && (
            <Section title={t("Decisions")}>
              <ul className="card list">
                {review.decisions.map(({ id, title, text }) => (
                  <li key={id}>
                    <Link className="title" href={`/memory/decisions?note=${id}`}>
                      {title}
                    </Link>
                    <p className="muted clamp">{text}</p>
                  </li>
                ))}
              </ul>
            </Section>
          )}
          <Section
            title={t("Changes")}
            actions={
              <Button
                needs="FollowUp"
                disabled={isCancelled(run)}
                icon={Plus}
                onClick={() => openDialog(<FollowUpDialog runId={run.id} />)}
              >
                {t("Follow-up task")}
              </Button>
            }
          >
            <div className="card list">
              {review.tasks.map((reviewed) => (
                <Change key={reviewed.task?.key} run={run} reviewed={reviewed} />
              ))}
            </div>
          </Section>
          <Comments runId={run.id} />
        </>
      )}
    </Loaded>
  );
}

function Figures({ review }: { review: Summary }) {
  const sum = (count: (task: ReviewedTask) => number) => review.tasks.reduce((total, task) => total + count(task), 0);
  const steps = review.tasks.flatMap(({ task }) => task?.steps ?? []);
  return (
    <Facts
      className="figures"
      rows={[
        [
          t("Tasks landed"),
          <>
            {sum(({ task }) => Number(task?.status === "TASK_STATUS_DONE"))}
            <small> / {review.tasks.length}</small>
          </>,
        ],
        [
          t("Steps proven"),
          <>
            {steps.filter(({ basis }) => basis === "STEP_BASIS_PROVEN").length}
            <small> / {steps.length}</small>
          </>,
        ],
        [t("Lines"), <LineCounts added={sum(({ added }) => added)} removed={sum(({ removed }) => removed)} />],
        [t("Cost"), cost(review.usage)],
        [t("Time"), span(seconds(review.duration))],
      ]}
    />
  );
}

function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="line-counts">
      <span data-tone="good">+{added}</span> <span data-tone="bad">−{removed}</span>
    </span>
  );
}

function Merging({ run, review }: { run: Run; review: Summary }) {
  const which = { projectId: run.projectId, runId: run.id };
  const { target } = run;
  const openPullRequest = async () =>
    toast({ text: (await send("OpenPullRequest", which)).created ? t("The pull request is open.") : t("The pull request is up to date.") });
  const copy = () => navigator.clipboard.writeText(review.mergeCommand).then(() => toast({ text: t("Copied.") }));
  const standing = review.merged
    ? t("`{target}` already holds this result.", { target })
    : review.behind > 0
      ? t("`{target}` has {n} commit that this result lacks.|`{target}` has {n} commits that this result lacks.", {
          target,
          n: review.behind,
        })
      : target && t("The result is up to date with `{target}`.", { target });
  return (
    <div className="card padded stack">
      <div className="row wrap">
        <p className="grow standing">
          <Sentence text={standing} />
        </p>
        {/^https?:/.test(run.pullRequest) && (
          <a href={run.pullRequest} target="_blank" rel="noreferrer">
            {t("See the pull request")}
          </a>
        )}
        <Button
          needs="SyncRun"
          icon={GitMerge}
          disabled={review.behind === 0 || review.merged || isCancelled(run)}
          onClick={() => send("SyncRun", which)}
        >
          {t("Sync")}
        </Button>
        <Button needs="OpenPullRequest" look="primary" icon={GitPullRequest} disabled={review.merged} onClick={openPullRequest}>
          {run.pullRequest ? t("Update the pull request") : t("Open a pull request")}
        </Button>
      </div>
      {review.conflicts.length > 0 && (
        <Notice
          tone="warning"
          text={t("Merging now would conflict in {files}. Sync has an agent resolve that.", { files: review.conflicts.join(", ") })}
        />
      )}
      {review.mergeCommand && (
        <div className="row">
          <pre className="output grow" tabIndex={0}>
            {review.mergeCommand}
          </pre>
          <Button look="quiet" icon={Copy} label={t("Copy")} onClick={copy} />
        </div>
      )}
    </div>
  );
}

function Change({ run, reviewed: { task, runId, summary, added, removed, filesChanged } }: { run: Run; reviewed: ReviewedTask }) {
  const [open, setOpen] = useState(false);
  if (!task) return null;
  const drop = () =>
    confirm(
      t("Drop “{name}”?", { name: task.title }),
      t("Its commit is reverted, with those of every task that depends on it. The result is then checked again."),
      t("Drop"),
      () => send("DropTask", { projectId: run.projectId, runId: run.id, taskKey: task.key }),
    );
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="line">
        <span className="state">
          <Status value={task.status} />
        </span>
        <span className="title grow clip">{task.title}</span>
        {filesChanged > 0 && (
          <>
            <span className="when wide-only">{t("{n} file|{n} files", { n: filesChanged })}</span>
            <LineCounts added={added} removed={removed} />
          </>
        )}
      </summary>
      {open && (
        <div className="unfolded">
          <div className="row wrap">
            {task.steps.map(({ basis }, index) => (
              <Badge key={index} value={basis} title={t("Step {n}", { n: index + 1 })} />
            ))}
            {task.flags.map(({ kind, detail }) => (
              <Badge key={kind + detail} value={kind} title={detail} />
            ))}
            <span className="grow" />
            {runId && <Link href={`${taskPath(runId, task.key)}/evidence`}>{t("Transcript and evidence")}</Link>}
            {task.commit && task.status === "TASK_STATUS_DONE" && !isCancelled(run) && (
              <Menu items={[{ needs: "DropTask", label: t("Drop"), danger: true, run: drop }]} />
            )}
          </div>
          {summary && <Markdown text={summary} />}
          {task.commit && <DiffView runId={runId} commentsOn={run.id} taskKey={task.key} />}
        </div>
      )}
    </details>
  );
}
