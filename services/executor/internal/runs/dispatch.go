package runs

import (
	"cmp"
	"slices"
	"time"

	"github.com/houle-dev/houle/internal/paths"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// savingPatience is how long a resumed run gives a worker to save what it had no room for. If the session had
// changed nothing, nothing comes.
const savingPatience = 20 * time.Second

// dispatch chooses the tasks to start: the ready ones with the longest path ahead, as far as slots and files allow.
func (v *View) dispatch(next *Next, waves []wave, now time.Time, availableAt func(*Task) time.Time) {
	open := int32(len(waves))
	if i := slices.IndexFunc(waves, func(w wave) bool { return !w.ended || !w.verified }); i >= 0 && v.Options.Pace == houlev1.Pace_PACE_WAVES {
		open = int32(i + 1)
	}
	ready := Filter(v.With(TaskPending), func(t *Task) bool { return t.Wave <= open && v.unmetNeed(t) == "" })
	slices.SortStableFunc(ready, func(a, b *Task) int { return cmp.Compare(b.ahead, a.ahead) })

	slots := int(v.Options.GetParallel()) - len(Filter(v.Sessions(), func(a *houlev1.Attempt) bool { return !a.Waiting }))
	busy := v.With(TaskRunning, TaskVerifying)
	for _, task := range ready {
		if len(next.Start) >= slots {
			return
		}
		from := availableAt(task)
		if retryAt := task.Last().GetRetryAt(); retryAt != nil && retryAt.AsTime().After(from) {
			from = retryAt.AsTime()
		}
		if task.Last().GetUnsaved() && now.Before(v.movedAt().Add(savingPatience)) {
			from = now.Add(time.Second)
		}
		if now.Before(from) {
			next.wakeBy(from)
		} else if !slices.ContainsFunc(busy, task.Overlaps) {
			next.Start, busy = append(next.Start, task), append(busy, task)
		}
	}
}

// Overlaps says whether two tasks declare files in common.
func (t *Task) Overlaps(other *Task) bool { return paths.Overlap(t.Files, other.Files) }

// unmetNeed returns the key of a task that must finish before this one starts, or "".
func (v *View) unmetNeed(task *Task) string {
	for _, key := range task.Needs {
		if need := v.byKey[key]; need != nil && !need.Status.Finished() {
			return key
		}
	}
	return ""
}

type wave struct {
	// ended says that none of its tasks can go further.
	ended bool
	// verified says that all that it landed has been in a wave verification. One that failed paused the run, so a
	// person has seen it; the final checks still have the last word.
	verified bool
}

// waves returns the state of wave 1, wave 2 and so on.
func (v *View) waves() []wave {
	covered := map[string]time.Time{}
	for _, verification := range v.Verifications {
		for _, key := range verification.TaskKeys {
			covered[key] = verification.At.AsTime()
		}
	}
	var waves []wave
	for _, task := range v.Tasks {
		for int(task.Wave) > len(waves) {
			waves = append(waves, wave{ended: true, verified: true})
		}
		switch {
		case task.Wave == 0:
		case task.Status == TaskPending || task.Status == TaskRunning || task.Status == TaskVerifying:
			waves[task.Wave-1].ended = false
		case task.LandedHere() && covered[task.Key].Before(task.Last().LandedAt.AsTime()):
			waves[task.Wave-1].verified = false
		}
	}
	return waves
}
