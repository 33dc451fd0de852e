package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/rpc"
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

func needsAChange(command *cobra.Command, _ []string) error {
	if !anyGiven(command) {
		return errors.New("Say what to change, with one of the command's flags.")
	}
	return nil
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

func stepCommand() *cobra.Command {
	return group("step", "Edit a task's steps, or report one from a run",
		stepDoneCommand(), stepSkipCommand(),
		stepAddCommand(), stepEditCommand(), stepRemoveCommand(),
	)
}

func stepAddCommand() *cobra.Command {
	step := &houlev1.Step{}
	request := &houlev1.AddStepRequest{Step: step}
	command := onTask("add PLAN TASK TEXT", "Add a step to a task", 3, func(ctx context.Context, c *client, args []string) (*houlev1.Task, error) {
		request.ProjectId, request.PlanId, request.TaskKey, step.Do = c.project.Id, args[0], args[1], args[2]
		return c.planner.AddStep(ctx, request)
	})
	flags := command.Flags()
	flags.StringVar(&step.Check, "check", "", "a shell `command` that exits 0 once the step is done")
	flags.BoolVar(&step.Once, "once", false, "run its check only when its task lands")
	flags.BoolVar(&step.Optional, "optional", false, "an agent may skip it, with a reason")
	flags.Int32Var(&request.Position, "position", 0, "its `place` in the task, from 1; by default the end")
	revisionFlag(flags, &request.Revision)
	return command
}

func stepEditCommand() *cobra.Command {
	request := &houlev1.UpdateStepRequest{}
	command := onTask("edit PLAN TASK NUMBER", "Change or move a step", 3, func(ctx context.Context, c *client, args []string) (_ *houlev1.Task, err error) {
		request.ProjectId, request.PlanId, request.TaskKey = c.project.Id, args[0], args[1]
		if request.Number, err = stepNumber(args[2]); err != nil {
			return nil, err
		}
		return c.planner.UpdateStep(ctx, request)
	})
	command.PreRunE = needsAChange
	flags := command.Flags()
	optionalString(flags, &request.Do, "do", "new `text`")
	optionalString(flags, &request.Check, "check", "a shell `command` that exits 0 once the step is done; empty for none")
	optionalBool(flags, &request.Once, "once", "run its check only when its task lands")
	optionalBool(flags, &request.Optional, "optional", "an agent may skip it, with a reason")
	flags.Int32Var(&request.Position, "position", 0, "move it to this `place` in the task, from 1")
	revisionFlag(flags, &request.Revision)
	return command
}

func stepRemoveCommand() *cobra.Command {
	request := &houlev1.RemoveStepRequest{}
	command := onTask("remove PLAN TASK NUMBER", "Remove a step", 3, func(ctx context.Context, c *client, args []string) (_ *houlev1.Task, err error) {
		request.ProjectId, request.PlanId, request.TaskKey = c.project.Id, args[0], args[1]
		if request.Number, err = stepNumber(args[2]); err != nil {
			return nil, err
		}
		return c.planner.RemoveStep(ctx, request)
	})
	revisionFlag(command.Flags(), &request.Revision)
	return command
}

func stepNumber(typed string) (int32, error) {
	number, err := strconv.ParseInt(typed, 10, 32)
	if err != nil {
		return 0, rpc.Invalid("A step is named by its number, from 1, not %q.", typed)
	}
	return int32(number), nil
}
