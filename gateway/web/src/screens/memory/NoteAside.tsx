import { Unlink } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { Link } from "wouter";
import { send, useApi } from "../../api/queries";
import type { Episode, Note, NoteLink } from "../../api/types.gen";
import { t } from "../../i18n";
import { cost, percent } from "../../i18n/format";
import { word } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { Button, Menu } from "../../ui/Button";
import { FormDialog, openDialog } from "../../ui/Dialog";
import { Choice, Text } from "../../ui/fields";
import { Aside, Facts, Meter } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";
import { Ago, Badge, Markdown, Status } from "../../ui/text";
import { NoteDialog } from "./NoteDialog";

export function Energy({ note }: { note: Note }) {
  return (
    <span className="tally" title={t("Energy")}>
      <Meter share={note.energy} label={t("Energy")} tone={note.stale ? "warning" : "good"} />
      {percent(note.energy)}
    </span>
  );
}

export function NoteAside({ noteId, select }: { noteId: string; select: (id: string) => void }) {
  const which = { projectId: useProjectId(), noteId };
  const query = useApi("GetNote", which);
  const note = query.data;
  const isRetired = note?.status === "NOTE_STATUS_SUPERSEDED" || note?.status === "NOTE_STATUS_INVALIDATED";
  const menu = note && (
    <Menu
      items={[
        { needs: "LinkNote", label: t("Link to another note"), run: () => openDialog(<LinkDialog note={note} />) },
        !isRetired && {
          needs: "CreateNote",
          label: t("Replace with a new note"),
          run: () => openDialog(<NoteDialog kind={note.kind} supersedes={note} />),
        },
        (isRetired || note.stale) && {
          needs: "ReviewNote",
          label: t("Revive"),
          run: () => send("ReviewNote", { ...which, verdict: "NOTE_VERDICT_REVIVE" }),
        },
        !isRetired && {
          needs: "ReviewNote",
          label: t("Invalidate"),
          danger: true,
          run: () => openDialog(<InvalidateDialog note={note} />),
        },
      ]}
    />
  );
  const list = (items: string[]) => items.length > 0 && <code>{items.join(", ")}</code>;
  return (
    <Aside title={note?.title ?? t("Note")} actions={menu} onClose={() => select("")}>
      <Loaded query={query}>
        {(note) => (
          <div className="aside-body">
            <div className="row wrap">
              <Badge value={note.kind} />
              <Badge value={note.status} />
              {(note.importance === "PRIORITY_HIGH" || note.importance === "PRIORITY_CRITICAL") && <Badge value={note.importance} />}
              {note.unmerged && <Badge>{t("Not merged yet")}</Badge>}
            </div>
            {note.review && <Notice tone="warning" text={note.review} />}
            {note.reason && <Notice text={note.reason} />}
            <Markdown text={note.text} />
            {note.alternatives.length > 0 && (
              <div className="prose">
                <h3>{t("Turned down")}</h3>
                <ul>
                  {note.alternatives.map((text) => (
                    <li key={text}>{text}</li>
                  ))}
                </ul>
              </div>
            )}
            <div className="row">
              <Button needs="UpdateNote" onClick={() => openDialog(<NoteDialog kind={note.kind} note={note} />)}>
                {t("Edit")}
              </Button>
              {!isRetired && (note.review || note.status === "NOTE_STATUS_PROPOSED") && (
                <Button needs="ReviewNote" look="primary" onClick={() => send("ReviewNote", { ...which, verdict: "NOTE_VERDICT_CONFIRM" })}>
                  {t("Confirm")}
                </Button>
              )}
              {note.supersededBy && <Button onClick={() => select(note.supersededBy)}>{t("See what replaced it")}</Button>}
            </div>
            {note.episode && <Outcome episode={note.episode} />}
            <Facts
              rows={[
                [t("Energy"), <Energy note={note} />],
                [t("Used by"), t("{n} task|{n} tasks", { n: note.uses })],
                [t("Files"), list([...note.files, ...note.symbols])],
                [t("Tags"), list(note.tags)],
                [
                  t("Written"),
                  <>
                    {note.author} · <Ago at={note.createdAt} />
                  </>,
                ],
                [
                  t("Origin"),
                  note.origin?.runId && <Link href={`/runs/${note.origin.runId}`}>{note.origin.taskKey || t("See the run")}</Link>,
                ],
              ]}
            />
            {note.links.length > 0 && (
              <>
                <h3>{t("Links")}</h3>
                <ul className="card list">
                  {note.links
                    .toSorted((a, b) => b.weight - a.weight)
                    .slice(0, 20)
                    .map((link) => (
                      <Linked key={link.noteId} from={noteId} link={link} select={select} />
                    ))}
                </ul>
              </>
            )}
          </div>
        )}
      </Loaded>
    </Aside>
  );
}

function Outcome({ episode }: { episode: Episode }) {
  return (
    <Facts
      rows={[
        [t("Outcome"), <Status value={episode.outcome} />],
        [t("Tasks landed"), String(episode.landed)],
        [t("Cost"), cost(episode.usage)],
        [t("Lifecycle"), episode.path.map(({ to }) => word(to)).join(" → ")],
      ]}
    />
  );
}

function Linked({ from, link, select }: { from: string; link: NoteLink; select: (id: string) => void }) {
  const projectId = useProjectId();
  const other = useApi("GetNote", { projectId, noteId: link.noteId }).data;
  return (
    <li className="row">
      <div className="grow stack tight">
        <button className="title clip" onClick={() => select(link.noteId)}>
          {other?.title ?? "…"}
        </button>
        <small>
          {word(link.kind)} · {percent(link.weight)}
        </small>
      </div>
      <Button
        needs="LinkNote"
        look="quiet"
        icon={Unlink}
        label={t("Remove the link")}
        onClick={() => send("LinkNote", { projectId, noteId: from, otherNoteId: link.noteId, remove: true })}
      />
    </li>
  );
}

function LinkDialog({ note }: { note: Note }) {
  const projectId = useProjectId();
  const [text, setText] = useState("");
  const [otherNoteId, choose] = useState("");
  const hits =
    useApi("Recall", { projectId, text: useDeferredValue(text.trim() || note.title), limit: 20 }, { steady: true }).data?.hits ?? [];
  const others = hits.filter(({ id }) => id !== note.id).map(({ id, title }): [string, string] => [id, title]);
  return (
    <FormDialog
      title={t("Link to another note")}
      submit={t("Link")}
      onSubmit={() => send("LinkNote", { projectId, noteId: note.id, otherNoteId })}
    >
      <Text label={t("Search memory")} value={text} onChange={setText} />
      <Choice label={t("Note")} required value={otherNoteId} onChange={choose} options={[["", ""], ...others]} />
    </FormDialog>
  );
}

function InvalidateDialog({ note }: { note: Note }) {
  const projectId = useProjectId();
  const [reason, setReason] = useState("");
  return (
    <FormDialog
      title={t("Invalidate")}
      submit={t("Invalidate")}
      danger
      onSubmit={() => send("ReviewNote", { projectId, noteId: note.id, verdict: "NOTE_VERDICT_INVALIDATE", reason })}
    >
      <Text label={t("Why it no longer holds")} required value={reason} onChange={setReason} />
    </FormDialog>
  );
}
