package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/ids"
)

// Work is what a session left.
type Work struct {
	// Commit holds the working tree. It is empty if the session changed nothing.
	Commit string
	// Others are the tips of what Commit does not reach: stashes, other branches, abandoned commits.
	Others []string
	// Submodules are those whose files it changed. Each has a commit among Others.
	Submodules []string
}

// Empty says whether there is nothing to save.
func (w Work) Empty() bool { return w.Commit == "" && len(w.Others) == 0 }

// Save commits all that the last session left. Its processes must have gone.
func (w *Workspace) Save(ctx context.Context) (Work, error) {
	work, err := w.save(ctx)
	if err != nil && strings.Contains(strings.ToLower(err.Error()), "permission denied") {
		unlock(w.Dir)
		return w.save(ctx)
	}
	return work, err
}

func (w *Workspace) save(ctx context.Context) (work Work, err error) {
	base := w.state.Commit
	if err := RemoveAll(filepath.Join(w.gitDir(), "index.lock")); err != nil {
		return work, err
	}
	history, err := w.readHistory(ctx)
	if err != nil {
		return work, err
	}
	parents := []string{base}
	if head := history.head; history.parents[head] != nil {
		// Starting from the job's last commit keeps what it chose to track, or not to, against .gitignore.
		if _, err := w.git(ctx, w.withJobObjects(), "read-tree", "-m", "-i", head); err != nil {
			return work, err
		}
		if work.Commit, parents = head, []string{head}; !history.reachedFrom(head)[base] {
			parents = append(parents, base) // it rewrote history
		}
	}
	work.Others = history.otherTips()
	if err := w.saveSubmodules(ctx, &work); err != nil {
		return work, err
	}
	if err := w.saveWorktrees(ctx, &work); err != nil {
		return work, err
	}

	if err := w.stageAll(ctx, w.state.Unsaved && work.Commit == ""); errors.Is(err, errNoChange) && len(parents) == 1 && len(work.Submodules) == 0 {
		return work, nil
	} else if err != nil && !errors.Is(err, errNoChange) {
		return work, err
	}
	work.Commit, err = w.commitIndex(ctx, w.withJobObjects(), git.AutosaveSubject, parents...)
	return work, err
}

func (w *Workspace) commitIndex(ctx context.Context, call gitCall, subject string, parents ...string) (string, error) {
	tree, err := w.git(ctx, call, "write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree, "-m", subject}
	for _, parent := range slices.DeleteFunc(parents, func(parent string) bool { return parent == "" }) {
		args = append(args, "-p", parent)
	}
	return w.git(ctx, call, args...)
}

func (w *Workspace) withJobObjects() gitCall {
	return gitCall{env: []string{
		"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(filepath.Join(w.Dir, ".git", "objects")),
		// What a crash loses here is made again from the working tree, so nothing need wait for the disk.
		"GIT_CONFIG_PARAMETERS='core.fsync=none'",
	}}
}

var errNoChange = errors.New("the index already matches the working tree")

// stageAll makes Houle's index match the working tree. The usual case costs one look at each file. With sinceBase,
// what the index already holds counts as a change too: a save that was cut short put it there.
func (w *Workspace) stageAll(ctx context.Context, sinceBase bool) error {
	result := errNoChange
	for {
		found, err := w.survey(ctx)
		if err != nil {
			return err
		}
		if found.staged && sinceBase {
			result = nil
		}
		if len(found.unwanted) == 0 && len(found.nested) == 0 {
			w.tidy = !found.leftovers && len(w.state.Setup) == 0 && len(w.state.Submodules) == 0
			if len(found.changed) == 0 {
				return result
			}
			return w.updateIndex(ctx, w.withJobObjects(), found.changed, "--add", "--remove", "--replace")
		}
		if len(found.unwanted) > 0 {
			if result = w.updateIndex(ctx, w.withJobObjects(), found.unwanted, "--force-remove"); result != nil {
				return result
			}
		}
		for _, dir := range found.nested { // without its .git, a nested repository is plain files
			if err := os.Rename(filepath.Join(w.Dir, dir, ".git"), filepath.Join(w.gitDir(), "objects", ids.New("nested"))); err != nil {
				return err
			}
		}
	}
}

func (w *Workspace) updateIndex(ctx context.Context, call gitCall, paths []string, options ...string) error {
	call.stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	_, err := w.git(ctx, call, slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
	return err
}

type survey struct {
	changed, nested []string
	// unwanted are copies and nested repositories that the job committed.
	unwanted          []string
	leftovers, staged bool
}

func (w *Workspace) survey(ctx context.Context) (found survey, err error) {
	worktrees := w.worktrees()
	status, err := w.git(ctx, w.withJobObjects(), "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty")
	for _, line := range git.Fields(status) {
		kind, path := line[0], line[2:]
		switch {
		case kind == '!' || kind == '?' && (w.isOurs(filepath.Clean(path)) || slices.Contains(worktrees, filepath.Clean(path))):
			found.leftovers = true
		case kind == '?' && strings.HasSuffix(path, "/"):
			found.nested = append(found.nested, path)
		case kind == '?':
			found.changed = append(found.changed, path)
		default:
			fields := strings.SplitN(path, " ", 8)
			states, baseMode, indexMode, treeMode, blob, path := fields[0], fields[2], fields[3], fields[4], fields[6], fields[7]
			found.staged = found.staged || states[0] != '.'
			const gitlink = "160000"
			newLink := baseMode != gitlink && (indexMode == gitlink || treeMode == gitlink)
			if newLink || states[0] == 'A' && w.isOurs(path) {
				found.unwanted = append(found.unwanted, path)
			} else if states[1] != '.' && (indexMode != treeMode || !w.holds(path, blob)) {
				found.changed = append(found.changed, path)
			}
		}
	}
	return found, err
}
