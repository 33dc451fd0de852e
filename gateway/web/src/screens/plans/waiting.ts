import type { Plan, Run, Task } from "../../api/types.gen";
import { t } from "../../i18n";

export const isFinished = ({ status }: Pick<Task, "status">) => status === "TASK_STATUS_DONE" || status === "TASK_STATUS_SKIPPED";

export const byKey = <T extends { key: string }>(tasks: T[]) => new Map(tasks.map((task) => [task.key, task]));

/**
 * A plan's tasks, each with why it waits. The plan's own waves count down as tasks finish; these are those of the
 * whole graph, so that a task stays in its column.
 */
export function explain(plan: Plan, run: Run | undefined): Task[] {
  const planned = byKey(plan.tasks);
  const inRun = byKey(plan.status === "PLAN_STATUS_RUNNING" ? (run?.tasks ?? []) : []);
  const waves = wavesOf(plan.tasks);
  return plan.tasks.map((task) => {
    const open = task.needs.filter((need) => planned.has(need) && !isFinished(planned.get(need)!));
    const waits =
      task.status === "TASK_STATUS_PENDING" && open.length > 0
        ? t("Waits for {tasks}", { tasks: open.slice(0, 5).join(", ") + (open.length > 5 ? "…" : "") })
        : "";
    return { ...task, wave: waves.get(task.key) ?? 1, reason: waits || inRun.get(task.key)?.reason || task.reason };
  });
}

function wavesOf(tasks: Task[]) {
  const waves = new Map<string, number>();
  const unmet = new Map(tasks.map((task) => [task.key, task.needs.length]));
  const dependants = Map.groupBy(
    tasks.flatMap((task) => task.needs.map((need) => ({ need, key: task.key }))),
    ({ need }) => need,
  );
  const ready = tasks.filter((task) => task.needs.length === 0).map((task) => task.key);
  for (const done of ready) {
    for (const { key } of dependants.get(done) ?? []) {
      waves.set(key, Math.max(waves.get(key) ?? 1, (waves.get(done) ?? 1) + 1));
      unmet.set(key, unmet.get(key)! - 1);
      if (unmet.get(key) === 0) ready.push(key);
    }
  }
  return waves;
}
