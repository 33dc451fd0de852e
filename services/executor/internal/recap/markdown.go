package recap

import (
	"fmt"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

// sectionBytes keeps the four sections together under GitHub's limit of 65,536 characters.
const sectionBytes = 15_000

func markdown(review *houlev1.Review) string {
	run, done := review.Run, 0
	var concerns, decisions, tasks, checks []string
	for _, concern := range review.Concerns {
		first, rest, _ := strings.Cut(text.Printable(concern.Text), "\n")
		item := fmt.Sprintf("- **%s** %s", houlev1.Word(concern.Kind), plain(strings.TrimPrefix(concern.TaskKey+": "+first, ": ")))
		if rest != "" { // indented, it is code whatever it holds
			item += "\n\n      " + strings.ReplaceAll(text.Tail(rest, 1500), "\n", "\n      ") + "\n"
		}
		concerns = append(concerns, item)
	}
	for _, decision := range review.Decisions {
		decisions = append(decisions, fmt.Sprintf("- **%s** %s", plain(decision.Title), plain(decision.Rationale())))
	}
	for _, task := range review.Tasks {
		if task.Task.Status == runs.TaskDone {
			done++
		}
		tasks = append(tasks, fmt.Sprintf("| %s | %s | %s | %.10s | %s |",
			plain(task.Task.Key), plain(task.Task.Title), houlev1.Word(task.Task.Status), task.Task.Commit, task.Size()))
	}
	for _, gate := range run.Gates {
		checks = append(checks, fmt.Sprintf("- %s, %s: %s", houlev1.Word(gate.Check.Kind), plain(gate.Check.Describe()), gate.Standing()))
	}
	parts := []string{
		"# " + plain(run.Title), plain(text.Head(review.Goal, 2000)),
		fmt.Sprintf("The run is **%s**: %d of %s done, in %s, %s.", houlev1.Word(run.State), done, text.Count(len(review.Tasks), "task"),
			review.Duration.AsDuration().Round(time.Second), review.Usage.Cost()),
		section("Look at first", "", concerns), section("Decisions", "", decisions),
		section("Changes", "| Task | Title | Status | Commit | Size |\n|---|---|---|---|---|\n", tasks), section("Checks", "", checks),
		"To merge:\n\n    " + review.MergeCommand,
	}
	return strings.Join(runs.Filter(parts, func(part string) bool { return part != "" }), "\n\n") + "\n"
}

func section(title, head string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	body := head
	for i, line := range lines {
		if len(body)+len(line) > sectionBytes {
			body += fmt.Sprintf("\nAnd %d more, which `houle review` shows.", len(lines)-i)
			break
		}
		body += line + "\n"
	}
	return "## " + title + "\n\n" + strings.TrimSpace(body)
}

// plain keeps text from becoming markup or a link, and from mentioning a person or closing an issue.
func plain(words string) string {
	var escaped strings.Builder
	for _, r := range text.Line(words) {
		if strings.ContainsRune("\\`*_[]<>|~&#$", r) {
			escaped.WriteByte('\\')
		}
		if escaped.WriteRune(r); r == '@' || r == '#' {
			escaped.WriteString("&#8203;")
		}
	}
	return escaped.String()
}
