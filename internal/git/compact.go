package git

import (
	"context"
	"os"
	"path/filepath"
)

// Compact packs a bare repository's objects and refs. It drops nothing, and others may use the repository meanwhile.
func (r Repo) Compact(ctx context.Context) error {
	if _, err := r.Run(ctx, "repack", "--quiet", "-d", "-n", "--geometric=2", "--no-write-bitmap-index"); err != nil {
		return err
	}
	_, err := r.Run(ctx, "pack-refs", "--all")
	return err
}

// IsUntidy says whether a bare repository has about a thousand loose objects or fifty packs, which slow every command.
func (r Repo) IsUntidy() bool {
	sample, _ := os.ReadDir(filepath.Join(r.Dir, "objects", "17")) // one folder in 256
	packs, _ := os.ReadDir(filepath.Join(r.Dir, "objects", "pack"))
	return len(sample) > 4 || len(packs) > 2*50
}
