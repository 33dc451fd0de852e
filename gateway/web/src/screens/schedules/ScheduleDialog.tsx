import { useState } from "react";
import { call } from "../../api/client";
import { send, useApi } from "../../api/queries";
import type { RunOptions, Schedule, ScheduledAction, Timing } from "../../api/types.gen";
import { t } from "../../i18n";
import { seconds } from "../../i18n/format";
import { useParam, useProject } from "../../state/project";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Amount, Choice, Text, useForm } from "../../ui/fields";
import { OptionFields } from "../runs/OptionFields";
import { dayName, days, Summary } from "./Summary";

function fieldsOf({ name = "", timing, action }: Partial<Schedule> = {}) {
  const [day = "mon", time = timing?.daily ?? "09:00"] = timing?.weekly?.split(",") ?? [];
  const options: RunOptions = action?.options ?? { pace: "PACE_UNSPECIFIED" };
  return {
    name,
    day: day.slice(0, 3).toLowerCase(),
    time: time.padStart(5, "0"),
    options,
    repeats: timing?.every ? "every" : timing?.weekly ? "weekly" : "daily",
    minutes: (timing?.every ? seconds(timing.every) / 60 : 60) as number | undefined,
    timeZone: timing?.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    does: action?.planId ? "planId" : action?.command ? "command" : "prompt",
    planId: action?.planId ?? "",
    prompt: action?.prompt ?? "",
    command: action?.command ?? "",
    directory: action?.directory ?? "",
  };
}

/** Two steps: the fields, then a summary of what will run and when. Nothing is stored before the second. */
export function ScheduleDialog({ schedule }: { schedule?: Schedule }) {
  const { id: projectId, settings } = useProject();
  const [, select] = useParam("schedule");
  const [form, bind] = useForm(fieldsOf(schedule));
  const [summing, setSumming] = useState(false);
  const plans = useApi("ListPlans", { projectId, backlog: true }).data?.plans.filter(({ taskCount }) => taskCount > 0) ?? [];
  const { name, repeats, does, time, timeZone, options } = form;

  const timing: Timing = {
    timeZone,
    ...(repeats === "every"
      ? { every: `${Math.round((form.minutes ?? 0) * 60)}s` }
      : repeats === "daily"
        ? { daily: time }
        : { weekly: `${form.day},${time}` }),
  };
  const action: ScheduledAction = {
    [does]: form[does as "planId" | "prompt" | "command"],
    directory: does === "planId" ? "" : form.directory,
    options,
  };
  const next = async () => {
    await call("PreviewSchedule", { projectId, timing });
    setSumming(true);
    return "stay";
  };
  const save = async () => {
    const fields = { projectId, name, timing, action };
    select(
      (
        await (schedule
          ? send("UpdateSchedule", { ...fields, scheduleId: schedule.id, revision: schedule.revision })
          : send("CreateSchedule", fields))
      ).id,
    );
  };

  if (summing) {
    return (
      <FormDialog
        title={name}
        submit={schedule ? t("Save") : t("Activate")}
        onSubmit={save}
        actions={
          <Button look="quiet" onClick={() => setSumming(false)}>
            {t("Back")}
          </Button>
        }
        wide
      >
        <Summary timing={timing} action={action} />
        <small>{t("It runs unattended, in a private workspace, and leaves any change on a branch.")}</small>
      </FormDialog>
    );
  }
  return (
    <FormDialog
      title={schedule ? t("Edit {name}", { name: schedule.name }) : t("New schedule")}
      submit={t("Continue")}
      onSubmit={next}
      wide
    >
      <Text label={t("Name")} required {...bind("name")} />
      <div className="columns">
        <Choice
          label={t("Repeats")}
          options={[
            ["daily", t("Every day")],
            ["weekly", t("Every week")],
            ["every", t("At an interval")],
          ]}
          {...bind("repeats")}
        />
        {repeats === "weekly" && <Choice label={t("Day")} options={days.map((day) => [day, dayName(day)])} {...bind("day")} />}
        {repeats === "every" ? (
          <Amount label={t("Minutes")} min={1} step="any" required {...bind("minutes")} />
        ) : (
          <>
            <Text label={t("At")} type="time" required {...bind("time")} />
            <Text label={t("Time zone")} suggestions={Intl.supportedValuesOf("timeZone")} {...bind("timeZone")} />
          </>
        )}
      </div>
      <div className="columns">
        <Choice
          label={t("It runs")}
          options={[
            ["prompt", t("A prompt")],
            ["command", t("A command")],
            ["planId", t("A plan")],
          ]}
          {...bind("does")}
        />
        {does === "planId" ? (
          <Choice
            label={t("Plan")}
            required
            options={[["", ""], ...plans.map(({ id, number, title }): [string, string] => [id, `#${number} ${title}`])]}
            {...bind("planId")}
          />
        ) : (
          <Text label={t("Folder")} placeholder={t("The repository's top")} mono {...bind("directory")} />
        )}
      </div>
      {does === "prompt" && <Text label={t("Prompt")} rows={4} required {...bind("prompt")} />}
      {does === "command" ? (
        <Text label={t("Command")} rows={2} required mono {...bind("command")} />
      ) : (
        <OptionFields {...bind("options")} defaults={settings?.run} only={does === "prompt" ? "session" : undefined} />
      )}
    </FormDialog>
  );
}
