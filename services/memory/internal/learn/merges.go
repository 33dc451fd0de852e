package learn

import (
	"context"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/hub"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
)

const (
	// arrived is the share of some work's changed lines that the default branch must have, which leaves room for
	// what a review alters.
	arrived = 0.8
	// maxAwaited bounds the work that branches which are never merged cause at each sync.
	maxAwaited = 500
)

// noticeMerges clears the unmerged mark of what each task taught, once its changes are on the default branch.
func (p pass) noticeMerges(ctx context.Context) error {
	if p.DefaultCommit == "" || p.DefaultCommit == p.FollowedDefault {
		return nil
	}
	var awaited []*houlev1.Note
	err := p.library.Read(ctx, p.ID, func(memory library.Memory) error {
		for note := range memory.Notes.All() {
			if note.Unmerged && note.Origin.GetCommit() != "" && !notes.Retired(note) {
				awaited = append(awaited, note)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(awaited, notes.NewestFirst)
	merged, err := p.merged(ctx, awaited[:min(len(awaited), maxAwaited)])
	if err != nil || len(merged) == 0 {
		return err
	}
	return p.library.Write(ctx, p.ID, func(edit *library.Edit) error {
		for note := range edit.Notes.All() {
			if note.Unmerged && merged[task{note.Origin.GetPlanId(), note.Origin.GetTaskKey()}] {
				note = edit.Note(note.Id)
				note.Unmerged, note.UpdatedAt = false, timestamppb.New(edit.Now)
			}
		}
		return nil
	})
}

type task struct{ planID, key string }

// merged returns the tasks whose commits, given newest first, the default branch has: as they are, or as changes.
func (p pass) merged(ctx context.Context, commits []*houlev1.Note) (map[task]bool, error) {
	merged, squashed := map[task]bool{}, map[string]bool{}
	for _, note := range commits {
		commit, found := note.Origin.Commit, squashed[note.Origin.Commit]
		if !found && p.hub.Has(ctx, commit) {
			base, err := p.hub.MergeBase(ctx, commit, p.DefaultCommit)
			if found = base == commit; err == nil && !found && base != "" && base != p.DefaultCommit {
				found, err = p.mergedAsChanges(ctx, note, base, squashed)
			}
			if err != nil {
				return nil, err
			}
		}
		if found {
			merged[task{note.Origin.PlanId, note.Origin.TaskKey}] = true
		}
	}
	return merged, nil
}

// mergedAsChanges recognises a rebase, a cherry-pick or a squash. A squash of the branch up to this commit also
// vouches for the earlier ones, even those whose lines a later one replaced: they are added to squashed.
func (p pass) mergedAsChanges(ctx context.Context, note *houlev1.Note, base string, squashed map[string]bool) (bool, error) {
	commit := note.Origin.Commit
	own, err := p.hub.Edits(ctx, commit+"^", commit, nil)
	if err != nil {
		return false, err
	}
	if theirs, err := p.hub.Edits(ctx, base, p.DefaultCommit, note.Files); err != nil || !mostlyIn(additions(own), theirs) {
		return false, err
	}
	whole, err := p.hub.Edits(ctx, base, commit, nil)
	if err != nil {
		return false, err
	}
	theirs, err := p.hub.Edits(ctx, base, p.DefaultCommit, nil)
	if err != nil || !mostlyIn(whole, theirs) {
		return true, err
	}
	earlier, err := p.hub.Unread(ctx, []string{commit}, []string{base}, maxAwaited)
	for _, id := range earlier {
		squashed[id] = true
	}
	return true, err
}

// additions leaves out removed lines if there are others: they may be an earlier task's, which a squash never shows.
func additions(edits map[hub.Edit]int) map[hub.Edit]int {
	added := maps.Clone(edits)
	if maps.DeleteFunc(added, func(edit hub.Edit, _ int) bool { return edit.Removed }); len(added) == 0 {
		return edits
	}
	return added
}

// mostlyIn says whether theirs has most of the edits of ours, in most of its files.
func mostlyIn(ours, theirs map[hub.Edit]int) bool {
	shared, total, files := 0, 0, map[string]bool{}
	for edit, count := range ours {
		shared, total = shared+min(count, theirs[edit]), total+count
		files[edit.File] = files[edit.File] || theirs[edit] > 0
	}
	touched := 0
	for _, found := range files {
		if found {
			touched++
		}
	}
	return total > 0 && float64(shared) >= arrived*float64(total) && float64(touched) >= arrived*float64(len(files))
}
