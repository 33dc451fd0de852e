package brief

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

func TestABriefFitsItsBudgetAndKeepsWhatMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filler := func(what string) string {
			return strings.Repeat("é日 ", rapid.SampledFrom([]int{0, 10, 500, 20_000}).Draw(t, what))
		}
		tokens := rapid.Int32Range(1000, 10_000).Draw(t, "tokens")
		plan := &houlev1.Plan{Goal: filler("goal"), Tasks: []*houlev1.Task{
			{Key: "own", Title: "Own", Description: filler("description"), Steps: []*houlev1.Step{{Do: "First step", Check: "make check"}}},
		}}
		record := &runs.Record{Run: &houlev1.Run{Options: runs.Defaults().With(&houlev1.RunOptions{BriefTokens: new(tokens)})}}
		record.Attempts = []*houlev1.Attempt{{TaskKey: "own", Number: 1, State: runs.Rejected, Error: "what failed " + filler("error") + "how it failed"}}
		for i := range rapid.IntRange(0, 200).Draw(t, "earlier") {
			plan.Tasks = append(plan.Tasks, &houlev1.Task{Key: fmt.Sprint(i), Title: "Earlier", Status: runs.TaskDone})
		}
		view := runs.NewView(record, plan)
		recalled := filler("memory")

		text, _ := Brief{view, view.Tasks[0], &houlev1.Attempt{Number: 2, Steps: plan.Tasks[0].Steps}}.Text(func(int32) (string, error) { return recalled, nil })
		if len(text) > int(tokens)*bytesPerToken || !utf8.ValidString(text) {
			t.Fatalf("%d bytes for %d tokens", len(text), tokens)
		}
		for _, phrase := range []string{"# Task own", "First step", "make check", "what failed", "how it failed", "## How to work"} {
			if !strings.Contains(text, phrase) {
				t.Fatalf("%q is missing from:\n%s", phrase, text)
			}
		}
	})
}
