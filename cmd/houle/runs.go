package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/runview"
	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func runsCommand() *cobra.Command {
	return group("runs", "Follow and steer runs",
		runsListCommand(),
		onRun("show", "Show where a run stands", func(ctx context.Context, c *client, run *houlev1.GetRunRequest) error {
			found, err := c.executor.GetRun(ctx, run)
			if err != nil {
				return err
			}
			return show(found, func() { runview.Summary(found) })
		}),
		onRun("watch", "Follow a run to its end, and exit as `houle run` does", func(ctx context.Context, c *client, run *houlev1.GetRunRequest) error {
			found, err := c.executor.GetRun(ctx, run)
			if err != nil {
				return err
			}
			return watch(ctx, c, found)
		}),
		runsPauseCommand(), runsResumeCommand(),
		onRun("cancel", "End a run; its work is saved, and nothing more lands", func(ctx context.Context, c *client, run *houlev1.GetRunRequest) error {
			return showState(c.executor.CancelRun(ctx, run))
		}),
		runsRetryCommand(), runsSkipCommand(), runsMessageCommand(), runsSyncCommand(), runsDropCommand(), runsFollowUpCommand(),
	)
}

func showState(run *houlev1.Run, err error) error {
	if err != nil {
		return err
	}
	return show(run, func() {
		if run.Reason == "" {
			say("Run %s is %s. Follow it with `houle runs watch %[1]s`.", run.Id, houlev1.Word(run.State))
		} else {
			say("Run %s is %s. %s", run.Id, houlev1.Word(run.State), run.Reason)
		}
	})
}

func runsListCommand() *cobra.Command {
	request := &houlev1.ListRunsRequest{}
	command := &cobra.Command{Use: "list", Short: "List the project's runs, newest first", Args: cobra.NoArgs}
	command.Flags().Int32Var(&request.PageSize, "limit", 20, "the `number` of runs to list")
	command.RunE = inProject(func(ctx context.Context, c *client, _ []string) error {
		request.ProjectId = c.project.Id
		page, err := c.executor.ListRuns(ctx, request)
		if err != nil {
			return err
		}
		return show(page, func() {
			var table screen.Table
			for _, run := range page.Runs {
				table.Add(runRow(run)...)
			}
			if table.Print(); len(table) == 0 {
				say("No run yet. Start one with `houle run FILE`.")
			} else if page.NextPageToken != "" {
				tell("There are older runs: raise --limit.")
			}
		})
	})
	return command
}

func runsPauseCommand() *cobra.Command {
	var now bool
	command := onRun("pause", "Hold a run: running sessions finish, and nothing starts or lands", func(ctx context.Context, c *client, run *houlev1.GetRunRequest) error {
		return showState(c.executor.PauseRun(ctx, &houlev1.PauseRunRequest{ProjectId: run.ProjectId, RunId: run.RunId, Now: now}))
	})
	command.Flags().BoolVar(&now, "now", false, "stop the running sessions too; they go on from their saved work")
	return command
}

func runsResumeCommand() *cobra.Command {
	request := &houlev1.ResumeRunRequest{}
	command := onRun("resume", "Go on with a paused or failed run; flags change its options", func(ctx context.Context, c *client, run *houlev1.GetRunRequest) error {
		request.ProjectId, request.RunId, request.Environment = run.ProjectId, run.RunId, shellEnvironment()
		return showState(c.executor.ResumeRun(ctx, request))
	})
	request.Options = runOptionFlags(command)
	untilFlag(command, request.Options)
	return command
}

func runsRetryCommand() *cobra.Command {
	var verifyOnly bool
	command := onRunTask("retry", "", "Try a failed task again, or restart a running one", func(ctx context.Context, c *client, task *houlev1.AttemptRequest, _ string) error {
		return showState(c.executor.RetryTask(ctx, &houlev1.RetryTaskRequest{ProjectId: task.ProjectId, RunId: task.RunId, TaskKey: task.TaskKey, VerifyOnly: verifyOnly}))
	})
	command.Flags().BoolVar(&verifyOnly, "verify-only", false, "verify the saved work again, with no agent: after correcting a check or allowing a finding")
	return command
}

func runsSkipCommand() *cobra.Command {
	var why string
	command := onRunTask("skip", "", "Give a task up; what needs it goes on", func(ctx context.Context, c *client, task *houlev1.AttemptRequest, _ string) error {
		return showState(c.executor.SkipTask(ctx, &houlev1.SkipTaskRequest{ProjectId: task.ProjectId, RunId: task.RunId, TaskKey: task.TaskKey, Why: why}))
	})
	command.Flags().StringVar(&why, "why", "", "the `reason`")
	return command
}

func runsMessageCommand() *cobra.Command {
	return onRunTask("message", "TEXT", "Tell a task's agent something", func(ctx context.Context, c *client, task *houlev1.AttemptRequest, words string) error {
		reply, err := c.executor.MessageTask(ctx, &houlev1.MessageTaskRequest{ProjectId: task.ProjectId, RunId: task.RunId, TaskKey: task.TaskKey, Text: words})
		if err != nil {
			return err
		}
		return show(reply, func() {
			if reply.Sent {
				say("Sent. `houle logs %s` shows it once it is delivered.", task.TaskKey)
			} else {
				say("No agent of %s can hear it now, so it will be in the task's next brief.", task.TaskKey)
			}
		})
	})
}

func runRow(run *houlev1.Run) []string {
	return []string{
		screen.Dim.Of("%s", run.Id), runview.StateStyle(run.State).Of("%s", houlev1.Word(run.State)), screen.Plain.Of("%s", run.Title),
		screen.Plain.Of("%s", run.Branch), screen.Dim.Of("%s", screen.Time(run.CreatedAt.AsTime())),
		screen.Dim.Of("%s", runview.Elapsed(run, time.Now())), screen.Dim.Of("%s", run.Usage.Cost()),
	}
}
