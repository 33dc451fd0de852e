package api

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/recall"
)

// askerPatience is how long a person's query waits for a model that is on disk to load, or for an endpoint.
const askerPatience = 5 * time.Second

func (s *Server) Recall(ctx context.Context, request *houlev1.RecallRequest) (*houlev1.RecallResponse, error) {
	files, err := notes.CleanPaths(request.Files)
	if err != nil {
		return nil, invalid(err)
	}
	if strings.TrimSpace(request.Text) == "" && len(files) == 0 {
		return nil, rpc.Invalid("Say what to recall: a text, files or both.")
	}
	query := recall.Query{Text: request.Text, Files: files, Now: time.Now(), Without: request.Without}
	if request.Before != nil {
		query.Now, query.AsOf = request.Before.AsTime(), true
	}
	if !slices.Contains(request.Without, houlev1.RecallStage_RECALL_STAGE_MEANING) {
		query.Vector = s.embed(ctx, request.ProjectId, request.Text)
	}
	var hits []recall.Hit
	response := &houlev1.RecallResponse{}
	err = s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		response.ByMeaning = query.Vector != nil && memory.Notes.Embedded() > 0
		hits = memory.Notes.Search(query).Top(int(cmp.Or(request.Limit, 10)), func(kind houlev1.NoteKind, _ bool) bool {
			return len(request.Kinds) == 0 || slices.Contains(request.Kinds, kind)
		})
		return nil
	})
	size := 0
	for _, hit := range hits {
		found := &houlev1.RecallHit{Id: hit.Note.Id, Key: hit.Note.Key, Title: hit.Note.Title, Score: float64(hit.Score), Why: hit.Why}
		if size += proto.Size(hit.Note); size < maxReplyBytes {
			found.Note = notes.Shown(hit.Note, query.Now)
			found.Note.Links, found.Note.Baselines = nil, nil
		}
		response.Hits = append(response.Hits, found)
	}
	return response, err
}

// embed returns a query's vector, or nil. It lets a model that is on disk load first, so that the first answer
// after a restart is the same as the second.
func (s *Server) embed(ctx context.Context, projectID, query string) recall.Vector {
	ctx, cancel := context.WithTimeout(ctx, askerPatience)
	defer cancel()
	if s.Meaning.Embedder.Imminent() {
		_ = s.Library.Read(ctx, projectID, func(library.Memory) error { return nil }) // which wakes the worker, if it has notes
	}
	for s.Meaning.Embedder.Imminent() && ctx.Err() == nil {
		if underWay, _ := s.Meaning.Status(projectID); len(underWay) == 0 {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return s.Meaning.Embedder.Query(ctx, query)
}
