// Package runview shows a run to a person: as it goes, when it has ended, and down to its evidence.
package runview

import (
	"fmt"
	"strings"
	"time"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// spending is Cost with the tokens, where there are any.
func spending(usage *houlev1.Usage) string {
	if usage.GetInputTokens()+usage.GetOutputTokens() == 0 {
		return usage.Cost()
	}
	return fmt.Sprintf("%s, %d tokens in and %d out", usage.Cost(), usage.InputTokens+usage.CachedTokens, usage.OutputTokens)
}

// StateStyle is the colour of a run's state.
func StateStyle(state houlev1.RunState) screen.Style {
	switch state {
	case houlev1.RunState_RUN_STATE_COMPLETED:
		return screen.Green
	case houlev1.RunState_RUN_STATE_FAILED:
		return screen.Red
	case houlev1.RunState_RUN_STATE_PAUSED, houlev1.RunState_RUN_STATE_CANCELLED:
		return screen.Yellow
	}
	return screen.Cyan
}

// phase says what a run is doing.
func phase(run *houlev1.Run) string {
	switch run.State {
	case houlev1.RunState_RUN_STATE_APPROVED:
		var commands []string // with cold caches they take minutes, which should not look like a hang
		for _, gate := range run.Gates {
			if gate.State == houlev1.GateState_GATE_STATE_UNTRIED && gate.Check.Kind != houlev1.CheckKind_CHECK_KIND_HOOK {
				commands = append(commands, "`"+text.Head(text.Line(gate.Check.Command), 30)+"`")
			}
		}
		return strings.TrimSuffix("checking the base with "+text.List(commands, 2), " with ")
	case houlev1.RunState_RUN_STATE_POST_RUN:
		return "checking the result"
	}
	return houlev1.Word(run.State)
}

func mark(status houlev1.TaskStatus) (string, screen.Style) {
	switch status {
	case houlev1.TaskStatus_TASK_STATUS_DONE:
		return "✓", screen.Green
	case houlev1.TaskStatus_TASK_STATUS_FAILED:
		return "✗", screen.Red
	case houlev1.TaskStatus_TASK_STATUS_RUNNING:
		return "●", screen.Cyan
	case houlev1.TaskStatus_TASK_STATUS_VERIFYING:
		return "◐", screen.Cyan
	case houlev1.TaskStatus_TASK_STATUS_BLOCKED, houlev1.TaskStatus_TASK_STATUS_SKIPPED:
		return "–", screen.Yellow
	}
	return "·", screen.Dim
}

func passMark(passed bool) string {
	if passed {
		return screen.Green.Of("✓")
	}
	return screen.Red.Of("✗")
}

// taskTime is how long a task has taken so far, or "" before it starts.
func taskTime(task *houlev1.RunTask, now time.Time) string {
	if task.StartedAt == nil || task.Status == houlev1.TaskStatus_TASK_STATUS_PENDING {
		return ""
	}
	if task.EndedAt != nil {
		now = task.EndedAt.AsTime()
	}
	return screen.Duration(now.Sub(task.StartedAt.AsTime()))
}

// Elapsed is how long a run has taken so far.
func Elapsed(run *houlev1.Run, now time.Time) string {
	if run.EndedAt != nil {
		now = run.EndedAt.AsTime()
	}
	return screen.Duration(now.Sub(run.CreatedAt.AsTime()))
}

func firstLine(lines string) string {
	first, _, _ := strings.Cut(lines, "\n")
	return text.Head(strings.TrimSuffix(first, ":"), 300)
}

func indented(lines string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text.Printable(lines)), "\n", "\n    ")
}

func verificationName(verification *houlev1.Verification) string {
	switch verification.Stage {
	case houlev1.Stage_STAGE_PREFLIGHT:
		return "the base"
	case houlev1.Stage_STAGE_WAVE:
		return fmt.Sprint("wave ", verification.Wave)
	}
	return "the result"
}
