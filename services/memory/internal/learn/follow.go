package learn

import (
	"context"

	"github.com/houle-dev/houle/services/memory/internal/hub"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/store"
)

// Follower keeps memory in step with the user's repository.
type Follower struct {
	Library *library.Library
	Queries *store.Queries
	Hubs    *hub.Copies
}

// pass is the step from the commits that memory has followed to those last announced.
type pass struct {
	store.Project
	library *library.Library
	hub     hub.Hub
}

// Follow takes in a project's new commits. Each part can be repeated, so a crash or a second replica does no harm.
func (f Follower) Follow(ctx context.Context, projectID string, progress func(string)) error {
	project, err := f.Queries.ProjectGet(ctx, projectID)
	if err != nil || !Behind(project) {
		return err
	}
	source, err := f.Hubs.Open(ctx, projectID, project.Hub, project.UserCommit, project.DefaultCommit)
	if err != nil {
		return err
	}
	p := pass{project, f.Library, source}
	if err := p.checkAnchors(ctx); err != nil {
		return err
	}
	if err := p.noticeMerges(ctx); err != nil {
		return err
	}
	if err := p.readHistory(ctx, progress); err != nil {
		return err
	}
	return f.Queries.ProjectFollowed(ctx, project.UserCommit, project.DefaultCommit, projectID)
}

// Behind says whether a project has commits that memory has yet to follow.
func Behind(project store.Project) bool {
	return project.FollowedCommit != project.UserCommit || project.FollowedDefault != project.DefaultCommit
}
