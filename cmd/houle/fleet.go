package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func workerListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the server's workers", Args: cobra.NoArgs,
		RunE: withServer(func(ctx context.Context, c *client, _ []string) error {
			fleet, err := houlev1.NewFleetServiceClient(c.conn).ListWorkers(ctx, &houlev1.ListWorkersRequest{})
			if err != nil {
				return err
			}
			return show(fleet, func() {
				printWorkers(fleet.Workers...)
				say("Waiting for a worker: %s.", text.Count(fleet.Queued, "job"))
			})
		}),
	}
}

func printWorkers(workers ...*houlev1.Worker) {
	var table screen.Table
	for _, worker := range workers {
		var agents []string
		for _, adapter := range worker.Agents {
			agents = append(agents, houlev1.Word(adapter))
		}
		state := "taking jobs"
		if worker.Draining {
			state = "draining"
		}
		table.Add(screen.Dim.Of("%s", worker.Id), screen.Bold.Of("%s", worker.Name), state, screen.Plain.Of("%d of %d slots in use", worker.Jobs, worker.Slots), strings.Join(agents, " "))
	}
	table.Print()
}

func workerDrainCommand() *cobra.Command {
	command := &cobra.Command{Use: "drain NAME", Short: "Give a worker no more jobs; those that it has go on", Args: cobra.ExactArgs(1)}
	undo := command.Flags().Bool("undo", false, "give it jobs again")
	wait := command.Flags().Bool("wait", false, "wait until it has none")
	command.MarkFlagsMutuallyExclusive("undo", "wait")
	command.RunE = withServer(func(ctx context.Context, c *client, args []string) error {
		fleet := houlev1.NewFleetServiceClient(c.conn)
		worker, err := fleet.DrainWorker(ctx, &houlev1.DrainWorkerRequest{Worker: args[0], Undo: *undo})
		for err == nil && *wait && worker.Jobs > 0 {
			time.Sleep(250 * time.Millisecond)
			var all *houlev1.ListWorkersResponse
			all, err = fleet.ListWorkers(ctx, &houlev1.ListWorkersRequest{})
			if i := slices.IndexFunc(all.GetWorkers(), func(other *houlev1.Worker) bool { return other.Id == worker.Id }); i >= 0 {
				worker = all.Workers[i]
			} else {
				worker.Jobs = 0 // it has gone, and its jobs with its lease
			}
		}
		if err != nil {
			return err
		}
		return show(worker, func() { printWorkers(worker) })
	})
	return command
}
