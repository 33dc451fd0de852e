package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func planDraftCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "draft GOAL|#PLAN [WORDS]", Short: "Have an agent draft a plan, or revise one as you say",
		Example: "  houle plan draft \"Export orders as CSV\"\n  houle plan draft '#12' \"Split the encoder in two\"",
	}
	goal, options := goalFlags(command), sessionFlags(command)
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		plan, err := goal.plan(ctx, drafter{c, options}, args, true)
		return showDraft(ctx, c, plan, err)
	})
	return command
}

func planRefineCommand() *cobra.Command {
	command := &cobra.Command{Use: "refine PLAN [WORDS]", Short: "Have an agent add the checks and files that a plan lacks", Args: cobra.MinimumNArgs(1)}
	options := sessionFlags(command)
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		if _, err := (drafter{c, options}).turn(ctx, args[0], houlev1.DraftingAim_DRAFTING_AIM_REFINE, strings.Join(args[1:], " ")); err != nil {
			return err
		}
		plan, err := houlev1.WholePlan(ctx, c.planner, c.project.Id, args[0])
		return showDraft(ctx, c, plan, err)
	})
	return command
}

func showDraft(ctx context.Context, c *client, plan *houlev1.Plan, err error) error {
	if err == nil && !asJSON {
		err = present(ctx, c, plan)
	}
	if err != nil {
		return err
	}
	return show(plan, func() { say("To approve and run it: houle run %d", plan.Number) })
}

func planStopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop PLAN", Short: "Stop the agent that is drafting a plan", Args: cobra.ExactArgs(1),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			job, err := c.errands.StopDrafting(ctx, &houlev1.DraftingRequest{ProjectId: c.project.Id, PlanId: args[0]})
			if err != nil {
				return err
			}
			return show(job, func() { say("Stopped.") })
		}),
	}
}

func ticketChatCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "chat PLAN [WORDS]", Short: "Talk with an assistant that can read the project and change only this ticket", Args: cobra.MinimumNArgs(1),
		Long: "Talk with an assistant that can read the project and change only this ticket.\n" +
			"With WORDS it answers once; without, it reads messages until Ctrl-D. The conversation goes on from the last time.",
	}
	options := sessionFlags(command)
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		tellIt := func(message string) error {
			job, err := drafter{c, options}.turn(ctx, args[0], houlev1.DraftingAim_DRAFTING_AIM_DISCUSS, message)
			if err != nil {
				return err
			}
			return show(job, func() { say("%s", job.Result.Answer) })
		}
		if len(args) > 1 {
			return tellIt(strings.Join(args[1:], " "))
		}
		for {
			message, err := prompt(ctx, "> ")
			if err != nil {
				return nil // Ctrl-D or Ctrl-C ends the talk
			}
			if message != "" {
				if err := tellIt(message); err != nil {
					return err
				}
			}
		}
	})
	return command
}

// sessionFlags adds those of a run's flags that apply to one session.
func sessionFlags(command *cobra.Command) *houlev1.RunOptions {
	all := &cobra.Command{}
	options := runOptionFlags(all)
	for _, name := range []string{"agent", "agent-cmd", "timeout", "budget"} {
		command.Flags().AddFlag(all.Flags().Lookup(name))
	}
	return options
}

// drafter is the agent that works on plans.
type drafter struct {
	*client
	options *houlev1.RunOptions
}

// turn has the agent take a turn, and shows what it does meanwhile. The job is nil if none started.
func (d drafter) turn(ctx context.Context, planID string, aim houlev1.DraftingAim, message string) (*houlev1.Job, error) {
	job, err := d.errands.StartDrafting(ctx, &houlev1.StartDraftingRequest{
		ProjectId: d.project.Id, PlanId: planID, Aim: aim, Message: message, Options: d.options, Environment: shellEnvironment(),
	})
	if err != nil {
		return nil, err
	}
	talking := aim == houlev1.DraftingAim_DRAFTING_AIM_DISCUSS
	if !talking {
		tell("An agent is reading the project. It can change nothing but the plan.")
	}
	which := &houlev1.DraftingRequest{ProjectId: d.project.Id, PlanId: planID}
	if err := d.follow(ctx, job.Id); err != nil {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if _, stopErr := d.errands.StopDrafting(stopping, which); stopErr != nil || ctx.Err() == nil {
			return job, err
		}
		return job, fmt.Errorf("The agent is stopped. To go on: houle do %s", planID)
	}
	ended, err := d.errands.GetDrafting(ctx, which)
	if err != nil {
		return job, err
	}
	if result := ended.GetResult(); result.GetOutcome() != houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED {
		return ended, fmt.Errorf("The agent did not finish (%s): %s\nThe plan is kept. To try again: houle plan draft '%s'", houlev1.Word(result.GetOutcome()), result.GetError(), planID)
	}
	if !talking && ended.Result.Answer != "" {
		tell("\n%s", strings.TrimSpace(ended.Result.Answer))
	}
	if usage := ended.Usage; !talking && usage != nil && usage.CostUsd != nil {
		fmt.Fprintln(os.Stderr, screen.Dim.Of("This cost %s.", usage.Cost()))
	}
	return ended, nil
}

func (d drafter) follow(ctx context.Context, jobID string) error {
	request := &houlev1.ListTranscriptRequest{ProjectId: d.project.Id, JobId: jobID, Wait: true}
	for {
		page, err := d.sessions.ListTranscript(ctx, request)
		for _, entry := range page.GetEntries() {
			request.After = entry.Number
			if entry.Kind == houlev1.EntryKind_ENTRY_KIND_TOOL_CALL || entry.Kind == houlev1.EntryKind_ENTRY_KIND_NOTICE {
				fmt.Fprintln(os.Stderr, " ", screen.Dim.Of("%s %s", entry.Tool, text.Head(entry.Text, 100)))
			}
		}
		if err != nil || page.Complete {
			return err
		}
	}
}
