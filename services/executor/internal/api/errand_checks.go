package api

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/paths"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/checks"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/review"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/screening"
)

// A review is waited for, so it runs only so many checks, for so long each.
const (
	maxReviewChecks = 200
	reviewTimeout   = 2 * time.Minute
)

func (s *Errands) ReviewPlan(ctx context.Context, request *houlev1.ReviewPlanRequest) (*houlev1.PlanReview, error) {
	plan, err := houlev1.WholePlan(ctx, s.Planner, request.ProjectId, request.PlanId)
	if err != nil {
		return nil, err
	}
	e := errand{projectID: plan.ProjectId, plan: plan, variables: request.Environment}
	if caller := rpc.Caller(ctx); caller.JobId != "" { // a session's variables name its own folders, so take those of who started it
		turn, err := s.Store.Drafting(ctx, caller.PlanId)
		if err != nil {
			return nil, err
		}
		e.variables, e.environmentID = nil, turn.EnvironmentID
	}
	return s.review(ctx, e, !request.SkipRunning)
}

func (s *Errands) review(ctx context.Context, e errand, run bool) (*houlev1.PlanReview, error) {
	view, err := s.prepare(ctx, e)
	if err != nil {
		return nil, err
	}
	// What is left of a plan that has run starts from its branch, unless the user has merged that.
	project := s.Hubs.Of(e.projectID)
	tip, err := project.PlanTip(ctx, e.plan.Id)
	if err == nil && tip != "" {
		var merged bool
		if merged, err = project.Contains(ctx, view.Base, tip); !merged {
			view.Base = tip
		}
	}
	if err != nil {
		return nil, err
	}
	files, err := project.Files(ctx, view.Base)
	if err != nil {
		return nil, err
	}
	var passing map[string]bool
	if commands := review.Checks(e.plan); run && len(commands) > 0 {
		if passing, err = s.passing(ctx, view, commands); err != nil {
			return nil, err
		}
	}
	reviewed := review.Review(e.plan, files, passing)
	reviewed.Warnings = view.Warnings
	return reviewed, nil
}

// passing returns which of the commands pass already, and warns of those that it could not try.
func (s *Errands) passing(ctx context.Context, view *runs.View, commands []string) (map[string]bool, error) {
	if len(commands) > maxReviewChecks {
		view.Warn(fmt.Sprintf("Only the first %d of the %d checks were run.", maxReviewChecks, len(commands)))
		commands = commands[:maxReviewChecks]
	}
	tried := gates.Checks(runs.Filter(view.Gates, func(gate *houlev1.Gate) bool { return gate.Check.Kind == gates.Build }), false)
	for _, command := range commands {
		tried = append(tried, &houlev1.Check{Kind: houlev1.CheckKind_CHECK_KIND_STEP, Command: command, MayFail: true})
	}
	result, err := s.check(ctx, view, tried, durationpb.New(reviewTimeout))
	if result.GetError() != "" {
		view.Warn("The checks could not be run: " + result.Error)
	}
	passing := map[string]bool{}
	for _, outcome := range result.GetChecks() {
		isStep := outcome.Check.Kind == houlev1.CheckKind_CHECK_KIND_STEP
		if passing[outcome.Check.Command] = isStep && outcome.Passed; !outcome.Passed && (!isStep || outcome.ExitCode < 0) {
			view.Warn(fmt.Sprintf("`%s` %s, so the review may have missed a check that already passes.", text.Head(outcome.Check.Command, 200), outcome.Cause))
		}
	}
	return passing, err
}

func (s *Errands) FinishTask(ctx context.Context, request *houlev1.FinishTaskRequest) (*houlev1.FinishTaskResponse, error) {
	plan, err := s.Planner.GetPlan(ctx, &houlev1.GetPlanRequest{ProjectId: request.ProjectId, PlanId: request.PlanId})
	if err != nil {
		return nil, err
	}
	task, err := s.Planner.GetTask(ctx, &houlev1.TaskRequest{ProjectId: plan.ProjectId, PlanId: plan.Id, TaskKey: request.TaskKey})
	if err == nil && (task.Status != houlev1.TaskStatus_TASK_STATUS_RUNNING || task.ClaimedBy == "") {
		task, err = s.Planner.ClaimTask(ctx, &houlev1.ClaimTaskRequest{ProjectId: plan.ProjectId, PlanId: plan.Id, TaskKey: task.Key})
	}
	if err != nil {
		return nil, err
	}
	view, err := s.prepare(ctx, errand{projectID: plan.ProjectId, plan: plan, revision: request.Commit, variables: request.Environment})
	if err == nil && request.Commit == "" {
		err = checkCommitted(ctx, view, task)
	}
	if err != nil {
		return nil, err
	}
	reply := &houlev1.FinishTaskResponse{Task: task, Warnings: view.Warnings}
	if reply.Results, reply.Failure, err = s.prove(ctx, view, task); err != nil || reply.Failure != "" {
		return reply, err
	}
	complete := &houlev1.CompleteTaskRequest{ProjectId: plan.ProjectId, PlanId: plan.Id, TaskKey: task.Key, Revision: task.Revision, Commit: view.Base}
	for _, step := range task.Steps {
		complete.Steps = append(complete.Steps, progressByHand(step, reply.Results))
	}
	reply.Task, err = s.Planner.CompleteTask(ctx, complete)
	return reply, err
}

// checkCommitted refuses to judge a commit that plainly lacks the work.
func checkCommitted(ctx context.Context, view *runs.View, task *houlev1.Task) error {
	uncommitted, err := checkout.At(view.Checkout).Uncommitted(ctx)
	if paths.Overlap(task.Files, uncommitted) {
		return rpc.Refused("The checks run on a commit, and the files of task %s have uncommitted changes. Commit them first.", task.Key)
	}
	if len(uncommitted) > 0 {
		view.Warn(fmt.Sprintf("The checks ran on commit %.10s, without your uncommitted changes: %s.", view.Base, text.List(uncommitted, 5)))
	}
	return err
}

// prove runs the build, a task's checks and the project's other commands, and says what failed, if anything.
func (s *Errands) prove(ctx context.Context, view *runs.View, task *houlev1.Task) (results []*houlev1.CheckResult, failure string, err error) {
	all := gates.Checks(view.Gates, true)
	for _, step := range task.Steps {
		if step.Check != "" {
			all = append(all, &houlev1.Check{Kind: houlev1.CheckKind_CHECK_KIND_STEP, Command: step.Check, MayFail: step.Optional})
		}
	}
	all = slices.DeleteFunc(checks.Distinct(all), func(check *houlev1.Check) bool { return check.Kind == gates.Setup })
	if len(all) == 0 {
		return nil, "", nil
	}
	result, err := s.check(ctx, view, all, view.Options.CheckTimeout)
	if err != nil {
		return nil, "", err
	}
	for _, outcome := range result.Checks {
		if outcome.Output = screening.Redact(ctx, outcome.Output); !outcome.Passed && !outcome.Check.MayFail {
			return result.Checks, checks.Describe(outcome), nil
		}
	}
	if last := runs.Last(result.Checks); result.Outcome != houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED || last == nil || !checks.Same(last.Check, runs.Last(all)) {
		return result.Checks, "The checks could not run: " + result.Error, nil
	}
	return result.Checks, "", nil
}

func progressByHand(step *houlev1.Step, results []*houlev1.CheckResult) *houlev1.StepProgress {
	passed := func(result *houlev1.CheckResult) bool {
		return result.Passed && checks.Same(result.Check, &houlev1.Check{Command: step.Check})
	}
	switch {
	case step.Check == "" && step.Progress.GetBasis() == houlev1.StepBasis_STEP_BASIS_IMPORTED:
		return step.Progress
	case step.Check == "":
		return &houlev1.StepProgress{Status: houlev1.StepStatus_STEP_STATUS_DONE, Basis: houlev1.StepBasis_STEP_BASIS_REPORTED}
	case slices.ContainsFunc(results, passed):
		return &houlev1.StepProgress{Status: houlev1.StepStatus_STEP_STATUS_DONE, Basis: houlev1.StepBasis_STEP_BASIS_PROVEN}
	}
	return &houlev1.StepProgress{Status: houlev1.StepStatus_STEP_STATUS_SKIPPED, Basis: houlev1.StepBasis_STEP_BASIS_SKIPPED, Note: "It is optional, and its check fails."}
}
