// Package api answers the planner's calls.
package api

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/store"
)

// Server is the PlannerService.
type Server struct {
	houlev1.UnimplementedPlannerServiceServer
	Store *store.Store
	Bus   *events.Bus
}

func (s *Server) EnsureProject(ctx context.Context, request *houlev1.EnsureProjectRequest) (*houlev1.Project, error) {
	id := ids.New("project")
	row, err := s.Store.ProjectEnsure(ctx, id, request.Name, request.Path)
	if err != nil {
		return nil, err
	}
	if row.ID == id {
		s.Bus.Touch(id, houlev1.Topic_TOPIC_PROJECT, id)
	}
	return row.Message()
}

func (s *Server) MoveProject(ctx context.Context, request *houlev1.MoveProjectRequest) (*houlev1.Project, error) {
	row, err := s.Store.MoveProject(ctx, request.ProjectId, request.Path)
	if postgres.Violates(err, "projects_path_key") {
		return nil, rpc.Refused("Another project is already at %s.", request.Path)
	} else if err != nil {
		return nil, store.OrNoProject(err, request.ProjectId)
	}
	s.Bus.Touch(row.ID, houlev1.Topic_TOPIC_PROJECT, row.ID)
	return row.Message()
}

func (s *Server) GetProject(ctx context.Context, request *houlev1.GetProjectRequest) (*houlev1.Project, error) {
	row, err := s.Store.ProjectGet(ctx, request.ProjectId)
	if err != nil {
		return nil, store.OrNoProject(err, request.ProjectId)
	}
	return row.Message()
}

func (s *Server) ListProjects(ctx context.Context, request *houlev1.ListProjectsRequest) (*houlev1.ListProjectsResponse, error) {
	size, caller := rpc.PageSize(request.PageSize), rpc.Caller(ctx)
	rows, err := s.Store.ProjectList(ctx, store.ProjectListParams{
		Path: request.Path, Everything: caller.Role >= houlev1.Role_ROLE_ADMIN, Ids: slices.Collect(maps.Keys(caller.Projects)), After: request.PageToken, Size: size + 1,
	})
	if err != nil {
		return nil, err
	}
	reply := &houlev1.ListProjectsResponse{}
	rows, reply.NextPageToken = rpc.OnePage(rows, size, func(row store.Project) string { return row.Path })
	for _, row := range rows {
		project, err := row.Message()
		if err != nil {
			return nil, err
		}
		reply.Projects = append(reply.Projects, project)
	}
	return reply, nil
}

func (s *Server) UpdateProjectSettings(ctx context.Context, request *houlev1.UpdateProjectSettingsRequest) (*houlev1.Project, error) {
	if !rpc.Caller(ctx).IsServerAdmin() {
		// Notices are sent from the executor's machine, unconfined.
		project, err := s.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
		if err != nil {
			return nil, err
		}
		if old, wanted := project.Settings.GetNotify(), request.Settings.Notify; old.GetCommand() != wanted.GetCommand() || old.GetWebhook() != wanted.GetWebhook() {
			return nil, rpc.Forbidden("Only a server admin may change whom a project notifies, since its command runs on the server itself.")
		}
	}
	settings, err := proto.Marshal(request.Settings)
	if err != nil {
		return nil, err
	}
	row, err := s.Store.ProjectSetSettings(ctx, settings, request.ProjectId, request.Revision)
	if errors.Is(err, pgx.ErrNoRows) {
		if _, err = s.Store.ProjectGet(ctx, request.ProjectId); err == nil {
			err = rpc.Raced("The project's settings have changed since revision %d. Read them again, then repeat this.", request.Revision)
		}
	}
	if err != nil {
		return nil, store.OrNoProject(err, request.ProjectId)
	}
	s.Bus.Touch(row.ID, houlev1.Topic_TOPIC_PROJECT, row.ID)
	return row.Message()
}
