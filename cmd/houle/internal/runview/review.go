package runview

import (
	"fmt"
	"strings"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Review prints a run for someone who must decide whether to merge it: doubts first, and the command last.
func Review(review *houlev1.Review) {
	run := review.Run
	fmt.Println(screen.Bold.Of("%s", run.Title), StateStyle(run.State).Of("%s", phase(run)), screen.Dim.Of("%s", run.Id))
	if len(review.Concerns) == 0 {
		paragraph(screen.Green.Of("Nothing is flagged, flaky, unproven or failed."))
	} else {
		paragraph(append([]string{screen.Bold.Of("Look at first")}, concernLines(review.Concerns)...)...)
	}
	if len(review.Decisions) > 0 {
		paragraph(screen.Bold.Of("Decisions"))
		for _, decision := range review.Decisions {
			fmt.Println("  " + screen.Plain.Of("%s", decision.Title) + "\n    " + screen.Dim.Of("%s", text.Head(decision.Rationale(), 500)))
		}
	}

	paragraph(screen.Bold.Of("Changes"))
	for _, task := range review.Tasks {
		symbol, style := mark(task.Task.Status)
		facts := []string{fmt.Sprintf("%.10s", task.Task.Commit), task.Size()}
		if task.Task.Usage.GetCostUsd() > 0 {
			facts = append(facts, task.Task.Usage.Cost())
		}
		fmt.Println("  "+style.Of("%s", symbol), screen.Plain.Of("%s: %s", task.Task.Key, task.Task.Title), screen.Dim.Of("%s", strings.Join(facts, " ")))
		var files screen.Table
		for _, file := range task.Files[:min(len(task.Files), 8)] {
			files.Add("      "+screen.Plain.Of("%s", file.Path), screen.Green.Of("+%d", file.Added), screen.Red.Of("−%d", file.Removed))
		}
		if more := int(task.FilesChanged) - len(files); more > 0 {
			files.Add("      " + screen.Dim.Of("and %d more", more))
		}
		files.Print()
	}

	table := gateRows(run.Gates, standing)
	table.Add(screen.Dim.Of("took"), screen.Duration(review.Duration.AsDuration())+", "+spending(review.Usage))
	if run.PullRequest != "" {
		table.Add(screen.Dim.Of("pull request"), screen.Plain.Of("%s", run.PullRequest))
	}
	paragraph(table.Lines()...)
	if review.Merged {
		paragraph(screen.Plain.Of("%s already holds %s.", run.Target, run.Branch))
	} else {
		paragraph("`houle diff TASK` shows a task's change. To merge:", "  "+screen.Bold.Of("%s", review.MergeCommand))
	}
}

// concernLines gives a few of each kind, so that a hundred of one never hide another.
func concernLines(concerns []*houlev1.Concern) []string {
	const most = 12
	var table screen.Table
	counts := map[houlev1.ConcernKind]int{}
	for i, concern := range concerns {
		style := screen.Yellow
		if concern.Kind == houlev1.ConcernKind_CONCERN_KIND_FAILED {
			style = screen.Red
		}
		kind := "  " + style.Of("%s", houlev1.Word(concern.Kind))
		if counts[concern.Kind]++; counts[concern.Kind] <= most {
			first, rest, _ := strings.Cut(strings.TrimSpace(concern.Text), "\n")
			if table.Add(kind, screen.Plain.Of("%s", strings.TrimPrefix(concern.TaskKey+": "+first, ": "))); rest != "" {
				table.Add(indented(text.Tail(rest, 600)))
			}
		} else if i == len(concerns)-1 || concerns[i+1].Kind != concern.Kind {
			table.Add(kind, screen.Dim.Of("and %d more, which --json lists", counts[concern.Kind]-most))
		}
	}
	return table.Lines()
}
