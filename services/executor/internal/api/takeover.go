package api

import (
	"context"
	"errors"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

func (s *Reviews) TakeOverTask(ctx context.Context, request *houlev1.AttemptRequest) (*houlev1.RecoveredWork, error) {
	if _, err := s.steer(ctx, request, func(view *runs.View) error { return view.TakeOver(request.TaskKey, rpc.Caller(ctx).Name) }); err != nil {
		return nil, err
	}
	// A session's work is saved as it ends.
	saved := errors.New("saved")
	err := s.watch(ctx, &houlev1.GetRunRequest{ProjectId: request.ProjectId, RunId: request.RunId}, func(run *houlev1.Run) error {
		for _, task := range run.Tasks {
			if task.Key == request.TaskKey && task.Status == runs.TaskRunning {
				return nil
			}
		}
		return saved
	})
	if err != nil && !errors.Is(err, saved) {
		return nil, err
	}
	record, err := s.load(ctx, request)
	if err != nil {
		return nil, err
	}
	last := runs.Last(record.AttemptsAt(request.TaskKey))
	start := &houlev1.Attempt{Id: ids.New("takeover"), Start: record.Tip}
	if err := s.CarryOver(ctx, record, last, start); err != nil {
		return nil, err
	}
	if err := s.refuseToPushSecrets(ctx, record, record.Tip, start.Start); err != nil {
		return nil, err
	}
	branches, err := s.publishAll(ctx, record, "houle-takeover", request.TaskKey, []string{start.Start})
	if err != nil {
		return nil, err
	}
	return &houlev1.RecoveredWork{Attempt: last.GetNumber(), Branch: branches[0], Commit: start.Start, Conflicts: start.Conflicts}, nil
}

func (s *Reviews) SubmitWork(ctx context.Context, request *houlev1.SubmitWorkRequest) (*houlev1.Run, error) {
	view, err := s.view(ctx, request)
	if err != nil {
		return nil, err
	}
	var work runs.Merged
	if work.Work, _, err = s.takeCommit(ctx, view, request.Commit); err != nil {
		return nil, err
	}
	// The person may have merged the run's branch since they began.
	if work.Base, err = s.Hubs.Of(view.ProjectId).MergeBase(ctx, view.Tip, work.Work); err != nil {
		return nil, rpc.Refused("%s shares no history with %s. Work on the branch that `houle takeover` made.", request.Commit, view.Branch)
	}
	return s.steerFrom(ctx, request, func(view *runs.View) error { return view.Submit(request.TaskKey, rpc.Caller(ctx).Name, work) })
}
