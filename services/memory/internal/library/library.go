// Package library keeps each project's notes and skills in Postgres, and a searchable copy of them in this process.
// Every read first catches up with the database, so replicas agree and a write is seen by the next read.
package library

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/recall"
	"github.com/houle-dev/houle/services/memory/internal/store"
)

// Library is every project's memory.
type Library struct {
	pool *pgxpool.Pool
	// model names the vectors that count. Those of another model are as good as missing.
	model string
	// Changed, if set before the first use, hears of each project whose copy was loaded or has new notes or skills.
	Changed func(projectID string)
	// Written, likewise, hears of each write through this library.
	Written func(projectID string)

	mu     sync.Mutex
	copies map[string]*mirror
}

type mirror struct {
	// writing keeps this process's writers from each holding a connection while they wait for the project's row.
	writing, loading sync.Mutex
	mu               sync.RWMutex
	revision         int64
	notes            *recall.Index
	skills           map[string]*houlev1.Skill
	used             time.Time
}

// Memory is one project's, for the length of a call. Its notes and skills are never changed, so they may be kept.
type Memory struct {
	store.Project
	Notes  *recall.Index
	Skills map[string]*houlev1.Skill
}

// New returns the library in pool's schema.
func New(pool *pgxpool.Pool, model string) *Library {
	return &Library{pool: pool, model: model, copies: map[string]*mirror{}, Changed: func(string) {}, Written: func(string) {}}
}

// Read shows a project's memory to look, which must be quick and must not call the library.
func (l *Library) Read(ctx context.Context, projectID string, look func(Memory) error) error {
	m, project := l.mirror(projectID), store.Project{}
	err := l.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) (err error) {
		queries := store.New(conn)
		if project, err = queries.ProjectGet(ctx, projectID); err != nil {
			return err
		}
		return l.catchUp(ctx, queries, m, projectID, project.Revision)
	})
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	return m.show(project, look)
}

func (m *mirror) show(project store.Project, look func(Memory) error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return look(Memory{project, m.notes, m.skills})
}

// Forget frees the copies of projects that nothing has used since then.
func (l *Library) Forget(since time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.copies, func(_ string, m *mirror) bool { return m.used.Before(since) })
}

func (l *Library) mirror(projectID string) *mirror {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.copies[projectID]
	if m == nil {
		m = &mirror{notes: recall.NewIndex(), skills: map[string]*houlev1.Skill{}}
		l.copies[projectID] = m
	}
	m.used = time.Now()
	return m
}

// catchUp may also read rows above revision. They are read again next time, which does no harm.
func (l *Library) catchUp(ctx context.Context, queries *store.Queries, m *mirror, projectID string, revision int64) error {
	m.loading.Lock()
	defer m.loading.Unlock()
	if m.revision >= revision {
		return nil
	}
	bodies, notesErr := queries.NotesSince(ctx, projectID, m.revision)
	vectors, vectorsErr := queries.VectorsSince(ctx, projectID, m.revision, l.model)
	skills, skillsErr := queries.SkillsSince(ctx, projectID, m.revision)
	if err := errors.Join(notesErr, vectorsErr, skillsErr); err != nil {
		return err
	}
	changed := make([]*houlev1.Note, len(bodies))
	for i, body := range bodies {
		changed[i] = &houlev1.Note{}
		if err := proto.Unmarshal(body, changed[i]); err != nil {
			return err
		}
	}
	slices.SortFunc(changed, func(a, b *houlev1.Note) int { return notes.NewestFirst(b, a) })

	m.mu.Lock()
	defer m.mu.Unlock()
	for _, note := range changed {
		m.notes.Put(note)
	}
	for _, row := range vectors {
		m.notes.SetVector(row.NoteID, row.Digest, recast[int8](row.Vector))
	}
	for _, row := range skills {
		skill := &houlev1.Skill{}
		if err := proto.Unmarshal(row.Body, skill); err != nil {
			return err
		}
		if m.skills[row.Name] = skill; row.Body == nil {
			delete(m.skills, row.Name)
		}
	}
	m.revision = revision
	if len(changed)+len(skills) > 0 {
		l.Changed(projectID)
	}
	return nil
}

func recast[To, From int8 | byte](from []From) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = To(x)
	}
	return to
}
