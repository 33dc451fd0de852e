package api

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/drafting"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

func (s *Errands) StartDrafting(ctx context.Context, request *houlev1.StartDraftingRequest) (*houlev1.Job, error) {
	plan, err := s.Planner.GetPlan(ctx, &houlev1.GetPlanRequest{ProjectId: request.ProjectId, PlanId: request.PlanId})
	switch {
	case err != nil:
		return nil, err
	case plan.Status == houlev1.PlanStatus_PLAN_STATUS_RUNNING:
		return nil, rpc.Refused("Plan #%d is running, so an agent cannot change it. Edit its pending tasks with `houle task`, or wait.", plan.Number)
	case request.Aim == houlev1.DraftingAim_DRAFTING_AIM_REFINE && plan.TaskCount == plan.FinishedCount:
		return nil, rpc.Refused("Plan #%d has no unfinished task to refine. To have tasks written: houle plan draft '#%[1]d'", plan.Number)
	}
	view, err := s.prepare(ctx, errand{projectID: plan.ProjectId, plan: plan, options: request.Options, variables: request.Environment})
	if err != nil {
		return nil, err
	}
	spec, err := s.session(ctx, view)
	if err != nil {
		return nil, err
	}
	recalled, err := s.Memory.ComposeContext(ctx, &houlev1.ComposeContextRequest{
		ProjectId: plan.ProjectId, PlanId: plan.Id, Text: text.Head(plan.Title+"\n"+request.Message+"\n"+plan.Goal, 20_000),
		Hub: spec.Workspace.Hub, Commit: view.Base, Tokens: view.Options.GetBriefTokens(),
	})
	if err != nil {
		return nil, err
	}
	// Reading needs neither the dependencies nor the user's ignored files.
	session := spec.GetSession()
	spec.PlanId, session.ReadOnly, spec.Workspace.Setup, spec.Workspace.Copies = plan.Id, true, nil, nil
	brief := drafting.Brief{Plan: plan, Aim: request.Aim, Message: request.Message, Gates: view.Gates}
	if session.ResumePrompt, err = brief.Text(); err != nil {
		return nil, err
	}
	brief.Memory = recalled.Text
	if session.Brief, err = brief.Text(); err != nil {
		return nil, err
	}
	return s.takeTurn(ctx, plan, spec)
}

// takeTurn starts a session that goes on from the plan's last one. The turn is stored first, since its agent may
// call at once.
func (s *Errands) takeTurn(ctx context.Context, plan *houlev1.Plan, spec *houlev1.JobSpec) (*houlev1.Job, error) {
	s.starting.Lock()
	defer s.starting.Unlock()
	last, err := s.lastTurn(ctx, plan)
	if err != nil {
		return nil, err
	}
	if last != nil && last.State != houlev1.JobState_JOB_STATE_ENDED {
		return nil, rpc.Refused("An agent is already at work on plan #%d. Wait for it, or stop it: houle plan stop %[1]d", plan.Number)
	}
	if last.GetResult().GetOutcome() == houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED {
		spec.GetSession().ResumeJobId = last.Id
	} else {
		spec.GetSession().ResumePrompt = ""
	}
	turn := store.Drafting{PlanID: plan.Id, JobID: ids.New("job"), EnvironmentID: spec.EnvironmentId, Revision: plan.Revision}
	if err := s.Store.KeepDrafting(ctx, turn); err != nil {
		return nil, err
	}
	return s.Jobs.StartJob(ctx, &houlev1.StartJobRequest{JobId: turn.JobID, Spec: spec})
}

func (s *Errands) lastTurn(ctx context.Context, plan *houlev1.Plan) (*houlev1.Job, error) {
	turn, err := s.Store.Drafting(ctx, plan.Id)
	if err != nil || turn.JobID == "" {
		return nil, err
	}
	return s.job(ctx, turn.JobID)
}

func (s *Errands) GetDrafting(ctx context.Context, request *houlev1.DraftingRequest) (*houlev1.Job, error) {
	plan, err := s.Planner.GetPlan(ctx, &houlev1.GetPlanRequest{ProjectId: request.ProjectId, PlanId: request.PlanId})
	if err != nil {
		return nil, err
	}
	job, err := s.lastTurn(ctx, plan)
	if err == nil && job == nil {
		return nil, rpc.NotFound("No agent has worked on plan #%d.", plan.Number)
	}
	return job, err
}

func (s *Errands) StopDrafting(ctx context.Context, request *houlev1.DraftingRequest) (*houlev1.Job, error) {
	job, err := s.GetDrafting(ctx, request)
	if err != nil {
		return nil, err
	}
	return s.Jobs.StopJob(ctx, &houlev1.StopJobRequest{JobId: job.Id})
}

func (s *Errands) SubmitDraft(ctx context.Context, request *houlev1.SubmitDraftRequest) (*houlev1.PlanReview, error) {
	caller := rpc.Caller(ctx)
	turn, err := s.Store.Drafting(ctx, caller.PlanId)
	if err != nil {
		return nil, err
	}
	if caller.JobId == "" || turn.JobID != caller.JobId {
		return nil, rpc.Forbidden("Only a planning session submits a draft. To store a plan file: houle plan import FILE")
	}
	for _, answer := range request.Answers {
		if _, reason, _ := strings.Cut(answer, "="); strings.TrimSpace(reason) == "" {
			return nil, rpc.Invalid("The answer %q gives no reason. Write it as 'ID=why it may stand'.", answer)
		}
	}
	replace := &houlev1.ReplacePlanRequest{
		ProjectId: request.ProjectId, PlanId: turn.PlanID, Revision: turn.Revision, FileName: "draft", Content: request.Content,
		Answers: request.Answers, DryRun: true,
	}
	draft, err := s.replace(ctx, turn, replace)
	if err != nil {
		return nil, err
	}
	if len(draft.Tasks) == 0 {
		return nil, rpc.Invalid("The draft has no tasks. Add them under `tasks:`, each with a key and a title.")
	}
	review, err := s.review(ctx, errand{projectID: request.ProjectId, plan: draft, environmentID: turn.EnvironmentID}, true)
	if err != nil || review.Unanswered > 0 {
		return review, err
	}
	replace.DryRun = false
	stored, err := s.replace(ctx, turn, replace)
	if err != nil {
		return nil, err
	}
	turn.Revision = stored.Revision
	return review, s.Store.KeepDrafting(ctx, turn)
}

// replace tells the agent, once, of edits made since it last saw the plan, so that it never overwrites them unseen.
func (s *Errands) replace(ctx context.Context, turn store.Drafting, request *houlev1.ReplacePlanRequest) (*houlev1.Plan, error) {
	plan, err := s.Planner.ReplacePlan(ctx, request)
	if status.Code(err) != codes.Aborted {
		return plan, err
	}
	if plan, err = s.Planner.GetPlan(ctx, &houlev1.GetPlanRequest{ProjectId: request.ProjectId, PlanId: turn.PlanID}); err != nil {
		return nil, err
	}
	turn.Revision = plan.Revision
	return nil, errors.Join(s.Store.KeepDrafting(ctx, turn),
		rpc.Raced("The plan has been edited meanwhile. Read it with `houle plan export %d`, keep those edits, and submit again.", plan.Number))
}
