import { Route } from "lucide-react";
import { VList } from "virtua";
import type { Task, TaskStatus } from "../../api/types.gen";
import { t } from "../../i18n";
import { tone, word } from "../../i18n/words";
import { Status } from "../../ui/text";

/** What the graph, the board and the list all show. */
export interface View {
  tasks: Task[];
  criticalPath: string[];
  selected: string;
  select: (key: string) => void;
}

function Critical() {
  return (
    <Route className="critical-mark" role="img" aria-label={t("Critical path")}>
      <title>{t("Critical path")}</title>
    </Route>
  );
}

export function TaskCard({ task, critical, chosen, onClick }: { task: Task; critical: boolean; chosen: boolean; onClick?: () => void }) {
  return (
    <button
      className="task-card"
      data-tone={tone(task.status)}
      data-critical={critical}
      aria-pressed={chosen}
      title={task.reason || task.title}
      onClick={onClick}
    >
      <span className="row">
        <span className="key grow clip">{task.key}</span>
        {critical && <Critical />}
        <Status value={task.status} />
      </span>
      <span className="title clip">{task.title}</span>
      <span className="why clip">{task.reason || proofOf(task)}</span>
    </button>
  );
}

function proofOf(task: Task) {
  if (task.steps.length === 0) return t("No steps");
  const isDone = task.status === "TASK_STATUS_DONE";
  const count = task.steps.filter((step) => (isDone ? step.progress?.basis === "STEP_BASIS_PROVEN" : step.check)).length;
  return t(
    isDone ? "{count} of {n} step proven|{count} of {n} steps proven" : "{count} of {n} step has a check|{count} of {n} steps have a check",
    { count, n: task.steps.length },
  );
}

const lanes: TaskStatus[][] = [
  ["TASK_STATUS_PENDING"],
  ["TASK_STATUS_RUNNING", "TASK_STATUS_VERIFYING"],
  ["TASK_STATUS_FAILED", "TASK_STATUS_BLOCKED"],
  ["TASK_STATUS_DONE", "TASK_STATUS_SKIPPED"],
];

export function Board({ tasks, criticalPath, selected, select }: View) {
  const critical = new Set(criticalPath);
  return (
    <div className="board">
      {lanes.map((statuses) => {
        const held = tasks.filter(({ status }) => statuses.includes(status));
        const name = word(statuses[0]!);
        return (
          <section key={name} aria-label={name}>
            <h2>
              {name}
              <span className="count">{held.length}</span>
            </h2>
            <VList data={held}>
              {(task) => (
                <TaskCard
                  key={task.key}
                  task={task}
                  critical={critical.has(task.key)}
                  chosen={task.key === selected}
                  onClick={() => select(task.key)}
                />
              )}
            </VList>
          </section>
        );
      })}
    </div>
  );
}

export function TaskList({ tasks, criticalPath, selected, select }: View) {
  const critical = new Set(criticalPath);
  return (
    <VList className="rows" data={tasks.toSorted((a, b) => a.wave - b.wave)}>
      {(task) => (
        <button key={task.key} className="line" aria-pressed={task.key === selected} onClick={() => select(task.key)}>
          <span className="number wave wide-only">{t("Wave {n}", { n: task.wave })}</span>
          <span className="state">
            <Status value={task.status} />
          </span>
          <span className="key clip wide-only">{task.key}</span>
          <span className="title clip">{task.title}</span>
          {critical.has(task.key) && <Critical />}
          <span className="grow why clip wide-only">{task.reason || proofOf(task)}</span>
        </button>
      )}
    </VList>
  );
}
