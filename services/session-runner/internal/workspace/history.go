package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/houle-dev/houle/internal/git"
)

// history is the commits that a job made.
type history struct {
	head    string
	parents map[string][]string
}

func (w *Workspace) readHistory(ctx context.Context) (history, error) {
	found := history{parents: map[string][]string{}}
	dir := filepath.Join(w.Dir, ".git")
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || len(names(filepath.Join(dir, "objects"))) <= 1 {
		return found, nil // only "info", which the reset made
	}
	// The job's own settings could break git, or have it run a program.
	config := filepath.Join(dir, "config")
	if err := errors.Join(RemoveAll(config), os.WriteFile(config, []byte(skeleton(w.state.Commit, "bare = false")["config"]), 0o644)); err != nil {
		return found, err
	}
	call := gitCall{env: []string{"GIT_DIR=" + dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(filepath.Join(w.Store(), "objects"))}}
	listed, err := w.git(ctx, call, "rev-list", "--parents", "--all", "--reflog", "^"+w.state.Commit, "--")
	if err != nil || listed == "" {
		return found, err
	}
	for line := range strings.Lines(listed) {
		commits := strings.Fields(line)
		found.parents[commits[0]] = commits[1:]
	}
	if found.head, err = w.git(ctx, call, "rev-parse", "--verify", "--quiet", "HEAD"); git.ExitedWith(err, 1) {
		err = nil // a branch with no commit yet
	}
	return found, err
}

func (h history) reachedFrom(commits ...string) map[string]bool {
	reached := map[string]bool{}
	for len(commits) > 0 {
		next := commits[0]
		if commits = commits[1:]; !reached[next] {
			reached[next], commits = true, append(commits, h.parents[next]...)
		}
	}
	return reached
}

func (h history) otherTips() []string {
	reached := h.reachedFrom(append(slices.Concat(slices.Collect(maps.Values(h.parents))...), h.head)...)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.parents)), func(commit string) bool { return reached[commit] })
}
