package hub

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/houle-dev/houle/internal/git"
)

// Commit makes a commit of the tree of treeish. An empty name leaves Houle as its author.
func (h Hub) Commit(ctx context.Context, treeish, message, name, email string, parents ...string) (string, error) {
	if name != "" {
		h.Env = git.As(name, email)
	}
	args := []string{"commit-tree", treeish + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return h.Feed(ctx, strings.NewReader(message), args...)
}

// KeepCommit makes a commit of Houle's own, and names it.
func (h Hub) KeepCommit(ctx context.Context, name, treeish, message string, parents ...string) (string, error) {
	commit, err := h.Commit(ctx, treeish, message, "", "", parents...)
	if err != nil {
		return "", err
	}
	return commit, h.Keep(ctx, name, commit)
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
	return h.MergeCommits(ctx, onto, squashed)
}

// MergeCommits merges two commits as git merge would.
func (h Hub) MergeCommits(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	output, err := h.Run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	fields := git.Fields(output)
	if err != nil && (!git.ExitedWith(err, 1) || len(fields) == 0) {
		return "", nil, err
	}
	if err != nil && len(fields) == 1 { // some conflicts between renamed folders belong to no file
		return fields[0], []string{"."}, nil
	}
	return fields[0], slices.Compact(fields[1:]), nil
}

// FollowUnions has the merges here keep both sides of the files for which a .gitattributes asks that. In a bare
// repository git reads none from the commits.
func (h Hub) FollowUnions(attributes string) error {
	var rules strings.Builder
	for line := range strings.Lines(attributes) {
		if fields := strings.Fields(line); slices.Contains(fields, "merge=union") {
			rules.WriteString(fields[0] + " merge=union\n")
		}
	}
	file := filepath.Join(h.Dir, "info", "attributes")
	if before, _ := os.ReadFile(file); string(before) == rules.String() {
		return nil
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), renameio.WriteFile(file, []byte(rules.String()), 0o600))
}

// Revert undoes commits of tip, in the order given, and keeps the result under a name.
func (h Hub) Revert(ctx context.Context, name, tip string, commits []string) (result string, conflicts []string, err error) {
	for _, commit := range commits {
		tree, more, err := h.Merge(ctx, tip, commit, commit+"^")
		if err != nil {
			return "", nil, err
		}
		if tip, err = h.KeepCommit(ctx, name, tree, "Revert "+commit, tip); err != nil {
			return "", nil, err
		}
		conflicts = append(conflicts, more...)
	}
	return tip, slices.Compact(slices.Sorted(slices.Values(conflicts))), nil
}

// MergeBase returns the latest commit that two have in common.
func (h Hub) MergeBase(ctx context.Context, one, other string) (string, error) {
	return h.Run(ctx, "merge-base", one, other)
}

// Messages returns the messages of the commits that work has and base has not, oldest first, at most 50.
func (h Hub) Messages(ctx context.Context, base, work string) ([]string, error) {
	output, err := h.Run(ctx, "log", "-z", "--reverse", "--no-merges", "--max-count=50", "--format=%B", work, "^"+base)
	return git.Fields(output), err
}
