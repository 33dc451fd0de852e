package review

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/houle-dev/houle/internal/paths"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func task(key string, wave int32, files string, checks ...string) *houlev1.Task {
	task := &houlev1.Task{Key: key, Wave: wave, Files: strings.Fields(files)}
	for _, check := range checks {
		task.Steps = append(task.Steps, &houlev1.Step{Do: "Do it", Check: check})
	}
	return task
}

func ids(review *houlev1.PlanReview) (ids []string) {
	for _, finding := range review.Findings {
		ids = append(ids, finding.Id+strings.TrimSuffix("="+finding.Answer, "="))
	}
	return ids
}

func TestReviewFindsWhatCannotBeProven(t *testing.T) {
	finished, audit := task("old", 1, "api/"), task("audit", 2, "", "go vet")
	finished.Status, audit.ReadOnly = houlev1.TaskStatus_TASK_STATUS_DONE, true
	plan := &houlev1.Plan{
		Tasks: []*houlev1.Task{
			finished, audit,
			task("a", 1, "api/*.go", "go test ./new", "go vet", "", "go test | tail", "test 'x"),
			task("b", 1, "api/order.go"),
			task("c", 2, "api/order.go", "go test ./new"),
		},
		Answers: []string{"no-check/b = Only prose", "no-check/a/3="},
	}
	review := Review(plan, []string{"api/orders.go"}, map[string]bool{"go vet": true})
	want := "[already-passes/a/2 no-check/a/3 cannot-fail/a/4 bad-check/a/5 no-check/b=Only prose shared-files/b missing-path/b]"
	if fmt.Sprint(ids(review)) != want || review.Unanswered != 6 || !strings.Contains(review.Findings[6].Message, "(it has api/orders.go)") {
		t.Errorf("got %v", review)
	}
	if got := fmt.Sprint(Checks(plan)); got != "[go test ./new go vet]" {
		t.Errorf("it would run %s", got)
	}
}

func TestChainIsReportedAsSerial(t *testing.T) {
	plan := &houlev1.Plan{}
	for wave := range int32(4) {
		plan.Tasks = append(plan.Tasks, task(fmt.Sprint(wave), wave+1, "", "make"))
	}
	if review := Review(plan, nil, nil); fmt.Sprint(ids(review), review.SerialShare) != "[serial] 1" {
		t.Errorf("got %v", review)
	}
}

func TestSharedFilesAreThoseThatARunKeepsApart(t *testing.T) {
	pattern := rapid.SampledFrom([]string{".", "a", "a/", "./a/b.go", "a/*.go", "a/c/d.md", "**/*.md", "*/c", "b", "b/**", "ab", "a/{b,e}.go"})
	rapid.Check(t, func(r *rapid.T) {
		plan := &houlev1.Plan{}
		var want []string
		for i, files := range rapid.SliceOfN(rapid.SliceOfN(pattern, 0, 2), 0, 5).Draw(r, "files") {
			if slices.ContainsFunc(plan.Tasks, func(other *houlev1.Task) bool { return paths.Overlap(files, other.Files) }) {
				want = append(want, fmt.Sprint("shared-files/", i))
			}
			plan.Tasks = append(plan.Tasks, task(fmt.Sprint(i), 1, strings.Join(files, " "), "make"))
		}
		got := slices.DeleteFunc(ids(Review(plan, nil, nil)), func(id string) bool { return !strings.HasPrefix(id, "shared") })
		if !slices.Equal(got, want) {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

// Each command is run for real where the file is missing, so the shell itself says whether it can fail.
func TestChecksThatCannotFailAreToldFromThoseThatCan(t *testing.T) {
	for _, command := range []string{
		"true", "echo done", "exit 0", "test -f x || true", "test -f x; echo $?", "test -f x | tee /dev/null", "test -f x &", "# later",
		"test -f x && echo yes || echo no", "if test -f x; then echo yes; else echo no; fi", "(test -f x || :)",
		"test -f x", "! true", "test -f x && echo yes", "test -f x || exit 1; echo yes", "set -e; test -f x; true", "cat x",
		"echo y | grep -q x", "if test -f x; then true; else false; fi", "true; test -f x", "v=$(cat x)",
	} {
		shell := exec.Command("sh", "-c", command)
		shell.Dir = t.TempDir()
		if got, err := canFail(command); err != nil || got != (shell.Run() != nil) {
			t.Errorf("%s: got %v, %v", command, got, err)
		}
	}
}
