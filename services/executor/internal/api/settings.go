package api

import (
	"context"
	"fmt"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/hooks"
	"github.com/houle-dev/houle/services/executor/internal/landing"
	"github.com/houle-dev/houle/services/executor/internal/pullrequest"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

// readSettings reads houle.yaml and the hooks from the user's own commit, never from one that an agent wrote, and
// gathers what its workspaces need.
func (s *Server) readSettings(ctx context.Context, record *runs.Record) error {
	chosen, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: record.ProjectId})
	if err != nil {
		return err
	}
	record.Excludes = checkout.At(record.Checkout).Excludes(ctx)
	project := s.Hubs.Of(record.ProjectId)
	return project.Inspect(ctx, record.Base, func(tree gates.Tree) error {
		settings, err := gates.Read(tree, chosen.Settings.GetCommands())
		if err != nil {
			return err
		}
		record.Gates, record.Copies, record.Chosen, record.Template = settings.Gates, settings.Copies, settings.Chosen, settings.Template
		if err := project.FollowUnions(settings.Attributes); err != nil {
			return err
		}
		_, missing, err := checkout.At(record.Checkout).Read(record.Copies)
		if err != nil {
			return err
		} else if len(missing) > 0 {
			record.Warn(fmt.Sprintf("houle.yaml asks to copy %s, which your checkout doesn't have.", text.List(missing, 5)))
		}
		lacks, err := project.TakeAssets(ctx, record.Checkout, record.Base)
		if record.Warn(lacks...); err != nil || !settings.Hooks {
			return err
		}
		if record.Hooks, err = hooks.Freeze(ctx, checkout.Shell{Dir: record.Checkout, Variables: record.Shell}, tree); len(record.Hooks) > 0 {
			record.Gates = append(record.Gates, &houlev1.Gate{Check: &houlev1.Check{Kind: gates.Hook, Command: hooks.Command}, State: houlev1.GateState_GATE_STATE_UNTRIED})
		}
		return err
	})
}

// rehearse tries now what would otherwise fail once the agents have been paid: signing, and a pull request's tools.
func (s *Server) rehearse(ctx context.Context, view *runs.View) error {
	if view.Author.Signs {
		if _, err := landing.Commit(ctx, s.Hubs.Of(view.ProjectId), view.Record, view.Tip, "Try the key"); err != nil {
			return err
		}
	}
	if !view.Options.GetPullRequest() {
		return nil
	}
	_, err := pullrequest.Prepare(ctx, checkout.Shell{Dir: view.Checkout, Variables: view.Shell}, view.Target)
	return err
}
