package control

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"go.opentelemetry.io/otel/attribute"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/telemetry"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/queue"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

// greet notes a worker that asks for a job, and says whether it is to have none.
func (c *Control) greet(ctx context.Context, request *houlev1.ClaimJobRequest) (draining bool, err error) {
	if !slices.Contains(c.workers.present(), request.WorkerId) {
		row := store.WorkerPutParams{ID: request.WorkerId, Name: request.WorkerName, Slots: request.Slots, Agents: renumber[int32](request.Agents)}
		if err := c.db.WorkerPut(ctx, row); err != nil {
			return false, err
		}
	}
	c.workerAgents.Store(request.WorkerId, request.Agents)
	c.workers.answer(request.WorkerId)
	return c.db.WorkerIsDraining(ctx, request.WorkerId)
}

func renumber[To, From ~int32](from []From) []To {
	to := make([]To, len(from))
	for i, number := range from {
		to[i] = To(number)
	}
	return to
}

// Offers says whether a live worker has an agent's program.
func (c *Control) Offers(adapter houlev1.Adapter) bool {
	return slices.ContainsFunc(c.workers.present(), func(id string) bool {
		agents, _ := c.workerAgents.Load(id)
		listed, _ := agents.([]houlev1.Adapter)
		return slices.Contains(listed, adapter)
	})
}

// needs returns the agent that a job should wait for a worker with. Where none has it, any may take the job, and say so.
func (c *Control) needs(ctx context.Context, spec *houlev1.JobSpec) int32 {
	if choice := spec.GetSession().GetAgent(); spec.GetSession() == nil || choice.GetCommand() != "" || c.workers.count() < 2 {
		return 0
	}
	member, err := c.roster.Resolve(ctx, spec.ProjectId, spec.GetSession().Agent, nil)
	if err != nil || member.Profile.Command != "" || !c.Offers(member.Profile.Adapter) {
		return 0
	}
	return int32(member.Profile.Adapter)
}

func (c *Control) ListWorkers(ctx context.Context, _ *houlev1.ListWorkersRequest) (*houlev1.ListWorkersResponse, error) {
	rows, workersErr := c.db.WorkersList(ctx, c.workers.present())
	counts, jobsErr := c.db.JobsCount(ctx)
	reply := &houlev1.ListWorkersResponse{}
	for _, row := range rows {
		reply.Workers = append(reply.Workers, &houlev1.Worker{
			Id: row.ID, Name: row.Name, Draining: row.Draining, Jobs: row.Jobs, Checkpoints: row.Checkpoints, Slots: row.Slots,
			Agents: renumber[houlev1.Adapter](row.Agents),
		})
	}
	for _, count := range counts {
		if count.State == queued {
			reply.Queued += int32(count.Count)
		}
	}
	return reply, errors.Join(workersErr, jobsErr)
}

func (c *Control) DrainWorker(ctx context.Context, request *houlev1.DrainWorkerRequest) (*houlev1.Worker, error) {
	all, err := c.ListWorkers(ctx, nil)
	if err != nil {
		return nil, err
	}
	named := slices.DeleteFunc(all.Workers, func(worker *houlev1.Worker) bool { return worker.Id != request.Worker && worker.Name != request.Worker })
	if len(named) != 1 {
		return nil, rpc.NotFound("%q names %s. `houle worker list` shows their ids.", request.Worker, text.Count(len(named), "live worker"))
	}
	named[0].Draining = !request.Undo
	return named[0], c.db.WorkerSetDraining(ctx, named[0].Id, named[0].Draining)
}

// Measure reports how many jobs wait and run, and how many workers there are, until ctx ends.
func (c *Control) Measure(ctx context.Context) error {
	defer telemetry.Gauge("houle.workers", func(_ context.Context, observe func(int64, ...attribute.KeyValue)) error {
		observe(int64(c.workers.count()))
		return nil
	})()
	defer telemetry.Gauge("houle.jobs", func(ctx context.Context, observe func(int64, ...attribute.KeyValue)) error {
		counts, err := c.db.JobsCount(ctx)
		for _, count := range counts {
			observe(count.Count, attribute.String("lane", queue.Name(houlev1.Lane(count.Lane))), attribute.String("state", count.State))
		}
		return err
	})()
	<-ctx.Done()
	return nil
}

// settleCheckpoint makes a job's checkpoint its work if it was interrupted with none, and else drops it.
func (tx tx) settleCheckpoint(ctx context.Context, jobID string, result *houlev1.JobResult) error {
	held, err := tx.CheckpointOf(ctx, jobID)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return err
	case result.Outcome != houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED || result.Commit != "":
		return tx.CheckpointDrop(ctx, jobID)
	}
	result.Commit, result.Error = held.Checkpoint, result.Error+" Its last checkpoint is kept."
	return errors.Join(tx.CheckpointMark(ctx, held.ID, ""), tx.announceBundle(ctx, &houlev1.Bundle{Id: held.ID, ProjectId: held.ProjectID, JobId: jobID}))
}
