// Package api answers the executor's RPCs. It records what people ask for; the drivers act on it.
package api

import (
	"context"

	"github.com/houle-dev/houle/internal/keyed"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/driver"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

// Server is the ExecutorService.
type Server struct {
	houlev1.UnimplementedExecutorServiceServer
	driver.Parts
	// projects is locked by id, for a hub's user refs and for choosing branches' names.
	projects keyed.Mutex
}

type runRequest interface {
	GetProjectId() string
	GetRunId() string
}

// load returns the run that a request names, if it is of the request's project.
func (s *Server) load(ctx context.Context, request runRequest) (*runs.Record, error) {
	record, err := s.Store.Load(ctx, request.GetRunId())
	if err == nil && record.ProjectId != request.GetProjectId() {
		return nil, rpc.NotFound("This project has no run %q. `houle runs list` shows its runs.", request.GetRunId())
	}
	return record, err
}

func (s *Server) view(ctx context.Context, request runRequest) (*runs.View, error) {
	record, err := s.load(ctx, request)
	if err != nil {
		return nil, err
	}
	return s.View(ctx, record)
}

// report returns a run as people see it. One that has ended shows its tasks as they were then.
func (s *Server) report(ctx context.Context, record *runs.Record) (*houlev1.Run, error) {
	if record.EndedAt != nil {
		return record.Run, nil
	}
	view, err := s.View(ctx, record)
	if err != nil {
		return nil, err
	}
	return view.Report(), nil
}
