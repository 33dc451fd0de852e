import { Link } from "wouter";
import { send } from "../../api/queries";
import type { Plan, Task } from "../../api/types.gen";
import { t } from "../../i18n";
import { shortHash } from "../../i18n/format";
import { Button, Menu } from "../../ui/Button";
import { confirm, openDialog } from "../../ui/Dialog";
import { Aside, Facts } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { Badge, Markdown, Status } from "../../ui/text";
import { Steps } from "../task/Evidence";
import { TaskDialog } from "./TaskDialog";

export function TaskAside({ plan, task, select }: { plan: Plan; task: Task; select: (key: string) => void }) {
  const which = { projectId: plan.projectId, planId: plan.id, taskKey: task.key, revision: task.revision };
  const links = (keys: string[]) =>
    keys.length > 0 && (
      <span className="row wrap">
        {keys.map((key) => (
          <button key={key} className="chip" onClick={() => select(key)}>
            {key}
          </button>
        ))}
      </span>
    );
  const isPending = task.status === "TASK_STATUS_PENDING";
  const isFixed =
    plan.status === "PLAN_STATUS_RUNNING" && !["TASK_STATUS_PENDING", "TASK_STATUS_FAILED", "TASK_STATUS_BLOCKED"].includes(task.status);
  const menu = (
    <Menu
      items={[
        plan.status !== "PLAN_STATUS_RUNNING" && {
          needs: "UpdateTask",
          label: isPending ? t("Skip") : t("Reopen"),
          run: () => send("UpdateTask", { ...which, status: isPending ? "TASK_STATUS_SKIPPED" : "TASK_STATUS_PENDING" }),
        },
        !isFixed && {
          needs: "RemoveTask",
          label: t("Remove"),
          danger: true,
          run: () =>
            confirm(t("Remove “{name}”?", { name: task.title }), t("The tasks that need it inherit its needs."), t("Remove"), () =>
              send("RemoveTask", which),
            ),
        },
      ]}
    />
  );
  return (
    <Aside title={task.title} actions={menu} onClose={() => select("")}>
      <div className="aside-body">
        <div className="row wrap">
          <Status value={task.status} />
          {plan.criticalPath.includes(task.key) && <Badge tone="warning">{t("Critical path")}</Badge>}
          {task.readOnly && <Badge>{t("Read-only")}</Badge>}
        </div>
        {task.reason && <Notice tone={task.status === "TASK_STATUS_FAILED" ? "bad" : "neutral"} text={task.reason} />}
        {task.description && <Markdown text={task.description} />}
        <Facts
          rows={[
            [t("Key"), <code>{task.key}</code>],
            [t("Needs"), links(task.needs)],
            [t("Unblocks"), links(plan.tasks.filter(({ needs }) => needs.includes(task.key)).map(({ key }) => key))],
            [t("Files"), task.files.length > 0 && <code>{task.files.join(", ")}</code>],
            [t("Agent"), task.agent],
            [t("Commit"), task.commit && <code>{shortHash(task.commit)}</code>],
          ]}
        />
        <h3>{t("Steps")}</h3>
        <Steps steps={task.steps} />
        <div className="row">
          <Button needs="UpdateTask" disabled={isFixed} onClick={() => openDialog(<TaskDialog plan={plan} task={task} />)}>
            {t("Edit")}
          </Button>
          {plan.runId && !isPending && (
            <Link className="button" href={`/runs/${plan.runId}/tasks/${task.key}`}>
              {t("Transcript and evidence")}
            </Link>
          )}
        </div>
      </div>
    </Aside>
  );
}
