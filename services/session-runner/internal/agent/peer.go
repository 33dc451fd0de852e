package agent

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

// maxLineBytes is above a message with five images. A longer line is skipped, so that memory stays bounded.
const maxLineBytes = 32 << 20

// Peer is a running program that reads and writes lines.
type Peer struct {
	// Lines closes once the program has gone.
	Lines <-chan []byte

	stop   context.CancelFunc
	stderr transcript.Tail
	exit   supervisor.Exit
	err    error

	mu sync.Mutex
	// written closes when all that has been sent so far is written.
	written chan struct{}
	stdin   *io.PipeWriter
}

// Start starts a program, whose standard input and output the peer takes. It must be stopped.
func (l *Launch) Start(ctx context.Context, command supervisor.Command) *Peer {
	ctx, stop := context.WithCancel(ctx)
	lines := make(chan []byte)
	p := &Peer{Lines: lines, stop: stop, written: make(chan struct{})}
	close(p.written)
	stdin, toStdin := io.Pipe()
	fromStdout, stdout := io.Pipe()
	p.stdin, command.Stdin, command.Stdout, command.Stderr = toStdin, stdin, stdout, &p.stderr
	go func() {
		p.exit, p.err = l.Run(ctx, command)
		_, _ = stdin.Close(), stdout.Close()
	}()
	go func() {
		defer close(lines)
		ReadLines(fromStdout, func(line []byte) { lines <- line })
	}()
	return p
}

// ReadLines calls each with every line of a stream, apart from any that is absurdly long.
func ReadLines(from io.Reader, each func([]byte)) {
	reader := bufio.NewReaderSize(from, 64<<10)
	for line, size := []byte(nil), 0; ; {
		piece, err := reader.ReadSlice('\n')
		if size += len(piece); size <= maxLineBytes {
			line = append(line, piece...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if size > 0 && size <= maxLineBytes {
			each(line)
		}
		if line, size = nil, 0; err != nil {
			return
		}
	}
}

// inTurn does something to the standard input after all that came before, and never waits: a program that is busy
// writing may not be reading.
func (p *Peer) inTurn(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, done := p.written, make(chan struct{})
	p.written = done
	go func() {
		defer close(done)
		<-before
		do()
	}()
}

// Write never fails: the program's death shows in Lines.
func (p *Peer) Write(data []byte) (int, error) {
	data = slices.Clone(data)
	p.inTurn(func() { _, _ = p.stdin.Write(data) })
	return len(data), nil
}

// Send writes a line of JSON.
func (p *Peer) Send(message Object) {
	encoded, _ := json.Marshal(message) // adapters send plain values
	_, _ = p.Write(append(encoded, '\n'))
}

// Close ends the program's input, which asks it to exit.
func (p *Peer) Close() error {
	p.inTurn(func() { _ = p.stdin.Close() })
	return nil
}

// Finish lets the program exit by itself, which the session gives it a few seconds for.
func (p *Peer) Finish() error {
	err := p.Close()
	for range p.Lines {
	}
	return err
}

// Stop returns once the program has gone.
func (p *Peer) Stop() {
	p.stop()
	_ = p.Finish()
}

// Death says why a program went before its time. Lines must have closed.
func (p *Peer) Death(title string) error {
	if p.err != nil {
		return p.err
	}
	said := strings.TrimSpace(text.Printable(p.stderr.String()))
	// Only its last words are classed: a long log may mention anything.
	failure := Classify(text.Tail(said, 500))
	failure.Message = title + " " + p.exit.String() + " before it had answered:\n" + cmp.Or(text.Tail(said, transcript.TailBytes), "(it printed nothing)")
	return failure
}

// Converse gives take each input while the program is ready for one, and see each line of JSON that it prints, until
// the inputs close, the program goes or see fails.
func Converse[Line any](l *Launch, p *Peer, title string, ready func() bool, take func(Input), see func(Line) error) error {
	for {
		inputs := l.Inputs
		if !ready() {
			inputs = nil
		}
		select {
		case input, open := <-inputs:
			if !open {
				return p.Finish()
			}
			take(input)
		case line, open := <-p.Lines:
			if !open {
				return p.Death(title)
			}
			var next Line
			// A field of an unexpected type spoils only itself.
			if err := json.Unmarshal(line, &next); err == nil || errors.As(err, new(*json.UnmarshalTypeError)) {
				if err := see(next); err != nil {
					return err
				}
			}
		}
	}
}
