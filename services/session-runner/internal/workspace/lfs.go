package workspace

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// fetchAssets brings the submodules' commits into the store, and lays the LFS objects out there as git-lfs expects.
func (p *pool) fetchAssets(ctx context.Context, from *houlev1.WorkspaceSpec, assets string) error {
	if assets == "" {
		return nil
	}
	if err := p.fetch(ctx, from, assets); err != nil {
		return err
	}
	p.fetching.Lock()
	defer p.fetching.Unlock()
	store := git.Repo{Dir: p.store(), Env: []string{"GIT_DIR=" + p.store(), "GIT_WORK_TREE=" + p.store()}}
	if _, err := store.Run(ctx, "merge-base", "--is-ancestor", assets, "refs/assets"); err != nil {
		_ = os.Remove(filepath.Join(p.store(), "index.lock"))
		if _, err := store.Run(ctx, "read-tree", "--reset", "-u", assets); err != nil {
			return err
		}
		if _, err := store.Run(ctx, "update-ref", "refs/assets", assets); err != nil {
			return err
		}
	}
	if _, err := exec.LookPath("git-lfs"); err != nil && p.usesLFS() {
		return errors.New("The repository uses Git LFS, and git-lfs is not on the PATH of Houle's worker. Install it, then restart Houle with `houle down`.")
	}
	return nil
}

func (p *pool) usesLFS() bool {
	_, err := os.Stat(filepath.Join(p.store(), "lfs", "used"))
	return err == nil
}

// lfsSettings have git-lfs look in the store and nowhere else. A file whose object is not there stays a pointer.
func (w *Workspace) lfsSettings() string {
	if !w.pool.usesLFS() {
		return ""
	}
	return `
[filter "lfs"]
	process = git-lfs filter-process
	clean = git-lfs clean -- %f
	smudge = git-lfs smudge -- %f
	required = true
[lfs]
	skipDownloadErrors = true
	url = ` + strconv.Quote((&url.URL{Scheme: "file", Path: w.Store()}).String())
}

// saveLFS stores as blobs the LFS objects that a session made.
func (w *Workspace) saveLFS(ctx context.Context) (blobs []string, err error) {
	if !w.pool.usesLFS() {
		return nil, nil
	}
	var files strings.Builder
	for _, dir := range []string{w.gitDir(), filepath.Join(w.Dir, ".git")} {
		_ = filepath.WalkDir(filepath.Join(dir, "lfs", "objects"), func(path string, entry fs.DirEntry, err error) error {
			if _, absent := os.Stat(w.Store() + strings.TrimPrefix(path, dir)); err == nil && absent != nil && entry.Type().IsRegular() {
				files.WriteString(path + "\n")
			}
			return nil
		})
	}
	if files.Len() == 0 {
		return nil, nil
	}
	listed, err := w.git(ctx, gitCall{stdin: strings.NewReader(files.String())}, "hash-object", "-w", "--no-filters", "--stdin-paths")
	return strings.Fields(listed), err
}
