package api

import (
	"cmp"
	"context"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/driver"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// steer applies a person's request to a run.
func (s *Server) steer(ctx context.Context, request runRequest, apply func(*runs.View) error) (*houlev1.Run, error) {
	// No other run of the plan starts while this one may be coming back to life.
	defer s.projects.Lock(request.GetProjectId())()
	view, err := s.latestView(ctx, request)
	if err != nil {
		return nil, err
	}
	defer s.Store.Signals.Raise(driver.RunsLive)
	record, err := s.Store.Change(ctx, view.Id, func(change *store.Change) error { return apply(runs.NewView(change.Record, view.Plan)) })
	if err != nil {
		return nil, err
	}
	return s.report(ctx, record)
}

// latestView returns a run that may be steered: one whose plan has not been run since.
func (s *Server) latestView(ctx context.Context, request runRequest) (*runs.View, error) {
	view, err := s.view(ctx, request)
	if err != nil {
		return nil, err
	}
	latest, err := s.Store.Latest(ctx, view.ProjectId, view.PlanId)
	if err == nil && latest.Id != view.Id {
		err = rpc.Refused("Run %s is %s, and its plan has been run since: the latest run is %s.", view.Id, houlev1.Word(view.State), latest.Id)
	}
	return view, err
}

type shellRequest interface {
	runRequest
	GetEnvironment() map[string]string
}

// steerFrom is steer for a request that may bring a run back to life, which then goes on in the caller's shell.
func (s *Server) steerFrom(ctx context.Context, request shellRequest, apply func(*runs.View) error) (*houlev1.Run, error) {
	if err := s.Reserve.Take(); err != nil {
		return nil, err
	}
	record, err := s.load(ctx, request)
	if err != nil {
		return nil, err
	}
	environmentID, err := s.keepEnvironment(ctx, request.GetProjectId(), request.GetEnvironment(), record.EnvironmentID)
	if err != nil {
		return nil, err
	}
	return s.steer(ctx, request, func(view *runs.View) error {
		view.EnvironmentID = cmp.Or(environmentID, view.EnvironmentID)
		view.Shell = checkout.Lasting(trustedShell(ctx, request.GetEnvironment(), view.Shell))
		return apply(view)
	})
}

func (s *Server) PauseRun(ctx context.Context, request *houlev1.PauseRunRequest) (*houlev1.Run, error) {
	return s.steer(ctx, request, func(view *runs.View) error { return view.Pause(rpc.Caller(ctx).Name, request.Now) })
}

func (s *Server) ResumeRun(ctx context.Context, request *houlev1.ResumeRunRequest) (*houlev1.Run, error) {
	if err := s.Reserve.Take(); err != nil {
		return nil, err
	}
	proposed, err := s.view(ctx, request)
	if err != nil {
		return nil, err
	}
	proposed.Options = proposed.Options.With(request.Options)
	if err := s.chooseAgents(ctx, proposed, request.Environment); err != nil {
		return nil, err
	}
	return s.steer(ctx, request, func(view *runs.View) error {
		view.EnvironmentID, view.Agent = proposed.EnvironmentID, proposed.Agent
		view.Shell = checkout.Lasting(trustedShell(ctx, request.Environment, view.Shell))
		return view.Resume(request.Options, time.Now())
	})
}

func (s *Server) CancelRun(ctx context.Context, request *houlev1.GetRunRequest) (run *houlev1.Run, err error) {
	if _, err := s.steer(ctx, request, func(view *runs.View) error { return view.Cancel(rpc.Caller(ctx).Name) }); err != nil {
		return nil, err
	}
	err = s.watch(ctx, request, func(latest *houlev1.Run) error {
		run = latest
		return nil
	})
	return run, err
}

func (s *Server) RetryTask(ctx context.Context, request *houlev1.RetryTaskRequest) (*houlev1.Run, error) {
	return s.steer(ctx, request, func(view *runs.View) error { return view.Retry(request.TaskKey, request.VerifyOnly) })
}

func (s *Server) SkipTask(ctx context.Context, request *houlev1.SkipTaskRequest) (*houlev1.Run, error) {
	return s.steer(ctx, request, func(view *runs.View) error { return view.Skip(request.TaskKey, rpc.Caller(ctx).Name, request.Why) })
}

func (s *Server) MessageTask(ctx context.Context, request *houlev1.MessageTaskRequest) (*houlev1.MessageTaskResponse, error) {
	var jobID string
	_, err := s.steer(ctx, request, func(view *runs.View) (err error) {
		jobID, err = view.Message(request.TaskKey, request.Text)
		return err
	})
	if err != nil || jobID == "" {
		return &houlev1.MessageTaskResponse{}, err
	}
	// If the session has just ended, the message still waits for the next brief.
	_, err = s.Jobs.SendMessage(ctx, &houlev1.SendMessageRequest{JobId: jobID, Text: request.Text})
	return &houlev1.MessageTaskResponse{Sent: err == nil}, nil
}

func (s *Server) ReportStep(ctx context.Context, request *houlev1.ReportStepRequest) (*houlev1.ReportStepResponse, error) {
	caller := rpc.Caller(ctx)
	if caller.RunId == "" {
		return nil, rpc.Refused("Only a task's agent reports its steps, from within its session.")
	}
	response := &houlev1.ReportStepResponse{}
	_, err := s.Store.Change(ctx, caller.RunId, func(change *store.Change) (err error) {
		attempt := runs.Last(change.AttemptsAt(caller.TaskKey))
		if attempt.GetJobId() != caller.JobId || attempt.GetState() != runs.Working {
			return rpc.Refused("This session no longer works on %s.", caller.TaskKey)
		}
		response.Message, err = runs.ReportStep(attempt, request.Number, request.Skip, request.Why)
		return err
	})
	return response, err
}
