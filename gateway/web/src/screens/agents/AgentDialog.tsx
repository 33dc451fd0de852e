import { send, useApi } from "../../api/queries";
import type { Agent } from "../../api/types.gen";
import { t } from "../../i18n";
import { useProjectId } from "../../state/project";
import { FormDialog } from "../../ui/Dialog";
import { Check, Choice, Text, useForm } from "../../ui/fields";
import { noPermissions, PermissionFields } from "./Permissions";

export function AgentDialog({ agent }: { agent?: Agent }) {
  const projectId = useProjectId();
  const profiles = useApi("ListProfiles", {}).data?.profiles ?? [];
  const known = useApi("ListSkills", { projectId }).data?.skills ?? [];
  const personas = known.filter(({ kind }) => kind === "SKILL_KIND_PERSONA").map(({ name }) => name);
  const skills = known.map(({ name }) => name).filter((name) => !personas.includes(name));
  const [edited, bind] = useForm({
    name: agent?.name ?? "",
    profile: agent?.profile ?? "",
    description: agent?.description ?? "",
    persona: agent?.persona ?? "",
    skills: agent?.skills ?? [],
    effort: agent?.effort ?? "",
    permissions: agent?.permissions ?? noPermissions,
  });
  const choose = (name: string, on: boolean) =>
    bind("skills").onChange(on ? [...edited.skills, name] : edited.skills.filter((other) => other !== name));
  const named = (names: string[]) => names.map((name): [string, string] => [name, name]);
  return (
    <FormDialog
      title={agent ? t("Edit {name}", { name: agent.name }) : t("New agent")}
      submit={t("Save")}
      onSubmit={() => send("PutAgent", { projectId, agent: edited })}
      wide
    >
      <div className="columns">
        <Text label={t("Name")} required mono disabled={!!agent} {...bind("name")} />
        <Choice label={t("Profile")} required options={named(["", ...profiles.map(({ name }) => name)])} {...bind("profile")} />
      </div>
      <Text label={t("Description")} hint={t("Other agents read this to choose whom to ask.")} {...bind("description")} />
      <div className="columns">
        <Choice label={t("Persona")} options={[["", t("None")], ...named(personas)]} {...bind("persona")} />
        <Text label={t("Effort")} placeholder={t("Default")} suggestions={["low", "medium", "high"]} {...bind("effort")} />
      </div>
      {skills.length > 0 && (
        <fieldset>
          <legend>{t("Skills")}</legend>
          <div className="row wrap">
            {skills.map((name) => (
              <Check key={name} label={name} value={edited.skills.includes(name)} onChange={(on) => choose(name, on)} />
            ))}
          </div>
        </fieldset>
      )}
      <details className="more-fields">
        <summary>{t("Permissions, laid over the project's")}</summary>
        <div className="form">
          <PermissionFields {...bind("permissions")} />
        </div>
      </details>
      {agent && <small>{t("Saving stops its conversation. The change applies from the next start.")}</small>}
    </FormDialog>
  );
}
