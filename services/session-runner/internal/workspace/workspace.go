package workspace

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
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
	// Excludes are the user's ignore rules.
	Excludes []byte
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
