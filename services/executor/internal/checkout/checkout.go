// Package checkout reads the user's repository, and adds a branch to it. It changes nothing else there.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Checkout is the user's repository.
type Checkout struct {
	repo git.Repo
}

// At returns the repository whose top folder is top.
func At(top string) Checkout { return Checkout{git.Repo{Dir: top, Users: true}} }

// Top returns the top folder of the repository that holds dir.
func Top(ctx context.Context, dir string) (string, error) {
	top, err := At(dir).repo.Run(ctx, "rev-parse", "--show-toplevel")
	if failure, ok := errors.AsType[*git.Error](err); ok {
		if strings.Contains(failure.Stderr, "not a git repository") {
			return "", rpc.Invalid("%s is not in a git repository: go to one, or make one with `git init` and a first commit.", dir)
		}
		return "", rpc.Invalid("git cannot work in %s: %s", dir, failure.Stderr)
	}
	return top, err
}

// Commit returns the commit that a revision names; "" names the current one.
func (c Checkout) Commit(ctx context.Context, revision string) (string, error) {
	if err := c.refresh(ctx); err != nil {
		return "", err
	}
	commit, err := c.repo.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", cmp.Or(revision, "HEAD")+"^{commit}")
	switch {
	case git.ExitedWith(err, 1) && revision == "":
		return "", rpc.Refused("%s has no commit yet, and a run starts from one: make it with `git add -A && git commit`.", c.Name(ctx))
	case git.ExitedWith(err, 1):
		return "", rpc.Invalid("%q is not a branch, tag or commit of %s.", revision, c.Name(ctx))
	case git.ExitedWith(err, 128):
		return "", rpc.Refused("The project's repository cannot be read (%v). Put it back at %s.", err, c.repo.Dir)
	}
	return commit, err
}

// Branches are a repository's local branches.
type Branches struct {
	// Tips maps each name to its commit.
	Tips map[string]string
	// Default is the commit of the branch that work is merged into, if there is one.
	Default string
	// DefaultName is that branch's name, and Current that of the one checked out. Either may be empty.
	DefaultName, Current string
}

// Branches lists the local branches.
func (c Checkout) Branches(ctx context.Context) (Branches, error) {
	output, err := c.repo.Run(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(HEAD)%(symref)", "refs/heads/", "refs/remotes/origin/HEAD")
	branches, remoteDefault := Branches{Tips: map[string]string{}}, ""
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		if name, isLocal := strings.CutPrefix(fields[0], "refs/heads/"); isLocal {
			if branches.Tips[name] = fields[1]; len(fields) == 3 && fields[2] == "*" {
				branches.Current = name
			}
		} else if len(fields) == 3 {
			remoteDefault = strings.TrimPrefix(fields[2], "refs/remotes/origin/")
		}
	}
	for _, name := range []string{"master", "main", remoteDefault} {
		if tip := branches.Tips[name]; tip != "" {
			branches.Default, branches.DefaultName = tip, name
		}
	}
	return branches, err
}

// Glance lists the branches for a caller that can do without: a remote that doesn't answer soon leaves them as they last
// were, and a repository that has gone has none.
func (c Checkout) Glance(ctx context.Context) Branches {
	soon, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	_ = c.refresh(soon)
	if branches, err := c.Branches(ctx); err == nil {
		return branches
	}
	return Branches{}
}

// Target returns the branch that work begun from a revision is meant for; "" names the current commit.
func (b Branches) Target(revision string) string {
	for _, name := range []string{cmp.Or(revision, b.Current), strings.TrimPrefix(revision, "origin/")} {
		if b.Tips[name] != "" {
			return name
		}
	}
	return b.DefaultName
}

// Identity returns the name and address that the user commits with, or nothing if either is unset.
func (c Checkout) Identity(ctx context.Context) (name, email string) {
	output, _ := c.repo.Run(ctx, "config", "-z", "--get-regexp", `^user\.(name|email)$`)
	settings := map[string]string{}
	for _, setting := range git.Fields(output) {
		key, value, _ := strings.Cut(setting, "\n")
		settings[key] = text.Line(value)
	}
	if settings["user.name"] == "" || settings["user.email"] == "" {
		return "", ""
	}
	return settings["user.name"], settings["user.email"]
}

// Uncommitted returns the paths that differ from the current commit, untracked ones included.
func (c Checkout) Uncommitted(ctx context.Context) ([]string, error) {
	if IsMirror(c.repo.Dir) {
		return nil, nil
	}
	output, err := c.repo.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	paths := git.Fields(output)
	for i, entry := range paths {
		paths[i] = text.Valid(entry[len("XY "):])
	}
	return paths, err
}

// Excludes returns what git ignores here beyond .gitignore: the user's own rules, then the repository's info/exclude.
func (c Checkout) Excludes(ctx context.Context) (rules []byte) {
	if IsMirror(c.repo.Dir) {
		return nil
	}
	usual := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), os.Getenv("HOME")+"/.config") + "/git/ignore"
	own, _ := c.repo.Run(ctx, "config", "--type=path", "--default="+usual, "core.excludesFile")
	local, _ := c.repo.Run(ctx, "rev-parse", "--git-path", "info/exclude")
	for _, file := range []string{own, local} {
		if !filepath.IsAbs(file) {
			file = filepath.Join(c.repo.Dir, file)
		}
		if content, err := os.ReadFile(file); err == nil { // git too goes on without one that it cannot read
			rules = append(append(rules, bytes.TrimPrefix(content, []byte("\ufeff"))...), '\n')
		}
	}
	return rules
}

// maxCopyBytes is for all the files that houle.yaml asks to copy, together.
const maxCopyBytes = 16 << 20

// Read returns files of the checkout. No path or link leads out of it, since a repository's author chose them.
// Those that don't exist come back as missing.
func (c Checkout) Read(paths []string) (files []*houlev1.CopiedFile, missing []string, err error) {
	if len(paths) == 0 || IsMirror(c.repo.Dir) { // whose only files are git's own, and its credential
		return nil, paths, nil
	}
	root, err := os.OpenRoot(c.repo.Dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	room := int64(maxCopyBytes)
	for _, path := range paths {
		info, err := root.Stat(path)
		if errors.Is(err, os.ErrNotExist) {
			missing = append(missing, path)
			continue
		}
		file := &houlev1.CopiedFile{Path: path}
		if err == nil && !info.Mode().IsRegular() {
			err = errors.New("it is not a file")
		} else if err == nil {
			if room -= info.Size(); room < 0 {
				err = fmt.Errorf("the copies pass the limit of %d MiB", maxCopyBytes>>20)
			} else {
				file.Executable = info.Mode()&0o100 != 0
				file.Content, err = root.ReadFile(path)
			}
		}
		if err != nil {
			return nil, nil, rpc.Invalid("houle.yaml asks to copy %s, which cannot be done: %v.", path, err)
		}
		files = append(files, file)
	}
	return files, missing, nil
}
