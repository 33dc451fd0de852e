package transcript

import (
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/text"
)

func TestAnExcerptHoldsTheCauseWhereverItIsAndTheEnd(t *testing.T) {
	passing := func(lines int) string { return strings.Repeat("ok  \texample/part\t0.1s\n", lines) }
	for _, cause := range []string{
		"--- FAIL: TestQuote (0.00s)\n    csv_test.go:9: got a,b", "\x1b[31mFAIL\x1b[0m src/csv.test.js", "    not ok 7 - quotes", "==== FAILURES ====",
		"src/a.ts(3,1): error TS2304: no x", "a.c:3:1: error: no x", "error[E0425]: no x", "Traceback (most recent call last):",
	} {
		for _, after := range []int{0, 300, 400, 10_000} {
			output := passing(1000) + cause + "\n" + passing(after) + "the end"
			got := Excerpt(output, text.Tail(output, TailBytes))
			if strings.Count(got, text.Printable(cause)) != 1 || !strings.HasSuffix(got, "the end") || len(got) > 8<<10 {
				t.Errorf("%q, then %d lines: got %d bytes, from %.80q", cause, after, len(got), got)
			}
		}
	}
	output := "log: error: expected\n" + passing(1000) + "--- FAIL: TestA\n" + passing(1000)
	if got := Excerpt(output, output); !strings.HasPrefix(got, "--- FAIL") {
		t.Errorf("a passing test's log came first: %.80q", got)
	}
}
