package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func stepDoneCommand() *cobra.Command {
	return stepReportCommand("done N", "For a task's agent: report that step N is done", &houlev1.ReportStepRequest{})
}

func stepSkipCommand() *cobra.Command {
	request := &houlev1.ReportStepRequest{Skip: true}
	command := stepReportCommand("skip N --why REASON", "For a task's agent: report that step N should not be done", request)
	command.Flags().StringVar(&request.Why, "why", "", "the `reason`")
	return command
}

func stepReportCommand(use, summary string, request *houlev1.ReportStepRequest) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: summary, Args: cobra.ExactArgs(1),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			var number *int32
			if err := setCount(&number)(args[0]); err != nil {
				return rpc.Invalid("%q is not a step's number. They count from 1, as in the brief.", args[0])
			}
			request.ProjectId, request.Number = c.project.Id, *number
			reply, err := c.executor.ReportStep(ctx, request)
			if err != nil {
				return err
			}
			return show(reply, func() { say("%s", reply.Message) })
		}),
	}
}
