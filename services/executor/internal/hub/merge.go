package hub

import (
	"context"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/git"
)

// Commit makes a commit of the tree of treeish. An empty name leaves Houle as its author.
func (h Hub) Commit(ctx context.Context, treeish, message, name, email string, parents ...string) (string, error) {
	if name != "" {
		h.Env = []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + email}
	}
	args := []string{"commit-tree", treeish + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return h.Feed(ctx, strings.NewReader(message), args...)
}

// Merge applies the difference between base and work to onto, a descendant of base, without a checkout. Files in
// conflict hold markers in the tree that it returns.
func (h Hub) Merge(ctx context.Context, onto, base, work string) (tree string, conflicts []string, err error) {
	if onto == base {
		tree, err = h.Tree(ctx, work)
		return tree, nil, err
	}
	// The agent may have rewritten history, so only its files count, set squarely on the base.
	squashed, err := h.Commit(ctx, work, "Work to merge", "", "", base)
	if err != nil {
		return "", nil, err
	}
	output, err := h.Run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", onto, squashed)
	fields := git.Fields(output)
	if err != nil && (!git.ExitedWith(err, 1) || len(fields) == 0) {
		return "", nil, err
	}
	if err != nil && len(fields) == 1 { // some conflicts between renamed folders belong to no file
		return fields[0], []string{"."}, nil
	}
	return fields[0], slices.Compact(fields[1:]), nil
}

// Messages returns the messages of the commits that work has and base has not, oldest first, at most 50.
func (h Hub) Messages(ctx context.Context, base, work string) ([]string, error) {
	output, err := h.Run(ctx, "log", "-z", "--reverse", "--no-merges", "--max-count=50", "--format=%B", work, "^"+base)
	return git.Fields(output), err
}
