// Package api answers memory's RPCs.
package api

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/chores"
	"github.com/houle-dev/houle/services/memory/internal/code"
	"github.com/houle-dev/houle/services/memory/internal/learn"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/meaning"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/outline"
)

// maxReplyBytes ends a page early when its notes are long.
const maxReplyBytes = 3 << 20

// Server is the memory service.
type Server struct {
	houlev1.UnimplementedMemoryServiceServer
	Library *library.Library
	History *chores.Queue
	Code    *code.Indexer
	Meaning *meaning.Worker
}

// invalid makes a sentence of a rule's complaint.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	first, size := utf8.DecodeRuneInString(err.Error())
	return rpc.Invalid("%c%s.", unicode.ToUpper(first), strings.TrimSuffix(err.Error()[size:], "."))
}

func (s *Server) GetRecallStatus(context.Context, *houlev1.GetRecallStatusRequest) (*houlev1.RecallStatus, error) {
	status, _ := s.status("")
	return status, nil
}

func (s *Server) status(projectID string) (status *houlev1.RecallStatus, problems []string) {
	var indexing []string
	// In the order in which one chore starts the next, so that work is never missed between two.
	for _, queue := range []*chores.Queue{s.History, s.Code.Queue, s.Meaning.Queue} {
		underWay, failed := queue.Status(projectID)
		indexing, problems = append(indexing, underWay...), append(problems, failed...)
	}
	status = s.Meaning.Embedder.Status()
	if status.Indexing = indexing; outline.Version == "" {
		status.Summary += "; this build has no code outlines, for which it needs a C compiler"
	}
	return status, problems
}

func (s *Server) GetMemoryStatus(ctx context.Context, request *houlev1.GetMemoryStatusRequest) (*houlev1.MemoryStatus, error) {
	status := &houlev1.MemoryStatus{}
	return status, s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		status.Notes, status.Embedded, status.HistoryCommit = int32(memory.Notes.Len()), int32(memory.Notes.Embedded()), memory.FollowedCommit
		for note := range memory.Notes.All() {
			if note.Review != "" && !notes.Retired(note) {
				status.ToReview++
			}
		}
		if learn.Behind(memory.Project) { // the replica that was following it may have died
			s.History.Add(memory.ID)
		}
		snapshot := s.Code.Nearest(memory.ID, memory.Hub, memory.UserCommit)
		status.CodeCommit, status.CodeFiles = snapshot.Commit, int32(snapshot.Len())
		status.Recall, status.Problems = s.status(request.ProjectId)
		status.Settled = len(status.Recall.Indexing) == 0
		return nil
	})
}
