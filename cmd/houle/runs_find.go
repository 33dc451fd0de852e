package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// onRun returns a command whose one argument is a run, and may be left out.
func onRun(name, summary string, act func(context.Context, *client, *houlev1.GetRunRequest) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " [RUN]", Short: summary, Args: cobra.MaximumNArgs(1),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			id, err := c.findRun(ctx, args, "")
			if err != nil {
				return err
			}
			return act(ctx, c, &houlev1.GetRunRequest{ProjectId: c.project.Id, RunId: id})
		}),
	}
}

// findRun returns the run that named holds, or else the live run, or else the latest. With a task's key it prefers
// runs that have worked on that task.
func (c *client) findRun(ctx context.Context, named []string, taskKey string) (string, error) {
	if len(named) > 0 {
		return named[0], nil
	}
	page, err := c.executor.ListRuns(ctx, &houlev1.ListRunsRequest{ProjectId: c.project.Id, TaskKey: taskKey, PageSize: 20})
	switch {
	case err != nil:
		return "", err
	case len(page.Runs) == 0 && taskKey != "":
		return c.findRun(ctx, nil, "")
	case len(page.Runs) == 0:
		return "", rpc.NotFound("This project has no run yet. Start one with `houle run FILE`.")
	}
	return liveOrNewest(page.Runs)
}

func liveOrNewest(runs []*houlev1.Run) (id string, err error) {
	var live []string
	for _, run := range runs {
		if run.EndedAt == nil {
			live = append(live, run.Id)
		}
	}
	if len(live) > 1 {
		return "", rpc.Invalid("Several runs are live, so name one: %s.", strings.Join(live, ", "))
	}
	return append(live, runs[0].Id)[0], nil
}

// onRunTask returns a command whose arguments are a run, which may be left out, a task, and perhaps one more.
func onRunTask(name, extra, summary string, act taskAction) *cobra.Command {
	return onFoundTask((*client).findTaskToSteer, name, extra, summary, act)
}

type taskAction = func(ctx context.Context, c *client, task *houlev1.AttemptRequest, extra string) error

func onFoundTask(find func(*client, context.Context, []string) (*houlev1.AttemptRequest, error), name, extra, summary string, act taskAction) *cobra.Command {
	least := 1 + len(strings.Fields(extra))
	return &cobra.Command{
		Use: strings.TrimSpace(name + " [RUN] TASK " + extra), Short: summary, Args: cobra.RangeArgs(least, least+1),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			task, err := find(c, ctx, args[:len(args)-least+1])
			if err != nil {
				return err
			}
			return act(ctx, c, task, args[len(args)-1])
		}),
	}
}

// findTaskToSteer reads "[RUN] TASK" for a command that changes something. Keys repeat between plans, so the run is the
// live or else the newest one that has the task, though only an older one may have worked on it.
func (c *client) findTaskToSteer(ctx context.Context, args []string) (*houlev1.AttemptRequest, error) {
	if len(args) > 1 {
		return c.findTask(ctx, args)
	}
	page, err := c.executor.ListRuns(ctx, &houlev1.ListRunsRequest{ProjectId: c.project.Id, PageSize: 20})
	if err != nil {
		return nil, err
	}
	var having []*houlev1.Run
	for _, run := range page.Runs {
		if len(having) > 0 && run.EndedAt != nil {
			continue
		}
		_, err := c.executor.GetTaskReport(ctx, &houlev1.AttemptRequest{ProjectId: c.project.Id, RunId: run.Id, TaskKey: args[0]})
		if err == nil {
			having = append(having, run)
		} else if status.Code(err) != codes.NotFound {
			return nil, err
		}
	}
	if len(having) == 0 {
		return c.findTask(ctx, args)
	}
	runID, err := liveOrNewest(having)
	return &houlev1.AttemptRequest{ProjectId: c.project.Id, RunId: runID, TaskKey: args[0]}, err
}

// findTask reads "[RUN] TASK".
func (c *client) findTask(ctx context.Context, args []string) (*houlev1.AttemptRequest, error) {
	key := args[len(args)-1]
	runID, err := c.findRun(ctx, args[:len(args)-1], key)
	return &houlev1.AttemptRequest{ProjectId: c.project.Id, RunId: runID, TaskKey: key}, err
}
