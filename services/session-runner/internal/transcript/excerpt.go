package transcript

import (
	"regexp"
	"strings"
	"sync"

	"github.com/houle-dev/houle/internal/text"
)

// Opening is a writer that keeps the start of what it is given, as much as a transcript would.
type Opening struct {
	mu   sync.Mutex
	kept []byte
}

func (o *Opening) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, data[:min(len(data), maxOutputBytes-len(o.kept))]...)
	return len(data), nil
}

func (o *Opening) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.kept)
}

// failureMarks begin the report of a failed test, or else of a compiler's error. Passing tests log errors too, so those
// come second.
var failureMarks = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(?m)^\s*?(--- FAIL|FAIL(ED)?\b|not ok |panic: |failures:|=+ (FAILURES|ERRORS) |✖ |● |\[ERROR\] )`),
		regexp.MustCompile(`(?m)^(.*\berror( TS\d+|\[E\d+\])?: |Traceback \()`),
	}
})

// Excerpt returns what best explains a command's failure, in TailBytes: the tail of its output, after the first failure
// in its opening if the tail lacks that. Test runners and compilers often go on for pages after the cause.
func Excerpt(opening, tail string) string {
	const causeBytes = 3 << 10
	opening, tail = text.Printable(opening), text.Printable(tail)
	for _, mark := range failureMarks() {
		if at := mark.FindStringIndex(opening); at != nil && len(opening)-at[0] > TailBytes {
			cause := text.Head(strings.TrimLeft(opening[at[0]:], "\n"), causeBytes)
			return cause + "\n" + text.Tail(tail, TailBytes-len(cause)-1)
		} else if at != nil {
			break
		}
	}
	return text.Tail(tail, TailBytes)
}
