package runview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// board returns a run's tasks by wave, in at most height lines if it can: what is quiet gives way to what is not.
func board(run *houlev1.Run, now time.Time, height int) []string {
	tasks := slices.DeleteFunc(slices.Clone(run.Tasks), func(task *houlev1.RunTask) bool { return task.Wave == 0 })
	slices.SortStableFunc(tasks, func(a, b *houlev1.RunTask) int { return cmp.Compare(a.Wave, b.Wave) })
	lines := rows(run, tasks, now)
	if len(lines) <= height {
		return lines
	}
	quiet := []houlev1.TaskStatus{houlev1.TaskStatus_TASK_STATUS_DONE, houlev1.TaskStatus_TASK_STATUS_PENDING, houlev1.TaskStatus_TASK_STATUS_BLOCKED}
	lines = rows(run, slices.DeleteFunc(tasks, func(task *houlev1.RunTask) bool { return slices.Contains(quiet, task.Status) }), now)
	return lines[:max(0, min(len(lines), height))]
}

func rows(run *houlev1.Run, tasks []*houlev1.RunTask, now time.Time) []string {
	var table screen.Table
	for i, task := range tasks {
		if i == 0 || tasks[i-1].Wave != task.Wave {
			table.Add(waveHeading(run, task.Wave))
		}
		symbol, style := mark(task.Status)
		cost, note := "", ""
		if task.Usage.GetCostUsd() > 0 {
			cost = task.Usage.Cost()
		}
		if task.Attempts > 1 {
			note = fmt.Sprint("attempt ", task.Attempts)
		}
		table.Add("  "+style.Of("%s", symbol), screen.Plain.Of("%s", task.Key), screen.Plain.Of("%s", text.Head(task.Title, 48)),
			style.Of("%s", houlev1.Word(task.Status)), screen.Dim.Of("%s", taskTime(task, now)), screen.Dim.Of("%s", cost), screen.Yellow.Of("%s", note))
	}
	return table.Lines()
}

func waveHeading(run *houlev1.Run, wave int32) string {
	heading := screen.Bold.Of("Wave %d", wave)
	for _, verification := range slices.Backward(run.Verifications) {
		if verification.Wave == wave && verification.Passed {
			return heading + " " + screen.Dim.Of("verified")
		} else if verification.Wave == wave {
			return heading + " " + screen.Red.Of("failed its verification")
		}
	}
	return heading
}

// tally is a run in one line.
func tally(run *houlev1.Run, now time.Time) string {
	counts := map[houlev1.TaskStatus]int{}
	for _, task := range run.Tasks {
		counts[task.Status]++
	}
	tasks := fmt.Sprintf("%d of %s done", counts[houlev1.TaskStatus_TASK_STATUS_DONE], text.Count(len(run.Tasks), "task"))
	for _, status := range []houlev1.TaskStatus{houlev1.TaskStatus_TASK_STATUS_FAILED, houlev1.TaskStatus_TASK_STATUS_BLOCKED, houlev1.TaskStatus_TASK_STATUS_SKIPPED} {
		if counts[status] > 0 {
			tasks += fmt.Sprintf(", %d %s", counts[status], houlev1.Word(status))
		}
	}
	return StateStyle(run.State).Of("%s", phase(run)) + " " + screen.Plain.Of("· %s · %s · %s", tasks, Elapsed(run, now), run.Usage.Cost())
}
