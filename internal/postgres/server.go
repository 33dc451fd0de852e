package postgres

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/houle-dev/houle/internal/text"
)

// Server is a private Postgres, reachable only on a unix socket and with a password. It is started again if it
// dies, and ends with this process.
type Server struct {
	dir, programs, sockets, password string
	owner                            owner
	stop                             context.CancelFunc
	stopped                          chan struct{}
}

// Start runs the server whose files are in dir, creating them the first time. The caller must be dir's only user.
// settings are given as "name=value".
func Start(ctx context.Context, dir string, settings ...string) (*Server, error) {
	s := &Server{dir: dir, sockets: socketFolder(dir), stopped: make(chan struct{})}
	if err := s.prepare(); err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.Background())
	s.stop = stop
	go s.supervise(life, settings)
	if err := s.await(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// URL is the address of one of the server's databases. "postgres" always exists.
func (s *Server) URL(database string) string {
	address := url.URL{Scheme: "postgres", User: url.UserPassword("houle", s.password), Path: "/" + database}
	return address.String() + "?port=5432&host=" + url.PathEscape(s.sockets)
}

// RunningURL is URL for a server that another process runs in dir.
func RunningURL(dir, database string) (string, error) {
	s := &Server{dir: dir, sockets: socketFolder(dir)}
	password, err := os.ReadFile(s.path("password"))
	s.password = string(password)
	return s.URL(database), err
}

// Stop returns once the server has exited.
func (s *Server) Stop() {
	s.stop()
	<-s.stopped
	if s.sockets != s.dir {
		_ = os.Remove(s.sockets)
	}
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

// socketFolder is dir, unless a socket's path there would pass the kernel's limit or be misread as a list.
func socketFolder(dir string) string {
	if len(dir) < 85 && !strings.ContainsAny(dir, ", \"&+") {
		return dir
	}
	sum := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("/var/tmp/houle-%x", sum[:8]) // not /tmp, which a user may let jobs write
}

func (s *Server) prepare() (err error) {
	if s.owner, err = findOwner(); err != nil {
		return err
	}
	for _, dir := range []string{s.dir, s.sockets} {
		// Chmod fails on a folder that someone else made first.
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700), s.owner.take(dir)); err != nil {
			return err
		}
	}
	stored, err := os.ReadFile(s.path("data/PG_VERSION"))
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return err
	}
	version, _ := strconv.Atoi(strings.TrimSpace(string(stored)))
	if s.programs, err = FindPrograms(version); err != nil {
		return err
	}
	if isNew {
		if err := s.initialise(); err != nil {
			return err
		}
	}
	password, err := os.ReadFile(s.path("password"))
	s.password = string(password)
	return err
}

// initialise builds the data folder under another name, so that a crash never leaves half of one.
func (s *Server) initialise() error {
	draft, password := s.path("data.new"), s.path("password")
	if err := errors.Join(os.RemoveAll(draft), os.WriteFile(password, []byte(rand.Text()), 0o600), s.owner.take(password)); err != nil {
		return err
	}
	// With the plain C locale, lower() and text search would ignore accented letters.
	output, err := s.command(context.Background(), "initdb", "-D", draft, "-U", "houle", "--pwfile", password,
		"--auth-local=scram-sha-256", "--auth-host=reject", "-E", "UTF8", "--locale="+locale).CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb %w: %s%s", err, text.Tail(string(output), 1000), s.owner.advice(s.dir))
	}
	return os.Rename(draft, s.path("data"))
}

func (s *Server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.programs, program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{"PATH=/usr/bin:/bin"}, s.owner.attributes()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) } // Postgres's "fast shutdown"
	return cmd
}

func (s *Server) supervise(ctx context.Context, settings []string) {
	defer close(s.stopped)
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	args := []string{"-D", s.path("data"), "-k", s.sockets, "-c", "listen_addresses=", "-c", "jit=off",
		"-c", "max_connections=200", "-c", "min_wal_size=32MB", "-c", "max_wal_size=256MB",
		"-c", "dynamic_shared_memory_type=mmap", "-c", "log_min_error_statement=panic"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	// A start fails while a killed owner's server is still shutting down, so failures are simply repeated.
	for pause := 50 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, time.Second) {
		if err := s.runOnce(ctx, args); ctx.Err() == nil {
			slog.Warn("Postgres exited; starting it again", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (s *Server) runOnce(ctx context.Context, args []string) error {
	log, err := os.OpenFile(s.path("log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	s.removeStaleLocks()
	cmd := s.command(ctx, "postgres", args...)
	cmd.Stdout, cmd.Stderr = log, log
	return cmd.Run()
}

// removeStaleLocks removes the locks that a power cut has left. Postgres believes one for as long as any process of
// its user has that id, which after a reboot is likely. A true holder works in the data folder.
func (s *Server) removeStaleLocks() {
	data, _ := os.Stat(s.path("data"))
	for _, lock := range []string{s.path("data/postmaster.pid"), filepath.Join(s.sockets, ".s.PGSQL.5432.lock")} {
		content, _ := os.ReadFile(lock)
		holder, _, _ := strings.Cut(string(content), "\n")
		if folder, err := os.Stat("/proc/" + holder + "/cwd"); err == nil && data != nil && !os.SameFile(folder, data) {
			_ = os.Remove(lock) // or else Postgres says why it cannot start
		}
	}
}

func (s *Server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		conn, err := pgx.Connect(ctx, s.URL("postgres"))
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-ctx.Done():
			log, _ := os.ReadFile(s.path("log"))
			return fmt.Errorf("Postgres did not start: %s", text.Tail(string(log), 1000))
		case <-time.After(10 * time.Millisecond):
		}
	}
}
