package runs

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// This file is what a person can do to a run.

// Pause holds the run. Its sessions finish, unless now is set; nothing starts or lands.
func (r *Record) Pause(by string, now bool) error {
	trigger := houlev1.Trigger_TRIGGER_PAUSE
	if now {
		trigger = houlev1.Trigger_TRIGGER_PAUSE_NOW
	}
	if r.Move(trigger, fmt.Sprintf("Paused by %s. Go on with `houle runs resume`.", by)) || r.State == Paused {
		return nil
	}
	return r.Refusal("pause")
}

// Cancel ends the run. From this moment nothing more of it lands.
func (r *Record) Cancel(by string) error {
	reason := fmt.Sprintf("Cancelled by %s. `houle run %s` goes on from what landed, and `houle recover TASK` gives any other work.", by, r.PlanId)
	if !r.Move(houlev1.Trigger_TRIGGER_CANCEL, reason) && r.State != Cancelled {
		return r.Refusal("cancel")
	}
	for _, attempt := range r.Attempts {
		Withdraw(attempt, "The run was cancelled.")
	}
	return nil
}

// Withdraw keeps an attempt that has not landed from ever doing so. Its work is still saved.
func Withdraw(attempt *houlev1.Attempt, why string) {
	switch attempt.GetState() {
	case Working:
		attempt.State, attempt.Error = Stopping, why
	case Queued:
		attempt.State, attempt.Error = Interrupted, why
	}
}

// Resume goes on with a paused or failed run, with options laid over its own. Failed tasks get their retries back.
func (v *View) Resume(options *houlev1.RunOptions, now time.Time) error {
	if v.Over() && v.State != Failed {
		return v.Refusal("resume")
	}
	if v.outOfTime(now) {
		v.Options.Until = nil
	}
	v.Options = v.Options.With(options)
	if v.Active() {
		return nil
	}
	if reason := v.overBudget(); reason != "" && Last(v.Transitions).GetTrigger() == houlev1.Trigger_TRIGGER_BUDGET_REACHED {
		return rpc.Refused("%s", reason)
	}
	for _, task := range v.Tasks {
		if v.State == Failed && task.Status == TaskFailed && v.Held[task.Key] == "" {
			task.Last().Forgiven = true
		}
	}
	v.reopen()
	return nil
}

func (v *View) reopen() {
	if v.passedPreflight() {
		v.Move(houlev1.Trigger_TRIGGER_RESUME, "")
	} else {
		v.Move(houlev1.Trigger_TRIGGER_RETRY_PREFLIGHT, "")
	}
}

// steerable returns a task that a person may still act on.
func (v *View) steerable(what, key string) (*Task, error) {
	task, err := v.Find(key)
	switch {
	case err != nil:
		return nil, err
	case task.Status.Finished():
		return nil, rpc.Refused("Cannot %s %s: it is already %s.", what, key, houlev1.Word(task.Status))
	case v.Over() && v.State != Failed:
		return nil, v.Refusal(what + " a task")
	}
	return task, nil
}

// Retry gives a task its retries back and another attempt, or with verifyOnly puts its saved work back in the queue.
func (v *View) Retry(key string, verifyOnly bool) error {
	task, err := v.steerable("retry", key)
	if err != nil {
		return err
	}
	last := task.Last()
	switch {
	case v.Held[key] != "" && !verifyOnly && (last == nil || last.State == Landed):
		delete(v.Held, key)
	case last == nil || last.State == Landed:
		return rpc.Refused("Cannot retry %s: it has not started.", key)
	case verifyOnly && (hasSession(last) || last.State == Queued):
		return rpc.Refused("Cannot verify %s again: it is still %s.", key, houlev1.Word(task.Status))
	case verifyOnly:
		last.State, last.Error, last.Findings, last.EndedAt = Queued, "", nil, timestamppb.Now()
	default:
		Withdraw(last, "A person restarted the task.")
		last.Forgiven, last.RetryAt = true, nil
		delete(v.Held, key)
	}
	if v.State == Failed {
		v.reopen()
	}
	return nil
}

// Skip gives a task up.
func (v *View) Skip(key, by, why string) error {
	if _, err := v.steerable("skip", key); err != nil {
		return err
	}
	v.discard([]string{key}, fmt.Sprintf("Skipped by %s: %s", by, cmp.Or(why, "no reason given")))
	if v.State == Failed {
		v.reopen()
	}
	return nil
}

// discard marks tasks as skipped, and keeps what they have not landed from ever doing so.
func (r *Record) discard(keys []string, why string) {
	if len(keys) == 0 { // to memory, that would mean the whole run
		return
	}
	if r.Skipped == nil {
		r.Skipped = map[string]string{}
	}
	for _, key := range keys {
		r.Skipped[key] = why
		Withdraw(Last(r.AttemptsAt(key)), why)
	}
	r.Announce(&houlev1.Event{Kind: &houlev1.Event_WorkDiscarded{WorkDiscarded: &houlev1.WorkDiscarded{RunId: r.Id, PlanId: r.PlanId, TaskKeys: keys}}})
}

// Message keeps text for a task's later briefs, and returns the job of its session, if one is running and can hear it.
func (v *View) Message(key, text string) (jobID string, err error) {
	const most = 50
	task, err := v.steerable("message", key)
	switch {
	case err != nil:
		return "", err
	case task.Status == TaskVerifying:
		return "", rpc.Refused("The agent of %s has ended, and its work is being verified. To give it another turn, run `houle runs retry %s` first.", key, key)
	case len(v.Messages[key]) >= most:
		return "", rpc.Refused("%s has had %d messages, which is the limit. Edit its description instead.", key, most)
	case v.Messages == nil:
		v.Messages = map[string][]Message{}
	}
	if last := task.Last(); last.GetState() == Working && !last.Agent.GetCommand() {
		jobID = last.JobId
	}
	v.Messages[key] = append(v.Messages[key], Message{Text: text, After: task.Last().GetNumber(), Steered: jobID != ""})
	return jobID, nil
}
