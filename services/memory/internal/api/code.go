package api

import (
	"context"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/code"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/recall"
)

// snapshot waits for the code that the caller sees: the user's commit or, for a run's agent, what last landed.
func (s *Server) snapshot(ctx context.Context, projectID string) (*code.Snapshot, error) {
	var hub, commit string
	err := s.Library.Read(ctx, projectID, func(memory library.Memory) error {
		hub, commit = memory.Hub, memory.UserCommit
		for _, note := range memory.Notes.OfPlan(rpc.Caller(ctx).PlanId) {
			if note.Unmerged && note.Origin.GetCommit() != "" && !notes.Retired(note) {
				commit = note.Origin.Commit
				break
			}
		}
		return nil
	})
	if err != nil || hub == "" || commit == "" {
		return &code.Snapshot{}, err
	}
	return s.Code.Exact(ctx, projectID, hub, commit, func(string) {})
}

func describe(snapshot *code.Snapshot, index *recall.Index, files []string) (described []*houlev1.CodeFile) {
	for _, file := range files {
		described = append(described, snapshot.Describe(file, index.ChangesWith(file)))
	}
	return described
}

func (s *Server) DescribeCode(ctx context.Context, request *houlev1.DescribeCodeRequest) (*houlev1.DescribeCodeResponse, error) {
	patterns, err := notes.CleanPaths(request.Files)
	if err != nil {
		return nil, invalid(err)
	}
	if len(patterns) == 0 && strings.TrimSpace(request.Text) == "" {
		return nil, rpc.Invalid("Name some files, or give a text to guess them from.")
	}
	snapshot, err := s.snapshot(ctx, request.ProjectId)
	if err != nil {
		return nil, err
	}
	files, query := snapshot.Expand(patterns, request.Text, 100), recall.Query{Text: request.Text, Now: time.Now()}
	if len(patterns) == 0 {
		query.Vector = s.embed(ctx, request.ProjectId, request.Text)
	} else if len(files) == 0 {
		return nil, rpc.NotFound("No committed source file matches %s. Generated, vendored, binary and huge files are left out.", text.List(patterns, 3))
	}
	response := &houlev1.DescribeCodeResponse{Commit: snapshot.Commit}
	return response, s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		if len(patterns) == 0 {
			files = snapshot.Guess(request.Text, memory.Notes.Search(query).Implied(), guessedFiles)
		}
		response.Files = describe(snapshot, memory.Notes, files)
		return nil
	})
}

func (s *Server) SearchSymbols(ctx context.Context, request *houlev1.SearchSymbolsRequest) (*houlev1.SearchSymbolsResponse, error) {
	snapshot, err := s.snapshot(ctx, request.ProjectId)
	if err != nil {
		return nil, err
	}
	return &houlev1.SearchSymbolsResponse{Symbols: snapshot.Search(request.Name, int(rpc.PageSize(request.PageSize))), Commit: snapshot.Commit}, nil
}
