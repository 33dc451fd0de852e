package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// goalLines is how much of a goal comes before the tasks. It may be a whole specification.
const goalLines = 12

// printPlan shows what a person approves: the waves, every check that will run, and the critical path.
func printPlan(to io.Writer, plan *houlev1.Plan) {
	out := bufio.NewWriter(to)
	defer out.Flush()
	fmt.Fprintln(out, screen.Bold.Of("#%d %s", plan.Number, plan.Title))
	facts := slices.Concat([]string{houlev1.Word(plan.Priority) + " priority", planProgress(plan)}, plan.Labels, []string{plan.Source, plan.RunId})
	fmt.Fprintln(out, planStatus(plan), screen.Dim.Of("· %s", strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")))
	if plan.Goal != "" {
		goal := strings.Split(text.Printable(plan.Goal), "\n")
		if len(goal) > goalLines && len(plan.Tasks) > 0 {
			goal = append(goal[:goalLines], screen.Dim.Of("… `houle plan export %d` has the rest.", plan.Number))
		}
		fmt.Fprintf(out, "\n%s\n", strings.Join(goal, "\n"))
	}
	for _, constraint := range plan.Constraints {
		fmt.Fprintln(out, screen.Dim.Of("Constraint:"), text.Line(constraint))
	}

	group := func(task *houlev1.Task) int32 {
		if task.Status.Finished() {
			return 0
		}
		return task.Wave
	}
	tasks := slices.SortedStableFunc(slices.Values(plan.Tasks), func(a, b *houlev1.Task) int { return cmp.Compare(group(a), group(b)) })
	var table screen.Table
	for i, task := range tasks {
		if i == 0 || group(task) != group(tasks[i-1]) {
			heading := fmt.Sprint("Wave ", task.Wave)
			if task.Status.Finished() {
				heading = "Finished"
			}
			table = append(table, []string{""}, []string{screen.Bold.Of("%s", heading)})
		}
		table.Add("  "+screen.Cyan.Of("%s", task.Key), screen.Plain.Of("%s", task.Title)+" "+taskFacts(task))
		for _, step := range task.Steps {
			if step.Check != "" && !task.Status.Finished() {
				table.Add("", screen.Dim.Of("$")+" "+shownCheck(step.Check))
			}
		}
	}
	for _, line := range table.Lines() {
		fmt.Fprintln(out, line)
	}
	if path := plan.CriticalPath; len(path) > 1 {
		fmt.Fprintf(out, "\n%s %s\n", screen.Bold.Of("Critical path:"), strings.Join(path, " → "))
	}
}

// shownCheck keeps a command whole on one line: in a shell, a line break is not a space.
func shownCheck(check string) string {
	return strings.ReplaceAll(text.Printable(check), "\n", " ↵ ")
}

func taskFacts(task *houlev1.Task) string {
	if task.ReadOnly {
		return strings.TrimSpace(screen.Dim.Of("(read-only)") + " " + taskState(task))
	}
	return taskState(task)
}

func taskState(task *houlev1.Task) string {
	switch task.Status {
	case houlev1.TaskStatus_TASK_STATUS_PENDING:
		if len(task.Needs) == 0 {
			return ""
		}
		return screen.Dim.Of("(needs %s)", text.List(task.Needs, 6))
	case houlev1.TaskStatus_TASK_STATUS_DONE:
		if task.Imported {
			return screen.Dim.Of("(done, as imported)")
		}
		return screen.Green.Of("(done)")
	case houlev1.TaskStatus_TASK_STATUS_FAILED:
		return screen.Red.Of("(failed: %s)", text.Head(task.Reason, 120))
	}
	if task.ClaimedBy != "" {
		return screen.Yellow.Of("(claimed by %s)", task.ClaimedBy)
	}
	return screen.Yellow.Of("(%s)", strings.TrimSuffix(houlev1.Word(task.Status)+": "+text.Head(task.Reason, 120), ": "))
}

func planStatus(plan *houlev1.Plan) string {
	style := map[houlev1.PlanStatus]screen.Style{
		houlev1.PlanStatus_PLAN_STATUS_RUNNING: screen.Cyan, houlev1.PlanStatus_PLAN_STATUS_DONE: screen.Green,
		houlev1.PlanStatus_PLAN_STATUS_FAILED: screen.Red, houlev1.PlanStatus_PLAN_STATUS_CLOSED: screen.Dim,
	}[plan.Status]
	if plan.Status == houlev1.PlanStatus_PLAN_STATUS_OPEN && plan.TaskCount > 0 && !plan.Approved {
		return screen.Yellow.Of("draft")
	}
	return style.Of("%s", houlev1.Word(plan.Status))
}

func planProgress(plan *houlev1.Plan) string {
	switch {
	case plan.TaskCount == 0:
		return "not planned"
	case plan.FinishedCount == 0:
		return text.Count(plan.TaskCount, "task")
	}
	return fmt.Sprintf("%d of %s finished", plan.FinishedCount, text.Count(plan.TaskCount, "task"))
}

func printTask(task *houlev1.Task) {
	facts := screen.Table{{screen.Cyan.Of("%s", task.Key) + " " + screen.Bold.Of("%s", task.Title) + " " + taskFacts(task)}}
	for _, fact := range [][2]string{
		{"needs", strings.Join(task.Needs, ", ")}, {"files", strings.Join(task.Files, ", ")}, {"agent", task.Agent},
		{"commit", task.Commit}, {"revision", fmt.Sprint(task.Revision)},
	} {
		if fact[1] != "" {
			facts.Add("  "+screen.Dim.Of("%s", fact[0]), screen.Plain.Of("%s", fact[1]))
		}
	}
	facts.Print()
	if task.Description != "" {
		say("\n%s", task.Description)
	}
	for i, step := range task.Steps {
		if i == 0 {
			fmt.Println()
		}
		progress := ""
		if basis := step.Progress.GetBasis(); basis != houlev1.StepBasis_STEP_BASIS_UNSPECIFIED {
			progress = fmt.Sprintf(" (%s, %s)", houlev1.Word(step.Progress.Status), houlev1.Word(basis))
		}
		first, rest, _ := strings.Cut(step.Do, "\n")
		say("%2d. %s%s", i+1, first, progress)
		for line := range strings.Lines(rest) {
			say("%s", strings.TrimRight("    "+line, " \n"))
		}
		if step.Check != "" {
			say("    $ %s", shownCheck(step.Check))
		}
	}
}
