import { Brain, CircleCheck, Plus, SearchX } from "lucide-react";
import { lazy, useDeferredValue } from "react";
import { useApi, usePages } from "../../api/queries";
import type { Note, NoteKind } from "../../api/types.gen";
import { t } from "../../i18n";
import { useParam, useProjectId } from "../../state/project";
import { Button } from "../../ui/Button";
import { openDialog } from "../../ui/Dialog";
import { Check } from "../../ui/fields";
import { Page, Tabs } from "../../ui/layout";
import { Empty, Loaded, More, Notice } from "../../ui/states";
import { Ago, Badge, excerpt, Sentence } from "../../ui/text";
import { Energy, NoteAside } from "./NoteAside";
import { NoteDialog, noteKinds } from "./NoteDialog";
import { SkillDialog, Skills } from "./Skills";

const LinkGraph = lazy(() => import("./LinkGraph"));

export default function Memory({ tab = "" }: { tab?: string }) {
  const status = useApi("GetMemoryStatus", { projectId: useProjectId() }).data;
  const [selected, select] = useParam("note");
  const isSkills = tab === "skills" || tab === "personas";
  const create = isSkills ? (
    <Button needs="PutSkill" look="primary" icon={Plus} onClick={() => openDialog(<SkillDialog persona={tab === "personas"} />)}>
      {tab === "personas" ? t("New persona") : t("New skill")}
    </Button>
  ) : (
    <Button
      needs="CreateNote"
      look="primary"
      icon={Plus}
      onClick={() => openDialog(<NoteDialog kind={tab === "decisions" ? "NOTE_KIND_DECISION" : "NOTE_KIND_GOTCHA"} />)}
    >
      {tab === "decisions" ? t("New decision") : t("New note")}
    </Button>
  );
  const tabs = (
    <Tabs
      base="/memory"
      current={tab}
      tabs={[
        ["", t("Notes")],
        ["graph", t("Graph")],
        ["review", t("To review"), status?.toReview],
        ["decisions", t("Decisions")],
        ["episodes", t("Episodes")],
        ["personas", t("Personas")],
        ["skills", t("Skills")],
      ]}
    />
  );
  return (
    <Page
      title={t("Memory")}
      status={status && <span className="muted">{status.recall?.indexing[0] ?? t("{n} note|{n} notes", { n: status.notes })}</span>}
      actions={create}
      bar={tabs}
      fill
    >
      {tab === "graph" ? (
        <LinkGraph selected={selected} select={select} />
      ) : (
        <div className="page-body" tabIndex={0}>
          <div className="sheet">
            {status?.problems.map((text) => (
              <Notice key={text} tone="warning" text={text} />
            ))}
            {isSkills ? (
              <Skills persona={tab === "personas"} />
            ) : tab === "" ? (
              <Search whyNoMeaning={status?.recall?.summary} />
            ) : (
              <Notes key={tab} tab={tab} />
            )}
          </div>
        </div>
      )}
      {selected && <NoteAside key={selected} noteId={selected} select={select} />}
    </Page>
  );
}

function Search({ whyNoMeaning }: { whyNoMeaning?: string }) {
  const [typed, setTyped] = useParam("q");
  const [file, setFile] = useParam("file");
  const text = useDeferredValue(typed.trim());
  const isSearch = text !== "" || file !== "";
  const recall = useApi(
    "Recall",
    { projectId: useProjectId(), text, files: file ? [file] : [], limit: 30 },
    { enabled: isSearch, steady: true },
  );
  return (
    <>
      <div className="row wrap" role="search">
        <input
          className="grow"
          type="search"
          aria-label={t("Search memory")}
          placeholder={t("Search memory")}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <input
          className="mono"
          aria-label={t("About a file")}
          placeholder={t("About a file")}
          value={file}
          onChange={(event) => setFile(event.target.value)}
        />
      </div>
      {!isSearch ? (
        <Notes tab="" />
      ) : (
        <Loaded query={recall}>
          {({ hits, byMeaning }) => (
            <>
              {hits.length === 0 ? (
                <Empty icon={SearchX} title={t("Nothing matches")} />
              ) : (
                <ul className="card list">{hits.map(({ id, note, why }) => note && <Row key={id} note={note} why={why} />)}</ul>
              )}
              {!byMeaning && whyNoMeaning && <small>{whyNoMeaning}</small>}
            </>
          )}
        </Loaded>
      )}
    </>
  );
}

const kindsOf: Record<string, NoteKind[]> = { "": noteKinds, decisions: ["NOTE_KIND_DECISION"], episodes: ["NOTE_KIND_EPISODE"] };

function Notes({ tab }: { tab: string }) {
  const [retired, setRetired] = useParam("retired");
  const toReview = tab === "review";
  const query = usePages(
    "ListNotes",
    { projectId: useProjectId(), kinds: kindsOf[tab], toReview, retired: retired !== "", pageSize: 50 },
    (page) => page.notes,
  );
  const empty = toReview ? (
    <Empty icon={CircleCheck} title={t("Nothing to review")} text={t("A note comes here when the code that it is about has changed.")} />
  ) : (
    <Empty
      icon={Brain}
      title={t("Nothing here yet")}
      text={t("Runs write down what they learn, and later briefs carry it. You can add to it too.")}
    />
  );
  return (
    <>
      <Loaded query={query}>
        {(notes) =>
          notes.length === 0 ? (
            empty
          ) : (
            <ul className="card list">
              {notes.map((note) => (
                <Row key={note.id} note={note} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={query} />
      {!toReview && (
        <Check label={t("Show superseded and invalidated notes")} value={retired !== ""} onChange={(on) => setRetired(on ? "yes" : "")} />
      )}
    </>
  );
}

function Row({ note, why }: { note: Note; why?: string }) {
  const [selected, select] = useParam("note");
  return (
    <li className="linked note-row" data-chosen={selected === note.id}>
      <div className="row">
        <button className="title clip" onClick={() => select(note.id)}>
          {note.title}
        </button>
        <Badge value={note.kind} />
        {note.status !== "NOTE_STATUS_ACTIVE" && <Badge value={note.status} />}
        <span className="grow" />
        <span className="wide-only">
          <Energy note={note} />
        </span>
        <span className="when wide-only">
          <Ago at={note.createdAt} />
        </span>
      </div>
      {note.text && (
        <p className="muted clip">
          <Sentence text={excerpt(note.text)} />
        </p>
      )}
      {why && (
        <p className="because">
          <b>{t("Why")}</b> {why}
        </p>
      )}
      {note.review && (
        <p className="because" data-tone="warning">
          <b>{t("To review")}</b> {note.review}
        </p>
      )}
    </li>
  );
}
