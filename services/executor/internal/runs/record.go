// Package runs holds the rules of a run as pure functions of what is stored: its lifecycle, the status of its
// tasks, and what to do next.
package runs

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// The states of an attempt, by shorter names.
const (
	Working     = houlev1.AttemptState_ATTEMPT_STATE_WORKING
	Stopping    = houlev1.AttemptState_ATTEMPT_STATE_STOPPING
	Queued      = houlev1.AttemptState_ATTEMPT_STATE_QUEUED
	Landed      = houlev1.AttemptState_ATTEMPT_STATE_LANDED
	Rejected    = houlev1.AttemptState_ATTEMPT_STATE_FAILED
	SentBack    = houlev1.AttemptState_ATTEMPT_STATE_SENT_BACK
	Unreported  = houlev1.AttemptState_ATTEMPT_STATE_UNREPORTED
	Interrupted = houlev1.AttemptState_ATTEMPT_STATE_INTERRUPTED
)

// Record is all that the executor stores of a run.
type Record struct {
	*houlev1.Run
	Private
	// Attempts are in the order that they began.
	Attempts []*houlev1.Attempt
	// Events are what the changes made to this copy will announce once it is stored.
	Events []*houlev1.Event
}

// Private is the part of a run that the API does not show. It is stored as JSON.
type Private struct {
	// Checkout is the top folder of the user's repository.
	Checkout      string   `json:"checkout"`
	EnvironmentID string   `json:"environmentId"`
	Trace         string   `json:"trace,omitempty"`
	Author        Author   `json:"author"`
	Copies        []string `json:"copies,omitempty"`
	// Excludes are the user's ignore rules from outside the repository's files.
	Excludes []byte `json:"excludes,omitempty"`
	// Hooks are the files with which a workspace runs the repository's commit hooks.
	Hooks []*houlev1.CopiedFile `json:"hooks,omitempty"`
	// Template is houle.yaml's for commit messages.
	Template string `json:"template,omitempty"`
	// Shell is what signing and pushing need of the user's environment.
	Shell map[string]string `json:"shell,omitempty"`
	// Chosen are the kinds of gate that houle.yaml sets or turns off, which detection leaves alone.
	Chosen []houlev1.CheckKind `json:"chosen,omitempty"`
	// Settled are the tasks that were finished before the run began.
	Settled []string `json:"settled,omitempty"`
	// Skipped is why a person gave each task up.
	Skipped map[string]string `json:"skipped,omitempty"`
	// Held is who has taken each task over.
	Held map[string]string `json:"held,omitempty"`
	// Messages are what people told each task's agent.
	Messages map[string][]Message `json:"messages,omitempty"`
	// Published is the commit that the user's repository last received.
	Published string `json:"published,omitempty"`
}

// Author is whose name landed commits carry. Empty means Houle's.
type Author struct {
	Name  string `json:"name"`
	Email string `json:"email"`
	Signs bool   `json:"signs,omitempty"`
}

// Message is something that a person told a task's agent.
type Message struct {
	Text string `json:"text"`
	// After is the number of the task's latest attempt at the time.
	After int32 `json:"after"`
	// Steered says that it was sent to that attempt's running session.
	Steered bool `json:"steered,omitempty"`
}

// Defaults returns the options of a run for which nobody has chosen any.
func Defaults() *houlev1.RunOptions {
	return &houlev1.RunOptions{
		Parallel: new(int32(4)), Pace: houlev1.Pace_PACE_WAVES, Retries: new(int32(1)), BriefTokens: new(int32(8000)),
		Timeout: durationpb.New(time.Hour), CheckTimeout: durationpb.New(30 * time.Minute),
		Guard: &houlev1.GuardSettings{Inactivity: durationpb.New(180 * time.Second), Repeats: new(int32(3))},
	}
}

// Attempt returns the attempt with that id, or nil.
func (r *Record) Attempt(id string) *houlev1.Attempt {
	if i := slices.IndexFunc(r.Attempts, func(a *houlev1.Attempt) bool { return a.Id == id }); i >= 0 {
		return r.Attempts[i]
	}
	return nil
}

// AttemptsAt returns a task's attempts, oldest first.
func (r *Record) AttemptsAt(key string) []*houlev1.Attempt {
	return Filter(r.Attempts, func(a *houlev1.Attempt) bool { return a.TaskKey == key })
}

// Amendment returns the sync or the drop with that key, or nil.
func (r *Record) Amendment(key string) *houlev1.Amendment {
	return Last(Filter(r.Amendments, func(a *houlev1.Amendment) bool { return a.Key == key }))
}

// Sessions returns the attempts whose session has not ended.
func (r *Record) Sessions() []*houlev1.Attempt {
	return Filter(r.Attempts, hasSession)
}

func hasSession(attempt *houlev1.Attempt) bool {
	return attempt.GetState() == Working || attempt.GetState() == Stopping
}

// Warn adds to what the run's report tells the user, once.
func (r *Record) Warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" && !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
}

// Announce queues an event about the run's project.
func (r *Record) Announce(event *houlev1.Event) {
	event.ProjectId = r.ProjectId
	r.Events = append(r.Events, event)
}

// Filter returns the items to keep, in a new slice.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Last returns the last item, or nil.
func Last[T any](items []*T) *T {
	if len(items) == 0 {
		return nil
	}
	return items[len(items)-1]
}
