package hub

import (
	"context"
	"errors"
	"strings"

	"github.com/houle-dev/houle/internal/git"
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
