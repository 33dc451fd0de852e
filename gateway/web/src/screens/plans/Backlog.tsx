import { Plus, Upload, Workflow } from "lucide-react";
import { Link } from "wouter";
import { useApi } from "../../api/queries";
import type { Plan, PlanStatus } from "../../api/types.gen";
import { t } from "../../i18n";
import { useParam, useProjectId } from "../../state/project";
import { Button } from "../../ui/Button";
import { openDialog } from "../../ui/Dialog";
import { Segments } from "../../ui/fields";
import { chooseFile } from "../../ui/files";
import { Meter, Page } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Ago, Badge, Status } from "../../ui/text";
import { PlanDrop, usePlanImport } from "./import";
import { PlanDialog } from "./PlanDialog";

const shelves: Record<string, PlanStatus[]> = {
  open: ["PLAN_STATUS_OPEN", "PLAN_STATUS_RUNNING", "PLAN_STATUS_FAILED"],
  done: ["PLAN_STATUS_DONE"],
  closed: ["PLAN_STATUS_CLOSED"],
};

export default function Backlog() {
  const projectId = useProjectId();
  const [shelf, setShelf] = useParam("show", "open");
  const [query, setQuery] = useParam("q");
  const plans = useApi(
    "ListPlans",
    { projectId, backlog: shelf === "open", statuses: shelves[shelf], query, pageSize: 1000 },
    { steady: true },
  );
  const importPlan = usePlanImport();
  const actions = (
    <>
      <Button needs="ImportPlan" icon={Upload} onClick={() => chooseFile(importPlan)}>
        {t("Import")}
      </Button>
      <Button needs="CreatePlan" look="primary" icon={Plus} onClick={() => openDialog(<PlanDialog />)}>
        {t("New ticket")}
      </Button>
    </>
  );
  const bar = (
    <>
      <Segments
        label={t("Status")}
        value={shelf}
        onChange={setShelf}
        options={[
          ["open", t("Backlog")],
          ["done", t("Done")],
          ["closed", t("Closed")],
        ]}
      />
      <input
        type="search"
        aria-label={t("Filter")}
        placeholder={t("Filter")}
        value={query}
        onChange={(event) => setQuery(event.target.value)}
      />
    </>
  );
  return (
    <Page title={t("Plans and tickets")} actions={actions} bar={bar}>
      <PlanDrop />
      <Loaded query={plans}>
        {({ plans }) =>
          plans.length > 0 ? (
            <ul className="card list">
              {plans.map((plan) => (
                <Row key={plan.id} plan={plan} />
              ))}
            </ul>
          ) : (
            <Empty
              icon={Workflow}
              title={query || shelf !== "open" ? t("Nothing matches") : t("The backlog is empty")}
              text={t(
                "Write a ticket, or drop a plan file here: Houle's YAML, Task Master, Beads, Spec Kit, Kiro or a Markdown checklist.",
              )}
            />
          )
        }
      </Loaded>
    </Page>
  );
}

export function PlanState({ plan }: { plan: Plan }) {
  if (plan.status !== "PLAN_STATUS_OPEN") return <Status value={plan.status} />;
  const isDraft = plan.taskCount > 0 && !plan.approved;
  return (
    <span className="status" data-tone={isDraft ? "warning" : "neutral"}>
      <i className="mark" />
      {isDraft ? t("Awaits approval") : plan.taskCount > 0 ? t("Approved") : t("Ticket")}
    </span>
  );
}

function Row({ plan }: { plan: Plan }) {
  return (
    <li className="line linked">
      <span className="number">#{plan.number}</span>
      <div className="grow row wrap">
        <Link className="title" href={`/plans/${plan.id}`}>
          {plan.title}
        </Link>
        {plan.priority !== "PRIORITY_NORMAL" && plan.priority !== "PRIORITY_UNSPECIFIED" && <Badge value={plan.priority} />}
        {plan.labels.map((label) => (
          <Badge key={label}>{label}</Badge>
        ))}
      </div>
      {plan.taskCount > 0 && (
        <span className="tally wide-only">
          <Meter share={plan.finishedCount / plan.taskCount} label={t("Tasks finished")} tone="good" />
          {plan.finishedCount}/{plan.taskCount}
        </span>
      )}
      <span className="state">
        <PlanState plan={plan} />
      </span>
      <span className="when wide-only">
        <Ago at={plan.updatedAt} />
      </span>
    </li>
  );
}
