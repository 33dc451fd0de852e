package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func planCheckCommand() *cobra.Command {
	request := &houlev1.ReviewPlanRequest{}
	command := &cobra.Command{Use: "check FILE|PLAN", Short: "Find what would keep a plan from being proven, with no model", Args: cobra.ExactArgs(1)}
	command.Flags().BoolVar(&request.SkipRunning, "no-run", false, "only read the checks, rather than run them to see which already pass")
	strict := command.Flags().Bool("strict", false, "exit 1 if a finding has no answer")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		planID, err := planNamed(ctx, c, args[0], "")
		if err != nil {
			return err
		}
		request.ProjectId, request.PlanId, request.Environment = c.project.Id, planID, shellEnvironment()
		review, err := c.errands.ReviewPlan(ctx, request)
		if err == nil {
			err = show(review, func() { printReview(os.Stdout, review) })
		}
		if err == nil && *strict && review.Unanswered > 0 {
			return exitFailed
		}
		return err
	})
	return command
}

func planSubmitCommand() *cobra.Command {
	request := &houlev1.SubmitDraftRequest{}
	command := &cobra.Command{Use: "submit [FILE]", Short: "For a planning agent: hand a plan in, by default from the standard input", Args: cobra.MaximumNArgs(1)}
	command.Flags().StringArrayVar(&request.Answers, "answer", nil, "why a finding may stand, as `ID=reason`; repeat it for more")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) (err error) {
		request.ProjectId = c.project.Id
		if request.Content, err = readInput(append(args, "-")[0], houlev1.MaxPlanFileBytes); err != nil {
			return err
		}
		review, err := c.errands.SubmitDraft(ctx, request)
		if err == nil {
			err = show(review, func() { printReview(os.Stdout, review) })
		}
		if err == nil && review.Unanswered > 0 {
			return rpc.Refused("The plan is not stored yet. Submit it again, with each finding mended or answered by --answer 'ID=why it may stand'.")
		} else if err == nil {
			tell("The plan is stored, and waits for a person's approval.")
		}
		return err
	})
	return command
}

func printReview(to io.Writer, review *houlev1.PlanReview) {
	warn(review.Warnings)
	shown := 0
	for _, finding := range review.Findings {
		if finding.Answer == "" {
			shown++
			fmt.Fprintln(to, screen.Yellow.Of("%s:", finding.Id), text.Line(finding.Message))
		} else {
			fmt.Fprintln(to, screen.Dim.Of("%s: %s", finding.Id, finding.Message))
			fmt.Fprintln(to, " ", screen.Dim.Of("The agent's answer:"), text.Line(finding.Answer))
		}
	}
	if more := int(review.Unanswered) - shown; more > 0 {
		fmt.Fprintf(to, "… and %d more.\n", more)
	}
	fmt.Fprintf(to, "%s in %s, %.0f%% serial. Steps with a check: %d of %d. %s open.\n", text.Count(review.Tasks, "task"),
		text.Count(review.Waves, "wave"), 100*review.SerialShare, review.CheckedSteps, review.Steps, text.Count(review.Unanswered, "finding"))
}

func taskDoneCommand() *cobra.Command {
	request := &houlev1.FinishTaskRequest{}
	command := &cobra.Command{Use: "done PLAN TASK", Short: "Run a task's checks, the build and the tests on your commit, and mark it done if they pass", Args: cobra.ExactArgs(2)}
	command.Flags().StringVar(&request.Commit, "commit", "", "the branch or `commit` that holds the work; by default the current one")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.PlanId, request.TaskKey, request.Environment = c.project.Id, args[0], args[1], shellEnvironment()
		finished, err := c.errands.FinishTask(ctx, request)
		if err != nil {
			return err
		}
		warn(finished.Warnings)
		if err := show(finished, func() { printTask(finished.Task) }); err != nil || finished.Failure == "" {
			return err
		}
		return fmt.Errorf("Task %s is not done. %s", finished.Task.Key, finished.Failure)
	})
	return command
}
