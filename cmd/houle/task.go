package main

import (
	"context"

	"github.com/spf13/cobra"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func taskCommand() *cobra.Command {
	return group("task", "Edit a plan's tasks, or do them by hand",
		onTask("show PLAN TASK", "Show a task and its steps", 2, func(ctx context.Context, c *client, args []string) (*houlev1.Task, error) {
			return c.planner.GetTask(ctx, &houlev1.TaskRequest{ProjectId: c.project.Id, PlanId: args[0], TaskKey: args[1]})
		}),
		taskAddCommand(),
		taskEditCommand(),
		taskRemoveCommand(),
		taskClaimCommand(),
		taskDoneCommand(),
		onTask("release PLAN TASK", "Give a claimed task back", 2, func(ctx context.Context, c *client, args []string) (*houlev1.Task, error) {
			return c.planner.ReleaseTask(ctx, &houlev1.TaskRequest{ProjectId: c.project.Id, PlanId: args[0], TaskKey: args[1]})
		}),
		taskStatusCommand("skip", "Give a task up, outside a run; what needs it goes on", houlev1.TaskStatus_TASK_STATUS_SKIPPED),
		taskStatusCommand("reopen", "Make a task pending again, outside a run", houlev1.TaskStatus_TASK_STATUS_PENDING),
	)
}

// onTask makes a command that prints the task that its call returns.
func onTask(use, summary string, args int, call func(context.Context, *client, []string) (*houlev1.Task, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: summary, Args: cobra.ExactArgs(args),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			task, err := call(ctx, c, args)
			if err != nil {
				return err
			}
			return show(task, func() { printTask(task) })
		}),
	}
}

func taskAddCommand() *cobra.Command {
	task := &houlev1.Task{}
	request := &houlev1.AddTaskRequest{Task: task}
	command := onTask("add PLAN TITLE", "Add a task", 2, func(ctx context.Context, c *client, args []string) (*houlev1.Task, error) {
		request.ProjectId, request.PlanId, task.Title = c.project.Id, args[0], args[1]
		return c.planner.AddTask(ctx, request)
	})
	command.Example = `  houle task add 12 "Serve /orders.csv" --key endpoint --needs encoder --step "Stream the rows" --check "go test ./api"`
	flags := command.Flags()
	flags.StringVar(&task.Key, "key", "", "a short `name` for it; by default the next number")
	flags.StringVarP(&task.Description, "description", "d", "", "what to do, and why")
	flags.StringSliceVar(&task.Needs, "needs", nil, "the `keys` of the tasks that must be finished first")
	flags.StringArrayVar(&task.Files, "file", nil, "a `path`, folder or glob that it expects to change; repeat it for more")
	flags.BoolVar(&task.ReadOnly, "read-only", false, "it changes no file")
	flags.StringVar(&task.Agent, "agent", "", "the `name` of the agent that does it, instead of the run's")
	flags.Int32Var(&request.Position, "position", 0, "its `place` in the plan, from 1; by default the end")
	flags.Func("step", "a step; repeat it for more", func(do string) error {
		task.Steps = append(task.Steps, &houlev1.Step{Do: do})
		return nil
	})
	flags.Func("check", "a shell `command` that proves the step before it", func(check string) error {
		if len(task.Steps) == 0 || task.Steps[len(task.Steps)-1].Check != "" {
			task.Steps = append(task.Steps, &houlev1.Step{})
		}
		task.Steps[len(task.Steps)-1].Check = check
		return nil
	})
	return command
}

func taskEditCommand() *cobra.Command {
	request := &houlev1.UpdateTaskRequest{}
	command := onTask("edit PLAN TASK", "Change or move a task", 2, func(ctx context.Context, c *client, args []string) (*houlev1.Task, error) {
		request.ProjectId, request.PlanId, request.TaskKey = c.project.Id, args[0], args[1]
		return c.planner.UpdateTask(ctx, request)
	})
	command.PreRunE = needsAChange
	flags := command.Flags()
	optionalString(flags, &request.Title, "title", "a new title")
	optionalString(flags, &request.Description, "description", "a new description")
	optionalString(flags, &request.Agent, "agent", "the `name` of the agent that does it; empty for the run's")
	optionalBool(flags, &request.ReadOnly, "read-only", "it changes no file")
	request.Needs = listEdit(flags, flags.StringSliceVar, "need")
	request.Files = listEdit(flags, flags.StringArrayVar, "file")
	flags.Int32Var(&request.Position, "position", 0, "move it to this `place` in the plan, from 1")
	revisionFlag(flags, &request.Revision)
	return command
}

func taskRemoveCommand() *cobra.Command {
	request := &houlev1.RemoveTaskRequest{}
	command := &cobra.Command{Use: "remove PLAN TASK", Short: "Remove a task; those that needed it inherit its needs", Args: cobra.ExactArgs(2)}
	revisionFlag(command.Flags(), &request.Revision)
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.PlanId, request.TaskKey = c.project.Id, args[0], args[1]
		task, err := c.planner.RemoveTask(ctx, request)
		if err != nil {
			return err
		}
		return show(task, func() { say("Removed task %s: %s", task.Key, task.Title) })
	})
	return command
}

func taskClaimCommand() *cobra.Command {
	command := onTask("claim PLAN [TASK]", "Take a ready task to do by hand; by default the first", 0, func(ctx context.Context, c *client, args []string) (*houlev1.Task, error) {
		return c.planner.ClaimTask(ctx, &houlev1.ClaimTaskRequest{ProjectId: c.project.Id, PlanId: args[0], TaskKey: append(args, "")[1]})
	})
	command.Args = cobra.RangeArgs(1, 2)
	return command
}

func taskStatusCommand(name, summary string, status houlev1.TaskStatus) *cobra.Command {
	request := &houlev1.UpdateTaskRequest{Status: status}
	command := onTask(name+" PLAN TASK", summary, 2, func(ctx context.Context, c *client, args []string) (*houlev1.Task, error) {
		request.ProjectId, request.PlanId, request.TaskKey = c.project.Id, args[0], args[1]
		return c.planner.UpdateTask(ctx, request)
	})
	if status == houlev1.TaskStatus_TASK_STATUS_SKIPPED {
		command.Flags().StringVar(&request.Reason, "why", "", "the `reason`")
	}
	return command
}
