// Package learn keeps memory current without calling a model: it writes back what runs did, turns git history into
// notes, and notices when the code has moved from under a note.
package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
)

const (
	// together is how many of a brief's notes, the most relevant first, are drawn closer.
	together = 8
	// maxDecisionFiles keeps a decision from being attached to the whole of a sweeping change.
	maxDecisionFiles = 50
)

// WriteBack records an event of a run. Each note's key comes from the event, so a repeat changes nothing.
func WriteBack(edit *library.Edit, event *houlev1.Event) error {
	at := event.At.AsTime()
	switch kind := event.Kind.(type) {
	case *houlev1.Event_TaskLanded:
		return taskLanded(edit, kind.TaskLanded, at)
	case *houlev1.Event_TaskFailed:
		return taskFailed(edit, kind.TaskFailed, at)
	case *houlev1.Event_RunEnded:
		return runEnded(edit, kind.RunEnded, at)
	case *houlev1.Event_WorkDiscarded:
		Discard(edit, kind.WorkDiscarded, at)
	}
	return nil
}

func taskLanded(edit *library.Edit, task *houlev1.TaskLanded, at time.Time) error {
	note := commitNote(task.Commit, cmp.Or(task.Message, task.Title), task.Files)
	if task.Commit == "" {
		note.Key = "task-" + task.RunId + "-" + task.TaskKey
	}
	if edit.Notes.Get(note.Key).GetOrigin().GetRunId() != "" {
		return nil
	}
	if summary := strings.TrimSpace(task.Summary); !strings.Contains(note.Text, summary) {
		note.Text += "\n\n" + text.Head(summary, maxCommitText)
	}
	note.Author, note.Unmerged = "houle", task.Commit != ""
	note.Origin = &houlev1.NoteOrigin{RunId: task.RunId, PlanId: task.PlanId, TaskKey: task.TaskKey, Commit: task.Commit}
	if err := record(edit, note, at); err != nil {
		return err
	}
	for _, lesson := range edit.Notes.OfPlan(task.PlanId) {
		if lesson.Origin.GetPlanId() == task.PlanId && lesson.Origin.TaskKey == task.TaskKey && lesson.Origin.Commit == "" && lesson.Id != note.Id {
			attach(edit.Note(lesson.Id), note, at)
		}
	}
	useTogether(edit, task.NoteIds, at)
	return nil
}

// attach ties what a task's agent wrote, or an earlier failure of it, to the commit that the task became.
func attach(lesson, commit *houlev1.Note, at time.Time) {
	notes.Link(lesson, commit, houlev1.NoteLinkKind_NOTE_LINK_KIND_RELATED, 0.7, at)
	lesson.Unmerged = lesson.Unmerged && commit.Unmerged
	if lesson.Kind == houlev1.NoteKind_NOTE_KIND_DECISION || len(notes.Paths(lesson)) == 0 {
		for _, file := range commit.Files {
			if len(lesson.Files) < maxDecisionFiles && !slices.Contains(lesson.Files, file) {
				lesson.Files = append(lesson.Files, file)
			}
		}
	}
}

func useTogether(edit *library.Edit, ids []string, at time.Time) {
	var used []*houlev1.Note
	for _, id := range ids {
		if note := edit.Note(id); note != nil && !slices.Contains(used, note) {
			notes.Use(note, at)
			used = append(used, note)
		}
	}
	used = used[:min(len(used), together)]
	for i, note := range used {
		for _, other := range used[:i] {
			notes.DrawCloser(note, other, at)
		}
	}
	for _, note := range used {
		for _, id := range notes.Surplus(note) {
			notes.Unlink(note, cmp.Or(edit.Note(id), &houlev1.Note{Id: id}))
		}
	}
}

func taskFailed(edit *library.Edit, task *houlev1.TaskFailed, at time.Time) error {
	files, _ := notes.CleanPaths(task.Files) // a declared path that is outside the repository anchors nothing
	return record(edit, &houlev1.Note{
		Key: "failure-" + task.RunId + "-" + task.TaskKey, Kind: houlev1.NoteKind_NOTE_KIND_GOTCHA, Author: "houle",
		Title: "A task failed: " + task.Title, Text: ends(task.Error, 4000), Files: files,
		Origin: &houlev1.NoteOrigin{RunId: task.RunId, PlanId: task.PlanId, TaskKey: task.TaskKey, Failure: true},
	}, at)
}

// ends keeps the start of an error, which names the check, and its end, where tools put the cause.
func ends(message string, size int) string {
	if len(message) <= size {
		return message
	}
	return text.Head(message, size/4) + "\n" + text.Tail(message, size*3/4)
}

func runEnded(edit *library.Edit, run *houlev1.RunEnded, at time.Time) error {
	outcome := houlev1.Word(run.State)
	story := fmt.Sprintf("%s\n\nOutcome: %s, with %s landed", text.Head(run.Goal, 4000), outcome, text.Count(run.Landed, "task"))
	if run.Usage != nil && run.Usage.CostUsd != nil {
		story += fmt.Sprintf(", for $%.2f", run.Usage.GetCostUsd())
	}
	story += ". " + text.Head(run.Reason, 1000)
	for _, failure := range run.Failures {
		story += "\n- " + text.Head(text.Line(failure), 250)
	}
	return record(edit, &houlev1.Note{
		Key: "episode-" + run.RunId, Kind: houlev1.NoteKind_NOTE_KIND_EPISODE, Author: "houle", Title: run.Title, Text: story,
		Origin: &houlev1.NoteOrigin{RunId: run.RunId, PlanId: run.PlanId},
		Episode: &houlev1.Episode{
			Request: cmp.Or(run.Goal, run.Title), Path: run.Transitions, Outcome: run.State, Reason: run.Reason,
			Landed: run.Landed, Failures: run.Failures, Usage: run.Usage, Branch: run.Branch,
		},
	}, at)
}

// record stores a note that Houle wrote. A later event under the same key, as when a resumed run ends again,
// changes what the note says and keeps what has become of it.
func record(edit *library.Edit, note *houlev1.Note, at time.Time) error {
	note.CreatedAt, note.UpdatedAt = timestamppb.New(at), timestamppb.New(at)
	if err := fit(note); err != nil {
		return err
	}
	switch old := edit.Notes.Get(note.Id); {
	case old == nil:
		edit.Put(note)
	case old.UpdatedAt.AsTime().Before(at) || old.Origin.GetRunId() == "":
		old = edit.Note(note.Id)
		old.Title, old.Text, old.Files, old.Episode = note.Title, note.Text, note.Files, note.Episode
		old.Origin, old.UpdatedAt = note.Origin, note.UpdatedAt
	}
	return nil
}

// fit cuts a note that Houle wrote down to the limits, since nobody is there to be refused.
func fit(note *houlev1.Note) error {
	note.Key = text.Head(note.Key, 400)
	note.Title = cmp.Or(text.Head(text.Line(note.Title), notes.MaxTitle-1), "(untitled)")
	note.Text = text.Head(text.Valid(note.Text), notes.MaxText-1)
	note.Files = slices.DeleteFunc(slices.Clone(note.Files[:min(len(note.Files), notes.MaxFiles)]), func(file string) bool {
		_, err := notes.CleanPaths([]string{file})
		return err != nil || len(file) > notes.MaxPath
	})
	return notes.Prepare(note, time.Now())
}

// Discard invalidates what work taught until then, if it never reached the default branch, and returns how many
// notes that was. A task's notes go whichever run of its plan wrote them.
func Discard(edit *library.Edit, work *houlev1.WorkDiscarded, at time.Time) (count int32) {
	for note := range edit.Notes.All() {
		origin := note.Origin
		if !note.Unmerged || origin == nil || notes.Retired(note) || note.CreatedAt.AsTime().After(at) || note.ConfirmedAt.AsTime().After(at) {
			continue
		}
		named := slices.Contains(work.TaskKeys, origin.TaskKey)
		if origin.RunId == work.RunId && (named || len(work.TaskKeys) == 0) || origin.PlanId == work.PlanId && named {
			notes.Invalidate(edit.Note(note.Id), "The work that it came from was discarded.", at)
			count++
		}
	}
	return count
}
