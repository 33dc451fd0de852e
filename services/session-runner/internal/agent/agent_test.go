package agent

import (
	"io"
	"strings"
	"testing"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestAProvidersWordsGiveTheClass(t *testing.T) {
	for message, want := range map[string]string{
		"unexpected status 401 Unauthorized: Incorrect API key":                      "authentication",
		"API Error: Request rejected (429) · usage limit reached":                    "usage limit",
		"400 Bad Request: prompt is too long: 250000 tokens > 200000 maximum":        "context too long",
		"request (5000 tokens) exceeds the available context size":                   "context too long",
		"Invalid 'tools[3].function.name': string too long. Expected maximum of 64.": "tool name too long",
		"Selected model is at capacity. Please try a different model.":               "overloaded",
		"getaddrinfo ENOTFOUND api.example.com":                                      "overloaded",
		"stream disconnected before completion: error sending request":               "overloaded",
		"the file has 401 lines":                                                     "failed",
	} {
		if failure := Classify(message); houlev1.Word(failure.Outcome) != want || failure.Message != message {
			t.Errorf("%q is classed as %s, want %s", message, failure.Classed(), want)
		}
	}
}

// noise is an endless line of NULs and bytes that are not UTF-8.
type noise struct{}

func (noise) Read(buffer []byte) (int, error) {
	for i := range buffer {
		buffer[i] = byte(i % 2 * 0xff)
	}
	return len(buffer), nil
}

func TestAResultIsReadAfterAHugeLine(t *testing.T) {
	long := strings.Repeat("x", 1<<20) + "\n"
	var lines []string
	ReadLines(io.MultiReader(strings.NewReader(long), io.LimitReader(noise{}, 100<<20), strings.NewReader("\nresult")), func(line []byte) { lines = append(lines, string(line)) })
	if len(lines) != 2 || lines[0] != long || lines[1] != "result" {
		t.Errorf("got %d lines, want the long one and the result", len(lines))
	}
}

func TestANoticeOfALimitIsToldFromAMentionOfOne(t *testing.T) {
	for output, want := range map[string]bool{
		"Editing a.go\nClaude AI usage limit reached|1799000000\n":       true,
		"ERROR: You've hit your usage limit. Try again in 3 hours.":      true,
		"You've hit your limit · resets 3pm (Europe/Paris)":              true,
		"5-hour limit reached ∙ resets 3pm":                              true,
		"Error: You exceeded your current quota, please check your plan": true,
		"Rate limit exceeded errors are now retried.":                    false,
		`The client now answers "rate limit exceeded".`:                  false,
		"Usage limit reached.\nok  \texample/limits":                     false,
	} {
		if EndsWithLimit(output) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
}
