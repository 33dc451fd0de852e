package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

// ErrKilled is a command that was ended because its supervisor died.
var ErrKilled = errors.New("its supervisor was killed")

// Command is a program to run.
type Command struct {
	// Args starts with the program's absolute path.
	Args  []string
	Env   []string
	Dir   string
	Rules *sandbox.Rules
	// Nil is the null device. An *os.File is passed on as it is.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal makes Stdin the command's controlling terminal.
	Terminal bool
}

// Shell returns the arguments that run a shell command.
func Shell(command string) []string { return []string{"/bin/sh", "-c", "--", command} }

// Exit is how a command ended.
type Exit struct{ syscall.WaitStatus }

// Success says whether it exited with 0.
func (e Exit) Success() bool { return e.ExitStatus() == 0 }

func (e Exit) String() string {
	code := e.ExitStatus()
	switch {
	case e.Signaled():
		return "was killed by " + unix.SignalName(e.Signal())
	case code == 126:
		return "exited with 126 (cannot be executed)"
	case code == 127:
		return "exited with 127 (command not found)"
	case code > 128 && unix.SignalName(syscall.Signal(code-128)) != "": // how a shell passes on its child's death
		return fmt.Sprintf("exited with %d (killed by %s)", code, unix.SignalName(syscall.Signal(code-128)))
	}
	return fmt.Sprintf("exited with %d", code)
}

// Run returns once the command and all its descendants have gone and its output has been read. If ctx ends first,
// they are stopped and the error is its cause.
func (p *Pool) Run(ctx context.Context, command Command) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{}, context.Cause(ctx)
	}
	var pipes plumbing
	defer pipes.drain()
	files, err := pipes.connect(command)
	if err != nil {
		return Exit{}, err
	}
	start := request{Args: command.Args, Env: command.Env, Dir: command.Dir, Terminal: command.Terminal, files: files}
	if rules := command.Rules; rules != nil {
		start.Args = slices.Concat(rules.Prefix, command.Args)
		if rules.File != nil {
			start.files = append(files, rules.File)
		}
	}
	supervisor, err := p.hand(start)
	if err != nil {
		return Exit{}, err
	}

	stopSent := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		defer close(stopSent)
		_ = send(supervisor.conn, request{}) // its death shows below
	})
	var end reply
	_, err = receive(supervisor.conn, &end)
	stopped := !disarm()
	if stopped {
		<-stopSent // or the stop could reach the supervisor's next command
	}
	if err != nil {
		endMarked(func(mark uint64) bool { return mark == supervisor.mark })
		supervisor.dismiss()
		return Exit{}, ErrKilled
	}
	p.putIdle(supervisor)

	exit := Exit{syscall.WaitStatus(end.Status)}
	switch {
	case stopped:
		return exit, context.Cause(ctx)
	case end.Failure != "":
		return exit, fmt.Errorf("cannot start %s in %s: %s", command.Args[0], command.Dir, end.Failure)
	}
	return exit, nil
}

// plumbing joins readers and writers to a command's standard files.
type plumbing struct {
	theirs, outputs []*os.File
	copying         sync.WaitGroup
}

func (p *plumbing) connect(command Command) ([]*os.File, error) {
	stdin, stdinErr := p.input(command.Stdin)
	stdout, stdoutErr := p.output(command.Stdout)
	stderr, stderrErr := stdout, error(nil)
	if command.Stderr != command.Stdout {
		stderr, stderrErr = p.output(command.Stderr)
	}
	return []*os.File{stdin, stdout, stderr}, errors.Join(stdinErr, stdoutErr, stderrErr)
}

func (p *plumbing) input(from io.Reader) (*os.File, error) {
	if file, ok := from.(*os.File); ok {
		return file, nil
	} else if from == nil {
		return p.null()
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.theirs = append(p.theirs, reader)
	go func() {
		defer writer.Close()
		_, _ = io.Copy(writer, from) // a command needn't read all its input
	}()
	return reader, nil
}

func (p *plumbing) output(to io.Writer) (*os.File, error) {
	if file, ok := to.(*os.File); ok {
		return file, nil
	} else if to == nil {
		return p.null()
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.theirs, p.outputs = append(p.theirs, writer), append(p.outputs, reader)
	p.copying.Go(func() {
		defer reader.Close()
		_, _ = io.Copy(to, reader)
	})
	return writer, nil
}

func (p *plumbing) null() (*os.File, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	p.theirs = append(p.theirs, null)
	return null, err
}

func (p *plumbing) drain() {
	for _, file := range p.theirs {
		_ = file.Close()
	}
	for _, output := range p.outputs { // in case something beyond the supervisor's reach holds the other end
		_ = output.SetReadDeadline(time.Now().Add(30 * time.Second))
	}
	p.copying.Wait()
}
