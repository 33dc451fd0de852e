package runs

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// This file is what a run tells others: people, the planner and memory.

// Report returns the run as the API shows it.
func (v *View) Report() *houlev1.Run {
	run := proto.CloneOf(v.Run)
	run.Usage, run.Tasks = Total(v.Attempts), nil
	for _, task := range v.Tasks {
		run.Tasks = append(run.Tasks, v.reportTask(task))
	}
	return run
}

func (v *View) reportTask(task *Task) *houlev1.RunTask {
	report := &houlev1.RunTask{
		Key: task.Key, Title: task.Title, Status: task.Status, Wave: task.Wave, Reason: task.Reason, Commit: task.commit(),
		Attempts: int32(len(task.Attempts)), Usage: Total(task.Attempts), Flags: task.Flags(), Steps: task.stepProgress(),
	}
	if len(task.Attempts) == 0 {
		return report
	}
	report.StartedAt = task.Attempts[0].StartedAt
	switch task.Status {
	case TaskPending, TaskRunning, TaskVerifying:
		if setback := Last(Filter(task.Attempts, func(a *houlev1.Attempt) bool { return a.Error != "" })); setback != nil {
			report.Reason = fmt.Sprintf("Attempt %d %s: %s", setback.Number, houlev1.Word(setback.State), setback.Error)
		}
	default:
		report.EndedAt = cmp.Or(task.Last().LandedAt, task.Last().EndedAt)
	}
	report.Reason = text.Ends(report.Reason, 2000)
	return report
}

func (t *Task) commit() string {
	switch {
	case t.LandedHere():
		return t.Last().Commit
	case t.Status == TaskSkipped:
		return ""
	}
	return t.Commit
}

// Flags returns what a reviewer of the task should look at.
func (t *Task) Flags() []*houlev1.Flag {
	flags := slices.Clone(t.Last().GetFlags())
	for i, step := range t.Steps {
		if t.passedBefore(step) {
			flags = append(flags, &houlev1.Flag{Kind: houlev1.FlagKind_FLAG_KIND_ALREADY_PASSED, Detail: fmt.Sprintf("step %d: %s", i+1, step.Check)})
		}
	}
	return flags
}

func (t *Task) passedBefore(step *houlev1.Step) bool {
	return len(t.Attempts) > 0 && slices.Contains(t.Attempts[0].Baseline.GetPassed(), step.Check)
}

func (t *Task) stepProgress() []*houlev1.StepProgress {
	steps := t.Steps
	if last := t.Last(); last != nil && (last.State != Landed || t.LandedHere()) {
		steps = t.StepsFrom(last)
	}
	all := make([]*houlev1.StepProgress, len(steps))
	for i, step := range steps {
		all[i] = cmp.Or(step.Progress, &houlev1.StepProgress{})
		if all[i].Basis == houlev1.StepBasis_STEP_BASIS_PROVEN && t.passedBefore(step) {
			all[i] = progress(all[i].Status, all[i].Basis, "Its check passed before the work too, so it proves nothing.")
		}
	}
	return all
}

// Untold returns what the planner has yet to hear, or nil.
func (v *View) Untold() *houlev1.RecordProgressRequest {
	untold := &houlev1.RecordProgressRequest{ProjectId: v.ProjectId, PlanId: v.PlanId, RunId: v.Id, Status: v.planStatus()}
	for _, task := range v.Tasks[:len(v.Plan.Tasks)] {
		steps, reason := task.stepProgress(), text.Ends(task.Reason, 2000)
		sameSteps := slices.EqualFunc(steps, task.Steps, func(progress *houlev1.StepProgress, step *houlev1.Step) bool {
			return step.Progress == nil || proto.Equal(progress, step.Progress)
		})
		if task.Status != task.Task.Status || !task.Status.Finished() && reason != task.Task.Reason || !sameSteps {
			untold.Tasks = append(untold.Tasks, &houlev1.TaskProgress{Key: task.Key, Status: task.Status, Reason: reason, Commit: task.commit(), Steps: steps})
		}
	}
	if len(untold.Tasks) == 0 && untold.Status == v.Plan.Status && v.Plan.RunId == v.Id {
		return nil
	}
	return untold
}

func (v *View) planStatus() houlev1.PlanStatus {
	switch {
	case !v.Over():
		return houlev1.PlanStatus_PLAN_STATUS_RUNNING
	case v.State == Failed:
		return houlev1.PlanStatus_PLAN_STATUS_FAILED
	case v.State == Completed && len(v.With(TaskDone, TaskSkipped)) == len(v.Tasks):
		return houlev1.PlanStatus_PLAN_STATUS_DONE
	}
	return houlev1.PlanStatus_PLAN_STATUS_OPEN
}

// End closes a run that is over and tidy. Its tasks are kept as they are now, whatever becomes of the plan.
func (v *View) End() {
	report := v.Report()
	v.Run.Tasks, v.Usage, v.EndedAt = report.Tasks, report.Usage, timestamppb.Now()
	ended := &houlev1.RunEnded{
		RunId: v.Id, PlanId: v.PlanId, Title: v.Title, Goal: text.Head(v.Plan.Goal, 20_000), State: v.State, Reason: v.Reason,
		Branch: v.Branch, Base: v.Base, Tip: v.Tip, Usage: v.Usage, Landed: int32(len(Filter(v.Tasks, (*Task).LandedHere))),
	}
	for _, transition := range v.Transitions[max(0, len(v.Transitions)-200):] {
		transition = proto.CloneOf(transition)
		transition.Reason = text.Head(transition.Reason, 1000)
		ended.Transitions = append(ended.Transitions, transition)
	}
	failed := v.With(TaskFailed)
	for _, task := range failed[:min(len(failed), 50)] {
		ended.Failures = append(ended.Failures, task.Key+": "+text.Ends(task.Reason, 2000))
	}
	v.Announce(&houlev1.Event{Kind: &houlev1.Event_RunEnded{RunEnded: ended}})
}

// AsPlanned returns the plan's task as it stands in this run, which the planner may not have heard yet.
func (t *Task) AsPlanned() *houlev1.Task {
	task := proto.CloneOf(t.Task)
	task.Status, task.Reason, task.Wave, task.Commit = t.Status, t.Reason, t.Wave, t.commit()
	for i, progress := range t.stepProgress() {
		task.Steps[i].Progress = progress
	}
	return task
}
