// Package api answers memory's RPCs.
package api

import (
	"context"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/brief"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/recall"
)

// Server is the memory service.
type Server struct {
	houlev1.UnimplementedMemoryServiceServer
	Library *library.Library
}

func (s *Server) ComposeContext(ctx context.Context, request *houlev1.ComposeContextRequest) (*houlev1.ComposeContextResponse, error) {
	material := brief.Material{Now: time.Now()}
	err := s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		results := memory.Notes.Search(recall.Query{Text: request.Text, Files: request.Files, Now: material.Now})
		material.Knowledge = results.Top(12, func(_ houlev1.NoteKind, lasting bool) bool { return lasting })
		material.History = results.Top(6, func(_ houlev1.NoteKind, lasting bool) bool { return !lasting })
		return nil
	})
	return brief.Compose(material, request.Tokens), err
}
