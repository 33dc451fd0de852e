package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/houle-dev/houle/internal/git"
)

// module is a working tree with an index of its own: a submodule, or with no path the workspace's top.
type module struct {
	Path string
	// Commit is empty for a submodule that the hub lacks.
	Commit string
	// Nested says that it is a submodule's submodule.
	Nested bool
}

// modules returns the top, then the submodules, parents first.
func (w *Workspace) modules() []module {
	return append([]module{{Commit: w.state.Commit}}, w.state.Submodules...)
}

func (w *Workspace) index(m module) string {
	if m.Path == "" {
		return filepath.Join(w.gitDir(), "index")
	}
	return filepath.Join(w.gitDir(), fmt.Sprintf("index-%x", sha256.Sum256([]byte(m.Path))))
}

// in returns a call that works on a module.
func (w *Workspace) in(m module) gitCall {
	return gitCall{dir: filepath.Join(w.Dir, m.Path), env: []string{"GIT_INDEX_FILE=" + w.index(m)}}
}

// inDraft is in, with a copy of the module's index. A link keeps that index's age, by which git knows that a file of
// the same size and second may still have changed; git replaces an index rather than write to it.
func (w *Workspace) inDraft(m module) (gitCall, error) {
	call, draft := w.in(m), w.index(m)+".draft"
	call.env = []string{"GIT_INDEX_FILE=" + draft, "GIT_CONFIG_PARAMETERS='core.fsync=none'"}
	return call, errors.Join(RemoveAll(draft+".lock"), RemoveAll(draft), os.Link(w.index(m), draft))
}

// checkOutSubmodules fills the submodules of a module that has just been checked out, and theirs, from the store.
func (w *Workspace) checkOutSubmodules(ctx context.Context, parent module) error {
	if _, absent := os.Lstat(filepath.Join(w.Dir, parent.Path, ".gitmodules")); absent != nil || parent.Commit == "" {
		return nil
	}
	listed, err := w.git(ctx, gitCall{}, "ls-tree", "-r", "-z", parent.Commit)
	if err != nil {
		return err
	}
	for _, entry := range slices.DeleteFunc(git.Entries(listed), func(entry git.Entry) bool { return !entry.IsSubmodule() }) {
		inner, tree := module{Path: filepath.Join(parent.Path, entry.Path), Commit: entry.Object, Nested: parent.Path != ""}, entry.Object
		if _, err := w.git(ctx, gitCall{}, "cat-file", "-e", inner.Commit); git.ExitedWith(err, 1) {
			inner.Commit, tree = "", "--empty"
		}
		if !w.isFolder(inner.Path) {
			return fmt.Errorf("the submodule %s is not a folder", inner.Path)
		}
		w.state.Submodules = append(w.state.Submodules, inner)
		if err := errors.Join(RemoveAll(w.index(inner)+".lock"), RemoveAll(filepath.Join(w.Dir, inner.Path, ".git"))); err != nil {
			return err
		}
		if _, err := w.git(ctx, w.in(inner), "read-tree", "--reset", "-u", tree); err != nil {
			return err
		}
		if err := w.checkOutSubmodules(ctx, inner); err != nil {
			return err
		}
	}
	return nil
}

// isFolder says whether a path of the working tree is a folder that no link leads to.
func (w *Workspace) isFolder(path string) bool {
	resolved, err := filepath.EvalSymlinks(filepath.Join(w.Dir, path) + "/.")
	return err == nil && resolved == filepath.Join(w.Dir, path)
}

// saveSubmodules commits what a session changed in each submodule, apart from its other work: that cannot land,
// since the commit would exist nowhere but here.
func (w *Workspace) saveSubmodules(ctx context.Context, work *Work) error {
	for _, inner := range w.state.Submodules {
		if !w.isFolder(inner.Path) {
			continue
		}
		// Without its .git, a submodule looks unchanged from outside, wherever its HEAD has gone.
		if err := errors.Join(RemoveAll(w.index(inner)+".lock"), RemoveAll(filepath.Join(w.Dir, inner.Path, ".git"))); err != nil {
			return err
		}
	}
	for _, inner := range w.state.Submodules {
		commit, err := w.saveModule(ctx, inner)
		if err != nil {
			return err
		} else if commit == "" {
			continue
		}
		work.Others, work.Submodules = append(work.Others, commit), append(work.Submodules, inner.Path)
		if !inner.Nested && inner.Commit != "" { // the session may have committed a link to its own commit
			if _, err := w.git(ctx, w.withJobObjects(), "update-index", "--add", "--replace", "--cacheinfo", "160000", inner.Commit, inner.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// saveModule commits what differs from a module's index, if anything does.
func (w *Workspace) saveModule(ctx context.Context, inner module) (commit string, err error) {
	if !w.isFolder(inner.Path) {
		return "", nil
	}
	listed, err := w.git(ctx, w.in(inner), "ls-files", "--modified", "--others", "--exclude-standard", "-z")
	if err != nil {
		return "", err
	}
	changed := slices.DeleteFunc(git.Fields(listed), func(path string) bool { return w.isOurs(filepath.Join(inner.Path, path)) })
	if len(changed) == 0 {
		return "", nil
	}
	call, err := w.inDraft(inner) // so that a save which is cut short leaves the next one as much to find
	if err == nil {
		err = w.updateIndex(ctx, call, changed, "--add", "--remove", "--replace")
	}
	if err != nil {
		return "", err
	}
	return w.commitIndex(ctx, call, "Save the changes in "+inner.Path, inner.Commit)
}
