// Package chores does background work one project at a time, and tells how it is going.
package chores

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/text"
)

// Work brings one project up to date. It finds out for itself what there is to do, so it can always be repeated.
type Work func(ctx context.Context, projectID string, progress func(string)) error

// Queue is one kind of chore.
type Queue struct {
	name string
	work Work
	wake chan struct{}

	mu      sync.Mutex
	waiting []string
	states  map[string]*state
}

type state struct {
	progress, problem string
	pause             time.Duration
	retry             *time.Timer
}

// New returns a queue whose name says what it does: "reading history".
func New(name string, work Work) *Queue {
	return &Queue{name: name, work: work, wake: make(chan struct{}, 1), states: map[string]*state{}}
}

// Add asks for the work to be done once more for a project. After a failure, that is when its pause is over.
func (q *Queue) Add(projectID string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.states[projectID] == nil {
		q.states[projectID] = &state{}
	}
	if q.states[projectID].retry == nil && !slices.Contains(q.waiting, projectID) {
		q.waiting = append(q.waiting, projectID)
		select {
		case q.wake <- struct{}{}:
		default:
		}
	}
}

// Run works until ctx ends.
func (q *Queue) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		projectID, s := q.next()
		if s == nil {
			select {
			case <-ctx.Done():
			case <-q.wake:
			}
			continue
		}
		err := q.work(ctx, projectID, func(progress string) {
			q.mu.Lock()
			defer q.mu.Unlock()
			s.progress = ": " + progress
		})
		if ctx.Err() == nil {
			q.finish(projectID, s, err)
		}
	}
	return nil
}

func (q *Queue) next() (string, *state) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return "", nil
	}
	projectID := q.waiting[0]
	q.waiting = q.waiting[1:]
	return projectID, q.states[projectID]
}

func (q *Queue) finish(projectID string, s *state, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err == nil {
		if s.problem, s.pause = "", 0; !slices.Contains(q.waiting, projectID) {
			delete(q.states, projectID)
		}
		return
	}
	s.problem, s.pause = q.name+": "+text.Line(err.Error()), min(max(2*s.pause, time.Second), 15*time.Minute)
	slog.Warn("memory could not finish "+q.name, "project", projectID, "error", s.problem, "retry", s.pause)
	q.waiting = slices.DeleteFunc(q.waiting, func(id string) bool { return id == projectID })
	s.retry = time.AfterFunc(s.pause, func() {
		q.mu.Lock()
		s.retry = nil
		q.mu.Unlock()
		q.Add(projectID)
	})
}

// Status says what is under way and what last failed, for one project or, with "", for all.
func (q *Queue) Status(projectID string) (underWay, problems []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(q.states)) {
		switch s := q.states[id]; {
		case projectID != "" && id != projectID:
		case s.retry != nil:
			problems = append(problems, s.problem)
		default:
			underWay = append(underWay, q.name+s.progress)
		}
	}
	return underWay, problems
}
