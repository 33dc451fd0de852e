package driver

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/telemetry"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checks"
	"github.com/houle-dev/houle/services/executor/internal/jobs"
	"github.com/houle-dev/houle/services/executor/internal/landing"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
	"github.com/houle-dev/houle/services/executor/internal/verification"
	"github.com/houle-dev/houle/services/executor/internal/wakeful"
)

// maxFaults is how often an unexplained error repeats before the run pauses to show it.
const maxFaults = 5

type driver struct {
	Parts
	runID, planID string
	// turn works on the tip, aside on baselines, and outward on the user's branch, which may be across a network.
	turn, aside, outward lane
	vigil                wakeful.Vigil
	// What follows only saves work; a new driver does without.
	swept  bool
	refAt  string
	agents map[agentKey]*houlev1.ResolvedAgent
	// faults counts the errors since anything was last achieved.
	faults int
	// full is a lack of space that the run has yet to pause for.
	full error
}

func (d *driver) drive(ctx context.Context) {
	changed, stop := d.Store.Signals.Watch(d.runID, d.planID)
	defer stop()
	defer d.vigil.Keep(false)
	defer d.turn.wait()
	defer d.aside.wait()
	defer d.outward.wait()
	for ctx.Err() == nil {
		wake, ended, err := d.step(ctx)
		if ended {
			return
		}
		wait, interruption := jobs.Reconcile, changed
		if err != nil && ctx.Err() == nil {
			wait, interruption = d.recover(ctx, err), nil
		} else if !wake.IsZero() {
			wait = min(wait, time.Until(wake))
		}
		select {
		case <-ctx.Done():
		case <-interruption:
		case <-time.After(wait):
		}
	}
}

// step does whatever the run calls for now, and says when time alone will call for more.
func (d *driver) step(ctx context.Context) (wake time.Time, ended bool, err error) {
	// A lane counts as free only if it was before the run was read, or it would be given finished work again.
	if err := errors.Join(d.reap(&d.turn), d.reap(&d.aside), d.reap(&d.outward)); err != nil {
		return wake, false, err
	}
	// This comes first, since Postgres may need the reserve to answer at all.
	d.full = cmp.Or(d.full, d.Reserve.Check())
	record, err := d.Store.Load(ctx, d.runID)
	if err != nil || record.EndedAt != nil {
		return wake, err == nil, err
	}
	if d.full != nil && record.Active() {
		return wake, false, d.full
	}
	d.full = nil
	d.vigil.Keep(record.Active())
	ctx = telemetry.WithParent(ctx, record.Trace)
	view, err := d.View(ctx, record)
	if err != nil {
		return wake, false, err
	}
	if err := d.moveRef(ctx, view); err != nil {
		return wake, false, err
	}
	if view, err = d.followSessions(ctx, view); err != nil {
		return wake, false, err
	}
	roster, err := d.roster(ctx, view)
	if err != nil {
		return wake, false, err
	}
	next := view.Next(time.Now(), roster.availableAt)
	d.turn.keepOnlyFor(view)
	d.aside.keepOnlyFor(view)
	if err := d.stopSessions(ctx, next.Stop); err != nil {
		return wake, false, err
	}
	if view, err = d.startSessions(ctx, view, roster, next.Start); err != nil {
		return wake, false, err
	}
	// The planner hears before the queue runs: from then on it refuses edits to what is being verified.
	if err := d.tellPlanner(ctx, view); err != nil {
		return wake, false, err
	}
	d.startLanes(ctx, view, next)
	switch {
	case view.Published != view.Tip: // a run never stops before its result is in the user's hands
	case view.Over():
		ended, err = d.end(ctx, view)
	case next.Trigger != houlev1.Trigger_TRIGGER_UNSPECIFIED:
		err = d.change(ctx, func(change *store.Change) {
			// A person may have changed the run since it was read.
			if next := runs.NewView(change.Record, view.Plan).Next(time.Now(), roster.availableAt); next.Trigger != 0 {
				change.Move(next.Trigger, next.Reason)
			}
		})
	case view.State == runs.Executing && view.Reason != roster.notice:
		err = d.change(ctx, func(change *store.Change) {
			if change.State == runs.Executing {
				change.Reason = roster.notice
			}
		})
	}
	if err == nil && !d.busy() {
		d.faults = 0
	}
	return next.Wake, ended, err
}

func (d *driver) change(ctx context.Context, edit func(*store.Change)) error {
	_, err := d.Store.Change(ctx, d.runID, func(change *store.Change) error {
		edit(change)
		return nil
	})
	return err
}

func (d *driver) busy() bool { return d.turn.busy() || d.aside.busy() || d.outward.busy() }

func (d *driver) reap(l *lane) error {
	finished, err := l.reap()
	if finished && err == nil && l == &d.turn {
		d.faults = 0
	}
	return err
}

func (d *driver) startLanes(ctx context.Context, view *runs.View, next runs.Next) {
	project, runner := d.Hubs.Of(view.ProjectId), checks.Runner{Store: d.Store, Jobs: d.Jobs}
	verifier := verification.Verifier{Store: d.Store, Checks: runner, Hub: project, View: view}
	wake := func() { d.Store.Signals.Raise(d.runID) }
	unpublished := view.Published != view.Tip
	if unpublished {
		d.outward.start(ctx, view, wake, func(ctx context.Context) error { return d.publish(ctx, view) })
	}
	if len(next.Baselines) > 0 {
		d.aside.start(ctx, view, wake, func(ctx context.Context) error { return verifier.Baseline(ctx, next.Baselines) })
	}
	if !next.Turn.Any() || next.Turn.Final && unpublished {
		return
	}
	d.turn.start(ctx, view, wake, func(ctx context.Context) error {
		// Unlike the run's other settings this is read afresh: a person allows a finding after seeing it.
		current, err := d.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: view.ProjectId})
		verifier := verifier
		verifier.Allowed = current.GetSettings().GetAllowedFindings()
		switch turn := next.Turn; {
		case err != nil:
			return err
		case turn.Gates:
			return verifier.Gates(ctx)
		case turn.Wave > 0:
			return verifier.Wave(ctx, turn.Wave)
		case turn.Final:
			return verifier.Final(ctx)
		default:
			return (&landing.Queue{Store: d.Store, Checks: runner, Hub: project, View: view, Allowed: verifier.Allowed}).Land(ctx, turn.Land)
		}
	})
}

// recover answers an error, and says how long to wait. A service that is down is waited for. Anything else that
// persists pauses the run, with its cause.
func (d *driver) recover(ctx context.Context, err error) time.Duration {
	slog.Warn("a run met an error", "run", d.runID, "error", err)
	if rpc.IsTransient(err) {
		return 300 * time.Millisecond
	}
	d.faults++
	trigger, reason := houlev1.Trigger_TRIGGER_DISK_FULL, runs.DiskFull
	if rpc.IsDiskFull(err) {
		d.Reserve.Release()
	} else {
		trigger = houlev1.Trigger_TRIGGER_FAULT
		reason = "Houle cannot go on: " + text.Head(text.Valid(rpc.Message(err)), 4000) + "\nNo work is lost. Mend that, then run `houle runs resume`."
	}
	if trigger == houlev1.Trigger_TRIGGER_DISK_FULL || d.faults >= maxFaults || status.Code(err) == codes.FailedPrecondition {
		if err := d.change(ctx, func(change *store.Change) { change.Move(trigger, reason) }); err != nil {
			slog.Warn("cannot pause the run", "run", d.runID, "error", err)
		} else {
			d.full = nil
		}
	}
	return min(time.Duration(d.faults)*200*time.Millisecond, 3*time.Second)
}
