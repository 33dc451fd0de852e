import { Link } from "wouter";
import { useApi } from "../../api/queries";
import type { ScheduledAction, Timing } from "../../api/types.gen";
import { language, t } from "../../i18n";
import { dateTime, dollars, seconds, span } from "../../i18n/format";
import { useProjectId } from "../../state/project";
import { Facts } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { Output } from "../../ui/text";

export const days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

// 1 January 2024 was a Monday.
export const dayName = (day: string) =>
  new Date(2024, 0, 1 + days.indexOf(day.slice(0, 3).toLowerCase())).toLocaleDateString(language.get(), { weekday: "long" });

export function whenOf({ every, daily, weekly, timeZone }: Timing) {
  const zone = timeZone || "UTC";
  if (every) return t("Every {interval}", { interval: span(seconds(every)) });
  if (daily) return t("Every day at {time}, {zone}", { time: daily, zone });
  const [day = "", time = ""] = (weekly ?? "").split(",");
  return t("Every {day} at {time}, {zone}", { day: dayName(day), time, zone });
}

/** All that a person agrees to by activating a schedule. */
export function Summary({ timing, action, nextRunAtMs }: { timing: Timing; action: ScheduledAction; nextRunAtMs?: number }) {
  const projectId = useProjectId();
  const preview = useApi("PreviewSchedule", { projectId, timing, nextRunAtMs }, { steady: true });
  const plan = useApi("GetPlan", { projectId, planId: action.planId }, { enabled: !!action.planId }).data;
  const { agent, agentCommand, budgetUsd, timeout } = action.options ?? {};
  return (
    <>
      <Facts
        rows={[
          [t("When"), whenOf(timing)],
          [
            t("Next times"),
            <Loaded query={preview}>
              {({ times }) => times.slice(0, 3).map((at) => <div key={at}>{dateTime(at, timing.timeZone || "UTC")}</div>)}
            </Loaded>,
          ],
          [
            t("Plan"),
            action.planId && <Link href={`/plans/${action.planId}`}>{plan ? `#${plan.number} ${plan.title}` : action.planId}</Link>,
          ],
          [t("Folder"), action.directory && <code>{action.directory}</code>],
          [t("Agent"), !action.command && (agentCommand ? <code>{agentCommand}</code> : (agent ?? t("Default agent")))],
          [t("Budget"), budgetUsd && dollars(budgetUsd)],
          [t("Time limit"), timeout && span(seconds(timeout))],
        ]}
      />
      {!action.planId && (
        <div className="stack tight">
          <small>{action.command ? t("Command") : t("Prompt")}</small>
          <Output text={action.command ?? action.prompt ?? ""} />
        </div>
      )}
    </>
  );
}
