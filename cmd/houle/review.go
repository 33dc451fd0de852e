package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/runview"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func reviewCommand() *cobra.Command {
	var asMarkdown bool
	command := onRun("review", "Show what to look at in a run, what it changed and cost, and how to merge it", func(ctx context.Context, c *client, run *houlev1.GetRunRequest) error {
		review, err := c.reviews.GetReview(ctx, run)
		if err != nil {
			return err
		}
		return show(review, func() {
			if asMarkdown {
				fmt.Print(review.Markdown)
			} else {
				runview.Review(review)
			}
		})
	})
	command.Flags().BoolVar(&asMarkdown, "markdown", false, "write it as Markdown")
	return command
}

func prCommand() *cobra.Command {
	return onRun("pr", "Push a run's branch, and open or update its pull request with gh", func(ctx context.Context, c *client, run *houlev1.GetRunRequest) error {
		opened, err := c.reviews.OpenPullRequest(ctx, &houlev1.OpenPullRequestRequest{ProjectId: run.ProjectId, RunId: run.RunId, Environment: shellEnvironment()})
		if err != nil {
			return err
		}
		return show(opened, func() { say("%s %s", map[bool]string{true: "Opened", false: "Updated"}[opened.Created], opened.Url) })
	})
}

func runsSyncCommand() *cobra.Command {
	request, after := &houlev1.SyncRunRequest{}, &aftermath{}
	command := onRun("sync", "Merge the target branch into a run's result, and verify it again", func(ctx context.Context, c *client, run *houlev1.GetRunRequest) error {
		request.ProjectId, request.RunId, request.Environment = run.ProjectId, run.RunId, shellEnvironment()
		synced, err := c.reviews.SyncRun(ctx, request)
		if err == nil && synced.EndedAt != nil {
			return show(synced, func() { say("%s is up to date.", synced.Branch) })
		}
		return after.follow(ctx, c, synced, err)
	})
	command.Flags().StringVar(&request.From, "from", "", "the `branch` to merge, such as origin/main (default: the one that the run started from)")
	command.Flags().StringVar(&request.Title, "title", "", titleUsage)
	return after.flags(command)
}

const titleUsage = "the commit's title, as `text` (default: git's usual one)"

func runsDropCommand() *cobra.Command {
	request, after := &houlev1.DropTaskRequest{}, &aftermath{}
	command := onRunTask("drop", "", "Revert a task and what depends on it, and verify again", func(ctx context.Context, c *client, task *houlev1.AttemptRequest, _ string) error {
		request.ProjectId, request.RunId, request.TaskKey, request.Environment = task.ProjectId, task.RunId, task.TaskKey, shellEnvironment()
		run, err := c.reviews.DropTask(ctx, request)
		return after.follow(ctx, c, run, err)
	})
	command.Flags().StringVar(&request.Title, "title", "", titleUsage)
	return after.flags(command)
}

func runsFollowUpCommand() *cobra.Command {
	task, after := &houlev1.Task{}, &aftermath{}
	command := &cobra.Command{
		Use: "follow-up [RUN] TITLE", Short: "Have one more task done on a run's branch", Args: cobra.RangeArgs(1, 2),
		Example: `  houle runs follow-up "Quote the header row too" --check "go test ./export -run TestHeader"`,
	}
	command.Flags().StringVar(&task.Description, "description", "", "more `text` for the agent")
	command.Flags().StringVar(&task.Key, "key", "", "the task's `key` (default: the next free number)")
	checks := command.Flags().StringArray("check", nil, "a shell `command` that exits 0 once it is done; repeat it for several")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		id, err := c.findRun(ctx, args[:len(args)-1], "")
		if err != nil {
			return err
		}
		task.Title = args[len(args)-1]
		for _, check := range *checks {
			task.Steps = append(task.Steps, &houlev1.Step{Do: task.Title, Check: check})
		}
		run, err := c.reviews.FollowUp(ctx, &houlev1.FollowUpRequest{ProjectId: c.project.Id, RunId: id, Task: task, Environment: shellEnvironment()})
		return after.follow(ctx, c, run, err)
	})
	return after.flags(command)
}

// aftermath is what a command does once it has given a run more work.
type aftermath struct{ detach bool }

func (a *aftermath) flags(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.detach, "detach", false, "return at once, rather than follow the run to its end")
	return command
}

func (a *aftermath) follow(ctx context.Context, c *client, run *houlev1.Run, err error) error {
	if err != nil || a.detach || run.State == houlev1.RunState_RUN_STATE_PAUSED {
		return showState(run, err)
	}
	return watch(ctx, c, run)
}
