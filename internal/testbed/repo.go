package testbed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/git"
)

// Files maps paths to contents.
type Files = map[string]string

// Repo is a git repository that fails its test when a command does.
type Repo struct {
	Dir string
	t   testing.TB
}

// NewRepo returns a repository on the branch main, with one commit that holds files.
func NewRepo(t testing.TB, files Files) Repo {
	t.Helper()
	repo := Repo{t.TempDir(), t}
	repo.Git("init", "--quiet", "--initial-branch=main")
	repo.Commit("Start", files)
	return repo
}

// Git runs a command and returns its output.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	output, err := git.Repo{Dir: r.Dir}.Run(r.t.Context(), args...)
	Must(r.t, err)
	return output
}

// Write puts files in the working tree. Those that start with "#!" are executable.
func (r Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(r.Dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		Must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(r.t, os.WriteFile(path, []byte(content), mode))
	}
}

// Commit writes files, commits the whole working tree and returns the commit.
func (r Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}
