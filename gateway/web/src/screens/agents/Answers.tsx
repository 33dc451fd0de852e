import type { Input } from "../../api/client";
import { send, useApi } from "../../api/queries";
import type { Answer, Question } from "../../api/types.gen";
import { t } from "../../i18n";
import { useKept } from "../../state/kept";
import { useProjectId } from "../../state/project";
import { useMay } from "../../state/rights";
import { Button } from "../../ui/Button";
import { Form } from "../../ui/Form";
import { Output } from "../../ui/text";

/** What an agent asks, in full, and the ways to answer it. */
export function Answers({ question: { id, projectId, kind, detail, choices } }: { question: Question }) {
  const [text, setText] = useKept(`answer/${id}`, "");
  const answer = (given: Input<Answer>) =>
    send("AnswerQuestion", { projectId, questionId: id, answer: given }).then(() => setText(undefined));
  if (!useMay()("AnswerQuestion")) return detail && <Output text={detail} />;
  return (
    <div className="stack tight">
      {detail && <Output text={detail} />}
      {kind === "QUESTION_KIND_OPEN" ? (
        <>
          <div className="row wrap">
            {choices.map((choice) => (
              <Button key={choice} onClick={() => answer({ allow: true, text: choice })}>
                {choice}
              </Button>
            ))}
            <Button look="quiet" onClick={() => answer({})}>
              {t("Let it decide")}
            </Button>
          </div>
          <Form className="inline" submit={t("Answer")} disabled={!text.trim()} onSubmit={() => answer({ allow: true, text })}>
            <input
              className="grow"
              aria-label={t("Your answer")}
              placeholder={t("Your answer")}
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          </Form>
        </>
      ) : (
        <div className="row wrap">
          <Button look="primary" onClick={() => answer({ allow: true })}>
            {t("Allow")}
          </Button>
          {kind === "QUESTION_KIND_PERMISSION" && (
            <Button onClick={() => answer({ allow: true, forSession: true })}>{t("Allow for this session")}</Button>
          )}
          <Button onClick={() => answer({ allow: false })}>{t("Deny")}</Button>
        </div>
      )}
    </div>
  );
}

export function Asked({ questions }: { questions: Question[] }) {
  return questions.map((question) => (
    <div key={question.id} className="asked" role="group" aria-label={question.title}>
      <p className="title">{question.title}</p>
      <Answers question={question} />
    </div>
  ));
}

/** What one session is waiting on a person for. */
export function Waiting({ jobId }: { jobId: string }) {
  const questions = useApi("ListQuestions", { projectId: useProjectId() }).data?.questions ?? [];
  return <Asked questions={questions.filter((question) => question.jobId === jobId)} />;
}
