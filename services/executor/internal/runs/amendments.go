package runs

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// This file is how a person changes a run's result. A sync or a drop becomes a task whose first attempt git has
// made, so it is verified, sent to an agent, retried and recovered like any other.

// Merged is work that was made without an agent, from the run's tip as it was.
type Merged struct {
	Base, Work string
	// Conflicts are the files of Work that hold markers.
	Conflicts []string
}

func amendmentTask(amendment *houlev1.Amendment) *Task {
	description := "Git has merged the user's branch, which has moved, into this plan's work. Make the two work together, and change nothing else."
	if amendment.Merges == "" {
		description = fmt.Sprintf("The user no longer wants the work of %s, and git has reverted it. Make the rest work without it, and change nothing else.",
			text.List(amendment.Drops, 30))
	}
	return &Task{Amendment: amendment, Task: &houlev1.Task{Key: amendment.Key, Title: amendment.Title, Description: description, Needs: amendment.After}}
}

// MayAmend says why the run's result cannot be changed now, or returns nil.
func (v *View) MayAmend(what string) error {
	switch {
	case v.State == Cancelled:
		return v.Refusal(what)
	case v.Over() && !v.passedPreflight():
		return rpc.Refused("Cannot %s: run %s stopped before any agent started. `houle run %s` runs its plan again.", what, v.Id, v.PlanId)
	}
	return nil
}

// Revive lets a run that has ended, or is about to, take on more work.
func (v *View) Revive() {
	if v.Over() && v.outOfTime(time.Now()) {
		v.Options.Until = nil
	}
	v.Move(houlev1.Trigger_TRIGGER_AMEND, "")
}

// Amend queues a sync or a drop, or gives it to an agent if it is in conflict.
func (v *View) Amend(kind string, amendment *houlev1.Amendment, merged Merged) error {
	if err := v.MayAmend(kind); err != nil {
		return err
	}
	var latest *Task
	for _, task := range v.Tasks {
		switch {
		case task.Status == TaskDone && (latest == nil || task.Wave >= latest.Wave):
			latest, amendment.After = task, []string{task.Key}
		case task.Amendment == nil || task.Status.Finished():
		case task.Status != TaskFailed:
			return rpc.Refused("Cannot %s: %s is still under way. Wait for it with `houle runs watch`, or give it up with `houle runs skip %[2]s`.", kind, task.Key)
		case slices.Equal(task.Amendment.Drops, amendment.Drops): // two syncs, or the same drop twice
			v.discard([]string{task.Key}, "It was asked for again.")
		}
	}
	amendment.Key = fmt.Sprint(kind, "@", len(v.Amendments)+1)
	v.Amendments = append(v.Amendments, amendment)
	attempt := v.queue(amendmentTask(amendment), "git", merged)
	if len(merged.Conflicts) > 0 {
		attempt.Conflicts = FewFiles(merged.Conflicts)
		v.SendBack(attempt, fmt.Sprintf("It conflicts in %s.", text.List(merged.Conflicts, 10)), nil)
	}
	v.Revive()
	return nil
}

// queue adds an attempt that had no session.
func (v *View) queue(task *Task, by string, merged Merged) *houlev1.Attempt {
	attempt := &houlev1.Attempt{
		Id: ids.New("attempt"), RunId: v.Id, TaskKey: task.Key, Number: task.Last().GetNumber() + 1, Agent: &houlev1.ResolvedAgent{Name: by, Command: true},
		Base: merged.Base, Start: merged.Work, Work: merged.Work, Steps: task.StepsFrom(task.Last()), StartedAt: timestamppb.Now(), EndedAt: timestamppb.Now(),
	}
	v.Attempts = append(v.Attempts, attempt)
	v.submit(attempt)
	return attempt
}

// Droppable returns a task and all that depend on it.
func (v *View) Droppable(key string) ([]*Task, error) {
	task, err := v.Find(key)
	switch {
	case err != nil:
		return nil, err
	case task.Amendment != nil:
		return nil, rpc.Refused("Cannot drop %s: only the plan's own tasks can be dropped.", key)
	case task.Status == TaskSkipped:
		return nil, rpc.Refused("Cannot drop %s: nothing of it is on the branch. %s", key, task.Reason)
	}
	dependants := map[string][]*Task{}
	for _, other := range v.Tasks {
		for _, need := range other.Needs {
			dependants[need] = append(dependants[need], other)
		}
	}
	tasks := []*Task{task}
	for i := 0; i < len(tasks); i++ {
		tasks = append(tasks, Filter(dependants[tasks[i].Key], func(t *Task) bool { return t.Amendment == nil && !slices.Contains(tasks, t) })...)
	}
	return Filter(tasks, func(t *Task) bool { return t.Status != TaskSkipped }), v.MayAmend("drop a task")
}

// Drop gives up the amendment's tasks: at once those that have not landed, and the others when their revert does.
func (v *View) Drop(amendment *houlev1.Amendment, reverted Merged) error {
	if reverted.Base != v.Tip {
		return rpc.Raced("A task landed meanwhile. Try again.")
	}
	if len(amendment.Reverts) > 0 {
		if err := v.Amend("drop", amendment, reverted); err != nil {
			return err
		}
	}
	v.discard(Filter(amendment.Drops, func(key string) bool { return len(amendment.Reverts) == 0 || v.Task(key).Status != TaskDone }), droppedBy(amendment))
	v.Revive()
	return nil
}

func droppedBy(amendment *houlev1.Amendment) string { return "Dropped by " + amendment.By + "." }

// TakeOver stops a task's agent, and keeps any other from starting on it.
func (v *View) TakeOver(key, by string) error {
	task, err := v.steerable("take over", key)
	if err != nil {
		return err
	}
	if need := v.unmetNeed(task); need != "" {
		return rpc.Refused("Cannot take over %s: it needs %s, which is %s.", key, need, houlev1.Word(v.Task(need).Status))
	}
	if v.Held == nil {
		v.Held = map[string]string{}
	}
	v.Held[key] = by
	Withdraw(task.Last(), by+" took the task over.")
	return nil
}

// Submit queues a person's work on a task that they took over. If it fails, the task is still theirs.
func (v *View) Submit(key, by string, work Merged) error {
	task, err := v.steerable("submit", key)
	switch {
	case err != nil:
		return err
	case v.Held[key] == "":
		return rpc.Refused("Cannot submit %s: nobody has taken it over. Start with `houle takeover %[1]s`.", key)
	case task.Status != TaskFailed:
		return rpc.Refused("Cannot submit %s: it is still %s.", key, houlev1.Word(task.Status))
	}
	v.queue(task, by, work)
	if v.State == Failed {
		v.reopen()
	}
	return nil
}

func heldReason(task *Task, by string) string {
	reason := fmt.Sprintf("%s has taken it over. `houle takeover %s --submit` verifies their work, and `houle runs retry %[2]s` gives it back to an agent.", by, task.Key)
	if last := task.Last(); last != nil && last.JobId == "" {
		return last.Error + "\n" + reason
	}
	return reason
}
