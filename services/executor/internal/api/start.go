package api

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/driver"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

func (s *Server) StartRun(ctx context.Context, request *houlev1.StartRunRequest) (*houlev1.Run, error) {
	defer s.projects.Lock(request.ProjectId)()
	if id, err := s.Store.StartedWith(ctx, request.ProjectId, request.IdempotencyKey); id != "" || err != nil {
		if err != nil {
			return nil, err
		}
		return s.GetRun(ctx, &houlev1.GetRunRequest{ProjectId: request.ProjectId, RunId: id})
	}
	if err := s.Reserve.Take(); err != nil {
		return nil, err
	}
	view, err := s.draft(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := mayStart(rpc.Caller(ctx), request, view.Plan); err != nil {
		return nil, err
	}
	view.EnvironmentID = request.EnvironmentId
	if err := s.chooseAgents(ctx, view, request.Environment); err != nil {
		return nil, err
	}
	if err := s.rehearse(ctx, view); err != nil {
		return nil, err
	}
	if request.Fresh {
		copied, err := s.Planner.CopyPlan(ctx, &houlev1.CopyPlanRequest{ProjectId: view.ProjectId, PlanId: view.PlanId})
		if err == nil {
			copied, err = houlev1.WholePlan(ctx, s.Planner, view.ProjectId, copied.Id)
		}
		if err != nil {
			return nil, err
		}
		view = runs.Begin(view.Record, copied)
	}
	if err := s.approve(ctx, view); err != nil {
		return nil, err
	}
	if view.Branch == "" {
		if view.Branch, err = s.FreeBranch(ctx, view.Record); err != nil {
			return nil, err
		}
	}
	defer s.Store.Signals.Raise(driver.RunsLive)
	if err := s.Store.Create(ctx, view.Record, request.IdempotencyKey); err != nil {
		return nil, err
	}
	return view.Report(), nil
}

func (s *Server) PreviewRun(ctx context.Context, request *houlev1.StartRunRequest) (*houlev1.RunPreview, error) {
	defer s.projects.Lock(request.ProjectId)()
	view, err := s.draft(ctx, request)
	if err != nil {
		return nil, err
	}
	past, err := s.Store.Recent(ctx, request.ProjectId)
	if err != nil {
		return nil, err
	}
	return view.Preview(past), nil
}

// mayStart keeps agents and schedules to what a person approved: an agent may have changed the plan since.
func mayStart(caller *houlev1.Caller, request *houlev1.StartRunRequest, plan *houlev1.Plan) error {
	options := request.Options.With(nil)
	if options.Guard = nil; options.GetAgent() != "" {
		options.AgentChoice = nil
	}
	// The shell of an agent that a person started is that person's. A session's is its own to make up.
	chooses := proto.Size(options)+proto.Size(request.Options.GetGuard()) > 0 || request.Fresh || request.Base+request.EnvironmentId != "" ||
		(caller.JobId != "" && len(request.Environment) > 0)
	switch {
	case !caller.Agent && caller.Role != houlev1.Role_ROLE_SERVICE:
		return nil
	case !plan.Approved:
		return rpc.Refused("Plan #%d is not approved. It waits in the inbox for a person, who can start it there or with `houle run %[1]d`, or only approve it: houle plan approve %[1]d", plan.Number)
	case caller.Agent && (caller.RunId != "" || plan.RunId != "" || chooses):
		return rpc.Forbidden("An agent can start an approved plan only once, outside any run, and with the project's own settings. Ask a person to: houle run %d", plan.Number)
	}
	return nil
}

// approve lets a person's start count as approval.
func (s *Server) approve(ctx context.Context, view *runs.View) error {
	if view.Plan.Approved {
		return nil
	}
	if err := mayStart(rpc.Caller(ctx), &houlev1.StartRunRequest{}, view.Plan); err != nil { // a copy may be newer than its original was
		return err
	}
	_, err := s.Planner.ApprovePlan(ctx, &houlev1.ApprovePlanRequest{ProjectId: view.ProjectId, PlanId: view.PlanId, Revision: view.Plan.Revision})
	return err
}

// chooseAgents keeps the caller's environment, and makes sure that every agent that the run needs can start.
func (s *Server) chooseAgents(ctx context.Context, view *runs.View, variables map[string]string) (err error) {
	if view.EnvironmentID, err = s.keepEnvironment(ctx, view.ProjectId, variables, view.EnvironmentID); err != nil {
		return err
	}
	var names []string
	for _, task := range view.Tasks {
		if !task.Status.Finished() && !slices.Contains(names, task.Agent) {
			names = append(names, task.Agent)
		}
	}
	if fallback := view.Options.GetFallbackAgent(); fallback != "" {
		names = append(names, fallback)
	}
	for _, name := range names {
		agent, err := s.Jobs.ResolveAgent(ctx, &houlev1.ResolveAgentRequest{
			ProjectId: view.ProjectId, Agent: driver.Choice(view.Options, name), EnvironmentId: view.EnvironmentID,
		})
		if err != nil {
			return err
		}
		if name == "" {
			view.Agent = agent
		}
	}
	return nil
}

// keepEnvironment returns the id under which a shell's variables are kept with whose they are, or otherwise if there are none.
func (s *Server) keepEnvironment(ctx context.Context, projectID string, variables map[string]string, otherwise string) (string, error) {
	if len(variables) == 0 && (otherwise != "" || rpc.Caller(ctx).UserId == "") {
		return otherwise, nil
	}
	environment, err := s.Jobs.CreateEnvironment(ctx, &houlev1.CreateEnvironmentRequest{ProjectId: projectID, Variables: variables})
	return environment.GetId(), err
}
