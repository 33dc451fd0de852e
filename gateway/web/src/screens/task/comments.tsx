import { useLocation } from "wouter";
import { send } from "../../api/queries";
import { t } from "../../i18n";
import { useKept } from "../../state/kept";
import { useProjectId } from "../../state/project";
import { Button } from "../../ui/Button";
import { FormDialog, openDialog } from "../../ui/Dialog";
import { Text, useForm } from "../../ui/fields";

export interface Comment {
  taskKey: string;
  path: string;
  /** The diff's own name for the line. */
  change: string;
  line: number;
  removed: boolean;
  code: string;
  text: string;
}

const none: Comment[] = [];

/** The comments on a run's diffs that have yet to be sent. */
export const useComments = (runId: string) => useKept(`comments/${runId}`, none);

const written = (comments: Comment[]) => comments.filter(({ text }) => text.trim());

export function Comments({ runId }: { runId: string }) {
  const [comments, setComments] = useComments(runId);
  const n = written(comments).length;
  return (
    n > 0 && (
      <div className="card pending-comments">
        <span className="grow">{t("{n} comment|{n} comments", { n })}</span>
        <Button look="quiet" onClick={() => setComments(undefined)}>
          {t("Discard")}
        </Button>
        <Button look="primary" onClick={() => openDialog(<FollowUpDialog runId={runId} />)}>
          {t("Send as a follow-up task")}
        </Button>
      </div>
    )
  );
}

// An agent reads this, and its briefs are in English.
const describe = ({ path, line, removed, code, text }: Comment) =>
  `## ${path}, ${removed ? "removed " : ""}line ${line}\n\n    ${code}\n\n${text.trim()}`;

export function FollowUpDialog({ runId }: { runId: string }) {
  const projectId = useProjectId();
  const [all, setComments] = useComments(runId);
  const comments = written(all);
  const [, navigate] = useLocation();
  const [{ title, description, check }, bind] = useForm({
    title: comments.length > 0 ? t("Address the review comments") : "",
    description: comments.map(describe).join("\n\n"),
    check: "",
  });
  const submit = async () => {
    const files = [...new Set(comments.map(({ path }) => path))];
    const run = await send("FollowUp", {
      projectId,
      runId,
      task: { title, description, files, steps: check ? [{ do: title, check }] : [] },
    });
    setComments(undefined);
    navigate(`/runs/${run.id}`);
  };
  return (
    <FormDialog title={t("Follow-up task")} submit={t("Add and run")} onSubmit={submit} wide>
      <p className="muted">{t("It is done on the same branch by the same agent, and checked like any task.")}</p>
      <Text label={t("Title")} required {...bind("title")} />
      <Text label={t("Description")} rows={6} {...bind("description")} />
      <Text label={t("Check")} placeholder={t("A command that proves it")} mono {...bind("check")} />
    </FormDialog>
  );
}
