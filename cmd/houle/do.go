package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func doCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "do GOAL|#TICKET", Short: "Have an agent draft a plan, approve it, and run it",
		Example: "  houle do \"Let accountants export a month of orders as CSV\"\n  houle do --from spec.md --yes\n  houle do '#12'",
	}
	goal := goalFlags(command)
	yes := command.Flags().BoolP("yes", "y", false, "approve the draft ahead, and run it without asking")
	start := startFlags(command)
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		agent := drafter{c, start.request.Options}
		plan, err := goal.plan(ctx, agent, args, false)
		for err == nil {
			if err := present(ctx, c, plan); err != nil {
				return err
			}
			choice := "a"
			if !*yes {
				choice = choose(ctx)
			}
			switch choice {
			case "a":
				// What is approved is what was shown.
				if _, err := c.planner.ApprovePlan(ctx, &houlev1.ApprovePlanRequest{ProjectId: c.project.Id, PlanId: plan.Id, Revision: plan.Revision}); err != nil {
					return err
				}
				return start.run(ctx, c, plan.Id)
			case "e":
				_, err = editInEditor(ctx, c, plan.Id)
			case "r":
				if change, _ := prompt(ctx, "What should change? "); change != "" {
					_, err = agent.turn(ctx, plan.Id, houlev1.DraftingAim_DRAFTING_AIM_UNSPECIFIED, change)
				}
			default:
				return show(plan, func() { say("Plan #%d stays a draft. To run it: houle run %[1]d", plan.Number) })
			}
			if err != nil && ctx.Err() == nil { // the draft is as it was, and the person can choose again
				tell("%s", rpc.Message(err))
			}
			plan, err = houlev1.WholePlan(ctx, c.planner, c.project.Id, plan.Id)
		}
		return err
	})
	return command
}

// present shows a plan and its review to the person who is to approve it. It is not the command's result.
func present(ctx context.Context, c *client, plan *houlev1.Plan) error {
	fmt.Fprintln(os.Stderr)
	printPlan(os.Stderr, plan)
	fmt.Fprintln(os.Stderr)
	review, err := c.errands.ReviewPlan(ctx, &houlev1.ReviewPlanRequest{ProjectId: c.project.Id, PlanId: plan.Id, Environment: shellEnvironment()})
	if err == nil {
		printReview(os.Stderr, review)
	}
	return err
}

// choose returns the first letter of what a person wants done with a draft. With nobody there, it is left.
func choose(ctx context.Context) string {
	for screen.IsTerminal(os.Stdin) {
		answer, err := prompt(ctx, "\n[a]pprove and run, [e]dit, [r]evise in words, or [l]eave as a draft? ")
		if err != nil {
			break
		}
		for _, choice := range []string{"approve", "edit", "revise", "leave"} {
			if answer != "" && strings.HasPrefix(choice, strings.ToLower(answer)) {
				return choice[:1]
			}
		}
	}
	return "l"
}

// goal is what a command that drafts is asked for.
type goal struct {
	from    string
	request *houlev1.CreatePlanRequest
}

func goalFlags(command *cobra.Command) *goal {
	g := &goal{request: &houlev1.CreatePlanRequest{}}
	command.Flags().StringVar(&g.from, "from", "", "a `file` that says what is wanted")
	command.Flags().StringArrayVar(&g.request.Constraints, "constraint", nil, "a `rule` for every task; repeat it for more")
	command.Flags().Var(enumFlag(&g.request.Priority), "priority", "low, normal, high or critical")
	return g
}

// plan returns the whole plan for a goal or a ticket. A ticket that has tasks is drafted again only if asked to be,
// or if words follow its number.
func (g *goal) plan(ctx context.Context, agent drafter, args []string, again bool) (*houlev1.Plan, error) {
	c, words := agent.client, strings.TrimSpace(strings.Join(args, " "))
	isTicket := len(args) > 0 && namesPlan(args[0], len(args) == 1)
	var plan *houlev1.Plan
	var err error
	if isTicket {
		if g.from != "" || len(g.request.Constraints) > 0 || g.request.Priority != 0 {
			return nil, rpc.Invalid("--from, --constraint and --priority are for a new goal. To change a ticket: houle ticket edit")
		}
		words = strings.Join(args[1:], " ")
		if plan, err = houlev1.WholePlan(ctx, c.planner, c.project.Id, args[0]); err != nil || (plan.TaskCount > 0 && words == "" && !again) {
			return plan, err
		}
	} else if plan, err = g.create(ctx, c, words); err != nil {
		return nil, err
	} else {
		words = ""
	}
	job, err := agent.turn(ctx, plan.Id, houlev1.DraftingAim_DRAFTING_AIM_UNSPECIFIED, words)
	if job == nil && !isTicket { // no agent started, so leave no ticket behind
		_, _ = c.planner.DeletePlan(context.WithoutCancel(ctx), &houlev1.DeletePlanRequest{ProjectId: c.project.Id, PlanId: plan.Id})
		return nil, err
	}
	if err == nil {
		plan, err = houlev1.WholePlan(ctx, c.planner, c.project.Id, plan.Id)
	}
	if err == nil && plan.TaskCount == 0 {
		return nil, fmt.Errorf("The agent ended without handing in a plan. To answer it or try again: houle do '#%d' \"WORDS\"", plan.Number)
	}
	return plan, err
}

// namesPlan tells "#12" or a plan's id from the start of a goal. A bare number counts only alone.
func namesPlan(word string, alone bool) bool {
	number, marked := strings.CutPrefix(word, "#")
	if number != "" && strings.Trim(number, "0123456789") == "" {
		return marked || alone
	}
	return strings.HasPrefix(word, "plan_") && len(word) == len("plan_")+12
}

func (g *goal) create(ctx context.Context, c *client, words string) (*houlev1.Plan, error) {
	if g.from == "" && isFile(words) {
		return nil, rpc.Invalid("%s is a file. To plan from what it says: houle do --from %[1]s. If it is a plan or a task list: houle run %[1]s", words)
	}
	if g.from != "" {
		spec, err := readText(g.from)
		if err != nil {
			return nil, err
		}
		words = strings.TrimSpace(words + "\n\n" + spec)
	}
	if words == "" {
		return nil, rpc.Invalid(`Say what is wanted: houle do "GOAL", houle do --from FILE, or houle do '#12' (the quotes keep the shell from dropping it).`)
	}
	first, _, _ := strings.Cut(strings.TrimLeft(words, "#- \n"), "\n")
	g.request.ProjectId, g.request.Title, g.request.Goal = c.project.Id, text.Head(cmp.Or(first, words), 100), text.Valid(words)
	return c.planner.CreatePlan(ctx, g.request)
}
