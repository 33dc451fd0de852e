package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// Workspace is a working tree that one job at a time uses.
type Workspace struct {
	// Dir is the working tree.
	Dir   string
	pool  *pool
	home  string
	state state
	rules *sandbox.Rules
	// tidy says that the working tree holds just what Houle's index does, so that a reset needn't look at it.
	tidy bool
}

// state outlasts the worker.
type state struct {
	// Commit is what the last reset checked out.
	Commit string
	Copies []string
	// Assets is the commit of the submodules and LFS objects that it had to draw on.
	Assets     string
	Submodules []module
	// Job and Lease are of the last session, and Unsaved says that its work is not yet with the control.
	Job, Lease string
	Unsaved    bool
	// Setup has a digest of the lock files for each set-up command that has run, and Installed what they left.
	Setup     map[string]string
	Installed map[string]stamp
}

func (p *pool) workspace(number int) *Workspace {
	home := filepath.Join(p.dir, strconv.Itoa(number))
	return &Workspace{Dir: filepath.Join(home, "repo"), pool: p, home: home}
}

// Cache is the folder of toolchains' caches, which the pool's jobs share.
func (w *Workspace) Cache() string { return w.pool.Cache() }

// Store is the folder of objects that the job's git must be able to read.
func (w *Workspace) Store() string { return w.pool.store() }

// LastSession returns the job that worked here last, and its lease. Checks are no session.
func (w *Workspace) LastSession() (job, lease string) { return w.state.Job, w.state.Lease }

// HadSession says whether a session's work may be here and nowhere else.
func (w *Workspace) HadSession() bool { return w.state.Unsaved }

// Returning says that the workspace is about to be released, so that it is worth a short wait.
func (w *Workspace) Returning() {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	w.pool.returning[w] = make(chan struct{})
}

// BeginSession records that, from now until Saved, the workspace may hold the only copy of a job's work.
func (w *Workspace) BeginSession(job, lease string) error {
	w.state.Job, w.state.Lease, w.state.Unsaved = job, lease, true
	return w.record()
}

// Saved records that the control has the session's work.
func (w *Workspace) Saved() {
	w.state.Unsaved = false
	if err := w.record(); err != nil { // it would only be saved a second time
		slog.Warn("cannot mark a workspace as saved", "workspace", w.home, "error", err)
	}
}

// Release gives the workspace back to its pool. One with unsaved work is left for the worker's next start.
func (w *Workspace) Release() { w.leave(!w.state.Unsaved) }

// SetAside takes the workspace out of use for good, keeps its files, and returns where.
func (w *Workspace) SetAside() string {
	defer w.leave(false)
	aside := filepath.Join(w.pool.asideDir(w.pool.project), ids.New("workspace"))
	if err := errors.Join(os.MkdirAll(filepath.Dir(aside), 0o700), os.Rename(w.home, aside)); err != nil {
		return w.Dir // no other workspace will get its number
	}
	return filepath.Join(aside, "repo")
}

// Remove deletes a workspace that holds nothing unsaved, and returns how many bytes it held.
func (w *Workspace) Remove() int64 {
	defer w.leave(false)
	_ = os.Remove(w.stateFile()) // first, so that a half-removed tree is never taken for work
	return Free(w.home)
}

func (w *Workspace) leave(reusable bool) {
	w.rules.Close()
	w.rules = nil
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	if w.pool.busy--; reusable {
		w.pool.idle = append(w.pool.idle, w)
	}
	if awaited := w.pool.returning[w]; awaited != nil {
		close(awaited)
		delete(w.pool.returning, w)
	}
}

func (w *Workspace) stateFile() string { return filepath.Join(w.home, "state") }

func (w *Workspace) gitDir() string { return filepath.Join(w.home, "git") }

func (w *Workspace) load() error {
	data, err := os.ReadFile(w.stateFile())
	if errors.Is(err, fs.ErrNotExist) { // no job ever started here
		return RemoveAll(w.home)
	} else if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(&w.state)
}

func (w *Workspace) record() error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(w.state); err != nil {
		return err
	}
	if err := os.WriteFile(w.stateFile()+".new", data.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(w.stateFile()+".new", w.stateFile())
}

// gitCall is a command of Houle's own git, which runs supervised and confined like the job itself.
type gitCall struct {
	// dir is the working tree, if it is a submodule's.
	dir    string
	env    []string
	stdin  io.Reader
	stdout io.Writer
}

// git returns a command's output, without its last line feed.
func (w *Workspace) git(ctx context.Context, call gitCall, args ...string) (string, error) {
	program, err := exec.LookPath("git")
	if err == nil && w.rules == nil {
		w.rules, err = w.pool.confine(w.home)
	}
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	if call.stdout == nil {
		call.stdout = &stdout
	}
	env := append(call.env[:len(call.env):len(call.env)], "GIT_DIR="+w.gitDir(), "GIT_WORK_TREE="+cmp.Or(call.dir, w.Dir)) // the first of a name counts
	exit, err := w.pool.supervisors.Run(ctx, supervisor.Command{
		Args: append([]string{program}, args...), Env: append(env, git.Env()...), Dir: cmp.Or(call.dir, w.Dir), Rules: w.rules,
		Stdin: call.stdin, Stdout: call.stdout, Stderr: &stderr,
	})
	// Git only warns about a folder that it cannot read or a name that it will not store, and either would be lost.
	if complaint := stderr.String(); err == nil && (!exit.Success() || strings.Contains(complaint, "could not open directory") || strings.Contains(complaint, "Ignoring path")) {
		err = &git.Error{Command: args[0], ExitCode: exit.ExitStatus(), Stderr: text.Tail(text.Valid(strings.TrimSpace(complaint)), 2000)}
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}
