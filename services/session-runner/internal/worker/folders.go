package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
	"github.com/houle-dev/houle/services/session-runner/internal/workspace"
)

const tempPrefix = "houle-jobs-"

// folders are what a worker has on disk, for itself alone.
type folders struct {
	root string
	// id outlasts a restart, which is how the control knows whose jobs were interrupted.
	id   string
	lock *os.File
	// temp holds the jobs' temporary folders. It lies apart because a socket's path must be short.
	temp    string
	program string
}

func openFolders(ctx context.Context, root string) (f *folders, err error) {
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	f = &folders{root: sandbox.Resolve(root)}
	if err := os.MkdirAll(f.bin(), 0o700); err != nil {
		return nil, err
	}
	if err := f.claim(ctx); err != nil {
		return nil, err
	}
	if f.program, err = os.Executable(); err != nil {
		return nil, err
	}
	link := filepath.Join(f.root, "temp")
	if old, _ := os.Readlink(link); strings.HasPrefix(filepath.Base(old), tempPrefix) {
		_ = workspace.RemoveAll(old) // a crash left it
	}
	// Jobs' temporary folders are hidden from each other, and in /tmp they would keep it from ever being granted.
	if f.temp, err = os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), tempPrefix); err != nil {
		f.temp, err = os.MkdirTemp("", tempPrefix) // a read-only container may have only /tmp
	}
	if err != nil {
		return nil, err
	}
	f.temp = sandbox.Resolve(f.temp)
	return f, errors.Join(relink(f.temp, link), relink(f.program, filepath.Join(f.bin(), "houle")))
}

func (f *folders) claim(ctx context.Context) (err error) {
	if f.lock, err = os.OpenFile(filepath.Join(f.root, "worker"), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return err
	}
	// One that was just killed may take a moment to let go.
	for try := 0; syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; try++ {
		if try == 100 || !awake.Sleep(ctx, 50*time.Millisecond) {
			_ = f.lock.Close()
			return errors.New("another worker uses this folder: give each its own HOULE_HOME")
		}
	}
	id, err := io.ReadAll(f.lock)
	if f.id = string(id); err == nil && f.id == "" {
		f.id = ids.New("worker")
		_, err = f.lock.WriteString(f.id)
	}
	return err
}

func (f *folders) close() {
	_ = workspace.RemoveAll(f.temp)
	_ = f.lock.Close()
}

// bin comes first on a session's PATH.
func (f *folders) bin() string { return filepath.Join(f.root, "bin") }

func (f *folders) projects() string { return filepath.Join(f.root, "projects") }

// homes holds the private state of a project's agents, a folder for each conversation.
func (f *folders) homes(project string) string { return filepath.Join(f.projects(), project, "homes") }

// caches holds the toolchains' caches of the sessions that work in a project's checkout.
func (f *folders) caches(project string) string { return filepath.Join(f.homes(project), "caches") }

func relink(target, link string) error {
	_ = os.Remove(link)
	return os.Symlink(target, link)
}
