import { CircleCheck } from "lucide-react";
import { Link } from "wouter";
import { useApi } from "../../api/queries";
import { t } from "../../i18n";
import { useProjectId } from "../../state/project";
import { useMay } from "../../state/rights";
import { Page, Section } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";
import { PlanDrop } from "../plans/import";
import { isLive, LiveRun, RunTable } from "../runs/RunList";
import { Goal } from "./Goal";
import { InboxRow } from "./InboxRow";

export function Home() {
  const projectId = useProjectId();
  const inbox = useApi("ListInbox", { projectId });
  const runs = useApi("ListRuns", { projectId, pageSize: 20 });
  const plans = useApi("ListPlans", { projectId, statuses: ["PLAN_STATUS_RUNNING"] }).data?.plans ?? [];
  const mayDraft = useMay()("StartDrafting");
  const isEmpty = mayDraft && inbox.data?.total === 0 && runs.data?.runs.length === 0;
  const ended = runs.data?.runs.filter((run) => !isLive(run)).slice(0, 5) ?? [];

  return (
    <Page title={t("Home")}>
      <PlanDrop />
      {isEmpty ? (
        <FirstSteps />
      ) : (
        <>
          <Section title={t("Needs you")}>
            <Loaded query={inbox}>
              {({ items, total, problems }) => (
                <>
                  {problems.map((problem) => (
                    <Notice key={problem} tone="warning" text={problem} />
                  ))}
                  {total === 0 ? (
                    <p className="card calm">
                      <CircleCheck aria-hidden />
                      {t("Nothing needs you.")}
                    </p>
                  ) : (
                    <ul className="card list">
                      {items.map((item) => (
                        <InboxRow key={item.id} item={item} />
                      ))}
                    </ul>
                  )}
                  {total > items.length && <p className="muted">{t("And {n} more.", { n: total - items.length })}</p>}
                </>
              )}
            </Loaded>
          </Section>
          {plans.length > 0 && (
            <Section title={t("Live runs")}>
              <div className="cards">
                {plans.map(({ runId }) => (
                  <LiveRun key={runId} runId={runId} />
                ))}
              </div>
            </Section>
          )}
          {/* Shown before both have come, the box might then move, and lose what is being typed. */}
          {mayDraft && inbox.data && !runs.isPending && (
            <Section title={t("Start something")}>
              <Goal />
            </Section>
          )}
          {ended.length > 0 && (
            <Section title={t("Recent runs")} actions={<Link href="/runs">{t("All runs")}</Link>}>
              <RunTable runs={ended} />
            </Section>
          )}
        </>
      )}
    </Page>
  );
}

function FirstSteps() {
  const steps = [
    [t("Say what you want"), t("An agent reads the project and drafts a plan. It changes nothing.")],
    [t("Approve the plan"), t("See its waves and checks, edit what you like, then run it.")],
    [t("Review what it proved"), t("Only work that passes your build and tests lands, on a branch of its own.")],
  ];
  return (
    <div className="first-steps">
      <h2>{t("What should be done?")}</h2>
      <Goal />
      <ol>
        {steps.map(([title, text]) => (
          <li key={title}>
            <strong>{title}</strong>
            <span className="muted">{text}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}
