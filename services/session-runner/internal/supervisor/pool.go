package supervisor

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// A mark is its pool's number, then this many bits for the supervisor's.
	serialBits = 20
	// idleLife is how long a supervisor waits for another command, which then needn't pay for starting one.
	idleLife = 20 * time.Second
)

// Pool holds a worker's supervisors.
type Pool struct {
	number uint64
	mu     sync.Mutex
	serial uint64
	idle   []*supervisor
}

type supervisor struct {
	conn   *net.UnixConn
	cmd    *exec.Cmd
	mark   uint64
	expiry *time.Timer
}

// NewPool first ends whatever survives of an earlier pool of the same name, which no other live pool may have.
func NewPool(name string) *Pool {
	sum := sha256.Sum256([]byte(name))
	// The top bits, 01, set marks apart from any limit that someone might mean.
	pool := &Pool{number: (binary.BigEndian.Uint64(sum[:])>>2 | 1<<62) >> serialBits}
	endMarked(func(mark uint64) bool { return mark>>serialBits == pool.number })
	return pool
}

// Close ends the idle supervisors.
func (p *Pool) Close() {
	for idle := p.takeIdle(); idle != nil; idle = p.takeIdle() {
		idle.dismiss()
	}
}

// hand gives a command to a supervisor.
func (p *Pool) hand(command request) (*supervisor, error) {
	for idle := p.takeIdle(); idle != nil; idle = p.takeIdle() {
		if send(idle.conn, command, command.files...) == nil {
			return idle, nil
		}
		idle.dismiss()
	}
	fresh, err := p.spawn()
	if err != nil {
		return nil, fmt.Errorf("start a supervisor: %w", err)
	}
	if err := send(fresh.conn, command, command.files...); err != nil {
		fresh.dismiss()
		return nil, fmt.Errorf("reach a new supervisor: %w", err)
	}
	return fresh, nil
}

func (p *Pool) takeIdle() *supervisor {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	last.expiry.Stop()
	return last
}

func (p *Pool) putIdle(s *supervisor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
	s.expiry = time.AfterFunc(idleLife, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, s); i >= 0 {
			p.idle = slices.Delete(p.idle, i, i+1)
			go s.dismiss()
		}
	})
}

func (p *Pool) spawn() (*supervisor, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "worker")
	defer theirs.Close()
	conn, err := connection(os.NewFile(uintptr(ends[0]), "supervisor"))
	if err != nil {
		return nil, err
	}

	p.mu.Lock()
	p.serial++
	mark := p.number<<serialBits | p.serial%(1<<serialBits)
	p.mu.Unlock()
	cmd := &exec.Cmd{
		Path: program, Args: []string{"houle", Word, fmt.Sprint(mark)}, Dir: "/", Stdin: theirs, Stderr: os.Stderr,
		Env:         []string{"GOMAXPROCS=2", "GORACE=atexit_sleep_ms=0"},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // a signal to the worker's group must leave it to clean up
	}
	if err := cmd.Start(); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &supervisor{conn: conn, cmd: cmd, mark: mark}, nil
}

func (s *supervisor) dismiss() {
	_ = s.conn.Close()
	_ = s.cmd.Wait()
}
