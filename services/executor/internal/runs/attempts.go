package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// This file is how an attempt ends.

const (
	maxSendBacks = 3
	// MaxFiles is how many of an attempt's files are listed.
	MaxFiles       = 1000
	maxErrorBytes  = 12_000
	maxAnswerBytes = 2000
)

// DiskFull is the reason that a run gives when it pauses for lack of space.
const DiskFull = "The disk is full. Free some space (`houle gc` removes idle workspaces), then go on with `houle runs resume`."

// EndSession records how an attempt's session ended. Its work must already be in the hub.
func (r *Record) EndSession(attempt *houlev1.Attempt, result *houlev1.JobResult, now time.Time) {
	attempt.Work = cmp.Or(result.Commit, attempt.Start)
	attempt.Summary = text.Tail(strings.TrimSpace(result.Answer), maxAnswerBytes)
	attempt.EndedAt, attempt.Waiting = timestamppb.New(now), false
	if attempt.State == Stopping {
		attempt.State = Interrupted
		return
	}
	switch result.Outcome {
	case houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED:
		r.submit(attempt)
	case houlev1.JobOutcome_JOB_OUTCOME_STOPPED, houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT, houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED:
		attempt.State, attempt.Error = Interrupted, result.Error
	case houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED, houlev1.JobOutcome_JOB_OUTCOME_OVER_BUDGET:
		attempt.State, attempt.Error = Interrupted, result.Error
		// These cost no retry, so only a growing pause keeps one that recurs at once from spinning.
		if recent := count(r.AttemptsAt(attempt.TaskKey), Interrupted) - 5; recent > 0 {
			attempt.RetryAt = timestamppb.New(now.Add(min(time.Duration(recent)*time.Second, time.Minute)))
		}
	case houlev1.JobOutcome_JOB_OUTCOME_AUTHENTICATION:
		attempt.State, attempt.Error = Interrupted, result.Error
		r.pauseFor(attempt, houlev1.Trigger_TRIGGER_KEY_REJECTED, fmt.Sprintf(
			"The provider rejected the credentials of %s: %s\nLog in again or set a new key, then run `houle runs resume`.", attempt.Agent.GetName(), result.Error))
	case houlev1.JobOutcome_JOB_OUTCOME_DISK_FULL:
		attempt.State, attempt.Error, attempt.Unsaved = Interrupted, result.Error, result.Commit == ""
		r.pauseFor(attempt, houlev1.Trigger_TRIGGER_DISK_FULL, DiskFull)
	default:
		why := result.Error
		if !strings.Contains(why, attempt.Summary) {
			why += "\n" + attempt.Summary
		}
		r.Reject(attempt, why)
	}
}

// pauseFor pauses the run for what a session met, unless a person has resumed it since that session began.
func (r *Record) pauseFor(attempt *houlev1.Attempt, trigger houlev1.Trigger, reason string) {
	if !attempt.StartedAt.AsTime().Before(r.movedAt()) {
		r.Move(trigger, reason)
	}
}

// submit queues the work of an agent that ended well, unless it left steps unreported.
func (r *Record) submit(attempt *houlev1.Attempt) {
	for _, step := range attempt.Steps {
		if attempt.Agent.GetCommand() && step.Check == "" && isOpen(step) {
			step.Progress = reported()
		}
	}
	attempts := r.AttemptsAt(attempt.TaskKey)
	switch unreported := UnreportedSteps(attempt.Steps); {
	case unreported == "":
		attempt.State = Queued
	case count(attempts, Unreported) <= count(attempts, Rejected):
		attempt.State, attempt.Error = Unreported, unreported
	default:
		r.Reject(attempt, unreported+" The agent was asked once.")
	}
}

// Reject fails an attempt, which spends a retry.
func (r *Record) Reject(attempt *houlev1.Attempt, why string) {
	attempt.State, attempt.Error = Rejected, text.Head(text.Valid(why), maxErrorBytes)
	attempt.Forgiven, attempt.NeedsPerson = false, false
}

// SendBack returns an attempt that clashes with landed tasks to its agent. That is free, a few times.
func (r *Record) SendBack(attempt *houlev1.Attempt, why string, clashes []string) {
	attempt.Clashes = clashes
	if count(r.AttemptsAt(attempt.TaskKey), SentBack) >= maxSendBacks {
		r.Reject(attempt, fmt.Sprintf("%s\nIt has already been sent back %d times.", why, maxSendBacks))
		return
	}
	attempt.State, attempt.Error = SentBack, text.Head(text.Valid(why), maxErrorBytes)
}

// Land records that an attempt's checks passed and that its commit, if it has one, is on the tip.
func (r *Record) Land(attempt *houlev1.Attempt, commit string, now time.Time) {
	attempt.State, attempt.Commit, attempt.LandedAt, attempt.Error = Landed, commit, timestamppb.New(now), ""
	r.Tip = cmp.Or(commit, r.Tip)
	delete(r.Held, attempt.TaskKey)
	if amendment := r.Amendment(attempt.TaskKey); amendment != nil {
		r.discard(amendment.Drops, droppedBy(amendment))
	}
	for _, step := range attempt.Steps {
		if step.Check != "" && isOpen(step) {
			step.Progress = progress(houlev1.StepStatus_STEP_STATUS_DONE, houlev1.StepBasis_STEP_BASIS_PROVEN, "")
		}
	}
}

// AnnounceIfFailed tells memory of an attempt that has just used up its task's retries.
func (r *Record) AnnounceIfFailed(attempt *houlev1.Attempt, task *Task) {
	if attempt.State != Rejected || task == nil || attempt.JobId == "" || !r.exhausted(r.AttemptsAt(task.Key)) {
		return
	}
	files := attempt.Files
	if len(files) == 0 {
		files = task.Files
	}
	r.Announce(&houlev1.Event{Kind: &houlev1.Event_TaskFailed{TaskFailed: &houlev1.TaskFailed{
		RunId: r.Id, PlanId: r.PlanId, TaskKey: task.Key, Title: task.Title, Error: attempt.Error, Files: FewFiles(files),
	}}})
}

// FewFiles returns as many of files as a record or an event holds, as valid text.
func FewFiles(files []string) []string {
	var few []string
	room := 200_000
	for _, file := range files[:min(len(files), MaxFiles)] {
		if room -= len(file); room >= 0 {
			few = append(few, text.Valid(file))
		}
	}
	return few
}

// LandedSince returns the attempts that landed on top of a commit of the run, oldest first.
func (r *Record) LandedSince(commit string) []*houlev1.Attempt {
	landed := Filter(r.Attempts, func(a *houlev1.Attempt) bool { return a.State == Landed && a.Commit != "" })
	slices.SortStableFunc(landed, func(a, b *houlev1.Attempt) int { return a.LandedAt.AsTime().Compare(b.LandedAt.AsTime()) })
	return landed[1+slices.IndexFunc(landed, func(a *houlev1.Attempt) bool { return a.Commit == commit }):]
}
