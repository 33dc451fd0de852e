// Package transcript gathers what a job says and does, redacted and bounded, for its worker to report.
package transcript

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	maxEntryBytes = 128 << 10
	// Past maxBytes a transcript keeps only the start of each entry, and past maxEntries nothing.
	maxBytes, maxEntries = 32 << 20, 50_000
	shortEntryBytes      = 300
	// batchBytes keeps one report short, so that no other call waits behind it.
	batchBytes = 512 << 10
	// A shorter value is no credential, and hiding it would garble the text.
	leastSecretBytes = 8
)

// Recorder holds a job's progress until it is taken. It is safe for concurrent use.
type Recorder struct {
	// Changed has a value when there may be something to take.
	Changed chan struct{}

	mu                          sync.Mutex
	secrets                     []string
	pending                     *houlev1.Progress
	dirty                       bool
	bytes, entries, outputBytes int
}

// NewRecorder returns the recorder of a job.
func NewRecorder(lease *houlev1.Lease) *Recorder {
	recorder := &Recorder{Changed: make(chan struct{}, 1), pending: &houlev1.Progress{Lease: lease, Sequence: 1}}
	recorder.Hide(lease.Token)
	return recorder
}

// Hide adds values that must never be shown.
func (r *Recorder) Hide(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		if len(secret) >= leastSecretBytes && !slices.Contains(r.secrets, secret) {
			r.secrets = append(r.secrets, secret)
		}
	}
}

func (r *Recorder) hidden() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.secrets
}

// Clean returns text that is fit to store: valid, and with no secret.
func (r *Recorder) Clean(s string) string { return text.Valid(r.Redact(s)) }

// Redact hides the secrets in bytes that needn't be text.
func (r *Recorder) Redact(s string) string {
	for _, secret := range r.hidden() {
		s = strings.ReplaceAll(s, secret, "[redacted]")
	}
	return s
}

// Add records an entry.
func (r *Recorder) Add(kind houlev1.EntryKind, content string) {
	r.Record(&houlev1.TranscriptEntry{Kind: kind, Text: content})
}

// Record records an entry, which it takes over, and with it settles the orders that the entry answers.
func (r *Recorder) Record(entry *houlev1.TranscriptEntry, settled ...int64) {
	entry.At, entry.Text, entry.Tool = timestamppb.Now(), r.Clean(entry.Text), text.Head(r.Clean(entry.Tool), 200)
	if entry.CallId = text.Head(text.Valid(entry.CallId), 200); len(entry.Text) > maxEntryBytes {
		entry.Text = text.Head(entry.Text, maxEntryBytes/2) + "\n" + text.Tail(entry.Text, maxEntryBytes/2)
	}
	r.Update(func(progress *houlev1.Progress) {
		progress.Settled = append(progress.Settled, settled...)
		if entry.Kind == houlev1.EntryKind_ENTRY_KIND_TEXT {
			progress.Partial = ""
		}
		switch r.entries++; {
		case r.entries > maxEntries:
			return
		case r.entries == maxEntries:
			entry = &houlev1.TranscriptEntry{At: entry.At, Kind: houlev1.EntryKind_ENTRY_KIND_NOTICE, Text: "The transcript is full. The session goes on, unrecorded."}
		case r.bytes > maxBytes:
			entry.Text = text.Head(entry.Text, shortEntryBytes)
		}
		r.bytes += len(entry.Text)
		progress.Entries = append(progress.Entries, entry)
	})
}

// Show says what the agent has written so far of its next text.
func (r *Recorder) Show(partial string) {
	partial = r.Redact(partial)
	partial = text.Valid(partial[:r.settledPart(partial)])
	r.Update(func(progress *houlev1.Progress) { progress.Partial = partial })
}

// settledPart returns the length of a text without an end that may be half a character or the start of a secret.
func (r *Recorder) settledPart(growing string) int {
	whole := len(growing)
	for back := 1; back < utf8.UTFMax && back <= len(growing); back++ {
		if !utf8.FullRuneInString(growing[len(growing)-back:]) {
			whole = len(growing) - back
		}
	}
	for _, secret := range r.hidden() {
		for from := max(0, len(growing)-len(secret)); from < whole; from++ {
			if strings.HasPrefix(secret, growing[from:]) {
				whole = from
			}
		}
	}
	return whole
}

// Update changes how things stand. It must replace a message rather than change it: a report may be reading it.
func (r *Recorder) Update(change func(*houlev1.Progress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(r.pending)
	r.dirty = true
	select {
	case r.Changed <- struct{}{}:
	default:
	}
}

// Take returns the next report, or nil if nothing has changed.
func (r *Recorder) Take() *houlev1.Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.dirty {
		return nil
	}
	taken, count := r.pending, 0
	for size := 0; count < len(taken.Entries) && size < batchBytes; count++ {
		size += len(taken.Entries[count].Text)
	}
	r.pending = &houlev1.Progress{
		Lease: taken.Lease, Sequence: taken.Sequence + 1, Entries: slices.Clone(taken.Entries[count:]),
		Usage: taken.Usage, Waiting: taken.Waiting, Continuation: taken.Continuation,
		Began: taken.Began, Working: taken.Working, Partial: taken.Partial, Fingerprint: taken.Fingerprint, Answer: taken.Answer,
	}
	taken.Entries, r.dirty = taken.Entries[:count], len(r.pending.Entries) > 0
	taken.Working = taken.Working || r.dirty // a turn must not be seen to end before its last entries
	return taken
}

// Rest returns all that has not been taken, as the last report.
func (r *Recorder) Rest() *houlev1.Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	rest := r.pending
	r.pending = &houlev1.Progress{Lease: rest.Lease}
	return rest
}
