package driver

import (
	"context"
	"slices"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/pullrequest"
	"github.com/houle-dev/houle/services/executor/internal/recap"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Review sums up a run, with the plan's runs before it.
func (p Parts) Review(ctx context.Context, view *runs.View) (*houlev1.Review, error) {
	history, err := p.Store.History(ctx, view.ProjectId, view.PlanId)
	if err != nil {
		return nil, err
	}
	earlier := history[:slices.IndexFunc(history, func(record *runs.Record) bool { return record.Id == view.Id })]
	return recap.Sources{
		Superseded: len(earlier) < len(history)-1,
		Hub:        p.Hubs.Of(view.ProjectId), Memory: p.Memory, History: append(earlier, view.Record), Run: view.Report(), Goal: view.Plan.Goal,
	}.Review(ctx)
}

// RefuseIfAhead refuses to go on without commits that the user has added to a run's branch, which would be left behind.
func (p Parts) RefuseIfAhead(ctx context.Context, view *runs.View) error {
	branches := checkout.At(view.Checkout).Glance(ctx)
	theirs, project := branches.Tips[view.Branch], p.Hubs.Of(view.ProjectId)
	if theirs == "" || theirs == view.Tip {
		return nil
	}
	if err := project.TakeIn(ctx, view.Checkout, map[string]string{"branch": theirs}); err != nil {
		return err
	}
	if ahead, err := project.Contains(ctx, theirs, view.Tip); err != nil || !ahead || view.Active() { // a live run may just have moved it
		return err
	}
	return rpc.Refused("%s has commits of yours that the run lacks. Switch to another branch, and have them verified first: houle runs sync --from %[1]s", view.Branch)
}

// Propose pushes a run's branch, opens or updates its pull request, and remembers where that is.
func (p Parts) Propose(ctx context.Context, view *runs.View, variables map[string]string) (*houlev1.PullRequest, error) {
	review, err := p.Review(ctx, view)
	if err != nil {
		return nil, err
	}
	opened, err := pullrequest.Open(ctx, checkout.Shell{Dir: view.Checkout, Variables: variables, Patience: min(pullrequest.Patience, view.Options.CheckTimeout.AsDuration())}, review)
	if err != nil {
		return nil, err
	}
	_, err = p.Store.Change(ctx, view.Id, func(change *store.Change) error {
		change.PullRequest = opened.Url
		return nil
	})
	return opened, err
}

// proposeIfAsked is for a run that is about to end. A pull request that fails leaves the result as good as it was.
func (d *driver) proposeIfAsked(ctx context.Context, view *runs.View) (warning string, err error) {
	if view.State != runs.Completed || !view.Options.GetPullRequest() {
		return "", nil
	}
	if _, err = d.Propose(ctx, view, view.Shell); isRefusal(err) {
		return rpc.Message(err) + "\n`houle pr` tries again.", nil
	}
	return "", err
}
