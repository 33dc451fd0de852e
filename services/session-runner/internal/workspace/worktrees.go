package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// worktrees returns the folders of the working tree that a job made with git worktree add, as agents do for their
// helpers. Each is a whole copy of the code, which must not land.
func (w *Workspace) worktrees() (paths []string) {
	registry := filepath.Join(w.Dir, ".git", "worktrees")
	for _, name := range names(registry) {
		record := filepath.Join(registry, name, "gitdir")
		if info, err := os.Lstat(record); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
			continue
		}
		link, _ := os.ReadFile(record)
		dir := filepath.Dir(strings.TrimSpace(string(link)))
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(registry, name, dir)
		}
		if path, within := strings.CutPrefix(dir, w.Dir+"/"); within && w.isFolder(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// saveWorktrees commits the files of each worktree apart from the session's other work.
func (w *Workspace) saveWorktrees(ctx context.Context, work *Work) error {
	for _, path := range w.worktrees() {
		inner, commit := module{Path: path, Commit: w.state.Commit}, ""
		_ = RemoveAll(w.index(inner) + ".lock") // git says so if it stays
		_, err := w.git(ctx, w.in(inner), "read-tree", inner.Commit)
		if err == nil {
			commit, err = w.saveModule(ctx, inner)
		}
		if err = errors.Join(err, RemoveAll(w.index(inner)), RemoveAll(w.index(inner)+".draft")); err != nil {
			return err
		} else if commit != "" {
			work.Others = append(work.Others, commit)
		}
	}
	return nil
}
