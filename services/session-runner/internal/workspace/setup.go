package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/houle-dev/houle/internal/git"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// lockFiles decide what a set-up command installs.
var lockFiles = strings.Fields(`go.mod go.sum go.work package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml
	pnpm-workspace.yaml bun.lock bun.lockb .npmrc .nvmrc Cargo.toml Cargo.lock pyproject.toml setup.py setup.cfg poetry.lock uv.lock Pipfile
	Pipfile.lock requirements.txt requirements-dev.txt .python-version Gemfile Gemfile.lock composer.json composer.lock pom.xml
	build.gradle build.gradle.kts gradle.lockfile mix.lock .tool-versions mise.toml .gitmodules`)

// stamp changes whenever its file does: no job can set a file's change time.
type stamp struct {
	Size, Changed int64
	Dir           bool
}

func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return stamp{Dir: true}, err
	}
	return stamp{Size: stat.Size, Changed: stat.Ctim.Nano()}, nil
}

// SetUp runs each of a spec's set-up commands that this workspace has not run with the same lock files, up to the
// first failure. It returns a result for each that it reached.
func (w *Workspace) SetUp(ctx context.Context, spec *houlev1.WorkspaceSpec, run func(*houlev1.Check) (*houlev1.CheckResult, error)) ([]*houlev1.CheckResult, error) {
	var results []*houlev1.CheckResult
	for _, command := range spec.Setup {
		if _, done := w.state.Setup[setupName(command)]; done {
			results = append(results, &houlev1.CheckResult{Check: command, Passed: true})
			continue
		}
		digest := w.digest(command, spec.Copies)
		result, err := run(command)
		if err != nil {
			return results, err
		}
		if results = append(results, result); !result.Passed {
			digest = "failed"
		}
		if w.state.Setup == nil {
			w.state.Setup = map[string]string{}
		}
		w.state.Setup[setupName(command)] = digest
		if err := w.noteInstalled(ctx); err != nil || !result.Passed && !command.MayFail {
			return results, err
		}
	}
	return results, nil
}

func setupName(command *houlev1.Check) string { return command.Dir + "\x00" + command.Command }

// setupIsStale says whether what is installed came from other lock files, or from a command since replaced.
func (w *Workspace) setupIsStale(spec *houlev1.WorkspaceSpec) bool {
	wanted, dirs := map[string]bool{}, map[string]bool{}
	for _, command := range spec.Setup {
		wanted[setupName(command)], dirs[command.Dir] = true, true
	}
	for name, digest := range w.state.Setup {
		dir, command, _ := strings.Cut(name, "\x00")
		if dirs[dir] && !wanted[name] || digest != w.digest(&houlev1.Check{Dir: dir, Command: command}, spec.Copies) {
			return true
		}
	}
	return false
}

// digest covers the lock files, the files that the command names, such as its own script, and the copies.
func (w *Workspace) digest(command *houlev1.Check, copies []*houlev1.CopiedFile) string {
	tree, err := os.OpenRoot(w.Dir)
	if err != nil {
		return ""
	}
	defer tree.Close()
	sum := sha256.New()
	words := strings.FieldsFunc(command.Command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>'\"=", r) })
	for _, dir := range slices.Compact([]string{"", command.Dir}) {
		for _, name := range slices.Concat(lockFiles, words) {
			path := filepath.Join(dir, name)
			if info, err := tree.Stat(path); err != nil || !info.Mode().IsRegular() || w.isInstalled(path) || slices.Contains(w.state.Copies, path) {
				continue
			}
			if file, err := tree.Open(path); err == nil {
				fmt.Fprintln(sum, path)
				_, _ = io.Copy(sum, file)
				_ = file.Close()
			}
		}
	}
	for _, file := range copies {
		if !strings.HasPrefix(file.Path, ".git/") {
			fmt.Fprintln(sum, file.Path, string(file.Content))
		}
	}
	return string(sum.Sum(nil))
}

// isInstalled says whether a file is just as set-up left it.
func (w *Workspace) isInstalled(path string) bool {
	recorded, ok := w.state.Installed[path]
	if !ok {
		return false
	}
	now, err := stampOf(filepath.Join(w.Dir, path))
	return err == nil && now == recorded
}

// isOurs says whether a file is a copy or set-up's, rather than a session's work.
func (w *Workspace) isOurs(path string) bool {
	return slices.Contains(w.state.Copies, path) || w.isInstalled(path)
}

func (w *Workspace) noteInstalled(ctx context.Context) error {
	w.state.Installed = map[string]stamp{}
	err := w.walkUntracked(ctx, func(path string, _ fs.DirEntry) (err error) {
		if slices.Contains(w.state.Copies, path) {
			return nil
		}
		// With its parents, since a later commit may leave one of them untracked.
		for ; path != "." && err == nil && !w.state.Installed[path].Dir; path = filepath.Dir(path) {
			w.state.Installed[path], err = stampOf(filepath.Join(w.Dir, path))
		}
		return err
	})
	if err != nil {
		w.state.Setup, w.state.Installed = nil, nil
		return err
	}
	return w.record()
}

// removeLeftovers removes every untracked file but set-up's. If a job has changed any of those, they go too.
func (w *Workspace) removeLeftovers(ctx context.Context) error {
	for path := range w.state.Installed {
		if !w.isInstalled(path) {
			w.state.Setup, w.state.Installed = nil, nil
			break
		}
	}
	return w.walkUntracked(ctx, func(path string, entry fs.DirEntry) error {
		if _, installed := w.state.Installed[path]; installed {
			return nil
		}
		if err := RemoveAll(filepath.Join(w.Dir, path)); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

// walkUntracked visits each file and folder that Houle's index doesn't hold, ignored or not.
func (w *Workspace) walkUntracked(ctx context.Context, visit func(path string, entry fs.DirEntry) error) error {
	var tops []string
	for _, m := range w.modules() {
		if m.Path != "" && !w.isFolder(m.Path) {
			continue
		}
		listed, err := w.git(ctx, w.in(m), "ls-files", "--others", "--directory", "-z")
		if err != nil {
			return err
		}
		for _, top := range git.Fields(listed) {
			tops = append(tops, filepath.Join(m.Path, top))
		}
	}
	for _, top := range tops {
		err := filepath.WalkDir(filepath.Join(w.Dir, top), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return visit(strings.TrimPrefix(path, w.Dir+"/"), entry)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
