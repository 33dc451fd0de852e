// Package meaning embeds notes and skills in the background, so that no write waits for the model.
package meaning

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/chores"
	"github.com/houle-dev/houle/services/memory/internal/embedding"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/recall"
	"github.com/houle-dev/houle/services/memory/internal/skills"
)

const batch = 32

// Worker gives everything in a library its vector.
type Worker struct {
	*chores.Queue
	Embedder *embedding.Embedder
	library  *library.Library
	// described maps skills' passages to their vectors. They are few, so they are not stored.
	described sync.Map
}

// NewWorker returns a worker, whose background work Run does.
func NewWorker(embedder *embedding.Embedder, memory *library.Library) *Worker {
	w := &Worker{Embedder: embedder, library: memory}
	w.Queue = chores.New("embedding notes", w.embedSome)
	return w
}

// Wake has the worker look at a project, unless the model is off.
func (w *Worker) Wake(projectID string) {
	if w.Embedder.Name() != "" {
		w.Add(projectID)
	}
}

// OfSkill returns a skill's vector, or nil while it has none.
func (w *Worker) OfSkill(skill *houlev1.Skill) recall.Vector {
	stored, _ := w.described.Load(skills.Passage(skill))
	vector, _ := stored.(recall.Vector)
	return vector
}

// embedSome does one round and asks for the next, so that a large project does not hold up the others.
func (w *Worker) embedSome(ctx context.Context, projectID string, progress func(string)) error {
	// Half of the cores are left to agents and checks.
	workers := min(max(runtime.GOMAXPROCS(0)/2, 1), 4)
	var pending []*houlev1.Note
	var texts []string
	empty := false
	err := w.library.Read(ctx, projectID, func(memory library.Memory) error {
		empty, pending = memory.Notes.Len()+len(memory.Skills) == 0, memory.Notes.Unembedded(workers*batch)
		for _, note := range pending {
			texts = append(texts, recall.Passage(note))
		}
		for _, skill := range memory.Skills {
			if w.OfSkill(skill) == nil {
				texts = append(texts, skills.Passage(skill))
			}
		}
		progress(fmt.Sprintf("%d of %d", memory.Notes.Embedded(), memory.Notes.Len()))
		return nil
	})
	if err != nil || empty {
		return err
	}
	if err := w.Embedder.Load(ctx); err != nil || len(texts) == 0 {
		return err
	}
	vectors, err := w.embedAll(ctx, texts, workers)
	if err != nil {
		return err
	}
	for i := len(pending); i < len(texts); i++ {
		w.described.Store(texts[i], vectors[i])
	}
	if len(pending) == 0 {
		return nil
	}
	defer w.Add(projectID)
	return w.library.Write(ctx, projectID, func(edit *library.Edit) error {
		for i, note := range pending {
			edit.PutVector(note, vectors[i])
		}
		return nil
	})
}

func (w *Worker) embedAll(ctx context.Context, texts []string, workers int) ([]recall.Vector, error) {
	var group errgroup.Group
	group.SetLimit(workers)
	chunks := slices.Collect(slices.Chunk(texts, batch))
	vectors := make([][]recall.Vector, len(chunks))
	for i, chunk := range chunks {
		group.Go(func() (err error) {
			vectors[i], err = w.Embedder.Passages(ctx, chunk)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(vectors...), err
}
