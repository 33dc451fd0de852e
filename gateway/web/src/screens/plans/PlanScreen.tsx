import { Play, Plus, Sparkles } from "lucide-react";
import { lazy, useMemo } from "react";
import { Link, useLocation } from "wouter";
import { call } from "../../api/client";
import { send, useApi } from "../../api/queries";
import type { Plan } from "../../api/types.gen";
import { t } from "../../i18n";
import { useParam, useProjectId } from "../../state/project";
import { Button, Menu } from "../../ui/Button";
import { confirm, openDialog } from "../../ui/Dialog";
import { download } from "../../ui/files";
import { Page, Progress, Tabs } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { Badge, Markdown } from "../../ui/text";
import { ApproveDialog } from "./ApproveDialog";
import { Assistant } from "./Assistant";
import { PlanState } from "./Backlog";
import { Board, TaskList } from "./Board";
import { PlanDialog } from "./PlanDialog";
import { TaskAside } from "./TaskAside";
import { TaskDialog } from "./TaskDialog";
import { explain } from "./waiting";

const Graph = lazy(() => import("./Graph"));

export default function PlanScreen({ planId, tab }: { planId: string; tab?: string }) {
  return <Loaded query={useApi("GetPlan", { projectId: useProjectId(), planId })}>{(plan) => <Shown plan={plan} tab={tab} />}</Loaded>;
}

function Shown({ plan, tab }: { plan: Plan; tab?: string }) {
  const { projectId, runId } = plan;
  const isRunning = plan.status === "PLAN_STATUS_RUNNING";
  const isTicket = plan.tasks.length === 0;
  const run = useApi("GetRun", { projectId, runId }, { enabled: isRunning }).data;
  const tasks = useMemo(() => explain(plan, run), [plan, run]);
  const [selected, select] = useParam("task");
  const task = tasks.find(({ key }) => key === selected);
  const view = { tasks, criticalPath: plan.criticalPath, selected, select };
  const addTask = () => openDialog(<TaskDialog plan={plan} />);
  const isOpen = !isRunning && plan.status !== "PLAN_STATUS_CLOSED" && plan.finishedCount < plan.taskCount;

  const actions = (
    <>
      {runId && (
        <Link className={isOpen ? "button" : "button primary"} href={`/runs/${runId}`}>
          {t("See the run")}
        </Link>
      )}
      {isOpen && (
        <Button needs="StartRun" look="primary" icon={Play} onClick={() => openDialog(<ApproveDialog plan={plan} />)}>
          {plan.approved ? t("Run") : t("Approve and run")}
        </Button>
      )}
      <PlanMenu plan={plan} />
    </>
  );
  const bar = !isTicket && (
    <>
      <Tabs
        base={`/plans/${plan.id}`}
        current={tab}
        tabs={[
          ["", t("Graph")],
          ["board", t("Board")],
          ["list", t("List")],
          ["about", t("Goal")],
        ]}
      />
      <span className="grow" />
      <span className="tally wide-only">
        <Progress tasks={tasks} />
        {plan.finishedCount}/{plan.taskCount}
      </span>
      {tab !== "about" && !isRunning && (
        <Link className="button quiet wide-only" href={`/plans/${plan.id}/about`}>
          <Sparkles aria-hidden />
          {t("Assistant")}
        </Link>
      )}
      <Button needs="AddTask" look="quiet" icon={Plus} aria-label={t("Add a task")} onClick={addTask}>
        <span className="wide-only">{t("Add a task")}</span>
      </Button>
    </>
  );
  return (
    <Page
      title={plan.title}
      trail={[["/plans", t("Plans")]]}
      status={
        <>
          <span className="number">#{plan.number}</span>
          <PlanState plan={plan} />
        </>
      }
      actions={actions}
      bar={bar}
      fill
    >
      {isTicket || tab === "about" ? (
        <div className="split">
          <About plan={plan} addTask={addTask} />
          <Assistant plan={plan} />
        </div>
      ) : (
        <>
          {tab === "board" ? <Board {...view} /> : tab === "list" ? <TaskList {...view} /> : <Graph plan={plan} {...view} />}
          {task && <TaskAside plan={plan} task={task} select={select} />}
        </>
      )}
    </Page>
  );
}

function About({ plan, addTask }: { plan: Plan; addTask: () => void }) {
  return (
    <div className="page-body" tabIndex={0}>
      <div className="sheet narrow">
        <div className="row wrap">
          <Badge value={plan.priority} />
          {plan.labels.map((label) => (
            <Badge key={label}>{label}</Badge>
          ))}
          <span className="muted">{t("By {name}", { name: plan.createdBy })}</span>
        </div>
        {plan.goal ? <Markdown text={plan.goal} /> : <p className="muted">{t("No description.")}</p>}
        {plan.constraints.length > 0 && (
          <div className="prose">
            <h2>{t("Constraints")}</h2>
            <ul>
              {plan.constraints.map((rule) => (
                <li key={rule}>{rule}</li>
              ))}
            </ul>
          </div>
        )}
        <div className="row">
          <Button needs="UpdatePlan" onClick={() => openDialog(<PlanDialog plan={plan} />)}>
            {t("Edit")}
          </Button>
          {plan.tasks.length === 0 && (
            <Button needs="AddTask" icon={Plus} onClick={addTask}>
              {t("Add a task")}
            </Button>
          )}
        </div>
      </div>
    </div>
  );
}

function PlanMenu({ plan }: { plan: Plan }) {
  const which = { projectId: plan.projectId, planId: plan.id };
  const [, navigate] = useLocation();
  const isClosed = plan.status === "PLAN_STATUS_CLOSED";
  const remove = async () => {
    await send("DeletePlan", which);
    navigate("/plans");
  };
  return (
    <Menu
      items={[
        { needs: "UpdatePlan", label: t("Edit"), run: () => openDialog(<PlanDialog plan={plan} />) },
        plan.taskCount > 0 &&
          !plan.approved && {
            needs: "ApprovePlan",
            label: t("Approve without running"),
            run: () => send("ApprovePlan", { ...which, revision: plan.revision }),
          },
        plan.taskCount > 0 && {
          label: t("Download as YAML"),
          run: async () => download(`plan-${plan.number}.yaml`, (await call("ExportPlan", which)).content),
        },
        { needs: "CopyPlan", label: t("Duplicate"), run: async () => navigate(`/plans/${(await send("CopyPlan", which)).id}`) },
        plan.status !== "PLAN_STATUS_RUNNING" && {
          needs: "UpdatePlan",
          label: isClosed ? t("Reopen") : t("Close"),
          run: () => send("UpdatePlan", { ...which, closed: !isClosed }),
        },
        !plan.runId && {
          needs: "DeletePlan",
          label: t("Delete"),
          danger: true,
          run: () => confirm(t("Delete “{name}”?", { name: plan.title }), t("This cannot be undone."), t("Delete"), remove),
        },
      ]}
    />
  );
}
