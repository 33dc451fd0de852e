package hub

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// ErrTooLarge comes with as much of a patch as was asked for.
var ErrTooLarge = errors.New("the patch is too large")

// Patch returns the difference between two trees, up to limit bytes. options go to git diff-tree.
func (h Hub) Patch(ctx context.Context, from, to string, limit int, options ...string) (string, error) {
	patch := &bounded{room: limit}
	args := append([]string{"diff-tree", "-r", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv"}, options...)
	err := h.Stream(ctx, nil, patch, append(args, from, to)...)
	if patch.room < 0 {
		err = ErrTooLarge
	}
	return patch.content.String(), err
}

// Differing returns the paths that differ between two trees.
func (h Hub) Differing(ctx context.Context, from, to string) ([]string, error) {
	output, err := h.Run(ctx, "diff-tree", "-r", "-z", "--name-only", from, to)
	return git.Fields(output), err
}

// Changes returns the files that each commit changed from its first parent.
func (h Hub) Changes(ctx context.Context, commits []string) (map[string][]*houlev1.FileChange, error) {
	output, err := h.Feed(ctx, strings.NewReader(strings.Join(commits, "\n")+"\n"), "diff-tree", "--stdin", "-r", "-z", "--numstat", "--diff-merges=first-parent")
	changes, commit := map[string][]*houlev1.FileChange{}, ""
	for _, line := range git.Fields(output) {
		if fields := strings.SplitN(line, "\t", 3); len(fields) < 3 {
			commit = line
		} else {
			added, _ := strconv.Atoi(fields[0]) // "-" for a binary file
			removed, _ := strconv.Atoi(fields[1])
			changes[commit] = append(changes[commit], &houlev1.FileChange{Path: text.Valid(fields[2]), Added: int32(added), Removed: int32(removed)})
		}
	}
	return changes, err
}

type bounded struct {
	content strings.Builder
	room    int
}

func (b *bounded) Write(data []byte) (int, error) {
	b.content.Write(data[:min(len(data), b.room)])
	if b.room -= len(data); b.room < 0 {
		return 0, ErrTooLarge
	}
	return len(data), nil
}
