package recap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

const (
	failed   = houlev1.ConcernKind_CONCERN_KIND_FAILED
	notDone  = houlev1.ConcernKind_CONCERN_KIND_NOT_DONE
	flagged  = houlev1.ConcernKind_CONCERN_KIND_FLAGGED
	flaky    = houlev1.ConcernKind_CONCERN_KIND_FLAKY
	unproven = houlev1.ConcernKind_CONCERN_KIND_UNPROVEN
	note     = houlev1.ConcernKind_CONCERN_KIND_NOTE
)

type concernList []*houlev1.Concern

func (l *concernList) add(kind houlev1.ConcernKind, key, words string) {
	*l = append(*l, &houlev1.Concern{Kind: kind, TaskKey: key, Text: words})
}

// concerns returns all that stands between a result and trusting it blindly, worst first.
func concerns(review *houlev1.Review) []*houlev1.Concern {
	all := concernList(review.Concerns)
	all.ofRun(review)
	for _, task := range review.Tasks {
		all.ofTask(task.Task, slices.ContainsFunc(review.Run.Amendments, func(a *houlev1.Amendment) bool { return a.Key == task.Task.Key }))
	}
	slices.SortStableFunc(all, func(a, b *houlev1.Concern) int { return cmp.Compare(a.Kind, b.Kind) })
	return all
}

func (l *concernList) ofRun(review *houlev1.Review) {
	run := review.Run
	switch last := runs.Last(run.Verifications); {
	case last != nil && !last.Passed && last.Commit == run.Tip:
		l.add(failed, "", strings.Join(last.Problems, "\n"))
	case !slices.ContainsFunc(run.Verifications, func(v *houlev1.Verification) bool { return v.Stage == houlev1.Stage_STAGE_FINAL && v.Commit == run.Tip }):
		l.add(unproven, "", "The run has not completed, so its final checks have not run.")
	}
	for _, verification := range run.Verifications {
		for _, command := range verification.Flaky {
			l.add(flaky, "", (&houlev1.Flag{Kind: houlev1.FlagKind_FLAG_KIND_FLAKY, Detail: command}).Describe())
		}
	}
	if !slices.ContainsFunc(run.Gates, func(gate *houlev1.Gate) bool { return gate.Check.Kind == gates.Test }) {
		l.add(unproven, "", "No test command is configured, so no test suite has run.")
	}
	if len(review.Conflicts) > 0 {
		l.add(flagged, "", fmt.Sprintf("%s has moved by %s, and conflicts in %s. `houle runs sync` has an agent resolve that.",
			run.Target, text.Count(review.Behind, "commit"), text.List(review.Conflicts, 5)))
	} else if review.Behind > 0 {
		l.add(unproven, "", fmt.Sprintf("%s has moved by %s, which the checks have not seen. `houle runs sync` merges and verifies.",
			run.Target, text.Count(review.Behind, "commit")))
	}
	for _, warning := range run.Warnings {
		l.add(note, "", warning)
	}
}

func (l *concernList) ofTask(task *houlev1.RunTask, amendment bool) {
	switch {
	case task.Status == runs.TaskFailed:
		l.add(failed, task.Key, task.Reason)
		return
	case task.Status == runs.TaskSkipped && amendment: // the person gave it up, or asked again
		return
	case task.Status != runs.TaskDone:
		l.add(notDone, task.Key, cmp.Or(task.Reason, "It is "+houlev1.Word(task.Status)+"."))
		return
	}
	for _, flag := range task.Flags {
		switch flag.Kind {
		case houlev1.FlagKind_FLAG_KIND_TESTS_ADDED:
		case houlev1.FlagKind_FLAG_KIND_FLAKY:
			l.add(flaky, task.Key, flag.Describe())
		case houlev1.FlagKind_FLAG_KIND_ALREADY_PASSED:
			l.add(unproven, task.Key, flag.Describe())
		default:
			l.add(flagged, task.Key, flag.Describe())
		}
	}
	if len(task.Steps) == 0 && task.Attempts > 0 && !amendment {
		l.add(unproven, task.Key, "it has no check of its own")
	}
	for i, step := range task.Steps {
		switch step.Basis {
		case houlev1.StepBasis_STEP_BASIS_REPORTED:
			l.add(unproven, task.Key, fmt.Sprintf("step %d has no check, and was only reported done", i+1))
		case houlev1.StepBasis_STEP_BASIS_SKIPPED:
			l.add(unproven, task.Key, fmt.Sprintf("step %d was skipped: %s", i+1, step.Note))
		}
	}
}
