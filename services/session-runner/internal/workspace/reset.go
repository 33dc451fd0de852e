package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// branch is what a job finds checked out.
const branch = "work"

// jobSettings override the user's own: signing would wait for a passphrase, and collection would outlive the job.
const jobSettings = `logAllRefUpdates = true
[user]
	name = Houle
	email = houle@localhost
[commit]
	gpgSign = false
[tag]
	gpgSign = false
[gc]
	auto = 0
[maintenance]
	auto = false
[submodule]
	active = .`

// Reset leaves the working tree with a spec's commit and copies, what set-up installed, and nothing else.
func (w *Workspace) Reset(ctx context.Context, spec *houlev1.WorkspaceSpec) error {
	if err := w.pool.fetch(ctx, spec, spec.Commit); err != nil {
		return err
	}
	if err := w.pool.fetchAssets(ctx, spec, spec.Assets); err != nil {
		return err
	}
	used := w.state.Commit != ""
	err := w.reset(ctx, spec)
	if err != nil && used && ctx.Err() == nil { // whatever an earlier job broke, a new tree is free of it
		w.rules.Close()
		w.rules, w.state = nil, state{}
		if err = RemoveAll(w.home); err == nil {
			err = w.reset(ctx, spec)
		}
	}
	return err
}

func (w *Workspace) reset(ctx context.Context, spec *houlev1.WorkspaceSpec) error {
	used := w.state.Commit != ""
	tidy := w.tidy || !used
	w.tidy = false
	moreAssets := used && w.state.Assets != spec.Assets
	w.state.Commit, w.state.Assets, w.state.Copies, w.state.Submodules, w.state.Job, w.state.Lease = spec.Commit, spec.Assets, nil, nil, "", ""
	w.state.Excludes = spec.Excludes
	for _, file := range spec.Copies {
		w.state.Copies = append(w.state.Copies, filepath.Clean(file.Path))
	}
	own := w.repository("bare = false")
	own["HEAD"] = spec.Commit + "\n"
	if err := errors.Join(
		os.MkdirAll(w.Dir, 0o755), os.MkdirAll(w.Cache(), 0o755), RemoveAll(filepath.Join(w.Dir, ".git")),
		RemoveAll(filepath.Join(w.gitDir(), "objects")), RemoveAll(filepath.Join(w.gitDir(), "index.lock")), writeFiles(w.gitDir(), own),
	); err != nil {
		return err
	}
	if err := w.checkOut(ctx, used, tidy); err != nil {
		return err
	}
	if moreAssets && w.pool.usesLFS() { // a file may have been left as a pointer
		_, _ = w.git(ctx, gitCall{}, "lfs", "pull") // it fails if one still is, which the run has been told
	}
	if used {
		if err := w.removeInnerRepositories(ctx); err != nil {
			return err
		}
	}
	if err := w.checkOutSubmodules(ctx, w.modules()[0]); err != nil {
		return err
	}
	if !tidy {
		if err := w.removeLeftovers(ctx); err != nil {
			return err
		}
	}
	if w.setupIsStale(spec) {
		w.state.Setup, w.state.Installed = nil, nil
		if err := w.removeLeftovers(ctx); err != nil {
			return err
		}
	}
	err := errors.Join(w.writeCopies(spec.Copies), RemoveAll(filepath.Join(w.gitDir(), "lfs"))) // git-lfs's copies of the store's objects
	for _, m := range w.modules() {
		if err == nil && m.Commit != "" {
			err = w.writeJobRepository(m)
		}
	}
	return err
}

func (w *Workspace) checkOut(ctx context.Context, used, tidy bool) error {
	if used && tidy { // a task often starts from just what the last one left here, and asking is quicker than writing
		if _, err := w.git(ctx, gitCall{}, "diff-index", "--cached", "--quiet", "--ignore-submodules=none", w.state.Commit, "--"); err == nil {
			return nil
		}
	}
	if tidy { // -m trusts the index, where --reset looks at every file
		if _, err := w.git(ctx, gitCall{}, "read-tree", "-m", "-u", w.state.Commit); err == nil {
			return nil
		}
	}
	_, err := w.git(ctx, gitCall{}, "read-tree", "--reset", "-u", w.state.Commit)
	return err
}

// removeInnerRepositories removes each .git in a tracked folder, which git itself never lists.
func (w *Workspace) removeInnerRepositories(ctx context.Context) error {
	dirs, err := w.git(ctx, gitCall{}, "ls-tree", "-r", "-d", "-z", "--name-only", w.state.Commit)
	for _, dir := range git.Fields(dirs) {
		inner := filepath.Join(w.Dir, dir, ".git")
		if _, absent := os.Lstat(inner); absent == nil {
			err = errors.Join(err, RemoveAll(inner))
		}
	}
	return err
}

// repository returns the files of a git folder that borrows its objects from the store.
func (w *Workspace) repository(coreSettings string) map[string]string {
	files := skeleton(w.state.Commit, coreSettings+w.lfsSettings())
	files["objects/info/alternates"] = filepath.Join(w.Store(), "objects") + "\n"
	if shallow, err := os.ReadFile(filepath.Join(w.Store(), "shallow")); err == nil {
		files["shallow"] = string(shallow)
	}
	var excluded strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	for _, path := range w.state.Copies {
		excluded.WriteString("/" + escape.Replace(path) + "\n")
	}
	files["info/exclude"] = string(w.state.Excludes) + excluded.String()
	return files
}

func (w *Workspace) writeJobRepository(m module) error {
	dir, ownIndex := filepath.Join(w.Dir, m.Path, ".git"), w.index(m)
	index, err := os.ReadFile(ownIndex)
	if err != nil {
		return err
	}
	written, err := os.Stat(ownIndex)
	if err != nil {
		return err
	}
	files := w.repository(jobSettings)
	files["refs/heads/"+branch], files["index"], files["hooks/"] = m.Commit+"\n", string(index), ""
	if err := writeFiles(dir, files); err != nil {
		return err
	}
	// By the index's age git knows which files may have changed in the second that it was written.
	return os.Chtimes(filepath.Join(dir, "index"), written.ModTime(), written.ModTime())
}

func (w *Workspace) writeCopies(copies []*houlev1.CopiedFile) error {
	if len(copies) == 0 {
		return nil
	}
	tree, err := os.OpenRoot(w.Dir) // the commit may hold a link that leads outside
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, file := range copies {
		if _, err := tree.Lstat(file.Path); err == nil {
			continue // the commit has a file of that name, and it is the commit that a check must judge
		}
		mode := os.FileMode(0o600)
		if file.Executable {
			mode = 0o700
		}
		if err := errors.Join(tree.MkdirAll(filepath.Dir(file.Path), 0o755), tree.WriteFile(file.Path, file.Content, mode)); err != nil {
			return fmt.Errorf("copy %s: %w", file.Path, err)
		}
	}
	return nil
}
