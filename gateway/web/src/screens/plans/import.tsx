import { useLocation } from "wouter";
import { fileToBase64 } from "../../api/client";
import { send } from "../../api/queries";
import { t } from "../../i18n";
import { useProjectId } from "../../state/project";
import { DropZone } from "../../ui/files";
import { toast } from "../../ui/Toasts";

export function usePlanImport() {
  const projectId = useProjectId();
  const [, navigate] = useLocation();
  return async (file: File) => {
    const plan = await send("ImportPlan", { projectId, fileName: file.name, content: await fileToBase64(file) });
    if (plan.warnings.length > 0) toast({ text: plan.warnings.join("\n"), tone: "warning" });
    navigate(`/plans/${plan.id}`);
  };
}

export function PlanDrop() {
  return <DropZone needs="ImportPlan" text={t("Drop a plan file to import it")} onFile={usePlanImport()} />;
}
