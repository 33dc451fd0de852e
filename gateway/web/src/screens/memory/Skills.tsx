import { BookOpen } from "lucide-react";
import { call, fileToBase64 } from "../../api/client";
import { send, useApi } from "../../api/queries";
import type { Skill } from "../../api/types.gen";
import { t } from "../../i18n";
import { options } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { Button, Menu } from "../../ui/Button";
import { confirm, FormDialog, openDialog } from "../../ui/Dialog";
import { Choice, Lines, Text, useForm } from "../../ui/fields";
import { download, DropZone } from "../../ui/files";
import { Section } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Badge } from "../../ui/text";

export function Skills({ persona }: { persona: boolean }) {
  const projectId = useProjectId();
  const query = useApi("ListSkills", {
    projectId,
    kinds: persona ? ["SKILL_KIND_PERSONA"] : ["SKILL_KIND_WORKFLOW", "SKILL_KIND_REFERENCE"],
  });
  const suggested = useApi("SuggestSkills", { projectId }, { enabled: !persona }).data?.skills ?? [];
  const importFile = async (file: File) =>
    send("PutSkill", { projectId, markdown: await fileToBase64(file), skill: persona ? { kind: "SKILL_KIND_PERSONA" } : undefined });
  const empty = (
    <Empty
      icon={BookOpen}
      title={t("Nothing here yet")}
      text={
        persona
          ? t("A persona is a role that an agent takes on for the tasks that match it.")
          : t("A skill is know-how that briefs carry. Write one, or drop a SKILL.md here.")
      }
    />
  );
  return (
    <>
      <DropZone needs="PutSkill" text={t("Drop a SKILL.md to import it")} onFile={importFile} />
      <Loaded query={query}>
        {({ skills }) =>
          skills.length === 0 ? (
            empty
          ) : (
            <ul className="card list">
              {skills.map((skill) => (
                <Row key={skill.name} skill={skill} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {!persona && suggested.length > 0 && (
        <Section title={t("Suggested")} text={t("Drawn from notes that are often used together.")}>
          <ul className="card list">
            {suggested.map((skill) => (
              <li key={skill.name} className="line">
                <span className="title">{skill.name}</span>
                <span className="grow muted clip">{skill.description}</span>
                <Button needs="PutSkill" onClick={() => openDialog(<SkillDialog persona={false} skill={skill} />)}>
                  {t("Look it over")}
                </Button>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}

function Row({ skill: { name, kind, description } }: { skill: Skill }) {
  const which = { projectId: useProjectId(), name };
  const edit = async () =>
    openDialog(<SkillDialog persona={kind === "SKILL_KIND_PERSONA"} skill={(await call("GetSkill", which)).skill} />);
  return (
    <li className="row">
      <div className="grow">
        <div className="row">
          <span className="title">{name}</span>
          <Badge value={kind} />
        </div>
        <p className="muted clamp">{description}</p>
      </div>
      <Button needs="PutSkill" onClick={edit}>
        {t("Edit")}
      </Button>
      <Menu
        items={[
          { label: t("Download as SKILL.md"), run: async () => download("SKILL.md", (await call("GetSkill", which)).markdown) },
          {
            needs: "DeleteSkill",
            label: t("Delete"),
            danger: true,
            run: () => confirm(t("Delete “{name}”?", { name }), t("This cannot be undone."), t("Delete"), () => send("DeleteSkill", which)),
          },
        ]}
      />
    </li>
  );
}

export function SkillDialog({ persona, skill }: { persona: boolean; skill?: Skill }) {
  const projectId = useProjectId();
  const [edited, bind] = useForm<Pick<Skill, "name" | "kind" | "description" | "instructions" | "files" | "tags">>(
    skill ?? {
      name: "",
      kind: persona ? "SKILL_KIND_PERSONA" : "SKILL_KIND_WORKFLOW",
      description: "",
      instructions: "",
      files: [],
      tags: [],
    },
  );
  return (
    <FormDialog
      title={skill?.name ?? (persona ? t("New persona") : t("New skill"))}
      submit={t("Save")}
      onSubmit={() => send("PutSkill", { projectId, skill: edited })}
      wide
    >
      <div className="columns">
        <Text
          label={t("Name")}
          hint={t("Lower-case letters, digits and hyphens.")}
          required
          mono
          disabled={!!skill?.updatedAt}
          {...bind("name")}
        />
        {!persona && <Choice label={t("Kind")} options={options("SKILL_KIND_WORKFLOW", "SKILL_KIND_REFERENCE")} {...bind("kind")} />}
      </div>
      <Text
        label={t("Description")}
        hint={t("What it does and when to use it. Tasks are matched against this.")}
        rows={2}
        required
        {...bind("description")}
      />
      <Text label={t("Instructions")} rows={8} required {...bind("instructions")} />
      <div className="columns">
        <Lines label={t("Files")} hint={t("Paths, folders or globs, one a line.")} mono {...bind("files")} />
        <Lines label={t("Tags")} hint={t("One a line.")} {...bind("tags")} />
      </div>
    </FormDialog>
  );
}
