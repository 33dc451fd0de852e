package api

import (
	"cmp"
	"context"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

// sync takes a commit of the user's, and their default branch, into the hub. The project must be locked.
func (s *Server) sync(ctx context.Context, project *houlev1.Project, commit string) (checkout.Branches, error) {
	branches, err := checkout.At(s.checkoutOf(project)).Branches(ctx)
	if err != nil {
		return branches, err
	}
	hub := s.Hubs.Of(project.Id)
	synced := &houlev1.ProjectSynced{Hub: hub.Address, Commit: commit, DefaultCommit: cmp.Or(branches.Default, commit)}
	if err := hub.TakeIn(ctx, s.checkoutOf(project), map[string]string{"head": synced.Commit, "default": synced.DefaultCommit}); err != nil {
		return branches, err
	}
	return branches, s.Store.Announce(ctx, &houlev1.Event{ProjectId: project.Id, Kind: &houlev1.Event_ProjectSynced{ProjectSynced: synced}})
}

func (s *Server) ListGates(ctx context.Context, request *houlev1.ListGatesRequest) (*houlev1.ListGatesResponse, error) {
	project, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
	if err != nil {
		return nil, err
	}
	record := &runs.Record{Run: &houlev1.Run{ProjectId: project.Id}}
	record.Checkout = s.checkoutOf(project)
	if record.Base, err = checkout.At(s.checkoutOf(project)).Commit(ctx, ""); err != nil {
		return nil, err
	}
	defer s.projects.Lock(project.Id)()
	if _, err := s.sync(ctx, project, record.Base); err != nil {
		return nil, err
	}
	if err := s.readSettings(ctx, record); err != nil {
		return nil, err
	}
	file, err := gates.Write(runs.Filter(record.Gates, func(gate *houlev1.Gate) bool { return gate.Check.Kind != gates.Hook }))
	return &houlev1.ListGatesResponse{Gates: record.Gates, Yaml: file}, err
}

func (s *Server) CollectGarbage(ctx context.Context, request *houlev1.CollectGarbageRequest) (*houlev1.CleanWorkspacesResponse, error) {
	project, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
	if err != nil {
		return nil, err
	}
	cleaned, err := s.Jobs.CleanWorkspaces(ctx, &houlev1.CleanWorkspacesRequest{ProjectId: project.Id})
	if err != nil {
		return nil, err
	}
	if err := s.Jobs.Collect(ctx, ""); err != nil {
		return nil, err
	}
	return cleaned, s.Hubs.Of(project.Id).Compact(ctx)
}

func (s *Server) GetActivity(ctx context.Context, _ *houlev1.GetActivityRequest) (*houlev1.Activity, error) {
	live, err := s.Store.Live(ctx)
	activity := &houlev1.Activity{}
	for _, run := range live {
		if run.State == houlev1.Word(runs.Paused) {
			activity.PausedRuns++
		} else {
			activity.WorkingRuns++
		}
	}
	return activity, err
}
