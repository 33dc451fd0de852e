package hub

import (
	"cmp"
	"context"

	"github.com/houle-dev/houle/services/executor/internal/gates"
)

// Inspect hands a commit's files to look, and returns the first error in reading any.
func (h Hub) Inspect(ctx context.Context, commit string, look func(gates.Tree) error) error {
	files, readErr := h.Files(ctx, commit)
	if readErr != nil {
		return readErr
	}
	err := look(gates.Tree{Files: files, Read: func(path string) string {
		content, err := h.Read(ctx, commit, path)
		readErr = cmp.Or(readErr, err)
		return content
	}})
	return cmp.Or(readErr, err)
}
