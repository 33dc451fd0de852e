package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/hub"
	"github.com/houle-dev/houle/services/memory/internal/library"
)

const (
	maxCommitText = 2000
	// maxHistory is how many commits one sync reads, the latest first.
	maxHistory = 50000
	// historyBatch keeps each write short, since others wait for it.
	historyBatch = 500
	// maxCommitFiles is past the size at which a commit says anything about one of its files.
	maxCommitFiles = 200
)

// readHistory turns the commits that memory has not seen into context notes.
func (p pass) readHistory(ctx context.Context, progress func(string)) error {
	unread, err := p.hub.Unread(ctx, []string{p.UserCommit, p.DefaultCommit}, []string{p.FollowedCommit, p.FollowedDefault}, maxHistory)
	if err != nil || len(unread) == 0 {
		return err
	}
	// A commit that was rebased or amended has a new id, but keeps its author, date, subject and files.
	known := map[string]bool{}
	identity := func(note *houlev1.Note) string {
		return fmt.Sprint(note.CreatedAt.Seconds, note.Author, note.Title, note.Files)
	}
	err = p.library.Read(ctx, p.ID, func(memory library.Memory) error {
		for note := range memory.Notes.All() {
			if note.Origin.GetCommit() != "" {
				known[identity(note)] = true
			}
		}
		return nil
	})
	renamed := map[string]string{}
	for done := 0; done < len(unread) && err == nil; done += historyBatch {
		progress(fmt.Sprintf("%d of %d commits", done, len(unread)))
		var commits []hub.Commit
		if commits, err = p.hub.Commits(ctx, unread[done:min(done+historyBatch, len(unread))]); err != nil {
			return err
		}
		err = p.library.Write(ctx, p.ID, func(edit *library.Edit) error {
			for _, commit := range commits {
				note := commitNote(commit.ID, commit.Message, presentNames(commit.Changes, renamed))
				note.Author, note.CreatedAt = commit.Author, timestamppb.New(commit.Written)
				if err := fit(note); err != nil {
					return err
				}
				if edit.Notes.Get(note.Id) == nil && !known[identity(note)] {
					edit.Put(note)
				}
			}
			return nil
		})
	}
	return err
}

// presentNames returns what a commit's files are called now. Commits come newest first, and add to renamed.
func presentNames(changes []hub.Change, renamed map[string]string) (files []string) {
	for _, change := range changes {
		files = append(files, cmp.Or(renamed[change.To], change.To))
	}
	for i, change := range changes {
		if change.From != change.To {
			renamed[change.From] = files[i]
		}
	}
	return slices.Clip(files[:min(len(files), maxCommitFiles)])
}

// commitNote describes a commit. Its key is the same whether a run or the history brings it.
func commitNote(commit, message string, files []string) *houlev1.Note {
	subject, body, _ := strings.Cut(strings.TrimSpace(text.Valid(message)), "\n")
	var kept []string
	for line := range strings.Lines(body) {
		if !isTrailer(line) {
			kept = append(kept, line)
		}
	}
	return &houlev1.Note{
		Key: commit[:min(len(commit), 12)], Kind: houlev1.NoteKind_NOTE_KIND_CONTEXT, Files: files,
		Title: subject, Text: text.Head(strings.TrimSpace(strings.Join(kept, "")), maxCommitText),
		Origin: &houlev1.NoteOrigin{Commit: commit},
	}
}

// isTrailer recognises the lines that say who and where rather than what.
func isTrailer(line string) bool {
	name, _, found := strings.Cut(strings.ToLower(line), ": ")
	return found && !strings.Contains(name, " ") && (strings.HasSuffix(name, "-by") || strings.HasPrefix(name, "houle-") || name == "change-id")
}
