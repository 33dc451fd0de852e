// Package jobs is the executor's side of the session-runner: it describes jobs, waits for them, and brings what
// they leave into the hub.
package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/signals"
)

// Reconcile is how soon something is noticed if the event that announces it is lost.
const Reconcile = 10 * time.Second

// Jobs is the session-runner.
type Jobs struct {
	houlev1.SessionRunnerServiceClient
	Hubs hub.Hubs
	// Signals is raised with a job's id when it changes.
	Signals    *signals.Board
	collecting sync.Mutex
}

// Spec returns a job of a run, in a workspace at commit, that has yet to be given its work.
func (j *Jobs) Spec(view *runs.View, commit string) (*houlev1.JobSpec, error) {
	setup := runs.Filter(view.Gates, func(gate *houlev1.Gate) bool { return gate.Check.Kind == gates.Setup && !gates.IsDeferred(gate) })
	project := j.Hubs.Of(view.ProjectId)
	copies, _, err := checkout.At(view.Checkout).Read(view.Copies)
	workspace := &houlev1.WorkspaceSpec{
		Hub: project.Address, HubToken: project.Token, Commit: commit, Assets: project.Assets(), Setup: gates.Checks(setup, false),
		Copies: append(copies, view.Hooks...), Excludes: view.Excludes,
	}
	if !checkout.IsMirror(view.Checkout) {
		workspace.Checkout = view.Checkout
	}
	return &houlev1.JobSpec{
		ProjectId: view.ProjectId, RunId: view.Id, PlanId: view.PlanId, Priority: view.Plan.Priority,
		EnvironmentId: view.EnvironmentID, Workspace: workspace,
	}, err
}

// Run runs a job that leaves nothing to its end, again if its worker is lost. It stops the job if ctx ends first.
func (j *Jobs) Run(ctx context.Context, spec *houlev1.JobSpec) (*houlev1.JobResult, error) {
	for pause := time.Duration(0); ; pause = min(2*pause+100*time.Millisecond, Reconcile) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		result, err := j.runOnce(ctx, ids.New("job"), spec)
		if outcome := result.GetOutcome(); outcome != houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED && outcome != houlev1.JobOutcome_JOB_OUTCOME_STOPPED {
			return result, err
		}
	}
}

func (j *Jobs) runOnce(ctx context.Context, id string, spec *houlev1.JobSpec) (result *houlev1.JobResult, err error) {
	changed, stop := j.Signals.Watch(id)
	defer stop()
	defer func() {
		if err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			_, _ = j.StopJob(ctx, &houlev1.StopJobRequest{JobId: id}) // failing that, the run's end stops it
		}
	}()
	for {
		// Starting a job again only returns it.
		job, err := j.StartJob(ctx, &houlev1.StartJobRequest{JobId: id, Spec: spec})
		wait := Reconcile
		if rpc.IsTransient(err) {
			wait = 200 * time.Millisecond
		} else if err != nil || job.State == houlev1.JobState_JOB_STATE_ENDED {
			return job.GetResult(), err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-changed:
		case <-time.After(wait):
		}
	}
}
