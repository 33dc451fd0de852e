import { FileDiff, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import {
  Decoration,
  Diff,
  getChangeKey,
  Hunk,
  markEdits,
  parseDiff,
  tokenize,
  type ChangeData,
  type FileData,
  type RenderGutter,
} from "react-diff-view";
import "react-diff-view/style/index.css";
import { useApi } from "../../api/queries";
import { t } from "../../i18n";
import { useProjectId } from "../../state/project";
import { useMay } from "../../state/rights";
import { Button } from "../../ui/Button";
import { Empty, Loaded, Notice } from "../../ui/states";
import { Badge } from "../../ui/text";
import { useComments, type Comment } from "./comments";

interface Props {
  runId: string;
  taskKey: string;
  attempt?: number;
  /** The run that comments go back to. */
  commentsOn: string;
}

/** Past this many lines in all, files start folded. */
const mostLines = 1500;

export default function DiffView({ runId, taskKey, attempt, commentsOn }: Props) {
  const query = useApi("GetDiff", { projectId: useProjectId(), runId, taskKey, attempt });
  const files = useMemo(() => (query.data?.patch ? parseDiff(query.data.patch) : []), [query.data]);
  const mayComment = useMay()("FollowUp");
  let lines = 0;
  return (
    <Loaded query={query}>
      {({ truncated }) => (
        <div className="stack">
          {truncated && <Notice tone="warning" text={t("This diff is too large, and is cut short.")} />}
          {files.length === 0 && <Empty icon={FileDiff} title={t("No file changed")} />}
          {files.map((file) => {
            lines += file.hunks.reduce((sum, hunk) => sum + hunk.changes.length, 0);
            return (
              <File
                key={file.oldPath + file.newPath}
                file={file}
                taskKey={taskKey}
                commentsOn={commentsOn}
                startsOpen={lines < mostLines}
              />
            );
          })}
          {mayComment && files.length > 0 && <small>{t("Click a line's number to comment on it.")}</small>}
        </div>
      )}
    </Loaded>
  );
}

const lineOf = (change: ChangeData) => (change.type === "normal" ? change.newLineNumber : change.lineNumber);

function File({ file, taskKey, commentsOn, startsOpen }: { file: FileData; taskKey: string; commentsOn: string; startsOpen: boolean }) {
  const [open, setOpen] = useState(startsOpen);
  const [comments, setComments] = useComments(commentsOn);
  const path = file.type === "delete" ? file.oldPath : file.newPath;
  const tokens = useMemo(() => (startsOpen ? tokenize(file.hunks, { enhancers: [markEdits(file.hunks)] }) : undefined), [file, startsOpen]);
  const mine = comments.filter((comment) => comment.taskKey === taskKey && comment.path === path);

  const add = (change: ChangeData) => {
    const added: Comment = {
      taskKey,
      path,
      change: getChangeKey(change),
      line: lineOf(change),
      removed: change.type === "delete",
      code: change.content,
      text: "",
    };
    if (!mine.some((comment) => comment.change === added.change)) setComments([...comments, added]);
  };
  const mayComment = useMay()("FollowUp");
  const gutter: RenderGutter = ({ change, side, renderDefault }) =>
    mayComment && side === (change.type === "delete" ? "old" : "new") ? (
      <button aria-label={t("Comment on line {n}", { n: String(lineOf(change)) })} onClick={() => add(change)}>
        {renderDefault()}
      </button>
    ) : (
      renderDefault()
    );
  const widgets = Object.fromEntries(
    mine.map((comment) => [
      comment.change,
      <div className="comment">
        <textarea
          aria-label={t("Comment")}
          placeholder={t("What should change here?")}
          autoFocus={!comment.text}
          value={comment.text}
          onChange={(event) => setComments(comments.with(comments.indexOf(comment), { ...comment, text: event.target.value }))}
        />
        <Button look="quiet" icon={Trash2} label={t("Remove")} onClick={() => setComments(comments.filter((other) => other !== comment))} />
      </div>,
    ]),
  );

  return (
    <details
      className="card file"
      open={open}
      onToggle={(event) => {
        event.stopPropagation();
        setOpen(event.currentTarget.open);
      }}
    >
      <summary className="line">
        <code className="grow clip">{file.type === "rename" ? `${file.oldPath} → ${path}` : path}</code>
        {file.type === "add" && <Badge tone="good">{t("New")}</Badge>}
        {file.type === "delete" && <Badge tone="bad">{t("Deleted")}</Badge>}
      </summary>
      {open &&
        (file.hunks.length === 0 ? (
          <p className="calm">{t("No text changed.")}</p>
        ) : (
          <Diff viewType="unified" diffType={file.type} hunks={file.hunks} tokens={tokens} widgets={widgets} renderGutter={gutter}>
            {(hunks) =>
              hunks.flatMap((hunk) => [
                <Decoration key={`at ${hunk.content}`}>{hunk.content}</Decoration>,
                <Hunk key={hunk.content} hunk={hunk} />,
              ])
            }
          </Diff>
        ))}
    </details>
  );
}
