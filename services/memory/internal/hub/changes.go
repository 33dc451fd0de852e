package hub

import (
	"context"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
)

// Change is what became of one file. A blob is empty on the side where there is no regular file.
type Change struct{ From, To, OldBlob, NewBlob string }

// Changes compares two commits. A file that was renamed is one change.
func (h Hub) Changes(ctx context.Context, from, to string) ([]Change, error) {
	output, err := h.repo.Run(ctx, "diff-tree", "-r", "-z", "--find-renames", "--end-of-options", from, to)
	changes, _ := readChanges(git.Fields(output))
	return changes, err
}

// readChanges reads git's raw format, and returns what follows it.
func readChanges(fields []string) (changes []Change, rest []string) {
	for len(fields) > 1 && strings.HasPrefix(strings.TrimPrefix(fields[0], "\n"), ":") {
		about, names := strings.Fields(strings.TrimLeft(fields[0], "\n:")), 1
		if strings.HasPrefix(about[4], "R") {
			names = 2
		}
		change := Change{From: text.Valid(fields[1]), To: text.Valid(fields[names])}
		change.OldBlob = regularBlob(about[0], about[2])
		change.NewBlob = regularBlob(about[1], about[3])
		changes, fields = append(changes, change), fields[1+names:]
	}
	return changes, fields
}

// Edit is a line added to a file or removed from it.
type Edit struct {
	File, Line string
	Removed    bool
}

// Edits counts the lines added to and removed from each file between two commits, blank ones and indentation aside.
// A file that changes in no line, such as a binary one, counts once, for its new content. With no paths, all count.
func (h Hub) Edits(ctx context.Context, from, to string, paths []string) (map[Edit]int, error) {
	patch, err := h.repo.Run(ctx, append([]string{"diff-tree", "-r", "-p", "-U0", "--full-index", "--no-renames", "--end-of-options", from, to, "--"}, paths...)...)
	edits := map[Edit]int{}
	for file := range strings.SplitSeq("\n"+patch, "\ndiff --git ") {
		header, hunks, _ := strings.Cut(file, "\n@@")
		name, _, _ := strings.Cut(header, "\n")
		counted := false
		for line := range strings.Lines(hunks) {
			if content := strings.TrimSpace(line[1:]); content != "" && (line[0] == '+' || line[0] == '-') {
				edits[Edit{name, content, line[0] == '-'}]++
				counted = true
			}
		}
		if !counted && name != "" {
			_, blobs, _ := strings.Cut(header, "\nindex ")
			_, blob, _ := strings.Cut(blobs, "..")
			edits[Edit{File: name, Line: blob[:min(len(blob), 40)]}]++
		}
	}
	return edits, err
}
