package runview

import (
	"fmt"
	"strings"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Task prints a task's steps with their basis, and each attempt with its evidence.
func Task(report *houlev1.TaskReport) {
	task := report.Task
	_, style := mark(task.Status)
	fmt.Println(screen.Bold.Of("%s: %s", task.Key, task.Title), style.Of("%s", houlev1.Word(task.Status)), screen.Dim.Of("%.10s", task.Commit))
	var steps screen.Table
	for i, step := range task.Steps {
		steps.Add("  "+screen.Dim.Of("%d.", i+1), basis(step.Progress), screen.Plain.Of("%s", text.Head(step.Do, 100)), screen.Dim.Of("%s", step.Progress.GetNote()))
	}
	steps.Print()
	for _, flag := range report.Flags {
		fmt.Println("  " + screen.Yellow.Of("! %s", flag.Describe()))
	}
	for _, attempt := range report.Attempts {
		took := ""
		if attempt.EndedAt != nil {
			took = screen.Duration(attempt.EndedAt.AsTime().Sub(attempt.StartedAt.AsTime())) + ", "
		}
		paragraph(screen.Bold.Of("Attempt %d", attempt.Number) + " " + houlev1.Word(attempt.State) + " " +
			screen.Dim.Of("%s, %s%s", attempt.Agent.GetName(), took, spending(attempt.Usage)))
		evidenceRows(attempt.Evidence).Print()
		if attempt.Error != "" {
			fmt.Println(indented(attempt.Error))
		} else if attempt.Summary != "" && task.ReadOnly {
			fmt.Println(indented(attempt.Summary))
		}
	}
	for _, row := range gateRows(report.Gates, func(*houlev1.Gate) string { return "" }) {
		if strings.Contains(row[1], "not configured") {
			fmt.Println("  "+row[0], row[1])
		}
	}
}

func basis(progress *houlev1.StepProgress) string {
	switch progress.GetBasis() {
	case houlev1.StepBasis_STEP_BASIS_UNSPECIFIED:
		return screen.Dim.Of("pending")
	case houlev1.StepBasis_STEP_BASIS_PROVEN:
		return screen.Green.Of("proven")
	}
	return screen.Yellow.Of("%s", houlev1.Word(progress.Basis))
}

func evidenceRows(all []*houlev1.Evidence) (table screen.Table) {
	for _, evidence := range all {
		result, symbol, note := evidence.Result, passMark(evidence.Result.Passed), ""
		switch {
		case evidence.BeforeWork:
			symbol, note = screen.Dim.Of("·"), "before the work"
		case evidence.Flaky:
			note = "flaky"
		}
		outcome := fmt.Sprint("exit ", result.ExitCode)
		if result.ExitCode < 0 {
			outcome = result.Cause
		}
		table.Add("  "+symbol, screen.Dim.Of("%s", houlev1.Word(result.Check.Kind)), screen.Plain.Of("%s", text.Head(result.Check.Describe(), 60)),
			screen.Plain.Of("%s", outcome), screen.Dim.Of("%s", screen.Duration(result.Duration.AsDuration())),
			screen.Dim.Of("tree %.10s", evidence.Tree), screen.Dim.Of("%s", note))
	}
	return table
}

// Verification prints one check of the tip as a whole.
func Verification(verification *houlev1.Verification) {
	fmt.Println(passMark(verification.Passed), screen.Bold.Of("%s", verificationName(verification)), screen.Dim.Of("commit %.10s", verification.Commit))
	if evidenceRows(verification.Evidence).Print(); len(verification.Evidence) == 0 {
		fmt.Println("  " + screen.Yellow.Of("no command to run"))
	}
	for _, problem := range verification.Problems {
		fmt.Println(indented(problem))
	}
}

// Flags prints all that a reviewer of a run should look at, task by task.
func Flags(run *houlev1.Run) {
	var lines []string
	for _, task := range run.Tasks {
		for _, flag := range task.Flags {
			lines = append(lines, screen.Yellow.Of("!")+" "+screen.Plain.Of("%s: %s", task.Key, flag.Describe()))
		}
	}
	paragraph(lines...)
}
