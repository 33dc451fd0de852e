package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/cmd/houle/internal/runview"
	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run FILE|PLAN", Short: "Run a plan, and land what is proven on a branch of its own", Args: cobra.ExactArgs(1),
		Long: "Run a plan, and land what is proven on a branch of its own. Your checkout is never touched.\n" +
			"Running a plan again goes on from its branch.",
		Example: "  houle run plan.yaml --agent claude\n  houle run plan.yaml --agent-cmd './agent.sh \"$HOULE_BRIEF\"' --parallel 8 --detach",
	}
	start := startFlags(command)
	dryRun := command.Flags().Bool("dry-run", false, "show the waves, overlaps, unchecked steps, time and cost; start nothing")
	tag := command.Flags().String("tag", "", "which of a Task Master file's lists to take")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		planID, err := planNamed(ctx, c, args[0], *tag)
		if err != nil {
			return err
		}
		if !*dryRun {
			return start.run(ctx, c, planID)
		}
		start.request.ProjectId, start.request.PlanId = c.project.Id, planID
		preview, err := c.executor.PreviewRun(ctx, start.request)
		if err != nil {
			return err
		}
		return show(preview, func() { runview.Preview(preview) })
	})
	return command
}

// starter is the flags of a command that starts a run.
type starter struct {
	request *houlev1.StartRunRequest
	detach  bool
}

func startFlags(command *cobra.Command) *starter {
	s := &starter{request: &houlev1.StartRunRequest{Options: runOptionFlags(command)}}
	untilFlag(command, s.request.Options)
	command.Flags().BoolVar(&s.request.Fresh, "fresh", false, "run a copy of the plan, from the start")
	command.Flags().StringVar(&s.request.Base, "base", "", "the `commit` or branch that a plan's first run starts from (default: the current commit)")
	command.Flags().BoolVar(&s.detach, "detach", false, "return once the run has started")
	return s
}

// run starts a plan and, unless detached, follows it to its end.
func (s *starter) run(ctx context.Context, c *client, planID string) error {
	s.request.ProjectId, s.request.PlanId, s.request.Environment = c.project.Id, planID, shellEnvironment()
	run, err := c.executor.StartRun(ctx, s.request)
	if err != nil {
		return err
	}
	tell("Running \"%s\" on %s, as %s.", text.Line(run.Title), run.Branch, run.Id)
	if run.Pushed && s.request.Base == "" {
		if head, err := (git.Repo{Dir: c.top(), Users: true}).Run(ctx, "rev-parse", "HEAD"); err == nil && head != run.Base {
			tell("It starts from the remote's commit %.10s, not from your clone's. --base names another branch that is pushed.", run.Base)
		}
	}
	if account := run.Agent.GetAccount(); account != "" && !run.Agent.Command {
		tell("Agent: %s, paid by %s.", run.Agent.Name, account)
	}
	if agent := run.Agent; agent.GetUnpriced() && (!agent.Subscription || run.Options.BudgetUsd != nil || run.Options.GetTaskBudgetUsd() > 0) {
		tell("It reports no cost, so no budget holds it until it has a price: houle profile set %s --price INPUT,OUTPUT", agent.Profile)
	}
	if !slices.ContainsFunc(run.Tasks, func(task *houlev1.RunTask) bool { return task.Wave > 0 }) {
		tell("Every task is already finished, so this only checks the result again. With --fresh, a copy runs from the start.")
	}
	if !s.detach {
		return watch(ctx, c, run)
	}
	warn(run.Warnings)
	return show(run, func() { say("Follow it with `houle runs watch %s`.", run.Id) })
}

// shellEnvironment is what a run takes its PATH and tool chains from. The server keeps only an allow-list of it.
func shellEnvironment() map[string]string {
	if home, err := local.FindHome(); err == nil && home.Login() != nil {
		return nil // a shared server's workers have tools of their own
	}
	variables := map[string]string{}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); variable == text.Valid(variable) {
			variables[name] = value
		}
	}
	return variables
}
