import {
  CalendarClock,
  CircleDollarSign,
  CirclePause,
  CircleX,
  MessageCircleQuestionMark,
  ShieldQuestionMark,
  Workflow,
  type LucideIcon,
} from "lucide-react";
import { Link } from "wouter";
import { send } from "../../api/queries";
import type { InboxItem, InboxKind } from "../../api/types.gen";
import { t } from "../../i18n";
import { tone, word } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { Button } from "../../ui/Button";
import { openDialog } from "../../ui/Dialog";
import { Ago, excerpt, Sentence } from "../../ui/text";
import { Answers } from "../agents/Answers";
import { ResumeDialog } from "../runs/controls";

const icons: Partial<Record<InboxKind, LucideIcon>> = {
  INBOX_KIND_PLAN: Workflow,
  INBOX_KIND_SCHEDULE: CalendarClock,
  INBOX_KIND_PERMISSION: ShieldQuestionMark,
  INBOX_KIND_QUESTION: MessageCircleQuestionMark,
  INBOX_KIND_FAILED_TASK: CircleX,
  INBOX_KIND_BUDGET: CircleDollarSign,
};

/** Where an item is dealt with, within its project. */
export function placeOf({ runId, taskKey, planId, scheduleId, question }: InboxItem) {
  if (runId) return taskKey ? `/runs/${runId}/tasks/${encodeURIComponent(taskKey)}` : `/runs/${runId}`;
  if (planId) return `/plans/${planId}`;
  if (scheduleId) return `/schedules?schedule=${scheduleId}`;
  return question?.inConversation ? `/agents?agent=${question.agent}` : "/";
}

export function InboxRow({ item }: { item: InboxItem }) {
  const projectId = useProjectId();
  const { kind, runId, taskKey, question } = item;
  const Icon = icons[kind] ?? CirclePause;
  return (
    <li className="inbox-row">
      <span className="glyph" data-tone={tone(kind)}>
        <Icon aria-hidden />
      </span>
      <div className="grow stack tight">
        <div>
          <Link className="title" href={placeOf(item)}>
            {item.title}
          </Link>
          <p className="meta">
            <span>{word(kind)}</span>
            {item.from && <span>{item.from}</span>}
            <Ago at={item.since} />
          </p>
        </div>
        {question ? (
          <Answers question={question} />
        ) : (
          item.detail && (
            <p className="muted clamp">
              <Sentence text={excerpt(item.detail)} />
            </p>
          )
        )}
      </div>
      {kind === "INBOX_KIND_FAILED_TASK" && (
        <Button needs="RetryTask" onClick={() => send("RetryTask", { projectId, runId, taskKey })}>
          {t("Retry")}
        </Button>
      )}
      {kind === "INBOX_KIND_BUDGET" && (
        <Button needs="ResumeRun" onClick={() => openDialog(<ResumeDialog runId={runId} />)}>
          {t("Raise the budget")}
        </Button>
      )}
      {(kind === "INBOX_KIND_PLAN" || kind === "INBOX_KIND_SCHEDULE" || kind === "INBOX_KIND_STOPPED_RUN") && (
        <Link className="button" href={placeOf(item)}>
          {t("Look it over")}
        </Link>
      )}
    </li>
  );
}
