package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/houle-dev/houle/internal/crashpoint"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// This file makes the hub, the planner and the user's repository agree with what a run has recorded. Each function
// does only what is missing, so after a crash the same calls finish the job.

func (d *driver) moveRef(ctx context.Context, view *runs.View) (err error) {
	if d.refAt == view.Tip {
		return nil
	}
	project, from := d.Hubs.Of(view.ProjectId), d.refAt
	if d.refAt = ""; from == "" {
		if from, err = project.PlanTip(ctx, d.planID); err != nil {
			return err
		}
	}
	if from != view.Tip {
		reach(view, "recorded")
		if err := project.MovePlan(ctx, d.planID, from, view.Tip); err != nil {
			return err
		}
		reach(view, "ref-moved")
	}
	d.refAt = view.Tip
	return nil
}

func (d *driver) tellPlanner(ctx context.Context, view *runs.View) error {
	untold := view.Untold()
	if untold == nil {
		return nil
	}
	if err := d.moveRef(ctx, view); err != nil {
		return err
	}
	_, err := d.Planner.RecordProgress(ctx, untold)
	return err
}

// publish brings the user's branch to the tip. If they are using it, the result goes on under another name.
func (d *driver) publish(ctx context.Context, view *runs.View) error {
	reach(view, "planner-told")
	user, hub, branch, warning := checkout.At(view.Checkout), d.Hubs.Of(view.ProjectId).Dir, view.Branch, ""
	err := user.Publish(ctx, hub, view.Tip, branch)
	if errors.Is(err, checkout.ErrBranchInUse) {
		if branch, err = d.FreeBranch(ctx, view.Record, view.Branch); err == nil {
			warning = fmt.Sprintf("%s is checked out, locked or has commits of its own, so it was left alone: the result is on %s.", view.Branch, branch)
			err = user.Publish(ctx, hub, view.Tip, branch)
		}
	}
	if err != nil && view.Over() && !rpc.IsTransient(err) && ctx.Err() == nil {
		// A run must be able to end even though its repository has gone.
		branch, warning = view.Branch, fmt.Sprintf("The result could not be put in %s (%s). `houle run %s` tries again.", user.Name(ctx), text.Line(err.Error()), view.PlanId)
	} else if err != nil {
		return fmt.Errorf("put the result in %s: %w", user.Name(ctx), err)
	}
	reach(view, "published")
	return d.change(ctx, func(change *store.Change) {
		change.Branch, change.Published = branch, view.Tip
		change.Warn(warning)
	})
}

// FreeBranch returns a name for a run's branch that neither the user, another live run nor also has.
func (p Parts) FreeBranch(ctx context.Context, record *runs.Record, also ...string) (string, error) {
	branches, err := checkout.At(record.Checkout).Branches(ctx)
	if err != nil {
		return "", err
	}
	held, err := p.Store.BranchesHeld(ctx, record.ProjectId, record.PlanId)
	return checkout.FreeName("houle", record.Title, slices.Concat(slices.Collect(maps.Keys(branches.Tips)), held, also)), err
}

// end closes a run that is over, once nothing of it is left running. By now the planner and the user have its result.
func (d *driver) end(ctx context.Context, view *runs.View) (ended bool, err error) {
	if len(view.Sessions()) > 0 || d.busy() {
		return false, nil
	}
	if live, err := d.stopJobs(ctx, nil); live > 0 || err != nil {
		return false, err
	}
	warning, err := d.proposeIfAsked(ctx, view)
	if err != nil {
		return false, err
	}
	err = d.change(ctx, func(change *store.Change) {
		change.Warn(warning)
		if ended = len(change.Transitions) == len(view.Transitions); ended {
			runs.NewView(change.Record, view.Plan).End()
		}
	})
	return ended && err == nil, err
}

// reach is a crash point of a run that has landed something.
func reach(view *runs.View, place string) {
	if view.Tip != view.Base {
		crashpoint.Reach(place)
	}
}
