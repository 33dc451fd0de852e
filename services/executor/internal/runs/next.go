package runs

import (
	"fmt"
	"slices"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Next is what a run calls for now. It stays the same until it has been done and stored.
type Next struct {
	// Trigger, if set, is a move to make, and then only Stop is set beside it.
	Trigger houlev1.Trigger
	Reason  string
	// Stop are sessions to end.
	Stop []*houlev1.Attempt
	// Start are tasks to give to an agent.
	Start []*Task
	// Turn is the one thing to do with the run's tip.
	Turn Turn
	// Baselines are tasks whose checks have yet to be tried on the tree that they started from.
	Baselines []*Task
	// Wake, if set, is when time alone changes the answer.
	Wake time.Time
}

// Turn is work that needs the tip to hold still. At most one field is set.
type Turn struct {
	// Gates asks to try the gates that are untried: in an approved run, that is the preflight.
	Gates bool
	Land  []*Task
	Wave  int32
	Final bool
}

// Any says whether there is something to do.
func (t Turn) Any() bool { return t.Gates || len(t.Land) > 0 || t.Wave > 0 || t.Final }

// Next decides. availableAt says when a task's agent may next be started.
func (v *View) Next(now time.Time, availableAt func(*Task) time.Time) Next {
	next := Next{Stop: v.Sessions()}
	if !v.halted() && !v.outOfTime(now) && v.overBudget() == "" {
		next.Stop = Filter(next.Stop, func(a *houlev1.Attempt) bool { return a.State == Stopping })
	}
	if v.Active() {
		next.Baselines = Filter(v.Tasks, (*Task).needsBaseline)
	}
	switch {
	case v.State == Approved:
		next.Turn.Gates = true
	case v.State == Executing:
		v.execute(&next, now, availableAt)
	case v.State == PostRun && len(v.With(TaskDone, TaskSkipped)) < len(v.Tasks):
		next.Trigger = houlev1.Trigger_TRIGGER_TASKS_ADDED
	case v.State == PostRun:
		next.Turn.Final = len(next.Baselines) == 0
	}
	if next.Trigger != houlev1.Trigger_TRIGGER_UNSPECIFIED {
		return Next{Trigger: next.Trigger, Reason: next.Reason, Stop: next.Stop}
	}
	return next
}

func (v *View) execute(next *Next, now time.Time, availableAt func(*Task) time.Time) {
	waves := v.waves()
	v.dispatch(next, waves, now, availableAt)
	v.takeTurn(next, waves, now)

	// A limit pauses the run only when it stands in the way: work that is paid for still lands.
	spending := len(next.Start) > 0 || slices.ContainsFunc(v.Attempts, func(a *houlev1.Attempt) bool { return a.State == Working })
	switch overBudget := v.overBudget(); {
	case spending && overBudget != "":
		next.Trigger, next.Reason = houlev1.Trigger_TRIGGER_BUDGET_REACHED, overBudget
	case v.outOfTime(now) && (spending || len(v.With(TaskPending)) > 0):
		next.Trigger, next.Reason = houlev1.Trigger_TRIGGER_TIME_REACHED, "The time set with --until has come. Go on with `houle runs resume`."
	case len(v.With(TaskPending, TaskRunning, TaskVerifying)) > 0 || len(v.Sessions()) > 0 || next.Turn.Any():
		if until := v.Options.Until; until != nil && !v.outOfTime(now) {
			next.wakeBy(until.AsTime())
		}
	case len(v.With(TaskFailed)) == 0:
		next.Trigger = houlev1.Trigger_TRIGGER_TASKS_FINISHED
	case len(next.Baselines) == 0:
		next.Trigger, next.Reason = houlev1.Trigger_TRIGGER_TASKS_FAILED, v.failureReason()
	}
}

func (v *View) takeTurn(next *Next, waves []wave, now time.Time) {
	queue := v.With(TaskVerifying)
	slices.SortStableFunc(queue, func(a, b *Task) int { return a.Last().EndedAt.AsTime().Compare(b.Last().EndedAt.AsTime()) })
	due := slices.IndexFunc(waves, func(w wave) bool { return w.ended && !w.verified })
	switch {
	case slices.ContainsFunc(v.Gates, func(g *houlev1.Gate) bool { return g.State == houlev1.GateState_GATE_STATE_UNTRIED }):
		next.Turn.Gates = true
	case slices.ContainsFunc(queue, func(t *Task) bool { return t.Amendment != nil }): // it changes what judges the others
		next.Turn.Land = Filter(queue, func(t *Task) bool { return t.Amendment != nil })[:1]
	case len(queue) > 0:
		if leaves := v.batchLeaves(queue); now.Before(leaves) {
			next.wakeBy(leaves)
		} else {
			next.Turn.Land = queue[:min(len(queue), maxBatch)]
		}
	case due >= 0:
		next.Turn.Wave = int32(due + 1)
	}
}

const maxBatch = 64

// batchLeaves is when the queue stops waiting for running sessions to join it: a tenth of a build after the first
// came, since missing the batch by a moment costs a whole one.
func (v *View) batchLeaves(queue []*Task) time.Time {
	if len(v.Sessions()) == 0 {
		return time.Time{}
	}
	var build time.Duration
	for _, gate := range v.Gates {
		if gate.Check.Kind != houlev1.CheckKind_CHECK_KIND_SETUP {
			build += gate.Duration.AsDuration()
		}
	}
	return queue[0].Last().EndedAt.AsTime().Add(min(build/10, 5*time.Second))
}

func (n *Next) wakeBy(moment time.Time) {
	if n.Wake.IsZero() || moment.Before(n.Wake) {
		n.Wake = moment
	}
}

func (t *Task) needsBaseline() bool {
	return len(t.Attempts) > 0 && t.Attempts[0].Baseline == nil && !t.ReadOnly && t.Status != TaskSkipped &&
		slices.ContainsFunc(t.Steps, func(s *houlev1.Step) bool { return s.Check != "" })
}

func (r *Record) outOfTime(now time.Time) bool {
	return r.Options.Until != nil && !now.Before(r.Options.Until.AsTime())
}

func (v *View) failureReason() string {
	failed := Keys(v.With(TaskFailed))
	if !slices.ContainsFunc(failed, func(key string) bool { return v.Held[key] == "" }) {
		return fmt.Sprintf("It waits for %s, which a person has taken over. `houle takeover %s --submit` goes on.", text.List(failed, 10), failed[0])
	}
	reason := fmt.Sprintf("%s failed: %s", text.Count(len(failed), "task"), text.List(failed, 10))
	if blocked := len(v.With(TaskBlocked)); blocked > 0 {
		reason += fmt.Sprintf(", which blocks %d more", blocked)
	}
	if v.Task(failed[0]).Amendment != nil {
		return fmt.Sprintf("%s, so the branch is as it was. See `houle evidence %s`; `houle runs resume` tries again, and `houle runs skip %[2]s` gives it up.", reason, failed[0])
	}
	return fmt.Sprintf("%s. See `houle evidence %s`; `houle runs resume` tries again from the saved work.", reason, failed[0])
}
