import { t, type Phrase } from ".";
import type * as api from "../api/types.gen";

export type Tone = "neutral" | "active" | "checking" | "good" | "warning" | "bad";

export type Value =
  | api.Adapter
  | api.AgentState
  | api.AttemptState
  | api.BackgroundOrigin
  | api.BackgroundState
  | api.CheckKind
  | api.Compatibility
  | api.ConcernKind
  | api.ConversationState
  | api.FiringState
  | api.FlagKind
  | api.Health
  | api.InboxKind
  | api.NoteKind
  | api.NoteLinkKind
  | api.NoteStatus
  | api.PlanStatus
  | api.Priority
  | api.Role
  | api.RunState
  | api.ScheduleStatus
  | api.SkillKind
  | api.StepBasis
  | api.TaskStatus
  | api.Trigger
  | api.Verdict;

/** How each value of the API's enums reads, and what it should feel like. */
const words: Partial<Record<Value, [Phrase, Tone?]>> = {
  ADAPTER_CLAUDE: ["Claude Code"],
  ADAPTER_CODEX: ["Codex"],
  ADAPTER_OPENCODE: ["OpenCode"],
  ADAPTER_GEMINI: ["Gemini CLI"],
  ADAPTER_ACP: ["ACP program"],
  ADAPTER_BUILTIN: ["OpenAI-compatible endpoint"],
  ADAPTER_COMMAND: ["Shell command"],
  AGENT_STATE_ASLEEP: ["Asleep"],
  AGENT_STATE_IDLE: ["Ready", "good"],
  AGENT_STATE_BUSY: ["Working", "active"],
  ATTEMPT_STATE_WORKING: ["Working", "active"],
  ATTEMPT_STATE_STOPPING: ["Stopping", "warning"],
  ATTEMPT_STATE_QUEUED: ["Verifying", "checking"],
  ATTEMPT_STATE_LANDED: ["Landed", "good"],
  ATTEMPT_STATE_FAILED: ["Failed", "bad"],
  ATTEMPT_STATE_SENT_BACK: ["Sent back", "warning"],
  ATTEMPT_STATE_UNREPORTED: ["Steps unreported", "warning"],
  ATTEMPT_STATE_INTERRUPTED: ["Interrupted"],
  BACKGROUND_ORIGIN_PERSON: ["Person"],
  BACKGROUND_ORIGIN_AGENT: ["Agent"],
  BACKGROUND_ORIGIN_SCHEDULED: ["On schedule"],
  BACKGROUND_ORIGIN_MANUAL: ["Run by hand"],
  BACKGROUND_STATE_RUNNING: ["Running", "active"],
  BACKGROUND_STATE_SUCCEEDED: ["Succeeded", "good"],
  BACKGROUND_STATE_FAILED: ["Failed", "bad"],
  BACKGROUND_STATE_CANCELLED: ["Cancelled"],
  CHECK_KIND_SETUP: ["Set-up"],
  CHECK_KIND_BUILD: ["Build"],
  CHECK_KIND_LINT: ["Lint"],
  CHECK_KIND_TEST: ["Tests"],
  CHECK_KIND_STEP: ["Step"],
  COMPATIBILITY_COMPATIBLE: ["Compatible", "good"],
  COMPATIBILITY_UNKNOWN: ["Unknown"],
  COMPATIBILITY_LIKELY_TOO_RECENT: ["Likely too recent", "warning"],
  CONCERN_KIND_FAILED: ["Failed", "bad"],
  CONCERN_KIND_NOT_DONE: ["Not done", "warning"],
  CONCERN_KIND_FLAGGED: ["Flagged", "warning"],
  CONCERN_KIND_FLAKY: ["Flaky", "warning"],
  CONCERN_KIND_UNPROVEN: ["Unproven", "warning"],
  CONCERN_KIND_NOTE: ["Note"],
  CONVERSATION_STATE_RUNNING: ["Ready", "good"],
  CONVERSATION_STATE_STOPPING: ["Stopping", "warning"],
  CONVERSATION_STATE_STOPPED: ["Stopped"],
  CONVERSATION_STATE_FAILED_TO_START: ["Failed to start", "bad"],
  FIRING_STATE_RUNNING: ["Running", "active"],
  FIRING_STATE_SUCCEEDED: ["Succeeded", "good"],
  FIRING_STATE_FAILED: ["Failed", "bad"],
  FIRING_STATE_SKIPPED: ["Skipped"],
  FLAG_KIND_ALREADY_PASSED: ["Check already passed", "warning"],
  FLAG_KIND_TESTS_CHANGED: ["Tests changed", "warning"],
  FLAG_KIND_CI_CHANGED: ["CI changed", "warning"],
  FLAG_KIND_BUILD_CHANGED: ["Build changed", "warning"],
  FLAG_KIND_FLAKY: ["Flaky", "warning"],
  FLAG_KIND_ONE_SIDED_MERGE: ["One-sided merge", "warning"],
  FLAG_KIND_TESTS_ADDED: ["Tests added"],
  HEALTH_GOOD: ["Ready", "good"],
  HEALTH_ABSENT: ["Not installed"],
  HEALTH_WARNING: ["Warning", "warning"],
  HEALTH_BROKEN: ["Broken", "bad"],
  INBOX_KIND_PLAN: ["Plan to approve", "active"],
  INBOX_KIND_SCHEDULE: ["Schedule to approve", "active"],
  INBOX_KIND_PERMISSION: ["Permission request", "warning"],
  INBOX_KIND_QUESTION: ["Question", "warning"],
  INBOX_KIND_FAILED_TASK: ["Failed task", "bad"],
  INBOX_KIND_BUDGET: ["Budget reached", "warning"],
  INBOX_KIND_STOPPED_RUN: ["Stopped run", "bad"],
  NOTE_KIND_GOTCHA: ["Gotcha", "warning"],
  NOTE_KIND_GUIDELINE: ["Guideline", "good"],
  NOTE_KIND_PATTERN: ["Pattern", "good"],
  NOTE_KIND_CONTEXT: ["Context"],
  NOTE_KIND_TIP: ["Tip", "good"],
  NOTE_KIND_OBSERVATION: ["Observation"],
  NOTE_KIND_DECISION: ["Decision", "checking"],
  NOTE_KIND_EPISODE: ["Episode", "active"],
  NOTE_LINK_KIND_RELATED: ["Related"],
  NOTE_LINK_KIND_DUPLICATE: ["Near-duplicate"],
  NOTE_LINK_KIND_USED_TOGETHER: ["Used together"],
  NOTE_STATUS_ACTIVE: ["Active", "good"],
  NOTE_STATUS_PROPOSED: ["Proposed", "active"],
  NOTE_STATUS_SUPERSEDED: ["Superseded"],
  NOTE_STATUS_INVALIDATED: ["Invalidated", "bad"],
  PLAN_STATUS_OPEN: ["To do"],
  PLAN_STATUS_RUNNING: ["Running", "active"],
  PLAN_STATUS_DONE: ["Done", "good"],
  PLAN_STATUS_FAILED: ["Failed", "bad"],
  PLAN_STATUS_CLOSED: ["Closed"],
  PRIORITY_LOW: ["Low"],
  PRIORITY_NORMAL: ["Normal"],
  PRIORITY_HIGH: ["High", "warning"],
  PRIORITY_CRITICAL: ["Critical", "bad"],
  ROLE_VIEWER: ["Viewer"],
  ROLE_MEMBER: ["Member"],
  ROLE_ADMIN: ["Admin"],
  RUN_STATE_APPROVED: ["Preflight", "checking"],
  RUN_STATE_EXECUTING: ["Running", "active"],
  RUN_STATE_POST_RUN: ["Final checks", "checking"],
  RUN_STATE_COMPLETED: ["Completed", "good"],
  RUN_STATE_PAUSED: ["Paused", "warning"],
  RUN_STATE_FAILED: ["Failed", "bad"],
  RUN_STATE_CANCELLED: ["Cancelled"],
  SCHEDULE_STATUS_PENDING_APPROVAL: ["Awaits approval", "warning"],
  SCHEDULE_STATUS_ACTIVE: ["Active", "good"],
  SCHEDULE_STATUS_SUSPENDED: ["Suspended"],
  SCHEDULE_STATUS_REFUSED: ["Refused", "bad"],
  SKILL_KIND_WORKFLOW: ["Workflow"],
  SKILL_KIND_REFERENCE: ["Reference"],
  SKILL_KIND_PERSONA: ["Persona", "checking"],
  STEP_BASIS_UNSPECIFIED: ["Pending"],
  STEP_BASIS_PROVEN: ["Proven", "good"],
  STEP_BASIS_REPORTED: ["Reported", "warning"],
  STEP_BASIS_SKIPPED: ["Skipped"],
  STEP_BASIS_IMPORTED: ["Imported"],
  TASK_STATUS_PENDING: ["Pending"],
  TASK_STATUS_RUNNING: ["Running", "active"],
  TASK_STATUS_VERIFYING: ["Verifying", "checking"],
  TASK_STATUS_DONE: ["Done", "good"],
  TASK_STATUS_FAILED: ["Failed", "bad"],
  TASK_STATUS_BLOCKED: ["Blocked", "warning"],
  TASK_STATUS_SKIPPED: ["Skipped"],
  TRIGGER_PREFLIGHT_PASSED: ["Preflight passed"],
  TRIGGER_PREFLIGHT_FAILED: ["Preflight failed"],
  TRIGGER_TASKS_FINISHED: ["Every task finished"],
  TRIGGER_TASKS_FAILED: ["Tasks failed"],
  TRIGGER_TASKS_ADDED: ["Tasks were added"],
  TRIGGER_FINAL_CHECKS_PASSED: ["Final checks passed"],
  TRIGGER_FINAL_CHECKS_FAILED: ["Final checks failed"],
  TRIGGER_WAVE_FAILED: ["A wave failed its checks"],
  TRIGGER_BUDGET_REACHED: ["Budget reached"],
  TRIGGER_TIME_REACHED: ["Time limit reached"],
  TRIGGER_KEY_REJECTED: ["A key was rejected"],
  TRIGGER_DISK_FULL: ["The disk is full"],
  TRIGGER_FAULT: ["Houle met an error"],
  TRIGGER_PAUSE: ["Paused by a person"],
  TRIGGER_PAUSE_NOW: ["Paused by a person"],
  TRIGGER_RESUME: ["Resumed"],
  TRIGGER_RETRY_PREFLIGHT: ["Resumed"],
  TRIGGER_AMEND: ["More was asked for"],
  TRIGGER_CANCEL: ["Cancelled"],
  VERDICT_UNSPECIFIED: ["Default"],
  VERDICT_ALLOW: ["Allow"],
  VERDICT_ASK: ["Ask"],
  VERDICT_DENY: ["Deny"],
};

export const word = (value: Value) => (words[value] ? t(words[value][0]) : value);

export const tone = (value: Value): Tone => words[value]?.[1] ?? "neutral";

/** The options of a list of an enum's values. */
export const options = <V extends Value>(...values: V[]) => values.map((value): [V, string] => [value, word(value)]);

export const priorities = () => options<api.Priority>("PRIORITY_LOW", "PRIORITY_NORMAL", "PRIORITY_HIGH", "PRIORITY_CRITICAL");
