// Package driver carries runs forward. Each live run has one goroutine, which reads what is stored, asks the rules
// what comes next, and does it. It keeps nothing that a restart could lose.
package driver

import (
	"context"
	"log/slog"
	"sync"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/disk"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/jobs"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/screening"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// RunsLive is the signal that a run has been created or resumed, and may have no driver.
const RunsLive = "runs live"

// Parts are what the executor works with.
type Parts struct {
	Store   *store.Store
	Hubs    hub.Hubs
	Reserve disk.Reserve
	Jobs    *jobs.Jobs
	Planner houlev1.PlannerServiceClient
	Memory  houlev1.MemoryServiceClient
}

// View returns a run beside its plan as it is now.
func (p Parts) View(ctx context.Context, record *runs.Record) (*runs.View, error) {
	plan, err := houlev1.WholePlan(ctx, p.Planner, record.ProjectId, record.PlanId)
	if err != nil {
		return nil, err
	}
	return runs.NewView(record, plan), nil
}

// DriveAll gives every live run a driver, until ctx ends.
func (p Parts) DriveAll(ctx context.Context) error {
	changed, stop := p.Store.Signals.Watch(RunsLive)
	defer stop()
	var driving sync.Map
	var drivers sync.WaitGroup
	defer drivers.Wait()
	for {
		// The slow pass is for a run that was stored although its creator heard an error.
		wait := time.Minute
		live, err := p.Store.Live(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot list the live runs", "error", err)
			wait = time.Second
		}
		for _, run := range live {
			if _, driven := driving.LoadOrStore(run.ID, true); !driven {
				drivers.Go(screening.Prepare)
				drivers.Go(func() {
					(&driver{Parts: p, runID: run.ID, planID: run.PlanID}).drive(ctx)
					driving.Delete(run.ID)
					p.Store.Signals.Raise(RunsLive) // it may have been resumed as its driver left
					p.tidyHub(ctx, run.ProjectID)
				})
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(wait):
		}
	}
}

func (p Parts) tidyHub(ctx context.Context, projectID string) {
	if project := p.Hubs.Of(projectID); project.IsUntidy() {
		if err := project.Compact(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("cannot pack a hub", "project", projectID, "error", err)
		}
	}
}
