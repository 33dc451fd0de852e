package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/cmd/houle/internal/runview"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const exitInterrupted exit = 130

// watch shows a run until it ends or needs a person, then its summary. It fails unless the run has completed.
func watch(ctx context.Context, c *client, run *houlev1.Run) error {
	run, err := follow(ctx, c, run)
	if ctx.Err() != nil {
		tell("\nThe run goes on without this terminal. Follow it with `houle runs watch %s`, or cancel it with `houle runs cancel %[1]s`.", run.Id)
		return errors.Join(show(run, func() {}), exitInterrupted)
	}
	if err != nil {
		return err
	}
	tell("")
	if err := show(run, func() { runview.Summary(run) }); err != nil || run.State == houlev1.RunState_RUN_STATE_COMPLETED {
		return err
	}
	if asJSON {
		tell("%s", run.Reason)
	}
	return exitFailed
}

// follow returns the last state that it has seen.
func follow(ctx context.Context, c *client, run *houlev1.Run) (*houlev1.Run, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	updates, request := make(chan *houlev1.Run), &houlev1.GetRunRequest{ProjectId: run.ProjectId, RunId: run.Id}
	go func() { stop(streamRun(ctx, *c, request, updates)) }()
	var progress runview.Progress
	defer progress.Clear()
	clock := time.NewTicker(250 * time.Millisecond)
	defer clock.Stop()
	for !atRest(run) {
		progress.Show(run)
		select {
		case <-ctx.Done():
			return run, context.Cause(ctx)
		case run = <-updates:
		case <-clock.C:
		}
	}
	progress.Show(run)
	return run, nil
}

// atRest says whether a run has ended, or has paused by itself. One that a person paused is worth waiting for.
func atRest(run *houlev1.Run) bool {
	if run.State != houlev1.RunState_RUN_STATE_PAUSED {
		return run.EndedAt != nil
	}
	trigger := run.Transitions[len(run.Transitions)-1].Trigger
	return trigger != houlev1.Trigger_TRIGGER_PAUSE && trigger != houlev1.Trigger_TRIGGER_PAUSE_NOW &&
		!slices.ContainsFunc(run.Tasks, func(task *houlev1.RunTask) bool { return task.Status == houlev1.TaskStatus_TASK_STATUS_RUNNING })
}

// streamRun sends each state of a run. It outlasts restarts, and starts a local server that has crashed.
func streamRun(ctx context.Context, c client, request *houlev1.GetRunRequest, updates chan<- *houlev1.Run) error {
	for {
		stream, err := c.executor.WatchRun(ctx, request)
		for err == nil {
			var run *houlev1.Run
			if run, err = stream.Recv(); err == nil {
				select {
				case updates <- run:
				case <-ctx.Done():
				}
			}
		}
		if code := status.Code(err); ctx.Err() != nil || !errors.Is(err, io.EOF) && !slices.Contains([]codes.Code{codes.Unavailable, codes.Canceled, codes.Internal, codes.ResourceExhausted}, code) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
		if c.home == "" {
			continue
		}
		if c.home.WasStopped() {
			return errors.New("The server was stopped. The run carries on when it next starts: `houle runs watch " + request.RunId + "`.")
		}
		restarted, _, err := connectLocal(ctx, c.home, "")
		if err != nil {
			return errors.New("The server has crashed, and does not start again: " + rpc.Message(err))
		}
		c = *restarted
	}
}
