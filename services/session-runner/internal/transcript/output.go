package transcript

import (
	"fmt"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	// maxOutputBytes is how much of its commands' output a job keeps, apart from the end of each.
	maxOutputBytes = 4 << 20
	chunkBytes     = 32 << 10
	// TailBytes is how much a result holds.
	TailBytes = 8<<10 - len("…")
	// gathering turns a trickle of output into a few entries.
	gathering = 100 * time.Millisecond
)

// Tail is a writer that keeps the end of what it is given, whatever the amount.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept = append(t.kept, data[max(0, len(data)-chunkBytes):]...); len(t.kept) > 2*chunkBytes {
		t.kept = t.kept[:copy(t.kept, t.kept[len(t.kept)-chunkBytes:])]
	}
	return len(data), nil
}

// String returns more than TailBytes, so that a secret can be found whole before the text is cut.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}

// Output is a writer that records what one command prints.
type Output struct {
	recorder *Recorder
	tail     Tail

	mu      sync.Mutex
	pending []byte
	dropped int
	timer   *time.Timer
}

// Output starts the record of a command's output.
func (r *Recorder) Output() *Output { return &Output{recorder: r} }

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped > 0 || !o.recorder.admit(len(data)) {
		o.dropped += len(data)
		return o.tail.Write(data)
	}
	if o.pending = append(o.pending, data...); len(o.pending) >= chunkBytes {
		o.flush()
	} else if o.timer == nil {
		o.timer = time.AfterFunc(gathering, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.timer = nil
			o.flush()
		})
	}
	return o.tail.Write(data)
}

// Close records the rest, and returns the end of the output, cleaned.
func (o *Output) Close() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	tail := o.recorder.Clean(o.tail.String())
	if o.dropped > 0 {
		o.flush()
		o.recorder.Add(houlev1.EntryKind_ENTRY_KIND_NOTICE, fmt.Sprintf("%d more bytes were printed, beyond what a transcript keeps. They end with:", o.dropped))
		o.pending = []byte(text.Tail(tail, min(o.dropped, TailBytes)))
	}
	if len(o.pending) > 0 {
		o.recorder.Add(houlev1.EntryKind_ENTRY_KIND_OUTPUT, string(o.pending))
	}
	o.pending = nil
	return text.Tail(tail, TailBytes)
}

// flush records what is pending, except an end that may be half a character or the start of a secret.
func (o *Output) flush() {
	pending := o.recorder.Redact(string(o.pending))
	whole := o.recorder.settledPart(pending)
	if whole > 0 {
		o.recorder.Add(houlev1.EntryKind_ENTRY_KIND_OUTPUT, pending[:whole])
	}
	o.pending = []byte(pending[whole:])
}

func (r *Recorder) admit(size int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outputBytes += size
	return r.outputBytes <= maxOutputBytes
}
