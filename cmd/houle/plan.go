package main

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func planCommand() *cobra.Command {
	plan := group("plan", "Draft, import, read and edit plans",
		planDraftCommand(),
		planImportCommand(),
		createCommand("create", "Start a plan, to add tasks to", "goal"),
		listCommand("List plans, newest first", false),
		showCommand("Show a plan's waves, critical path and checks"),
		planReadyCommand(),
		planCheckCommand(),
		planRefineCommand(),
		editCommand("goal"),
		planExportCommand(),
		&cobra.Command{Use: "approve PLAN", Short: "Accept a plan as it stands", Args: cobra.ExactArgs(1), RunE: inProject(approvePlan)},
		&cobra.Command{Use: "copy PLAN", Short: "Make a new plan with the same tasks, to do again", Args: cobra.ExactArgs(1), RunE: inProject(copyPlan)},
		closeCommand("close", "Put a plan away", true),
		closeCommand("reopen", "Bring a closed plan back", false),
		&cobra.Command{Use: "delete PLAN", Short: "Delete a plan that has never run", Args: cobra.ExactArgs(1), RunE: inProject(deletePlan)},
		planStopCommand(),
		planSubmitCommand(),
	)
	plan.Long = plan.Short + ".\nPLAN is a plan's number, such as 12, or its id."
	return plan
}

// A ticket is a plan that has no tasks yet, so these are the plan commands in a backlog's words.
func ticketCommand() *cobra.Command {
	ticket := group("ticket", "Keep a backlog of work to plan",
		createCommand("add", "Write a ticket", "description"),
		listCommand("List the backlog, most urgent first", true),
		showCommand("Show a ticket, and its tasks once it is planned"),
		editCommand("description"),
		ticketChatCommand(),
		closeCommand("close", "Put a ticket away", true),
		closeCommand("reopen", "Bring a closed ticket back", false),
	)
	ticket.Long = ticket.Short + ".\nA ticket is a plan that has no tasks yet. PLAN is its number."
	return ticket
}

func createCommand(name, summary, goalFlag string) *cobra.Command {
	request := &houlev1.CreatePlanRequest{}
	command := &cobra.Command{Use: name + " TITLE", Short: summary, Args: cobra.ExactArgs(1)}
	flags := command.Flags()
	flags.StringVarP(&request.Goal, goalFlag, goalFlag[:1], "", "what is wanted, and why")
	flags.VarP(enumFlag(&request.Priority), "priority", "p", "low, normal, high or critical")
	flags.StringSliceVarP(&request.Labels, "label", "l", nil, "a `label`; repeat it for more")
	flags.StringArrayVar(&request.Constraints, "constraint", nil, "a `rule` for every task; repeat it for more")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.Title = c.project.Id, args[0]
		plan, err := c.planner.CreatePlan(ctx, request)
		return showChange("Created", plan, err)
	})
	return command
}

func listCommand(summary string, backlog bool) *cobra.Command {
	request := &houlev1.ListPlansRequest{Backlog: backlog}
	var status houlev1.PlanStatus
	command := &cobra.Command{Use: "list [WORDS...]", Short: summary}
	flags := command.Flags()
	all := flags.BoolP("all", "a", false, "include those that are put away")
	flags.Var(enumFlag(&status), "status", "only open, running, done, failed or closed ones")
	flags.StringVarP(&request.Label, "label", "l", "", "only those with this `label`")
	flags.Int32Var(&request.PageSize, "limit", 100, "how many to list, up to 1000")
	flags.StringVar(&request.PageToken, "page", "", "go on from an earlier list's `token`")
	command.RunE = inProject(func(ctx context.Context, c *client, words []string) error {
		request.ProjectId, request.Query = c.project.Id, strings.Join(words, " ")
		if status != 0 {
			request.Statuses = []houlev1.PlanStatus{status}
		} else if !*all {
			request.Statuses = []houlev1.PlanStatus{houlev1.PlanStatus_PLAN_STATUS_OPEN, houlev1.PlanStatus_PLAN_STATUS_RUNNING, houlev1.PlanStatus_PLAN_STATUS_FAILED}
			if !backlog {
				request.Statuses = append(request.Statuses, houlev1.PlanStatus_PLAN_STATUS_DONE)
			}
		}
		list, err := c.planner.ListPlans(ctx, request)
		if err != nil {
			return err
		}
		return show(list, func() { printPlans(list) })
	})
	return command
}

func printPlans(list *houlev1.ListPlansResponse) {
	var table screen.Table
	for _, plan := range list.Plans {
		table.Add(screen.Bold.Of("#%d", plan.Number), planStatus(plan), screen.Plain.Of("%s", houlev1.Word(plan.Priority)),
			screen.Dim.Of("%s", planProgress(plan)), screen.Plain.Of("%s", text.Head(plan.Title, 100))+" "+screen.Dim.Of("%s", strings.Join(plan.Labels, ", ")))
	}
	table.Print()
	if len(table) == 0 {
		tell("None. Start with `houle do \"GOAL\"`, `houle plan import FILE` or `houle ticket add TITLE`.")
	} else if list.NextPageToken != "" {
		tell("There are more: add --page %s", list.NextPageToken)
	}
}

func showCommand(summary string) *cobra.Command {
	return &cobra.Command{
		Use: "show PLAN", Short: summary, Args: cobra.ExactArgs(1),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			plan, err := houlev1.WholePlan(ctx, c.planner, c.project.Id, args[0])
			if err != nil {
				return err
			}
			return show(plan, func() { printPlan(os.Stdout, plan) })
		}),
	}
}

func planReadyCommand() *cobra.Command {
	request := &houlev1.ListReadyTasksRequest{}
	command := &cobra.Command{Use: "ready PLAN", Short: "List the tasks that can start now", Args: cobra.ExactArgs(1)}
	command.Flags().Int32Var(&request.PageSize, "limit", 100, "how many to list, up to 1000")
	command.Flags().StringVar(&request.PageToken, "page", "", "go on from an earlier list's `token`")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.PlanId = c.project.Id, args[0]
		ready, err := c.planner.ListReadyTasks(ctx, request)
		if err != nil {
			return err
		}
		return show(ready, func() {
			var table screen.Table
			for _, task := range ready.Tasks {
				table.Add(screen.Bold.Of("%s", task.Key), screen.Plain.Of("%s", task.Title))
			}
			table.Print()
			if ready.Total == 0 {
				tell("No task is ready.")
			} else if ready.NextPageToken != "" {
				tell("Showing %d of %d. For more, add --page %s", len(ready.Tasks), ready.Total, ready.NextPageToken)
			}
		})
	})
	return command
}

func editCommand(goalFlag string) *cobra.Command {
	request := &houlev1.UpdatePlanRequest{}
	command := &cobra.Command{Use: "edit PLAN", Short: "Change the fields given, or with none open it in $EDITOR", Args: cobra.ExactArgs(1)}
	flags := command.Flags()
	optionalString(flags, &request.Title, "title", "a new title")
	optionalString(flags, &request.Goal, goalFlag, "a new "+goalFlag)
	flags.VarP(enumFlag(&request.Priority), "priority", "p", "low, normal, high or critical")
	request.Labels = listEdit(flags, flags.StringSliceVar, "label")
	request.Constraints = listEdit(flags, flags.StringArrayVar, "constraint")
	revisionFlag(flags, &request.Revision)
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.PlanId = c.project.Id, args[0]
		if !anyGiven(command) {
			plan, err := editInEditor(ctx, c, args[0])
			return showChange("Saved", plan, err)
		}
		plan, err := c.planner.UpdatePlan(ctx, request)
		return showChange("Saved", plan, err)
	})
	return command
}

func closeCommand(name, summary string, closed bool) *cobra.Command {
	return &cobra.Command{
		Use: name + " PLAN", Short: summary, Args: cobra.ExactArgs(1),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			plan, err := c.planner.UpdatePlan(ctx, &houlev1.UpdatePlanRequest{ProjectId: c.project.Id, PlanId: args[0], Closed: &closed})
			return showChange("Now "+houlev1.Word(plan.GetStatus())+":", plan, err)
		}),
	}
}

func approvePlan(ctx context.Context, c *client, args []string) error {
	plan, err := c.planner.ApprovePlan(ctx, &houlev1.ApprovePlanRequest{ProjectId: c.project.Id, PlanId: args[0]})
	return showChange("Approved", plan, err)
}

func copyPlan(ctx context.Context, c *client, args []string) error {
	plan, err := c.planner.CopyPlan(ctx, &houlev1.CopyPlanRequest{ProjectId: c.project.Id, PlanId: args[0]})
	return showChange("Copied to", plan, err)
}

func deletePlan(ctx context.Context, c *client, args []string) error {
	reply, err := c.planner.DeletePlan(ctx, &houlev1.DeletePlanRequest{ProjectId: c.project.Id, PlanId: args[0]})
	if err != nil {
		return err
	}
	return show(reply, func() { say("Deleted plan %s.", args[0]) })
}

// showChange prints the outcome of a call that returns a plan.
func showChange(verb string, plan *houlev1.Plan, err error) error {
	if err != nil {
		return err
	}
	return show(plan, func() { say("%s #%d %s (%s)", verb, plan.Number, text.Line(plan.Title), planProgress(plan)) })
}
