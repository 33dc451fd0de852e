package learn

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/paths"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/hub"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
)

// manyFiles is the baseline of a folder or a glob, which only counts as changed when nothing is left of it.
const manyFiles = "*"

// checkAnchors follows renames, and marks for review the notes whose code has gone or changed a lot. The change is
// measured from the code as the note knew it, so small ones add up, and undoing them clears the mark.
func (p pass) checkAnchors(ctx context.Context) error {
	if p.FollowedCommit == p.UserCommit || !p.hub.Has(ctx, p.FollowedCommit) {
		return nil
	}
	changes, err := p.hub.Changes(ctx, p.FollowedCommit, p.UserCommit)
	if err != nil {
		return err
	}
	affected, c := map[string]*houlev1.Note{}, &comparison{changes: changes, from: map[string]hub.Change{}, sources: sources{hub: p.hub}}
	err = p.library.Read(ctx, p.ID, func(memory library.Memory) error {
		for _, change := range changes {
			c.from[change.From] = change
			for _, note := range slices.Concat(memory.Notes.On(change.From), memory.Notes.On(change.To)) {
				if change.From != change.To || p.watched(note) {
					affected[note.Id] = note
				}
			}
		}
		return nil
	})
	if err != nil || len(affected) == 0 {
		return err
	}
	if c.tree, err = p.hub.Tree(ctx, p.UserCommit); err != nil {
		return err
	}
	var checked []*houlev1.Note
	for _, old := range affected {
		if note := c.check(ctx, old, p.watched(old)); !proto.Equal(note, old) {
			checked = append(checked, note)
		}
	}
	if c.err != nil || len(checked) == 0 {
		return c.err
	}
	return p.library.Write(ctx, p.ID, func(edit *library.Edit) error {
		for _, result := range checked {
			if note := edit.Note(result.Id); proto.Equal(note.UpdatedAt, result.UpdatedAt) { // or someone has just looked at it
				note.Files, note.Symbols, note.Baselines, note.Review = result.Files, result.Symbols, result.Baselines, result.Review
			}
		}
		return nil
	})
}

// watched leaves out history, which stays true, and notes that are about other code than the user had.
func (p pass) watched(note *houlev1.Note) bool {
	knewOldCode := len(note.Baselines) > 0 || note.UpdatedAt.AsTime().Before(p.SyncedAt)
	return knewOldCode && note.Origin.GetCommit() == "" && !note.Unmerged && !notes.Retired(note)
}

// comparison is the step from one commit to the next.
type comparison struct {
	changes []hub.Change
	from    map[string]hub.Change
	tree    map[string]string
	sources
}

// check returns a copy of a note with its anchors renamed and, if it is watched, judged.
func (c *comparison) check(ctx context.Context, old *houlev1.Note, watched bool) *houlev1.Note {
	note, baselines := proto.CloneOf(old), map[string]string{}
	var findings []string
	for i, anchor := range slices.Concat(old.Files, old.Symbols) {
		file, name := anchor, ""
		if i >= len(old.Files) {
			file, name = notes.SplitSymbol(anchor)
		}
		baseline, finding := cmp.Or(old.Baselines[anchor], c.baseline(file, name)), ""
		file = c.rename(file)
		switch {
		case !watched || baseline == "":
		case name != "":
			file, name, finding = c.judgeSymbol(ctx, baseline, file, name)
		default:
			finding = c.judgeFile(ctx, baseline, file)
		}
		if name == "" {
			anchor, note.Files[i] = file, file
		} else {
			anchor = file + "#" + name
			note.Symbols[i-len(old.Files)] = anchor
		}
		if baseline != "" && (watched || len(old.Baselines) > 0) {
			baselines[anchor] = baseline
		}
		if finding != "" {
			findings = append(findings, anchor+" "+finding)
		}
	}
	if note.Baselines = baselines; watched {
		note.Review = text.List(findings, 5)
	}
	return note
}

// baseline is what an anchor was before this step, if this step is the first to change it.
func (c *comparison) baseline(file, name string) string {
	if blob := c.from[file].OldBlob; blob != "" && name != "" {
		return blob + "#" + name
	} else if blob != "" {
		return blob
	}
	if c.tree[file] == "" && name == "" && slices.ContainsFunc(c.changes, func(change hub.Change) bool {
		return change.OldBlob != "" && paths.Match(file, change.From)
	}) {
		return manyFiles
	}
	return ""
}

// rename returns what a file, or a folder whose files have all left, is called now.
func (c *comparison) rename(anchor string) string {
	if change, ok := c.from[anchor]; ok || c.tree[anchor] != "" {
		return cmp.Or(change.To, anchor)
	}
	for _, change := range c.changes {
		if rest, within := strings.CutPrefix(change.From, anchor+"/"); within && change.From != change.To {
			if folder, same := strings.CutSuffix(change.To, "/"+rest); same && !c.holds(anchor) {
				return folder
			}
		}
	}
	return anchor
}

func (c *comparison) holds(pattern string) bool {
	for file := range c.tree {
		if paths.Match(pattern, file) {
			return true
		}
	}
	return false
}
