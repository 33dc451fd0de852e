package verification

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/telemetry"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checks"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/screening"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Wave checks the tip once a wave has ended. A failure pauses the run.
func (v Verifier) Wave(ctx context.Context, wave int32) error {
	ctx, span := telemetry.Span(ctx, "verify a wave")
	defer span.End()
	tasks := runs.Filter(v.View.Tasks, func(t *runs.Task) bool { return t.Wave == wave && t.LandedHere() })
	var files []string
	for _, task := range tasks {
		files = append(files, task.Last().Files...)
	}
	report := &houlev1.Verification{Stage: houlev1.Stage_STAGE_WAVE, Wave: wave, TaskKeys: runs.Keys(tasks)}
	verdict, err := v.whole(ctx, report, tasks, gates.Checks(gates.Affected(v.View.Gates, files), false))
	if err != nil {
		return err
	}
	return v.change(ctx, func(change *store.Change) {
		if gates.Learn(change.Gates, verdict.Evidence); !file(change, report, verdict) {
			change.Move(houlev1.Trigger_TRIGGER_WAVE_FAILED, fmt.Sprintf(
				"Wave %d fails as a whole. %s\nAdd a task that mends it, or go on regardless, with `houle runs resume`; the final checks must still pass.",
				wave, strings.Join(report.Problems, "\n")))
		}
	})
}

// Final runs every check of the plan on the final tree, and ends the run.
func (v Verifier) Final(ctx context.Context) error {
	ctx, span := telemetry.Span(ctx, "verify the result")
	defer span.End()
	report := &houlev1.Verification{Stage: houlev1.Stage_STAGE_FINAL}
	verdict, err := v.whole(ctx, report, v.View.With(runs.TaskDone), gates.Checks(v.View.Gates, true))
	if err != nil {
		return err
	}
	return v.change(ctx, func(change *store.Change) {
		if gates.Learn(change.Gates, verdict.Evidence); file(change, report, verdict) {
			change.Move(houlev1.Trigger_TRIGGER_FINAL_CHECKS_PASSED, "")
		} else {
			change.Move(houlev1.Trigger_TRIGGER_FINAL_CHECKS_FAILED, "The final tree fails. "+strings.Join(report.Problems, "\n")+
				"\nAdd a task that mends it, or mark a check that was not meant to last with `once: true`, then run `houle runs resume`.")
		}
	})
}

// whole checks the commits and the steps of tasks, the project's commands, and what has landed since the last
// verification that passed. It adds what is wrong to report.
func (v Verifier) whole(ctx context.Context, report *houlev1.Verification, tasks []*runs.Task, all []*houlev1.Check) (checks.Verdict, error) {
	landed, err := v.Store.Landed(ctx, v.View.PlanId)
	if err != nil {
		return checks.Verdict{}, err
	}
	tasks = runs.Filter(tasks, func(task *runs.Task) bool { return landed[task.Key] != nil })
	if report.Problems, err = v.inspect(ctx, tasks); err != nil {
		return checks.Verdict{}, err
	}
	for _, task := range tasks {
		all = append(all, runs.StepChecks(task.StepsFrom(landed[task.Key]), true)...)
	}
	verdict, err := v.run(ctx, v.View.Tip, all)
	if err != nil || verdict.Failure == nil {
		return verdict, err
	}
	problem := checks.Describe(verdict.Failure)
	owner := runs.Last(runs.Filter(tasks, func(task *runs.Task) bool {
		return slices.ContainsFunc(task.Steps, func(step *houlev1.Step) bool { return step.Check == verdict.Failure.Check.Command })
	}))
	if owner != nil {
		culprit, err := v.culprit(ctx, landed[owner.Key], verdict.Failure.Check)
		if err != nil {
			return verdict, err
		}
		problem = fmt.Sprintf("A check of task %s no longer passes%s. %s", owner.Key, culprit, problem)
	}
	if slices.ContainsFunc(v.View.Gates, func(gate *houlev1.Gate) bool {
		return gates.IsDeferred(gate) && checks.Same(gate.Check, verdict.Failure.Check)
	}) {
		problem = "No task changed " + verdict.Failure.Check.Dir + ", so it may have failed before the run too. " + problem
	}
	report.Problems = append(report.Problems, problem)
	return verdict, nil
}

// inspect confirms what landing has already checked, from git alone.
func (v Verifier) inspect(ctx context.Context, tasks []*runs.Task) (problems []string, err error) {
	commits, err := v.Hub.Commits(ctx, v.View.Base, v.View.Tip)
	if err != nil {
		return nil, err
	}
	for _, task := range tasks {
		if commit := task.Last().GetCommit(); task.LandedHere() && commit != "" && !slices.Contains(commits, commit) {
			problems = append(problems, fmt.Sprintf("The commit of task %s, %.10s, is not on the branch.", task.Key, commit))
		}
	}
	since := v.View.Base
	if passed := runs.Last(runs.Filter(v.View.Verifications, (*houlev1.Verification).GetPassed)); passed != nil {
		since = passed.Commit
	}
	for _, attempt := range v.View.LandedSince(since) {
		if v.View.Amendment(attempt.TaskKey) != nil { // the user's own commits are theirs to judge
			since = attempt.Commit
		}
	}
	if since == v.View.Tip {
		return problems, nil
	}
	change, err := screening.Screen(ctx, v.Hub, since, v.View.Tip, v.Allowed)
	if len(change.Findings) > 0 {
		problems = append(problems, screening.Describe(change.Findings))
	}
	if errors.Is(err, hub.ErrTooLarge) { // each commit in it was small enough, and was screened by itself
		err = nil
	}
	return problems, err
}

// culprit bisects the commits that landed after an attempt for the one that broke its check, and names its task.
func (v Verifier) culprit(ctx context.Context, owner *houlev1.Attempt, check *houlev1.Check) (string, error) {
	suspects := runs.Filter(v.View.LandedSince(""), func(a *houlev1.Attempt) bool { return a.LandedAt.AsTime().After(owner.LandedAt.AsTime()) })
	if len(suspects) == 0 {
		return "", nil
	}
	builds := gates.Checks(runs.Filter(v.View.Gates, func(gate *houlev1.Gate) bool { return gate.Check.Kind == gates.Build && !gates.IsDeferred(gate) }), false)
	for len(suspects) > 1 {
		half := len(suspects) / 2
		verdict, err := v.run(ctx, suspects[half-1].Commit, append(slices.Clip(builds), check))
		if err != nil {
			return "", err
		}
		if verdict.Failure == nil {
			suspects = suspects[half:]
		} else {
			suspects = suspects[:half]
		}
	}
	return fmt.Sprintf(": task %s broke it, in %.10s", suspects[0].TaskKey, suspects[0].Commit), nil
}
