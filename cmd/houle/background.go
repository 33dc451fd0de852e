package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func backgroundCommand() *cobra.Command {
	onTask := func(use, short string, act func(context.Context, *client, *houlev1.BackgroundTaskRequest) error) *cobra.Command {
		return &cobra.Command{Use: use + " ID", Short: short, Args: cobra.ExactArgs(1), RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			return act(ctx, c, &houlev1.BackgroundTaskRequest{ProjectId: c.project.Id, TaskId: args[0]})
		})}
	}
	return group("bg", "Run long commands in the background, confined",
		startTaskCommand(),
		&cobra.Command{Use: "list", Short: "List the latest background tasks, schedules' firings among them", Args: cobra.NoArgs, RunE: inProject(listBackgroundTasks)},
		onTask("show", "Show how a task stands, and the end of its output", func(ctx context.Context, c *client, request *houlev1.BackgroundTaskRequest) error {
			return showBackgroundTask(c.sideJobs.GetBackgroundTask(ctx, request))
		}),
		onTask("wait", "Wait for a task's end, and fail unless it succeeded", awaitBackgroundTask),
		onTask("cancel", "End a task, and all its processes", func(ctx context.Context, c *client, request *houlev1.BackgroundTaskRequest) error {
			return showBackgroundTask(c.team.CancelBackgroundTask(ctx, request))
		}),
	)
}

func startTaskCommand() *cobra.Command {
	request := &houlev1.StartBackgroundTaskRequest{}
	command := &cobra.Command{Use: "run 'COMMAND'", Short: "Start a shell command on the current commit; its changes go to a branch", Args: cobra.ExactArgs(1)}
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.Command, request.Environment = c.project.Id, args[0], shellEnvironment()
		task, err := c.team.StartBackgroundTask(ctx, request)
		return showLine(task, err, "Started %s. To follow it: houle bg wait %[1]s", task.GetId())
	})
	command.Flags().StringVar(&request.Name, "name", "", "what to call it")
	command.Flags().Func("timeout", "end it after this `duration` (default 4h)", setDuration(&request.Timeout))
	return command
}

func listBackgroundTasks(ctx context.Context, c *client, _ []string) error {
	listed, err := c.sideJobs.ListBackgroundTasks(ctx, &houlev1.ListBackgroundTasksRequest{ProjectId: c.project.Id})
	if err != nil {
		return err
	}
	return show(listed, func() {
		if len(listed.Tasks) == 0 {
			say("No background task yet. Start one with `houle bg run 'COMMAND'`.")
			return
		}
		table := screen.Table{{"ID", "STATE", "STARTED", "BY", "NAME"}}
		for _, task := range listed.Tasks {
			table.Add(task.Id, houlev1.Word(task.State), screen.Time(task.StartedAt.AsTime()), cmp.Or(task.StartedBy, houlev1.Word(task.Origin)), task.Name)
		}
		table.Print()
	})
}

func showBackgroundTask(task *houlev1.BackgroundTask, err error) error {
	if err != nil {
		return err
	}
	return show(task, func() {
		say("%s", strings.TrimSpace(task.Output+"\n"+task.Name+": "+houlev1.Word(task.State)+". "+task.Error))
		if task.Branch != "" {
			say("Its changes are on %s.", task.Branch)
		}
	})
}

func awaitBackgroundTask(ctx context.Context, c *client, request *houlev1.BackgroundTaskRequest) error {
	for request.Wait = true; ; {
		task, err := c.sideJobs.GetBackgroundTask(ctx, request)
		if err == nil && task.EndedAt == nil {
			continue
		}
		if err := showBackgroundTask(task, err); err != nil || task.State == houlev1.BackgroundState_BACKGROUND_STATE_SUCCEEDED {
			return err
		}
		return exitFailed
	}
}
