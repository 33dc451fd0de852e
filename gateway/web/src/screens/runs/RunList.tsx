import { Link } from "wouter";
import { useApi } from "../../api/queries";
import type { Run } from "../../api/types.gen";
import { t } from "../../i18n";
import { cost } from "../../i18n/format";
import { useProjectId } from "../../state/project";
import { Progress } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { Ago, Elapsed, Status } from "../../ui/text";
import { isFinished } from "../plans/waiting";

export const isLive = ({ state }: Run) => !["RUN_STATE_COMPLETED", "RUN_STATE_FAILED", "RUN_STATE_CANCELLED"].includes(state);

/** A cancelled run takes no more work. */
export const isCancelled = (run: Run | undefined) => run?.state === "RUN_STATE_CANCELLED";

export const taskPath = (runId: string, key: string) => `/runs/${runId}/tasks/${encodeURIComponent(key)}`;

export function RunTable({ runs }: { runs: Run[] }) {
  return (
    <ul className="card list">
      {runs.map((run) => (
        <li key={run.id} className="line linked">
          <span className="state">
            <Status value={run.state} />
          </span>
          <Link className="title clip" href={`/runs/${run.id}`}>
            {run.title}
          </Link>
          <span className="key grow clip wide-only">{run.branch}</span>
          <span className="when wide-only">{run.usage?.costUsd !== undefined && cost(run.usage)}</span>
          <span className="when wide-only">
            <Elapsed from={run.createdAt} to={run.endedAt} />
          </span>
          <span className="when">
            <Ago at={run.createdAt} />
          </span>
        </li>
      ))}
    </ul>
  );
}

export function LiveRun({ runId }: { runId: string }) {
  return (
    <div className="card live-run">
      <Loaded query={useApi("GetRun", { projectId: useProjectId(), runId })}>
        {(run) => {
          const atWork = run.tasks.filter(({ status }) => status === "TASK_STATUS_RUNNING" || status === "TASK_STATUS_VERIFYING");
          return (
            <>
              <div className="row">
                <Link className="title grow clip" href={`/runs/${run.id}`}>
                  {run.title}
                </Link>
                <Status value={run.state} />
              </div>
              <Progress tasks={run.tasks} />
              <p className="meta">
                <span>
                  {t("{count} of {n} task|{count} of {n} tasks", { count: run.tasks.filter(isFinished).length, n: run.tasks.length })}
                </span>
                <span>
                  <Elapsed from={run.createdAt} to={run.endedAt} />
                </span>
                {run.usage?.costUsd !== undefined && <span>{cost(run.usage)}</span>}
              </p>
              {atWork.slice(0, 4).map((task) => (
                <div key={task.key} className="row">
                  <Link className="plain grow clip" href={taskPath(run.id, task.key)}>
                    {task.title}
                  </Link>
                  <Status value={task.status} />
                </div>
              ))}
            </>
          );
        }}
      </Loaded>
    </div>
  );
}
