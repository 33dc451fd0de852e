import { useLocation } from "wouter";
import { send } from "../../api/queries";
import type { Plan, Priority } from "../../api/types.gen";
import { t } from "../../i18n";
import { priorities } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { FormDialog } from "../../ui/Dialog";
import { Choice, Lines, Text, useForm } from "../../ui/fields";

const blank = { title: "", goal: "", priority: "PRIORITY_NORMAL" as Priority, labels: [] as string[], constraints: [] as string[] };

/** Edits a plan's own fields or, with no plan, writes a ticket. */
export function PlanDialog({ plan }: { plan?: Plan }) {
  const projectId = useProjectId();
  const [, navigate] = useLocation();
  const [{ title, goal, priority, labels, constraints }, bind] = useForm<typeof blank>(plan ?? blank);
  const save = async () => {
    const fields = { projectId, title, goal, priority };
    if (!plan) return navigate(`/plans/${(await send("CreatePlan", { ...fields, labels, constraints })).id}`);
    await send("UpdatePlan", {
      ...fields,
      planId: plan.id,
      revision: plan.revision,
      labels: { clear: true, add: labels },
      constraints: { clear: true, add: constraints },
    });
  };
  return (
    <FormDialog title={plan ? t("Edit #{number}", { number: plan.number }) : t("New ticket")} submit={t("Save")} onSubmit={save} wide>
      <Text label={t("Title")} required {...bind("title")} />
      <Text label={t("Goal")} rows={5} {...bind("goal")} />
      <Lines label={t("Constraints")} hint={t("One a line. Every task is told them.")} {...bind("constraints")} />
      <div className="columns">
        <Choice label={t("Priority")} options={priorities()} {...bind("priority")} />
        <Lines label={t("Labels")} hint={t("One a line.")} rows={1} {...bind("labels")} />
      </div>
    </FormDialog>
  );
}
