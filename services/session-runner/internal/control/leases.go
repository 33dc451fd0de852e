package control

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

// A lease lasts this many roll calls. Counting calls rather than time means that a sleeping laptop, or a database
// that is down, spends none of it.
const leaseCalls = 6

func (c *Control) ClaimJob(ctx context.Context, request *houlev1.ClaimJobRequest) (*houlev1.Assignment, error) {
	draining, err := c.greet(ctx, request)
	if err != nil {
		return nil, err
	}
	c.changes.ring("")
	job, err := c.db.JobByToken(ctx, hash(request.Token))                    // the reply to an earlier call may have been lost
	if errors.Is(err, pgx.ErrNoRows) && (!draining || request.JobId != "") { // a guest is part of its host's work
		err = c.transact(ctx, func(tx tx) (err error) {
			job, err = tx.JobClaim(ctx, store.JobClaimParams{
				WorkerID: request.WorkerId, WorkerName: request.WorkerName, TokenHash: hash(request.Token), Lane: int32(request.Lane), Agents: renumber[int32](request.Agents), Chosen: request.JobId,
			})
			if err != nil {
				return err
			}
			return tx.announce(ctx, job)
		})
	}
	if errors.Is(err, pgx.ErrNoRows) {
		return &houlev1.Assignment{Draining: draining}, nil
	} else if err != nil {
		return nil, err
	}
	assignment := &houlev1.Assignment{JobId: job.ID, Trace: job.Trace}
	if err := c.assign(ctx, job, assignment); rpc.IsTransient(err) || ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		assignment.Failure = rpc.Message(err)
	}
	return assignment, nil
}

func holds(lease *houlev1.Lease, job store.Job) bool {
	return bytes.Equal(job.TokenHash, hash(lease.GetToken()))
}

func leaseLost(job store.Job) error {
	return rpc.Refused("Job %s is no longer this worker's.", job.ID)
}

func (c *Control) AwaitOrders(ctx context.Context, request *houlev1.AwaitOrdersRequest) (*houlev1.AwaitOrdersResponse, error) {
	id, response := request.Lease.JobId, &houlev1.AwaitOrdersResponse{}
	c.jobs.answer(id)
	return response, c.orders.await(ctx, id, c.rollPeriod, func() (bool, error) {
		job, err := c.db.JobGet(ctx, id)
		if err != nil {
			return false, jobNotFound(err, id)
		} else if !holds(request.Lease, job) {
			return false, leaseLost(job)
		}
		c.workers.answer(job.WorkerID)
		rows, err := c.db.OrdersAfter(ctx, id, request.After)
		for _, row := range rows {
			order := store.Decode[houlev1.Order](row.Body)
			order.Number = row.Number
			if response.Orders = append(response.Orders, order); len(order.Images) > 0 { // more might not fit in one reply
				err = c.fillImages(ctx, job.Transcript, order.Images)
				break
			}
		}
		response.Stop, response.Held = job.Stopping && !request.Stopping, c.live.get(id).holds > 0
		return response.Stop || len(rows) > 0 || response.Held != request.Held, err
	})
}

func (c *Control) ReportProgress(ctx context.Context, progress *houlev1.Progress) (*houlev1.ReportProgressResponse, error) {
	return &houlev1.ReportProgressResponse{}, c.changeJob(ctx, progress.Lease.JobId, func(tx tx, job store.Job) error {
		if !holds(progress.Lease, job) {
			return leaseLost(job)
		}
		if err := tx.storeProgress(ctx, job, progress); err != nil {
			return err
		}
		if progress.Waiting != job.Waiting || !bytes.Equal(store.Encode(progress.Usage), job.Usage) {
			return tx.announce(ctx, job)
		} else if progress.Began != job.Began || progress.Working != job.Working {
			tx.show(job)
		}
		return nil
	})
}

func (tx tx) storeProgress(ctx context.Context, job store.Job, progress *houlev1.Progress) error {
	if progress.Sequence <= job.Reported {
		return nil
	}
	if err := tx.addEntries(ctx, job.Transcript, progress.Entries...); err != nil {
		return err
	}
	if err := tx.settle(ctx, job, progress.Settled); err != nil {
		return err
	}
	if err := tx.followDelegation(ctx, job, progress); err != nil {
		return err
	}
	tx.c.live.change(job.ID, func(live *liveJob) { live.partial = progress.Partial })
	return tx.JobProgress(ctx, store.JobProgressParams{
		ID: job.ID, Reported: progress.Sequence, Waiting: progress.Waiting, Began: progress.Began, Working: progress.Working,
		Usage: store.Encode(progress.Usage), Continuation: store.Encode(progress.Continuation),
	})
}

func (tx tx) settle(ctx context.Context, job store.Job, numbers []int64) error {
	if len(numbers) == 0 {
		return nil
	}
	orders, err := tx.OrdersSettle(ctx, job.ID, numbers)
	for _, body := range orders {
		if task := store.Decode[houlev1.Order](body).EndedTask; task != "" && err == nil {
			err = tx.TaskHeard(ctx, task)
		}
	}
	return err
}

func (c *Control) FinishJob(stream houlev1.WorkerService_FinishJobServer) error {
	ctx := stream.Context()
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	lease := request.GetProgress().GetLease()
	err = c.changeJob(ctx, lease.GetJobId(), func(tx tx, job store.Job) error {
		bundle := &houlev1.Bundle{Id: request.BundleId, ProjectId: job.ProjectID, JobId: job.ID}
		if request.Checkpoint != "" && !holds(lease, job) {
			return leaseLost(job)
		} else if request.Checkpoint != "" {
			return cmp.Or(tx.CheckpointDrop(ctx, job.ID), tx.storeBundle(ctx, bundle, stream), tx.CheckpointMark(ctx, bundle.Id, request.Checkpoint))
		}
		if request.BundleId != "" {
			if err := cmp.Or(tx.storeBundle(ctx, bundle, stream), tx.announceBundle(ctx, bundle)); err != nil {
				return err
			}
		}
		if !holds(lease, job) {
			return nil
		}
		if err := tx.storeProgress(ctx, job, request.Progress); err != nil {
			return err
		}
		_, err := tx.end(ctx, job.ID, request.Result)
		return err
	})
	if err != nil {
		return err
	}
	return stream.SendAndClose(&houlev1.FinishJobResponse{})
}

func (c *Control) AbandonJobs(ctx context.Context, request *houlev1.AbandonJobsRequest) (*houlev1.AbandonJobsResponse, error) {
	c.workers.forget(request.WorkerId)
	return &houlev1.AbandonJobsResponse{}, c.interrupt(ctx, "Its worker stopped.", func(job store.JobsRunningRow) bool { return job.WorkerID == request.WorkerId })
}

// ExpireLeases ends the jobs of workers that have fallen silent, until ctx ends.
func (c *Control) ExpireLeases(ctx context.Context) error {
	for awake.Sleep(ctx, c.rollPeriod) {
		c.workers.call(nil)
		jobs, err := c.db.JobsRunning(ctx)
		if err == nil {
			var ids []string
			for _, job := range jobs {
				ids = append(ids, job.ID)
			}
			if silent := c.jobs.call(ids); len(silent) > 0 {
				err = c.interrupt(ctx, "Its worker stopped answering.", func(job store.JobsRunningRow) bool { return silent[job.ID] })
			}
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot check the leases", "error", err)
		}
	}
	return nil
}

func (c *Control) interrupt(ctx context.Context, why string, chosen func(store.JobsRunningRow) bool) error {
	jobs, err := c.db.JobsRunning(ctx)
	for _, job := range jobs {
		if err == nil && chosen(job) {
			err = c.changeJob(ctx, job.ID, func(tx tx, job store.Job) (err error) {
				if job.State == running {
					_, err = tx.end(ctx, job.ID, &houlev1.JobResult{Outcome: houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED, Error: why})
				}
				return err
			})
			c.orders.ring(job.ID)
		}
	}
	return err
}

// roll counts, for each name, the calls that it has missed.
type roll struct {
	mu     sync.Mutex
	missed map[string]int
}

func (r *roll) answer(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.missed == nil {
		r.missed = map[string]int{}
	}
	r.missed[name] = 0
}

func (r *roll) forget(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.missed, name)
}

func (r *roll) present() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.missed))
}

func (r *roll) count() int { return len(r.present()) }

// call counts a miss for each name that is expected or has answered before, and strikes off those with too many.
func (r *roll) call(expected []string) (struck map[string]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next, struck := map[string]int{}, map[string]bool{}
	for _, name := range expected {
		next[name] = 1
	}
	for name, missed := range r.missed {
		if _, wanted := next[name]; missed < leaseCalls {
			next[name] = missed + 1
		} else if delete(next, name); wanted {
			struck[name] = true
		}
	}
	r.missed = next
	return struck
}
