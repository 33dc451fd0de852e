import { ArrowUp, Plus, Trash2, X } from "lucide-react";
import { send } from "../../api/queries";
import type { Plan, Step, Task } from "../../api/types.gen";
import { t } from "../../i18n";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { binder, Check, Choice, Lines, Text, useForm, type Bound } from "../../ui/fields";
import { useAgentOptions } from "../agents/choices";

type Definition = Pick<Task, "key" | "title" | "description" | "needs" | "files" | "steps" | "readOnly" | "agent">;

const blank: Definition = { key: "", title: "", description: "", needs: [], files: [], steps: [], readOnly: false, agent: "" };

/** Edits a task or, with none, adds one. */
export function TaskDialog({ plan, task }: { plan: Plan; task?: Task }) {
  const [edited, bind] = useForm<Definition>(task ?? blank);
  const which = { projectId: plan.projectId, planId: plan.id };
  const save = () => {
    if (!task) return send("AddTask", { ...which, task: edited });
    const { title, description, readOnly, agent, needs, files, steps } = edited;
    return send("UpdateTask", {
      ...which,
      taskKey: task.key,
      revision: task.revision,
      title,
      description,
      readOnly,
      agent,
      needs: { clear: true, add: needs },
      files: { clear: true, add: files },
      steps: { steps },
    });
  };
  return (
    <FormDialog title={task ? t("Edit {name}", { name: task.key }) : t("Add a task")} submit={t("Save")} onSubmit={save} wide>
      <div className="columns">
        <Text label={t("Title")} required {...bind("title")} />
        {!task && <Text label={t("Key")} placeholder={t("The next free number")} mono {...bind("key")} />}
      </div>
      <Text label={t("Description")} rows={3} {...bind("description")} />
      <Needs tasks={plan.tasks.filter(({ key }) => key !== edited.key)} {...bind("needs")} />
      <StepsField {...bind("steps")} />
      <div className="columns">
        <Lines label={t("Files")} hint={t("Paths, folders or globs, one a line.")} rows={1} mono {...bind("files")} />
        <Choice label={t("Agent")} options={useAgentOptions(t("The run's agent"), edited.agent)} {...bind("agent")} />
      </div>
      <Check label={t("It changes no file")} {...bind("readOnly")} />
    </FormDialog>
  );
}

function Needs({ tasks, value, onChange }: Bound<string[]> & { tasks: Task[] }) {
  const others = tasks.filter(({ key }) => !value.includes(key)).map(({ key, title }): [string, string] => [key, `${key} · ${title}`]);
  return (
    <div className="stack tight">
      <Choice
        label={t("Needs")}
        value=""
        options={[["", t("Add a task that must finish first…")], ...others]}
        onChange={(key) => onChange([...value, key])}
      />
      <div className="row wrap">
        {value.map((key) => (
          <button
            key={key}
            type="button"
            className="chip"
            aria-label={t("Remove {name}", { name: key })}
            onClick={() => onChange(value.filter((other) => other !== key))}
          >
            {key}
            <X aria-hidden />
          </button>
        ))}
      </div>
    </div>
  );
}

function StepsField({ value, onChange }: Bound<Step[]>) {
  return (
    <fieldset>
      <legend>{t("Steps")}</legend>
      {value.map((step, index) => {
        const bind = binder(step, (changed) => onChange(value.with(index, changed)));
        const n = index + 1;
        return (
          <div key={index} className="step-fields">
            <div className="columns">
              <Text label={t("Step {n}", { n })} required {...bind("do")} />
              <Text label={t("Check {n}", { n })} placeholder={t("A command that proves it")} mono {...bind("check")} />
            </div>
            <div className="row wrap">
              <Check label={t("Optional")} {...bind("optional")} />
              <Check label={t("Checked only as it lands")} {...bind("once")} />
              <span className="grow" />
              {index > 0 && (
                <Button
                  look="quiet"
                  icon={ArrowUp}
                  label={t("Move up")}
                  onClick={() => onChange(value.with(index - 1, step).with(index, value[index - 1]!))}
                />
              )}
              <Button look="quiet" icon={Trash2} label={t("Remove")} onClick={() => onChange(value.toSpliced(index, 1))} />
            </div>
          </div>
        );
      })}
      <Button icon={Plus} onClick={() => onChange([...value, { do: "", check: "", once: false, optional: false }])}>
        {t("Add a step")}
      </Button>
    </fieldset>
  );
}
