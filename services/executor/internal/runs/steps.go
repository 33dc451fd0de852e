package runs

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func progress(status houlev1.StepStatus, basis houlev1.StepBasis, note string) *houlev1.StepProgress {
	return &houlev1.StepProgress{Status: status, Basis: basis, Note: note}
}

func reported() *houlev1.StepProgress {
	return progress(houlev1.StepStatus_STEP_STATUS_DONE, houlev1.StepBasis_STEP_BASIS_REPORTED, "")
}

func isOpen(step *houlev1.Step) bool {
	return step.Progress.GetBasis() == houlev1.StepBasis_STEP_BASIS_UNSPECIFIED
}

// StepsFrom returns the task's steps as they stand in the plan, with what an attempt reported of those that have
// not been edited since. The attempt may be nil.
func (t *Task) StepsFrom(attempt *houlev1.Attempt) []*houlev1.Step {
	steps := make([]*houlev1.Step, len(t.Steps))
	for i, planned := range t.Steps {
		steps[i] = proto.CloneOf(planned)
		given := attempt.GetSteps()
		switch {
		case i < len(given) && given[i].Do == planned.Do && given[i].Check == planned.Check && given[i].Optional == planned.Optional:
			steps[i].Progress = given[i].Progress
		// What an imported file had finished stays so, unless there is a check to prove it.
		case planned.Check != "" || planned.Progress.GetBasis() != houlev1.StepBasis_STEP_BASIS_IMPORTED:
			steps[i].Progress = progress(houlev1.StepStatus_STEP_STATUS_PENDING, houlev1.StepBasis_STEP_BASIS_UNSPECIFIED, "")
		}
	}
	return steps
}

// ReportStep records an agent's word on a step, and returns the answer to give it.
func ReportStep(attempt *houlev1.Attempt, number int32, skip bool, why string) (string, error) {
	if number < 1 || int(number) > len(attempt.Steps) {
		return "", rpc.Invalid("There is no step %d: %s has %s.", number, attempt.TaskKey, text.Count(len(attempt.Steps), "step"))
	}
	step := attempt.Steps[number-1]
	switch {
	case skip && step.Check != "" && !step.Optional:
		return "", rpc.Refused("Step %d cannot be skipped, because it has a check. Make it pass: %s", number, step.Check)
	case skip && strings.TrimSpace(why) == "":
		return "", rpc.Invalid("Say why: houle step skip %d --why \"REASON\".", number)
	case skip:
		step.Progress = progress(houlev1.StepStatus_STEP_STATUS_SKIPPED, houlev1.StepBasis_STEP_BASIS_SKIPPED, why)
		return fmt.Sprintf("Step %d is skipped.", number), nil
	case step.Check != "":
		step.Progress = progress(houlev1.StepStatus_STEP_STATUS_PENDING, houlev1.StepBasis_STEP_BASIS_UNSPECIFIED, "")
		return fmt.Sprintf("Step %d will be done when its check passes, which Houle runs after you end: %s", number, step.Check), nil
	}
	step.Progress = reported()
	return fmt.Sprintf("Step %d is reported done.", number), nil
}

// UnreportedSteps says which steps have neither a check nor a report, or returns "".
func UnreportedSteps(steps []*houlev1.Step) string {
	var numbers []string
	for i, step := range steps {
		if step.Check == "" && isOpen(step) {
			numbers = append(numbers, fmt.Sprint(i+1))
		}
	}
	if len(numbers) == 0 {
		return ""
	}
	return fmt.Sprintf("%s not reported done or skipped: %s.", text.Count(len(numbers), "step"), text.List(numbers, 30))
}

// StepChecks returns the checks that judge steps. With again, they are for a tree later than the one that landed them.
func StepChecks(steps []*houlev1.Step, again bool) []*houlev1.Check {
	var checks []*houlev1.Check
	for _, step := range steps {
		if step.Check != "" && step.Progress.GetBasis() != houlev1.StepBasis_STEP_BASIS_SKIPPED && (!again || !step.Once) {
			checks = append(checks, &houlev1.Check{Kind: houlev1.CheckKind_CHECK_KIND_STEP, Command: step.Check})
		}
	}
	return checks
}
