import { CalendarClock, Play, Plus } from "lucide-react";
import { Link } from "wouter";
import { send, useApi } from "../../api/queries";
import type { Schedule } from "../../api/types.gen";
import { t } from "../../i18n";
import { dateTime } from "../../i18n/format";
import { useParam, useProjectId } from "../../state/project";
import { Button, Menu } from "../../ui/Button";
import { confirm, openDialog } from "../../ui/Dialog";
import { Aside, Page } from "../../ui/layout";
import { Empty, Loaded, Notice } from "../../ui/states";
import { Ago, Badge, Elapsed, Output, Status } from "../../ui/text";
import { ScheduleDialog } from "./ScheduleDialog";
import { Summary, whenOf } from "./Summary";

export default function Schedules() {
  const query = useApi("ListSchedules", { projectId: useProjectId() });
  const [selected, select] = useParam("schedule");
  const current = query.data?.schedules.find(({ id }) => id === selected);
  return (
    <Page
      title={t("Scheduled tasks")}
      actions={
        <Button needs="CreateSchedule" look="primary" icon={Plus} onClick={() => openDialog(<ScheduleDialog />)}>
          {t("New schedule")}
        </Button>
      }
      fill
    >
      <div className="page-body" tabIndex={0}>
        <div className="sheet">
          <Loaded query={query}>
            {({ schedules }) =>
              schedules.length === 0 ? (
                <Empty
                  icon={CalendarClock}
                  title={t("Nothing is scheduled")}
                  text={t(
                    "Run a plan, a prompt or a command at set times. Agents can propose schedules too; those wait for your approval.",
                  )}
                />
              ) : (
                <ul className="card list">
                  {schedules.map((schedule) => (
                    <li key={schedule.id} className="row linked" data-chosen={schedule === current}>
                      <div className="grow">
                        <button className="title" onClick={() => select(schedule.id)}>
                          {schedule.name}
                        </button>
                        <p className="meta">
                          <span>{whenOf(schedule.timing!)}</span>
                          <span>{t("By {name}", { name: schedule.createdBy })}</span>
                        </p>
                      </div>
                      <span className="when wide-only">
                        <Ago at={schedule.nextRunAtMs} />
                      </span>
                      <span className="state">
                        <Status value={schedule.status} />
                      </span>
                    </li>
                  ))}
                </ul>
              )
            }
          </Loaded>
        </div>
      </div>
      {current && <Details key={current.id} schedule={current} close={() => select("")} />}
    </Page>
  );
}

function Details({ schedule, close }: { schedule: Schedule; close: () => void }) {
  const { projectId, id: scheduleId, name, status, revision } = schedule;
  const which = { projectId, scheduleId };
  const isPending = status === "SCHEDULE_STATUS_PENDING_APPROVAL";
  const isActive = status === "SCHEDULE_STATUS_ACTIVE";
  const remove = () =>
    confirm(t("Delete “{name}”?", { name }), t("Its history is deleted too. A task that has started goes on."), t("Delete"), () =>
      send("DeleteSchedule", which),
    );
  return (
    <Aside
      title={name}
      onClose={close}
      actions={<Menu items={[{ needs: "DeleteSchedule", label: t("Delete"), danger: true, run: remove }]} />}
    >
      <div className="aside-body">
        <div>
          <Status value={status} />
        </div>
        {isPending && (
          <Notice tone="warning" text={t("{name} proposes this. Nothing runs until you approve it.", { name: schedule.updatedBy })} />
        )}
        <Summary timing={schedule.timing!} action={schedule.action!} nextRunAtMs={schedule.nextRunAtMs} />
        <div className="row wrap">
          {isActive || status === "SCHEDULE_STATUS_SUSPENDED" ? (
            <>
              <Button needs="RunScheduleNow" icon={Play} onClick={() => send("RunScheduleNow", which)}>
                {t("Run now")}
              </Button>
              <Button needs="SetScheduleEnabled" onClick={() => send("SetScheduleEnabled", { ...which, enabled: !isActive })}>
                {isActive ? t("Suspend") : t("Resume")}
              </Button>
            </>
          ) : (
            <Button needs="ApproveSchedule" look="primary" onClick={() => send("ApproveSchedule", { ...which, revision })}>
              {t("Approve")}
            </Button>
          )}
          {isPending && (
            <Button needs="RefuseSchedule" onClick={() => send("RefuseSchedule", { ...which, revision })}>
              {t("Refuse")}
            </Button>
          )}
          <Button needs="UpdateSchedule" onClick={() => openDialog(<ScheduleDialog schedule={schedule} />)}>
            {t("Edit")}
          </Button>
        </div>
        <h3>{t("History")}</h3>
        <History {...which} />
      </div>
    </Aside>
  );
}

function History(which: { projectId: string; scheduleId: string }) {
  return (
    <Loaded query={useApi("ListFirings", which)}>
      {({ firings }) =>
        firings.length === 0 ? (
          <p className="muted">{t("It has never run.")}</p>
        ) : (
          <div className="card list">
            {firings.map(({ id, state, manual, outcome, runId, jobId, branch, startedAt, endedAt }) => (
              <details key={id}>
                <summary className="line">
                  <Status value={state} />
                  {manual && <Badge value="BACKGROUND_ORIGIN_MANUAL" />}
                  <span className="grow" />
                  <small>{dateTime(startedAt!)}</small>
                </summary>
                <div className="unfolded">
                  {outcome && <Output text={outcome} />}
                  <p className="meta">
                    <span>
                      <Elapsed from={startedAt} to={endedAt} />
                    </span>
                    {branch && <span>{branch}</span>}
                    {(runId || jobId) && (
                      <Link href={runId ? `/runs/${runId}` : `/agents/background?job=${jobId}`}>
                        {runId ? t("See the run") : t("Transcript")}
                      </Link>
                    )}
                  </p>
                </div>
              </details>
            ))}
          </div>
        )
      }
    </Loaded>
  );
}
