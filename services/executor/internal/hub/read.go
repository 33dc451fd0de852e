package hub

import (
	"context"
	"strings"

	"github.com/houle-dev/houle/internal/git"
)

// Contains says whether commit is tip or one of its ancestors.
func (h Hub) Contains(ctx context.Context, tip, commit string) (bool, error) {
	_, err := h.Run(ctx, "merge-base", "--is-ancestor", commit, tip)
	if git.ExitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Commits returns the commits that tip has and base has not.
func (h Hub) Commits(ctx context.Context, base, tip string) ([]string, error) {
	output, err := h.Run(ctx, "rev-list", tip, "^"+base)
	return strings.Fields(output), err
}

// Tree returns the hash of a commit's tree.
func (h Hub) Tree(ctx context.Context, commit string) (string, error) {
	return h.Run(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Files returns the paths in a commit.
func (h Hub) Files(ctx context.Context, commit string) ([]string, error) {
	output, err := h.Run(ctx, "ls-tree", "-r", "-z", "--name-only", commit)
	return git.Fields(output), err
}

// Entries returns the files and the submodules of a commit.
func (h Hub) Entries(ctx context.Context, commit string) ([]git.Entry, error) {
	output, err := h.Run(ctx, "ls-tree", "-r", "-z", commit)
	return git.Entries(output), err
}

// Read returns a file of a commit.
func (h Hub) Read(ctx context.Context, commit, path string) (string, error) {
	var content strings.Builder
	err := h.Stream(ctx, nil, &content, "cat-file", "blob", commit+":"+path)
	return content.String(), err
}
