package runs

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/graph"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const maxPreviewRows = 1000

// Preview says what a run that has not begun would do. past are attempts of the project's earlier runs.
func (v *View) Preview(past []*houlev1.Attempt) *houlev1.RunPreview {
	preview := &houlev1.RunPreview{
		PlanId: v.PlanId, Title: v.Title, Options: v.Options, Gates: v.Gates, Tasks: v.Report().Tasks, Warnings: v.Warnings,
	}
	open := v.With(TaskPending)
	declaring := map[int32][]*Task{}
	for _, task := range open {
		if len(task.Files) > 0 && len(preview.Overlaps) < maxPreviewRows {
			for _, earlier := range Filter(declaring[task.Wave], task.Overlaps) {
				preview.Overlaps = append(preview.Overlaps, &houlev1.Overlap{First: earlier.Key, Second: task.Key})
			}
			declaring[task.Wave] = append(declaring[task.Wave], task)
		}
		if len(task.Steps) == 0 {
			preview.UncheckedSteps = append(preview.UncheckedSteps, &houlev1.UncheckedStep{TaskKey: task.Key})
		}
		for i, step := range task.Steps {
			if step.Check == "" {
				preview.UncheckedSteps = append(preview.UncheckedSteps, &houlev1.UncheckedStep{TaskKey: task.Key, Number: int32(i + 1), Do: step.Do})
			}
		}
	}
	preview.UncheckedSteps = preview.UncheckedSteps[:min(len(preview.UncheckedSteps), maxPreviewRows)]
	v.estimate(preview, open, past)
	return preview
}

// estimate charges all of the past's time and cost, retries included, to the tasks that landed.
func (v *View) estimate(preview *houlev1.RunPreview, open []*Task, past []*houlev1.Attempt) {
	var spent time.Duration
	past = Filter(past, func(a *houlev1.Attempt) bool { return a.JobId != "" })
	for _, attempt := range past {
		if attempt.State == Landed {
			preview.Samples++
			spent += attempt.LandedAt.AsTime().Sub(attempt.StartedAt.AsTime())
		} else if attempt.EndedAt != nil {
			spent += attempt.EndedAt.AsTime().Sub(attempt.StartedAt.AsTime())
		}
	}
	if preview.Samples == 0 || len(open) == 0 {
		return
	}
	preview.EstimatedTime = durationpb.New(spent / time.Duration(preview.Samples) * time.Duration(v.rounds(open)))
	if cost := Total(past).CostUsd; cost != nil {
		preview.EstimatedCostUsd = new(*cost / float64(preview.Samples) * float64(len(open)))
	}
}

// rounds is how many tasks' time the run would take if all took the same.
func (v *View) rounds(open []*Task) (rounds int) {
	parallel := int(v.Options.GetParallel())
	turns := func(tasks int) int { return (tasks + parallel - 1) / parallel }
	if v.Options.Pace == houlev1.Pace_PACE_FLOW {
		return max(turns(len(open)), slices.Max(graph.Of(open, (*Task).GetKey, (*Task).GetNeeds).Levels()))
	}
	sizes := map[int32]int{}
	for _, task := range open {
		sizes[task.Wave]++
	}
	for _, size := range sizes {
		rounds += turns(size)
	}
	return rounds
}
