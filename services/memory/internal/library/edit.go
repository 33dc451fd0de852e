package library

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/recall"
	"github.com/houle-dev/houle/services/memory/internal/store"
)

// duplicateWeight is strong enough for a near-duplicate to surface beside its twin.
const duplicateWeight = 0.9

// Edit is a change to one project's memory, stored whole or not at all. Memory stays as it was before the change,
// apart from Context, which may be assigned.
type Edit struct {
	Memory
	Now     time.Time
	changed map[string]*houlev1.Note
	added   *recall.Index
	skills  map[string]*houlev1.Skill
	vectors store.VectorsPutParams
}

// Write makes a change, with no other writer of the project at work on any replica.
func (l *Library) Write(ctx context.Context, projectID string, change func(*Edit) error) error {
	m := l.mirror(projectID)
	m.writing.Lock()
	defer m.writing.Unlock()
	err := pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		queries := store.New(tx)
		project, err := queries.ProjectRevise(ctx, projectID)
		if err != nil {
			return err
		}
		if err := l.catchUp(ctx, queries, m, projectID, project.Revision-1); err != nil {
			return err
		}
		edit := &Edit{Now: time.Now(), changed: map[string]*houlev1.Note{}, added: recall.NewIndex(), skills: map[string]*houlev1.Skill{}}
		err = m.show(project, func(memory Memory) error {
			edit.Memory = memory
			return change(edit)
		})
		if err == nil && edit.Context != project.Context {
			err = queries.ProjectSetContext(ctx, edit.Context, projectID)
		}
		if err != nil {
			return err
		}
		return errors.Join(edit.saveNotes(ctx, queries), edit.saveSkills(ctx, queries), edit.saveVectors(ctx, queries, l.model))
	})
	if err == nil {
		// The writer pays for indexing, not the next brief. If this fails, the next read catches up.
		_ = l.Read(ctx, projectID, func(Memory) error { return nil })
		l.Written(projectID)
	}
	return err
}

// Note returns the note with that id or key for changing, or nil if there is none.
func (e *Edit) Note(name string) *houlev1.Note {
	for _, id := range []string{name, notes.ID(name)} {
		if note := e.changed[id]; note != nil {
			return note
		}
	}
	note := proto.CloneOf(e.Notes.Get(name))
	if note != nil {
		e.Put(note)
	}
	return note
}

// Put stores a prepared note as it is.
func (e *Edit) Put(note *houlev1.Note) { e.changed[note.Id] = note }

// Add stores a new, prepared note, linked to those that say nearly the same.
func (e *Edit) Add(note *houlev1.Note) {
	for _, twin := range append(e.Notes.Duplicates(note), e.added.Duplicates(note)...) {
		if notes.LinkTo(note, twin.Id) == nil {
			since := max(note.CreatedAt.AsTime().UnixMicro(), twin.CreatedAt.AsTime().UnixMicro())
			notes.Link(note, e.Note(twin.Id), houlev1.NoteLinkKind_NOTE_LINK_KIND_DUPLICATE, duplicateWeight, time.UnixMicro(since))
		}
	}
	e.added.Put(note)
	e.Put(note)
}

// PutSkill stores a skill, or with nil removes it.
func (e *Edit) PutSkill(name string, skill *houlev1.Skill) { e.skills[name] = skill }

// PutVector stores the meaning of that version of a note.
func (e *Edit) PutVector(note *houlev1.Note, vector recall.Vector) {
	v := &e.vectors
	v.NoteIds, v.Digests, v.Vectors = append(v.NoteIds, note.Id), append(v.Digests, recall.Digest(note)), append(v.Vectors, recast[byte](vector))
}

func (e *Edit) saveNotes(ctx context.Context, queries *store.Queries) error {
	if len(e.changed) == 0 {
		return nil
	}
	rows := store.NotesPutParams{ProjectID: e.ID, Revision: e.Revision}
	for id, note := range e.changed {
		body, err := proto.Marshal(note)
		if err != nil {
			return err
		}
		rows.Ids, rows.Bodies = append(rows.Ids, id), append(rows.Bodies, body)
	}
	return queries.NotesPut(ctx, rows)
}

func (e *Edit) saveSkills(ctx context.Context, queries *store.Queries) (err error) {
	for name, skill := range e.skills {
		row := store.SkillPutParams{ProjectID: e.ID, Name: name, Revision: e.Revision}
		if skill != nil {
			if row.Body, err = proto.Marshal(skill); err != nil {
				return err
			}
		}
		if err := queries.SkillPut(ctx, row); err != nil {
			return err
		}
	}
	return nil
}

func (e *Edit) saveVectors(ctx context.Context, queries *store.Queries, model string) error {
	if len(e.vectors.NoteIds) == 0 {
		return nil
	}
	e.vectors.ProjectID, e.vectors.Revision, e.vectors.Model = e.ID, e.Revision, model
	return queries.VectorsPut(ctx, e.vectors)
}
