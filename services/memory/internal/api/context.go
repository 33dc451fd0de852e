package api

import (
	"context"
	"slices"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/brief"
	"github.com/houle-dev/houle/services/memory/internal/code"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/recall"
	"github.com/houle-dev/houle/services/memory/internal/skills"
)

const (
	// briefPatience is how long a brief lets an endpoint take over the task's vector.
	briefPatience = 250 * time.Millisecond
	// relevant is the least match of a note in a brief. Below it, a note shares no more than a common word.
	relevant     = 0.25
	briefFiles   = 8
	guessedFiles = 5
)

func (s *Server) GetProjectContext(ctx context.Context, request *houlev1.GetProjectContextRequest) (*houlev1.ProjectContext, error) {
	reply := &houlev1.ProjectContext{}
	return reply, s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		reply.Text = memory.Context
		return nil
	})
}

func (s *Server) SetProjectContext(ctx context.Context, request *houlev1.SetProjectContextRequest) (*houlev1.ProjectContext, error) {
	return &houlev1.ProjectContext{Text: request.Text}, s.Library.Write(ctx, request.ProjectId, func(edit *library.Edit) error {
		edit.Context = request.Text
		return invalid(notes.CheckContext(request.Text))
	})
}

// ComposeContext works with what is ready: it waits for no download and no indexing of code.
func (s *Server) ComposeContext(ctx context.Context, request *houlev1.ComposeContextRequest) (*houlev1.ComposeContextResponse, error) {
	snapshot := s.Code.Nearest(request.ProjectId, request.Hub, request.Commit)
	embedCtx, cancel := context.WithTimeout(ctx, briefPatience)
	defer cancel()
	return s.compose(ctx, request, snapshot, s.Meaning.Embedder.Query(embedCtx, request.Text))
}

func (s *Server) PreviewContext(ctx context.Context, request *houlev1.PreviewContextRequest) (*houlev1.ComposeContextResponse, error) {
	snapshot, err := s.snapshot(ctx, request.ProjectId)
	if err != nil {
		return nil, err
	}
	return s.compose(ctx, &houlev1.ComposeContextRequest{
		ProjectId: request.ProjectId, PlanId: request.PlanId, TaskKey: request.TaskKey, Text: request.Text, Files: request.Files,
		Commit: snapshot.Commit, Tokens: request.Tokens, Persona: request.Persona, Skills: request.Skills,
	}, snapshot, s.embed(ctx, request.ProjectId, request.Text))
}

func (s *Server) compose(ctx context.Context, request *houlev1.ComposeContextRequest, snapshot *code.Snapshot, vector recall.Vector) (*houlev1.ComposeContextResponse, error) {
	m, declared := brief.Material{Now: time.Now()}, usable(request.Files)
	err := s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		m.Context, m.Pinned = memory.Context, pinned(memory.Notes, request.PlanId, request.TaskKey)
		query := recall.Query{Text: request.Text, Vector: vector, Files: declared, Now: m.Now}
		results := memory.Notes.Search(query)
		files := snapshot.Expand(declared, request.Text, briefFiles)
		if len(declared) == 0 {
			if files = snapshot.Guess(request.Text, results.Implied(), guessedFiles); len(files) > 0 {
				m.CodeRemark, query.Files, query.Guessed = "The task names no files; these are guesses. ", files, true
				results = memory.Notes.Search(query)
			}
		}
		m.Code = describe(snapshot, memory.Notes, files)
		const episode = houlev1.NoteKind_NOTE_KIND_EPISODE
		m.Knowledge = relevantOf(results.Top(15, func(kind houlev1.NoteKind, lasting bool) bool { return lasting && kind != episode }))
		m.History = relevantOf(results.Top(6, func(kind houlev1.NoteKind, lasting bool) bool { return !lasting && kind != episode }))
		if drafting := request.TaskKey == ""; drafting {
			m.Episodes, m.Map = relevantOf(results.Top(3, func(kind houlev1.NoteKind, _ bool) bool { return kind == episode })), snapshot.Map(60)
		}
		m.Skills, m.Missing = skills.Choose(memory.Skills, skills.Task{
			Text: text.Head(request.Text, 4000), Files: slices.Concat(declared, files), Persona: request.Persona, Skills: request.Skills,
			Closeness: func(skill *houlev1.Skill) float32 { return recall.Cosine(vector, s.Meaning.OfSkill(skill)) },
		})
		return nil
	})
	if snapshot.Commit != request.Commit && len(m.Code) > 0 {
		m.CodeRemark += "This is as of commit " + snapshot.Commit[:12] + ", so the latest changes may be missing."
	}
	return brief.Compose(m, request.Tokens), err
}

// usable leaves out what is no path in the repository, which must not cost a task its brief.
func usable(files []string) (kept []string) {
	for _, file := range files {
		clean, _ := notes.CleanPaths([]string{file})
		kept = append(kept, clean...)
	}
	return kept
}

func pinned(index *recall.Index, planID, taskKey string) []*houlev1.Note {
	found := slices.DeleteFunc(index.OfPlan(planID), func(note *houlev1.Note) bool {
		return notes.Retired(note) || !notes.Pinned(note, planID, taskKey)
	})
	for _, note := range index.Universal() {
		if !slices.Contains(found, note) {
			found = append(found, note)
		}
	}
	return found
}

func relevantOf(hits []recall.Hit) []recall.Hit {
	return slices.DeleteFunc(hits, func(hit recall.Hit) bool { return hit.Match < relevant })
}
