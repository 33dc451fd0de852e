// Package review reads a plan, with no model, for what would keep it from being proven.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	maxFindings = 500
	// A plan counts as serial from this many tasks, and this share of them on one chain.
	serialTasks, serialShare = 4, 0.75
)

type reviewer struct {
	*houlev1.PlanReview
	answers map[string]string
}

// Review returns the findings on a plan's unfinished tasks. files are the paths of the commit that it starts from,
// and passing the checks that pass there.
func Review(plan *houlev1.Plan, files []string, passing map[string]bool) *houlev1.PlanReview {
	r := reviewer{&houlev1.PlanReview{}, map[string]string{}}
	for _, answer := range plan.Answers {
		id, reason, _ := strings.Cut(answer, "=")
		r.answers[strings.TrimSpace(id)] = strings.TrimSpace(reason)
	}
	tasks := unfinished(plan)
	for _, task := range tasks {
		r.Tasks, r.Waves = r.Tasks+1, max(r.Waves, task.Wave)
	}
	if r.Tasks > 1 {
		r.SerialShare = float64(r.Waves-1) / float64(r.Tasks-1)
	}
	if r.Tasks >= serialTasks && r.SerialShare >= serialShare {
		r.find("serial", "", "%d of the %d tasks wait one for another, so little runs side by side. Keep only the dependencies that are real.", r.Waves, r.Tasks)
	}
	for _, task := range tasks {
		r.steps(task, passing)
	}
	r.sharedFiles(tasks)
	r.missingPaths(tasks, files)
	return r.PlanReview
}

// Checks returns the plan's checks of which only running them can tell whether they already pass.
func Checks(plan *houlev1.Plan) (commands []string) {
	seen := map[string]bool{"": true}
	for _, task := range unfinished(plan) {
		for _, step := range task.Steps {
			if fails, _ := canFail(step.Check); fails && !task.ReadOnly && !seen[step.Check] && isOpen(step) {
				commands, seen[step.Check] = append(commands, step.Check), true
			}
		}
	}
	return commands
}

func unfinished(plan *houlev1.Plan) []*houlev1.Task {
	tasks := slices.DeleteFunc(slices.Clone(plan.Tasks), func(task *houlev1.Task) bool { return task.Status.Finished() })
	slices.SortStableFunc(tasks, func(a, b *houlev1.Task) int { return cmp.Compare(a.Wave, b.Wave) })
	return tasks
}

func isOpen(step *houlev1.Step) bool {
	return step.Progress.GetBasis() != houlev1.StepBasis_STEP_BASIS_IMPORTED
}

func (r reviewer) steps(task *houlev1.Task, passing map[string]bool) {
	if len(task.Steps) == 0 {
		r.find("no-check/"+task.Key, task.Key, "It has no steps, so only the build and the tests will judge it.")
	}
	for i, step := range task.Steps {
		if !isOpen(step) {
			continue
		}
		r.Steps++
		at, check := fmt.Sprintf("/%s/%d", task.Key, i+1), text.Head(text.Line(step.Check), 200)
		if step.Check == "" {
			r.find("no-check"+at, task.Key, "%q has no check, so it will be reported and not proven.", text.Head(text.Line(step.Do), 80))
			continue
		}
		r.CheckedSteps++
		switch fails, err := canFail(step.Check); {
		case err != nil:
			r.find("bad-check"+at, task.Key, "`%s` is not a valid shell command: %v.", check, err)
		case !fails:
			r.find("cannot-fail"+at, task.Key, "`%s` exits 0 whatever happens, so it proves nothing.", check)
		case passing[step.Check] && !task.ReadOnly:
			r.find("already-passes"+at, task.Key, "`%s` passes before any work is done, so it proves nothing.", check)
		}
	}
}

func (r reviewer) find(id, taskKey, format string, args ...any) {
	finding := &houlev1.PlanFinding{Id: id, TaskKey: taskKey, Message: fmt.Sprintf(format, args...)}
	for at := id; finding.Answer == "" && at != ""; at = at[:max(strings.LastIndex(at, "/"), 0)] {
		finding.Answer = r.answers[at]
	}
	if finding.Answer == "" {
		r.Unanswered++
	}
	if len(r.Findings) < maxFindings {
		r.Findings = append(r.Findings, finding)
	}
}
