package local

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	// launchedMark tells a server that a command waits on descriptor 3 to hear how its start went.
	launchedMark = "HOULE_LAUNCHED"
	maxLogBytes  = 20 << 20
	stopPatience = 2 * time.Minute
	glance       = 10 * time.Millisecond
)

// Start returns the home's server, which it starts in the background if none runs. listen may be empty.
func (h Home) Start(ctx context.Context, listen string) (*houlev1.ServerStatus, error) {
	if server := h.Status(); server.Running {
		return server, nil
	}
	if _, err := h.Folder(); err != nil {
		return nil, err
	}
	turn := flock.New(h.Private("start.lock"))
	if _, err := turn.TryLockContext(ctx, glance); err != nil {
		return nil, err
	}
	defer turn.Close()
	// A server that holds the lock is starting or stopping.
	if err := await(ctx, func() bool { return !h.isLocked() || h.record().Running }); err != nil {
		return nil, err
	}
	if !h.Status().Running {
		if err := h.launch(listen); err != nil {
			return nil, err
		}
	}
	if server := h.Status(); server.Running {
		return server, nil
	}
	return nil, fmt.Errorf("the server stopped while starting: see %s", h.Log())
}

func (h Home) launch(listen string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if info, err := os.Stat(h.Log()); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(h.Log(), h.Log()+".old")
	}
	log, err := os.OpenFile(h.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	hear, report, err := os.Pipe()
	if err != nil {
		return err
	}
	defer hear.Close()
	server := exec.Command(program, "up", "--foreground", "--listen", listen)
	server.Dir, server.Env = "/", append(os.Environ(), "HOULE_HOME="+string(h), launchedMark+"=1")
	server.Stdout, server.Stderr, server.ExtraFiles = log, log, []*os.File{report}
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = server.Start()
	_ = report.Close()
	if err != nil {
		return err
	}
	go func() { _ = server.Wait() }() // or it would stay a zombie for as long as this command watches a run
	answer, _ := io.ReadAll(hear)
	outcome := &spb.Status{}
	if err := proto.Unmarshal(answer, outcome); err != nil {
		return err
	}
	return status.ErrorProto(outcome)
}

// Launcher returns a function that tells the command which started this server, if one did, how the start went.
// Only its first call counts.
func Launcher() (report func(error)) {
	if os.Getenv(launchedMark) == "" {
		return func(error) {}
	}
	_ = os.Unsetenv(launchedMark)
	syscall.CloseOnExec(3)
	pipe := os.NewFile(3, "launcher")
	return func(err error) {
		answer, _ := proto.Marshal(status.Convert(err).Proto())
		_, _ = pipe.Write(answer) // the command may have been interrupted
		_ = pipe.Close()
	}
}

// Stop ends the home's server, and returns once it has saved its sessions' work and exited.
func (h Home) Stop(ctx context.Context) error {
	if !h.isLocked() {
		return nil
	}
	pid := int(h.record().Pid)
	if pid <= 0 {
		return fmt.Errorf("the server of %s is still starting: try again", h)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil && h.isLocked() {
		return fmt.Errorf("stop process %d: %w", pid, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, stopPatience,
		fmt.Errorf("the server, process %d, is still stopping; `kill -9` ends it and loses no work", pid))
	defer cancel()
	return await(ctx, func() bool { return !h.isLocked() || int(h.record().Pid) != pid })
}

func await(ctx context.Context, holds func() bool) error {
	for !holds() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(glance):
		}
	}
	return nil
}
