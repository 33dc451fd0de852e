package api

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// checkoutOf returns the folder of a project's repository, or of its mirror.
func (s *Server) checkoutOf(project *houlev1.Project) string {
	return checkout.Folder(s.Hubs.Dir, project.Path)
}

// locate returns a repository's top folder, or its URL once that has a mirror.
func (s *Server) locate(ctx context.Context, location string, credential *houlev1.GitCredential) (string, error) {
	if git.IsURL(location) {
		return location, checkout.Mirror(ctx, s.Hubs.Dir, location, credential)
	} else if credential != nil {
		return "", rpc.Invalid("%s is a folder, which needs no credential.", location)
	}
	return checkout.Top(ctx, location)
}

func (s *Server) RegisterProject(ctx context.Context, request *houlev1.RegisterProjectRequest) (*houlev1.Project, error) {
	location, err := s.locate(ctx, request.Path, request.Credential)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(location)
	if git.IsURL(location) {
		name = path.Base(git.Canonical(location))
	}
	project, err := s.Planner.EnsureProject(ctx, &houlev1.EnsureProjectRequest{Path: location, Name: name})
	if err != nil {
		return nil, err
	}
	// Plans and notes can be kept for a repository that has no commit yet; only a run needs one.
	if head, err := checkout.At(s.checkoutOf(project)).Commit(ctx, ""); err == nil {
		return project, s.syncTo(ctx, project, head)
	}
	return project, nil
}

func (s *Server) SetProjectSource(ctx context.Context, request *houlev1.SetProjectSourceRequest) (*houlev1.Project, error) {
	project, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
	if err != nil {
		return nil, err
	}
	former := s.checkoutOf(project)
	if request.Path == "" {
		request.Path = project.Path
	} else if held, err := s.Store.BranchesHeld(ctx, project.Id, ""); err != nil {
		return nil, err
	} else if len(held) > 0 {
		return nil, rpc.Refused("A run is still at work on %s, where the project is now. Wait for it, or cancel it and run its plan again afterwards.", held[0])
	}
	location, err := s.locate(ctx, request.Path, request.Credential)
	if err == nil {
		project, err = s.Planner.MoveProject(ctx, &houlev1.MoveProjectRequest{ProjectId: project.Id, Path: location})
	}
	if err != nil {
		return nil, err
	}
	if former != s.checkoutOf(project) {
		if err := s.moveRuns(ctx, project); err != nil {
			return nil, err
		}
	}
	if checkout.IsMirror(former) && former != s.checkoutOf(project) {
		_ = os.RemoveAll(former) // with its credential
	}
	return s.SyncProject(ctx, &houlev1.SyncProjectRequest{ProjectId: project.Id})
}

// moveRuns has a project's runs, which a person may still review or revive, follow it to where it is now.
func (s *Server) moveRuns(ctx context.Context, project *houlev1.Project) error {
	records, err := rpc.AllPages(func(token string) ([]*runs.Record, string, error) {
		return s.Store.List(ctx, &houlev1.ListRunsRequest{ProjectId: project.Id, PageToken: token})
	})
	for i := 0; i < len(records) && err == nil; i++ {
		_, err = s.Store.Change(ctx, records[i].Id, func(change *store.Change) error {
			change.Checkout, change.Pushed = s.checkoutOf(project), git.IsURL(project.Path)
			return nil
		})
	}
	return err
}

func (s *Server) SyncProject(ctx context.Context, request *houlev1.SyncProjectRequest) (*houlev1.Project, error) {
	project, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
	if err != nil {
		return nil, err
	}
	head, err := checkout.At(s.checkoutOf(project)).Commit(ctx, "")
	if err != nil {
		return nil, err
	}
	return project, s.syncTo(ctx, project, head)
}

func (s *Server) syncTo(ctx context.Context, project *houlev1.Project, commit string) error {
	defer s.projects.Lock(project.Id)()
	_, err := s.sync(ctx, project, commit)
	return err
}

// AnnounceHubs tells memory where the hubs are, if they have moved since the last start, as a restore can make them.
func (s *Server) AnnounceHubs(ctx context.Context) error {
	file, here := filepath.Join(s.Hubs.Dir, "address"), s.Hubs.Of("").Address
	if before, _ := os.ReadFile(file); string(before) == here {
		return nil
	}
	for _, projectID := range s.Hubs.Projects() {
		project := s.Hubs.Of(projectID)
		head, headErr := project.Kept(ctx, "user/head")
		tip, tipErr := project.Kept(ctx, "user/default")
		if errors.Join(headErr, tipErr) != nil || head == "" {
			continue // its next run announces it
		}
		synced := &houlev1.ProjectSynced{Hub: project.Address, Commit: head, DefaultCommit: tip}
		if err := s.Store.Announce(ctx, &houlev1.Event{ProjectId: projectID, Kind: &houlev1.Event_ProjectSynced{ProjectSynced: synced}}); err != nil {
			return err
		}
	}
	if os.MkdirAll(s.Hubs.Dir, 0o700) == nil {
		_ = os.WriteFile(file, []byte(here), 0o600) // or they are only announced again
	}
	return nil
}
