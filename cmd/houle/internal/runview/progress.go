package runview

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Progress follows a run on stderr: a board that redraws itself on a terminal, and a line for each change elsewhere.
type Progress struct {
	shown *houlev1.Run
	// drawn is how many lines of the board are on the screen.
	drawn int
}

// Show brings the screen up to date. Showing the same run again moves its clocks.
func (p *Progress) Show(run *houlev1.Run) {
	live, now := screen.IsTerminal(os.Stderr), time.Now()
	out := p.erase()
	if p.shown == nil {
		p.shown = oldNews(run)
	}
	for _, change := range changes(p.shown, run, now) {
		if !live {
			out += now.Format("15:04:05 ") + text.Line(change.line) + "\n"
		} else if change.notable {
			out += screen.Yellow.Of("%s", change.line) + "\n"
		}
	}
	if p.shown = run; live {
		width, height, _ := term.GetSize(int(os.Stderr.Fd()))
		if width <= 0 || height <= 0 {
			width, height = 80, 24
		}
		lines := append(board(run, now, height-4), "", tally(run, now))
		for _, line := range lines {
			out += ansi.Truncate(line, width-1, "…") + "\n"
		}
		p.drawn = len(lines)
	}
	fmt.Fprint(os.Stderr, out)
}

// oldNews returns what a run had done before a person last brought it back to life. Shown again, it would read as the
// verdict on what they have just asked for.
func oldNews(run *houlev1.Run) *houlev1.Run {
	old := &houlev1.Run{}
	var revived time.Time
	for _, transition := range run.Transitions {
		if transition.Trigger == houlev1.Trigger_TRIGGER_AMEND || transition.Trigger == houlev1.Trigger_TRIGGER_RESUME {
			revived = transition.At.AsTime()
		}
	}
	for _, task := range run.Tasks {
		if task.EndedAt != nil && task.EndedAt.AsTime().Before(revived) {
			old.Tasks = append(old.Tasks, task)
		}
	}
	for _, verification := range run.Verifications {
		if verification.At.AsTime().Before(revived) {
			old.Verifications = append(old.Verifications, verification)
		}
	}
	return old
}

// Clear takes the board off the screen.
func (p *Progress) Clear() { fmt.Fprint(os.Stderr, p.erase()) }

func (p *Progress) erase() string {
	if p.drawn == 0 {
		return ""
	}
	defer func() { p.drawn = 0 }()
	return "\r" + ansi.CursorUp(p.drawn) + ansi.EraseScreenBelow
}

type change struct {
	line string
	// notable changes are those that the board does not show.
	notable bool
}

// changes lists what has happened between two sights of a run. before may be nil.
func changes(before, run *houlev1.Run, now time.Time) (all []change) {
	if before == run {
		return nil
	}
	for _, warning := range run.Warnings {
		if !slices.Contains(before.GetWarnings(), warning) {
			all = append(all, change{"Note: " + warning, true})
		}
	}
	var landed, started []change
	var blocked []string
	was := map[string]*houlev1.RunTask{}
	for _, task := range before.GetTasks() {
		was[task.Key] = task
	}
	for _, task := range run.Tasks {
		old := was[task.Key]
		if task.Reason != old.GetReason() && strings.HasPrefix(task.Reason, "Attempt ") {
			landed = append(landed, change{task.Key + ": " + firstLine(task.Reason), true})
		}
		if task.Wave == 0 || task.Status == houlev1.TaskStatus_TASK_STATUS_PENDING || task.Status == old.GetStatus() && task.Attempts == old.GetAttempts() {
			continue
		}
		if task.Status == houlev1.TaskStatus_TASK_STATUS_BLOCKED {
			blocked = append(blocked, task.Key)
		} else if task.EndedAt == nil {
			started = append(started, change{line: taskChange(task, now)})
		} else {
			landed = append(landed, change{line: taskChange(task, now)})
		}
	}
	if all = append(all, landed...); len(blocked) > 0 {
		all = append(all, change{line: "blocked by a failed task: " + text.List(blocked, 10)})
	}
	for _, verification := range run.Verifications[min(len(before.GetVerifications()), len(run.Verifications)):] {
		outcome := " is verified"
		if !verification.Passed {
			outcome = " fails: " + firstLine(verification.Problems[0])
		}
		all = append(all, change{line: verificationName(verification) + outcome})
	}
	if run.State != before.GetState() || run.Reason != before.GetReason() {
		all = append(all, change{strings.TrimSuffix("run "+phase(run)+": "+firstLine(run.Reason), ": "), run.Reason != "" && run.State == houlev1.RunState_RUN_STATE_EXECUTING})
	}
	return append(all, started...)
}

func taskChange(task *houlev1.RunTask, now time.Time) string {
	line := fmt.Sprintf("wave %d %s %s", task.Wave, task.Key, houlev1.Word(task.Status))
	switch {
	case task.Status == houlev1.TaskStatus_TASK_STATUS_RUNNING && task.Attempts > 1:
		line += fmt.Sprintf(" (attempt %d)", task.Attempts)
	case task.Status == houlev1.TaskStatus_TASK_STATUS_RUNNING:
		line += ": " + task.Title
	case task.Status == houlev1.TaskStatus_TASK_STATUS_DONE:
		line += fmt.Sprintf(" in %s, %s", taskTime(task, now), task.Usage.Cost())
	case task.Status != houlev1.TaskStatus_TASK_STATUS_VERIFYING:
		line += ": " + firstLine(task.Reason)
	}
	return line
}
