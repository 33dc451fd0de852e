package runview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Summary prints where a run stands: its tasks, what was proven, what to look at, and what to do next.
func Summary(run *houlev1.Run) {
	now := time.Now()
	fmt.Println(screen.Bold.Of("%s", run.Title), screen.Dim.Of("%s", run.Id))
	paragraph(board(run, now, 80)...)

	var failures []string
	for _, task := range run.Tasks {
		if task.Status == houlev1.TaskStatus_TASK_STATUS_FAILED && len(failures) < 20 {
			failures = append(failures, failure(task)...)
		}
	}
	paragraph(failures...)
	if concerns := concerns(run); len(concerns) > 0 {
		paragraph(append([]string{screen.Yellow.Of("Look at")}, concerns...)...)
	}

	table := gateRows(run.Gates, standing)
	table.Add(screen.Dim.Of("steps"), steps(run))
	table.Add(screen.Dim.Of("branch"), screen.Bold.Of("%s", run.Branch))
	if run.PullRequest != "" {
		table.Add(screen.Dim.Of("pull request"), screen.Plain.Of("%s", run.PullRequest))
	}
	paragraph(table.Lines()...)

	paragraph(tally(run, now))
	if run.Reason != "" {
		fmt.Println(text.Printable(run.Reason))
	} else if run.State == houlev1.RunState_RUN_STATE_COMPLETED {
		fmt.Println(screen.Plain.Of("Look it over with `houle review`, and take the result with `%s`.", run.MergeCommand()))
	}
}

// failure shows how a task's last error begins and ends: the first line says what failed, and tools end with why.
func failure(task *houlev1.RunTask) []string {
	const head, tail = 4, 12
	heading, lines := screen.Red.Of("%s failed", task.Key), strings.Split(task.Reason, "\n")
	if task.Attempts > 1 {
		heading += " " + screen.Dim.Of("on attempt %d; `houle evidence %s` shows the earlier ones", task.Attempts, task.Key)
	}
	if len(lines) > head+1+tail {
		lines = slices.Replace(lines, head, len(lines)-tail, fmt.Sprintf("… %d more lines", len(lines)-head-tail))
	}
	return []string{heading, indented(strings.Join(lines, "\n"))}
}

func standing(gate *houlev1.Gate) string {
	styles := map[houlev1.GateState]screen.Style{houlev1.GateState_GATE_STATE_REQUIRED: screen.Green, houlev1.GateState_GATE_STATE_FAILING: screen.Red}
	return cmp.Or(styles[gate.State], screen.Dim).Of("%s", gate.Standing())
}

func paragraph(lines ...string) {
	if len(lines) > 0 {
		fmt.Println("\n" + strings.Join(lines, "\n"))
	}
}

// gateRows lists the project's commands. A build or tests that are not configured show as such.
func gateRows(gates []*houlev1.Gate, outcome func(*houlev1.Gate) string) (table screen.Table) {
	for kind := houlev1.CheckKind_CHECK_KIND_SETUP; kind <= houlev1.CheckKind_CHECK_KIND_HOOK; kind++ {
		name, rows := screen.Dim.Of("%s", houlev1.Word(kind)), len(table)
		for _, gate := range gates {
			if gate.Check.Kind == kind {
				table.Add(name, screen.Plain.Of("%s", text.Head(gate.Check.Describe(), 100))+"  "+outcome(gate))
			}
		}
		if len(table) == rows && (kind == houlev1.CheckKind_CHECK_KIND_BUILD || kind == houlev1.CheckKind_CHECK_KIND_TEST) {
			table.Add(name, screen.Yellow.Of("not configured"))
		}
	}
	return table
}

func steps(run *houlev1.Run) string {
	counts := map[houlev1.StepBasis]int{}
	for _, task := range run.Tasks {
		for _, step := range task.Steps {
			if task.Status == houlev1.TaskStatus_TASK_STATUS_DONE {
				counts[step.Basis]++
			}
		}
	}
	parts := []string{fmt.Sprint(counts[houlev1.StepBasis_STEP_BASIS_PROVEN], " proven")}
	for basis := houlev1.StepBasis_STEP_BASIS_REPORTED; basis <= houlev1.StepBasis_STEP_BASIS_IMPORTED; basis++ {
		if counts[basis] > 0 {
			parts = append(parts, fmt.Sprint(counts[basis], " ", houlev1.Word(basis)))
		}
	}
	return strings.Join(parts, ", ")
}

func concerns(run *houlev1.Run) (lines []string) {
	const most = 30
	add := func(subject, concern string) {
		if line := "  " + screen.Plain.Of("%s: %s", subject, concern); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, warning := range run.Warnings {
		add("note", warning)
	}
	for _, verification := range run.Verifications {
		for _, command := range verification.Flaky {
			add(verificationName(verification), (&houlev1.Flag{Kind: houlev1.FlagKind_FLAG_KIND_FLAKY, Detail: command}).Describe())
		}
	}
	for _, task := range run.Tasks {
		for _, flag := range task.Flags {
			if flag.Kind != houlev1.FlagKind_FLAG_KIND_TESTS_ADDED && len(lines) <= most {
				add(task.Key, flag.Describe())
			}
		}
	}
	if len(lines) > most {
		lines = append(lines[:most], "  and more: `houle evidence` lists them all")
	}
	return lines
}

// Preview prints what a run would do.
func Preview(preview *houlev1.RunPreview) {
	fmt.Println(screen.Bold.Of("%s", preview.Title), screen.Dim.Of("dry run: %d at once, pace %s", preview.Options.GetParallel(), houlev1.Word(preview.Options.Pace)))
	paragraph(board(&houlev1.Run{Tasks: preview.Tasks}, time.Now(), 2*len(preview.Tasks))...)
	var overlaps, unchecked []string
	for _, overlap := range preview.Overlaps {
		overlaps = append(overlaps, "  "+screen.Plain.Of("%s and %s", overlap.First, overlap.Second))
	}
	for _, step := range preview.UncheckedSteps {
		if step.Number == 0 {
			unchecked = append(unchecked, "  "+screen.Plain.Of("%s has no steps", step.TaskKey))
		} else {
			unchecked = append(unchecked, "  "+screen.Plain.Of("%s, step %d: %s", step.TaskKey, step.Number, text.Head(step.Do, 80)))
		}
	}
	if len(overlaps) > 0 {
		paragraph(append([]string{screen.Yellow.Of("Overlapping files, so they take turns")}, overlaps...)...)
	}
	if len(unchecked) > 0 {
		paragraph(append([]string{screen.Yellow.Of("Without a check, so reported rather than proven")}, unchecked...)...)
	}
	table := gateRows(preview.Gates, func(gate *houlev1.Gate) string {
		if gate.State == houlev1.GateState_GATE_STATE_DEFERRED {
			return screen.Dim.Of("only at the end")
		}
		return ""
	})
	estimate := "unknown: no task has landed in this project yet"
	if preview.EstimatedTime != nil {
		estimate = fmt.Sprintf("%s, %s, from %s", screen.Duration(preview.EstimatedTime.AsDuration()),
			(&houlev1.Usage{CostUsd: preview.EstimatedCostUsd}).Cost(), text.Count(preview.Samples, "earlier task"))
	} else if preview.Samples > 0 {
		estimate = "nothing is left to do"
	}
	table.Add(screen.Dim.Of("estimate"), estimate)
	for _, warning := range preview.Warnings {
		table.Add(screen.Dim.Of("note"), screen.Plain.Of("%s", warning))
	}
	paragraph(table.Lines()...)
}
