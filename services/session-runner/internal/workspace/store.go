package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/houle-dev/houle/internal/git"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func (p *pool) store() string { return filepath.Join(p.dir, "store") }

// fetch brings a commit into the store, once for all the pool's workspaces.
func (p *pool) fetch(ctx context.Context, from *houlev1.WorkspaceSpec, commit string) error {
	p.fetching.Lock()
	defer p.fetching.Unlock()
	if p.fetched[commit] {
		return nil
	}
	if len(p.fetched) == 0 || len(p.fetched) > 10_000 {
		clear(p.fetched)
		// The refs only shorten later fetches, and a crash may have left them locked.
		if err := errors.Join(os.RemoveAll(filepath.Join(p.store(), "shallow.lock")), removeLocks(filepath.Join(p.store(), "refs")),
			writeFiles(p.store(), skeleton(commit, "bare = true"))); err != nil {
			return err
		}
	}
	store := git.Repo{Dir: p.store()}
	if store.IsUntidy() {
		_ = store.Compact(ctx) // it only saves time and space
	}
	if err := store.FetchFromHub(ctx, from.Hub, from.HubToken, "+"+commit+":refs/recent/"+commit[:1]); err != nil {
		return fmt.Errorf("fetch %.12s from the hub: %w", commit, err)
	}
	p.fetched[commit] = true
	return nil
}

func removeLocks(dir string) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".lock" {
			return os.Remove(path)
		}
		return nil
	})
}
