import { Upload } from "lucide-react";
import { useLocation } from "wouter";
import { send } from "../../api/queries";
import { t } from "../../i18n";
import { useKept } from "../../state/kept";
import { useProjectId } from "../../state/project";
import { Button } from "../../ui/Button";
import { Select } from "../../ui/fields";
import { chooseFile } from "../../ui/files";
import { Form } from "../../ui/Form";
import { useAgentOptions } from "../agents/choices";
import { usePlanImport } from "../plans/import";

export function Goal() {
  const projectId = useProjectId();
  const [goal, setGoal] = useKept("goal", "");
  const [agent, setAgent] = useKept("drafter", "");
  const agents = useAgentOptions(t("Default agent"));
  const [, navigate] = useLocation();
  const importPlan = usePlanImport();

  const draft = async () => {
    const title = [...goal.replace(/^[#\s-]+/, "").split("\n")[0]!].slice(0, 100).join("");
    const { id: planId } = await send("CreatePlan", { projectId, title, goal });
    try {
      await send("StartDrafting", { projectId, planId, options: agent ? { agent } : {} });
    } catch (error) {
      // No agent started, so the goal stays in its box rather than become a ticket.
      await send("DeletePlan", { projectId, planId });
      throw error;
    }
    setGoal(undefined);
    navigate(`/plans/${planId}`);
  };
  const actions = (
    <>
      <Button look="quiet" icon={Upload} onClick={() => chooseFile(importPlan)}>
        {t("Import a plan")}
      </Button>
      <span className="grow" />
      {agents.length > 1 && <Select aria-label={t("Agent")} value={agent} onChange={setAgent} options={agents} />}
    </>
  );
  return (
    <Form className="card goal" submit={t("Draft a plan")} onSubmit={draft} disabled={!goal.trim()} actions={actions}>
      <textarea
        aria-label={t("Goal")}
        placeholder={t("Describe a goal, such as: let accountants export a month of orders as CSV")}
        value={goal}
        onChange={(event) => setGoal(event.target.value)}
      />
    </Form>
  );
}
