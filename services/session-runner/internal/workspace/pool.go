// Package workspace keeps the folders that jobs work in: it resets them to a commit, and saves what a job left.
//
// Houle's own git never trusts the .git folder that a job can write. It has another beside the working tree, and
// the job's is made anew by each reset. Both borrow objects from their pool's store, which no job can write:
//
//	PROJECT/KIND/store/      commits fetched from the hub
//	PROJECT/KIND/cache/      toolchains' caches
//	PROJECT/KIND/N/repo/     the working tree, and the job's .git
//	PROJECT/KIND/N/git/      Houle's index
//	PROJECT/KIND/N/state     who used it last, and what set-up installed
package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// Kind keeps agents and checks apart: they share no file.
type Kind string

const (
	Agents Kind = "agents"
	Checks Kind = "checks"
)

// Pools are all the workspaces under one folder.
type Pools struct {
	root        string
	supervisors *supervisor.Pool
	// hidden is what git may not read while it works on a job's files.
	hidden []string

	mu    sync.Mutex
	pools map[string]*pool
}

type pool struct {
	*Pools
	project, dir string
	kind         Kind
	// Guarded by Pools.mu.
	idle       []*Workspace
	returning  map[*Workspace]chan struct{}
	busy, last int

	fetching sync.Mutex
	fetched  map[string]bool
}

// Open finds the workspaces under root. Those that hold unsaved work are returned taken.
func Open(root string, supervisors *supervisor.Pool, hidden []string) (pools *Pools, unsaved []*Workspace) {
	pools = &Pools{root: root, supervisors: supervisors, hidden: hidden, pools: map[string]*pool{}}
	for _, project := range names(root) {
		for _, kind := range []Kind{Agents, Checks} {
			for _, name := range names(filepath.Join(root, project, string(kind))) {
				number, err := strconv.Atoi(name)
				if err != nil {
					continue
				}
				pool := pools.pool(project, kind)
				pool.last, pool.busy = max(pool.last, number), pool.busy+1
				workspace := pool.workspace(number)
				if err := workspace.load(); err != nil {
					workspace.SetAside()
				} else if workspace.state.Unsaved {
					unsaved = append(unsaved, workspace)
				} else {
					workspace.Release()
				}
			}
		}
	}
	return pools, unsaved
}

// Take returns a workspace for the caller alone, until Release, SetAside or Remove. It prefers the one whose working
// tree is at the path liked, then the one used last.
func (p *Pools) Take(project string, kind Kind, liked string) *Workspace {
	p.mu.Lock()
	defer p.mu.Unlock()
	pool := p.pool(project, kind)
	pool.busy++
	if len(pool.idle) == 0 {
		pool.awaitReturns()
	}
	if len(pool.idle) == 0 {
		pool.last++
		return pool.workspace(pool.last)
	}
	i := slices.IndexFunc(pool.idle, func(w *Workspace) bool { return w.Dir == liked })
	if i < 0 {
		i = len(pool.idle) - 1
	}
	taken := pool.idle[i]
	pool.idle = slices.Delete(pool.idle, i, i+1)
	return taken
}

// TakeIdle takes every idle workspace of a project.
func (p *Pools) TakeIdle(project string) (taken []*Workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, kind := range []Kind{Agents, Checks} {
		pool := p.pool(project, kind)
		pool.awaitReturns()
		taken, pool.busy, pool.idle = append(taken, pool.idle...), pool.busy+len(pool.idle), nil
	}
	return taken
}

// RemoveUnused removes the store and caches of a project's pools that have no workspace, and returns their size.
func (p *Pools) RemoveUnused(project string) (freed int64) {
	trash := filepath.Join(p.root, project, ids.New("trash"))
	p.mu.Lock()
	for _, kind := range []Kind{Agents, Checks} {
		pool := p.pool(project, kind)
		if pool.busy > 0 || len(pool.idle) > 0 || os.MkdirAll(trash, 0o700) != nil {
			continue
		}
		_ = os.Rename(pool.Cache(), filepath.Join(trash, string(kind)))
		if kind == Checks || len(p.SetAside(project)) == 0 { // one that was set aside still borrows from the store
			_ = os.Rename(pool.store(), filepath.Join(trash, string(kind)+"-store"))
			pool.fetched = map[string]bool{}
		}
	}
	p.mu.Unlock()
	return Free(trash)
}

// LastUse returns when each project that has workspaces last reset one.
func (p *Pools) LastUse() map[string]time.Time {
	used := map[string]time.Time{}
	for _, project := range names(p.root) {
		heads, _ := fs.Glob(os.DirFS(filepath.Join(p.root, project)), "*/[0-9]*/git/HEAD")
		for _, head := range heads {
			if info, err := os.Stat(filepath.Join(p.root, project, head)); err == nil && info.ModTime().After(used[project]) {
				used[project] = info.ModTime()
			}
		}
	}
	return used
}

// Size returns how many bytes a project's workspaces, stores and caches hold.
func (p *Pools) Size(project string) int64 {
	return size(filepath.Join(p.root, project, string(Agents))) + size(filepath.Join(p.root, project, string(Checks)))
}

// SetAside lists a project's workspaces that could not be saved.
func (p *Pools) SetAside(project string) (dirs []string) {
	for _, name := range names(p.asideDir(project)) {
		dirs = append(dirs, filepath.Join(p.asideDir(project), name))
	}
	return dirs
}

func (p *Pools) asideDir(project string) string { return filepath.Join(p.root, project, "set-aside") }

// Cache returns the folder of toolchains' caches that a project's jobs of one kind share.
func (p *Pools) Cache(project string, kind Kind) string {
	return filepath.Join(p.root, project, string(kind), "cache")
}

func (p *Pools) pool(project string, kind Kind) *pool {
	dir := filepath.Join(p.root, project, string(kind))
	if p.pools[dir] == nil {
		p.pools[dir] = &pool{Pools: p, project: project, kind: kind, dir: dir, fetched: map[string]bool{}, returning: map[*Workspace]chan struct{}{}}
	}
	return p.pools[dir]
}

// awaitReturns lets go of the lock for as long as workspaces are on their way back, within reason.
func (p *pool) awaitReturns() {
	awaited, overdue := slices.Collect(maps.Values(p.returning)), time.After(time.Second)
	p.mu.Unlock()
	defer p.mu.Lock()
	for _, returned := range awaited {
		select {
		case <-returned:
		case <-overdue:
			return
		}
	}
}

func (p *pool) Cache() string { return p.Pools.Cache(p.project, p.kind) }
