package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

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
