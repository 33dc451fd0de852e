import { send } from "../../api/queries";
import type { Note, NoteKind } from "../../api/types.gen";
import { t } from "../../i18n";
import { options, priorities } from "../../i18n/words";
import { useParam, useProjectId } from "../../state/project";
import { FormDialog } from "../../ui/Dialog";
import { Choice, Lines, Text, useForm } from "../../ui/fields";

export const noteKinds: NoteKind[] = [
  "NOTE_KIND_GOTCHA",
  "NOTE_KIND_GUIDELINE",
  "NOTE_KIND_PATTERN",
  "NOTE_KIND_CONTEXT",
  "NOTE_KIND_TIP",
  "NOTE_KIND_OBSERVATION",
];

/** Edits `note`, or writes a new one, which may replace another. */
export function NoteDialog({ kind, note, supersedes }: { kind: NoteKind; note?: Note; supersedes?: Note }) {
  const projectId = useProjectId();
  const [, select] = useParam("note");
  const from = note ?? supersedes;
  const [edited, bind] = useForm({
    kind,
    title: from?.title ?? "",
    text: from?.text ?? "",
    importance: from?.importance ?? "PRIORITY_NORMAL",
    tags: from?.tags ?? [],
    files: from?.files ?? [],
    alternatives: from?.alternatives ?? [],
  });
  const isDecision = kind === "NOTE_KIND_DECISION";
  const save = async () => {
    if (!note) return select((await send("CreateNote", { projectId, note: edited, supersedes: supersedes?.id })).id);
    const fields = Object.entries(edited)
      .filter(([name, value]) => value !== note[name as keyof Note])
      .map(([name]) => name);
    if (fields.length > 0) await send("UpdateNote", { projectId, noteId: note.id, note: edited, fields });
  };
  return (
    <FormDialog title={note ? t("Edit") : isDecision ? t("New decision") : t("New note")} submit={t("Save")} onSubmit={save} wide>
      <Text label={t("Title")} required {...bind("title")} />
      <Text label={isDecision ? t("Rationale") : t("Text")} rows={6} {...bind("text")} />
      {isDecision && <Lines label={t("Turned down")} hint={t("One a line.")} {...bind("alternatives")} />}
      <div className="columns">
        {noteKinds.includes(kind) && <Choice label={t("Kind")} options={options(...noteKinds)} {...bind("kind")} />}
        <Choice label={t("Importance")} hint={t("A critical note never fades.")} options={priorities()} {...bind("importance")} />
      </div>
      <div className="columns">
        <Lines label={t("Files")} hint={t("Paths, folders or globs, one a line.")} mono {...bind("files")} />
        <Lines label={t("Tags")} hint={t("One a line.")} {...bind("tags")} />
      </div>
    </FormDialog>
  );
}
