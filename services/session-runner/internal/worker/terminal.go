package worker

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/creack/pty"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

// terminal is the adapter that runs an agent's own interface, and relays it through the control.
func (j *job) terminal(ctx context.Context, l *agent.Launch) error {
	driver := adapters.Of(l.Profile.Adapter)
	if driver.Terminal == nil {
		return agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "%s has no interface of its own.", driver.Title)
	}
	command, err := driver.Terminal(l)
	if err != nil {
		return err
	}
	ours, theirs, err := pty.Open()
	if err != nil {
		return err
	}
	defer ours.Close()
	defer theirs.Close()
	resize(ours, cmp.Or(j.Spec.GetSession().Size, &houlev1.TerminalSize{Columns: 80, Rows: 24}))
	relaying, hangUp := context.WithCancel(j.lasting) // its last words come after ctx has ended
	defer hangUp()
	stream, err := j.control.ServeTerminal(relaying)
	if err == nil {
		err = stream.Send(&houlev1.ServeTerminalRequest{Lease: j.lease})
	}
	if err != nil {
		return err
	}

	var said transcript.Tail
	relayed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.MultiWriter(&said, screenWriter{stream, j.recorder}), ours) // it ends with an error when the program does
		_ = stream.CloseSend()
	}()
	go func() {
		defer close(relayed)
		for typed, err := stream.Recv(); err == nil; typed, err = stream.Recv() {
			resize(ours, typed.Size)
			_, _ = ours.Write(typed.Data) // it fails once the program has gone
		}
	}()
	go paste(ctx, l, ours)
	l.Emit(agent.Began{})
	command.Stdin, command.Stdout, command.Stderr, command.Terminal = theirs, theirs, theirs, true
	exit, err := l.Run(ctx, command)
	_ = theirs.Close()
	select {
	case <-relayed:
	case <-time.After(2 * time.Second):
	}
	if err != nil {
		return err
	}
	var end agent.TurnEnded
	if !exit.Success() {
		end.Failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "%s %s:\n%s", driver.Title, exit, text.Tail(strings.TrimSpace(text.Printable(said.String())), 1000))
	}
	l.Emit(end)
	return nil
}

func resize(terminal *os.File, size *houlev1.TerminalSize) {
	if size != nil {
		_ = pty.Setsize(terminal, &pty.Winsize{Cols: uint16(size.Columns), Rows: uint16(size.Rows)}) // it fails once the program has gone
	}
}

// paste types Houle's own messages in, such as the news of a background task.
func paste(ctx context.Context, l *agent.Launch, terminal io.Writer) {
	for input := range l.Inputs {
		message, isMessage := input.(*agent.Message)
		if isMessage && l.Profile.Adapter == houlev1.Adapter_ADAPTER_COMMAND {
			l.Emit(agent.Bounced{Message: message, Why: "a plain command cannot be sent messages"})
		} else if isMessage {
			_, _ = io.WriteString(terminal, "\x1b[200~"+text.Printable(message.Text)+"\x1b[201~")
			awake.Sleep(ctx, 200*time.Millisecond) // or the key counts as part of what was pasted
			_, _ = io.WriteString(terminal, "\r")
			l.Emit(agent.Delivered{Message: message})
		}
	}
}

type screenWriter struct {
	stream   houlev1.WorkerService_ServeTerminalClient
	recorder *transcript.Recorder
}

func (w screenWriter) Write(data []byte) (int, error) {
	return len(data), w.stream.Send(&houlev1.ServeTerminalRequest{Data: []byte(w.recorder.Redact(string(data)))})
}
