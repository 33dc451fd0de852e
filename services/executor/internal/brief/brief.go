// Package brief writes what an agent is told about its task.
package brief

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

const bytesPerToken = 4

// Brief is for an attempt that is about to begin, and is not yet among its task's.
type Brief struct {
	View    *runs.View
	Task    *runs.Task
	Attempt *houlev1.Attempt
}

// Text returns the brief, within the run's token budget. recall is given the tokens that are left for memory.
func (b Brief) Text(recall func(tokens int32) (string, error)) (string, error) {
	budget := int(b.View.Options.GetBriefTokens()) * bytesPerToken
	rules := text.Head(b.rules(), budget/4)
	news := text.Head(b.news(budget/5, 0), budget/3)
	task := b.task()
	if more := fmt.Sprintf("\n\nThe rest is in `houle plan show %s --json`.", b.View.PlanId); len(task+rules+news) > budget-20 {
		task = text.Head(task, budget-len(rules+news+more)-20) + more
	}
	room := budget - len(task+rules+news) - 20
	earlier := b.earlier(min(room, budget/6))
	recalled := ""
	if room -= len(earlier); room >= 200 {
		var err error
		if recalled, err = recall(int32(room / bytesPerToken)); err != nil {
			return "", err
		}
	}
	return join(task, news, earlier, text.Head(recalled, room), rules) + "\n", nil
}

// Resumption is what to say instead to an agent that goes on with the previous attempt's conversation.
func (b Brief) Resumption() string {
	return join(b.news(8000, b.Task.Last().GetNumber()), "Your brief is in the file that $HOULE_BRIEF names. The workspace may be another folder than before.")
}

// Reminder is the task in short, for an agent whose context has been compacted.
func (b Brief) Reminder() string {
	return join(fmt.Sprintf("Your task is still %s: %s.", b.Task.Key, text.Line(b.Task.Title)), text.Head(b.steps(), 4000),
		"Your whole brief is in the file that $HOULE_BRIEF names.")
}

// Query is what memory is asked about.
func (b Brief) Query() string {
	parts := []string{b.Task.Title, b.Task.Description}
	for _, step := range b.Task.Steps {
		parts = append(parts, step.Do)
	}
	return text.Head(join(parts...), 8000)
}

func (b Brief) task() string {
	plan := b.View.Plan
	files := ""
	if len(b.Task.Files) > 0 {
		files = "It is expected to change: " + strings.Join(b.Task.Files, ", ")
	}
	return join(
		fmt.Sprintf("# Task %s: %s", b.Task.Key, text.Line(b.Task.Title)),
		fmt.Sprintf("This is one task of the plan \"%s\". %s", text.Line(plan.Title), text.Head(plan.Goal, 2000)),
		section("Steps", b.steps()),
		section("Constraints", bullets(plan.Constraints)),
		section("Description", join(b.Task.Description, files)),
	)
}

func (b Brief) steps() string {
	var list strings.Builder
	for i, step := range b.Attempt.Steps {
		fmt.Fprintf(&list, "%d. %s", i+1, indent(step.Do))
		if basis := step.Progress.GetBasis(); basis != houlev1.StepBasis_STEP_BASIS_UNSPECIFIED {
			fmt.Fprintf(&list, " (already %s)", houlev1.Word(step.Progress.Status))
		} else if step.Optional {
			list.WriteString(" (optional)")
		}
		if step.Check != "" {
			fmt.Fprintf(&list, "\n   Check: `%s`", indent(step.Check))
		}
		list.WriteString("\n")
	}
	return list.String()
}

// news is what became of the previous attempt, and what people have said since the attempt numbered after ended.
func (b Brief) news(room int, after int32) string {
	var said []string
	for _, message := range b.View.Messages[b.Task.Key] {
		if message.After >= after && (after == 0 || !message.Steered) {
			said = append(said, message.Text)
		}
	}
	return join(section("Messages from the user", bullets(said)), section("The previous attempt", b.setback(room)))
}

func (b Brief) setback(room int) string {
	last := b.Task.Last()
	if last == nil || last.State == runs.Landed {
		return ""
	}
	intro := fmt.Sprintf("This is attempt %d. The workspace holds the earlier work, merged with all that has landed since.", b.Attempt.Number)
	if last.State == runs.Interrupted {
		intro += " The last session was interrupted, through no fault of yours: go on from there."
	}
	conflicts, why := "", ""
	if len(b.Attempt.Conflicts) > 0 {
		conflicts = "These files are in conflict. Resolve each so that both sides' work is kept, and leave no marker: " + text.List(b.Attempt.Conflicts, 30)
	}
	var clashes []string
	if refused := runs.Last(runs.Filter(b.Task.Attempts, func(a *houlev1.Attempt) bool { return a.State != runs.Interrupted })); refused != nil && refused.State != runs.Landed {
		why = fmt.Sprintf("Attempt %d did not land:\n\n%s", refused.Number, quote(text.Ends(refused.Error, room)))
		if refused.State == runs.Unreported {
			why += "\n\nFinish each, then report it with `houle step done N`, or with `houle step skip N --why \"REASON\"`."
		}
		for _, key := range refused.Clashes {
			if other := b.View.Task(key); other != nil {
				clashes = append(clashes, summary(other, 600))
			}
		}
	}
	if len(clashes) > 0 {
		why += "\n\nIt clashed with this landed work, which must keep working:\n" + bullets(clashes)
	}
	return join(intro, conflicts, why)
}

// earlier lists what has landed: the task's own prerequisites first, then the latest.
func (b Brief) earlier(room int) string {
	done := b.View.With(runs.TaskDone)
	rank := func(task *runs.Task) int {
		if slices.Contains(b.Task.Needs, task.Key) {
			return len(b.View.Tasks) + 1
		}
		return int(task.Wave)
	}
	slices.SortStableFunc(done, func(x, y *runs.Task) int { return cmp.Compare(rank(y), rank(x)) })
	const title = "What earlier tasks did"
	var lines []string
	room -= len(title) + 10
	for _, task := range done {
		line := summary(task, 400)
		if room -= len(line) + 3; room < 0 {
			break
		}
		lines = append(lines, line)
	}
	return section(title, bullets(lines))
}

func summary(task *runs.Task, room int) string {
	line := fmt.Sprintf("%s: %s.", task.Key, text.Line(task.Title))
	if files := task.Last().GetFiles(); len(files) > 0 {
		line += fmt.Sprintf(" Changed %s.", text.Line(text.List(files, 8)))
	}
	if words := text.Line(task.Last().GetSummary()); words != "" {
		line += fmt.Sprintf(" Its agent said: \"%s\"", text.Head(words, room))
	}
	return line
}

func (b Brief) rules() string {
	rules := []string{
		"Work in the current folder, a private clone. Other agents are doing the other tasks, so keep to yours.",
		"Commit with clear messages if you like; what you leave uncommitted is committed for you. Don't push.",
	}
	if b.Task.ReadOnly {
		rules[1] = "This task is read-only: change no file. Your last message is its result."
	}
	if slices.ContainsFunc(b.Attempt.Steps, func(step *houlev1.Step) bool { return step.Check == "" || step.Optional }) {
		rules = append(rules, "Report each step that has no check with `houle step done N`. If one without a check, or an optional one, "+
			"should not be done, say so with `houle step skip N --why \"REASON\"`.")
	}
	judges := []string{"the steps' checks"}
	for _, gate := range gates.Foreseen(b.View.Gates, []*houlev1.Task{b.Task.Task}) {
		judges = append(judges, strings.TrimSuffix(fmt.Sprintf("`%s` in %s", text.Line(gate.Check.Command), gate.Check.Dir), " in "))
	}
	return section("How to work", bullets(append(rules,
		"A server of yours may listen on ports $HOULE_PORT to $HOULE_LAST_PORT, which no other agent has.",
		"When you end, Houle runs "+text.List(judges, 12)+" on your work, elsewhere. It lands only if they pass, so run them first, and don't weaken them.",
		"Nobody is there to answer questions: decide, and say what you decided. End with a few lines on what you did, for the next tasks' agents.",
	)))
}
