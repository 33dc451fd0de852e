package runs

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// The states of a run, by shorter names.
const (
	Approved  = houlev1.RunState_RUN_STATE_APPROVED
	Executing = houlev1.RunState_RUN_STATE_EXECUTING
	PostRun   = houlev1.RunState_RUN_STATE_POST_RUN
	Completed = houlev1.RunState_RUN_STATE_COMPLETED
	Paused    = houlev1.RunState_RUN_STATE_PAUSED
	Failed    = houlev1.RunState_RUN_STATE_FAILED
	Cancelled = houlev1.RunState_RUN_STATE_CANCELLED
)

type states = []houlev1.RunState

var active = states{Approved, Executing, PostRun}

// moves is the whole lifecycle: a run changes state in no other way.
var moves = map[houlev1.Trigger]struct {
	from states
	to   houlev1.RunState
	// halts says that running sessions are stopped, rather than left to finish.
	halts bool
}{
	houlev1.Trigger_TRIGGER_PREFLIGHT_PASSED:    {states{Approved}, Executing, false},
	houlev1.Trigger_TRIGGER_PREFLIGHT_FAILED:    {states{Approved}, Failed, true},
	houlev1.Trigger_TRIGGER_TASKS_FINISHED:      {states{Executing}, PostRun, false},
	houlev1.Trigger_TRIGGER_TASKS_FAILED:        {states{Executing}, Failed, true},
	houlev1.Trigger_TRIGGER_TASKS_ADDED:         {states{PostRun}, Executing, false},
	houlev1.Trigger_TRIGGER_FINAL_CHECKS_PASSED: {states{PostRun}, Completed, true},
	houlev1.Trigger_TRIGGER_FINAL_CHECKS_FAILED: {states{PostRun}, Failed, true},
	houlev1.Trigger_TRIGGER_WAVE_FAILED:         {states{Executing}, Paused, false},
	houlev1.Trigger_TRIGGER_BUDGET_REACHED:      {states{Executing}, Paused, true},
	houlev1.Trigger_TRIGGER_TIME_REACHED:        {states{Executing}, Paused, true},
	houlev1.Trigger_TRIGGER_KEY_REJECTED:        {states{Executing}, Paused, true},
	houlev1.Trigger_TRIGGER_DISK_FULL:           {active, Paused, true},
	houlev1.Trigger_TRIGGER_FAULT:               {active, Paused, false},
	houlev1.Trigger_TRIGGER_PAUSE:               {active, Paused, false},
	houlev1.Trigger_TRIGGER_PAUSE_NOW:           {states{Approved, Executing, PostRun, Paused}, Paused, true},
	houlev1.Trigger_TRIGGER_RESUME:              {states{Paused, Failed}, Executing, false},
	houlev1.Trigger_TRIGGER_RETRY_PREFLIGHT:     {states{Paused, Failed}, Approved, false},
	houlev1.Trigger_TRIGGER_AMEND:               {states{PostRun, Completed, Failed}, Executing, false},
	houlev1.Trigger_TRIGGER_CANCEL:              {states{Approved, Executing, PostRun, Paused}, Cancelled, true},
}

// Move applies a trigger and records it. It does nothing, and says so, if the run's state does not allow it.
func (r *Record) Move(trigger houlev1.Trigger, reason string) (moved bool) {
	move := moves[trigger]
	if !slices.Contains(move.from, r.State) {
		return false
	}
	transition := &houlev1.Transition{From: r.State, To: move.to, Trigger: trigger, Reason: reason, At: timestamppb.Now()}
	r.State, r.Reason, r.EndedAt, r.Transitions = move.to, reason, nil, append(r.Transitions, transition)
	r.Announce(&houlev1.Event{Kind: &houlev1.Event_RunMoved{RunMoved: &houlev1.RunMoved{RunId: r.Id, PlanId: r.PlanId, Transition: transition}}})
	return true
}

// Active says whether the run moves by itself.
func (r *Record) Active() bool { return slices.Contains(active, r.State) }

// Over says whether the run has reached an end, though it may still be tidying up.
func (r *Record) Over() bool { return !r.Active() && r.State != Paused }

// TimeAtWork is how long the run has been active: pauses, and the time before a person amended it, don't count.
func (r *Record) TimeAtWork(now time.Time) (total time.Duration) {
	since := r.CreatedAt.AsTime()
	for _, transition := range r.Transitions {
		if slices.Contains(active, transition.From) {
			total += transition.At.AsTime().Sub(since)
		}
		since = transition.At.AsTime()
	}
	if r.Active() {
		total += now.Sub(since)
	}
	return total
}

func (r *Record) movedAt() time.Time { return Last(r.Transitions).GetAt().AsTime() }

func (r *Record) halted() bool { return moves[Last(r.Transitions).GetTrigger()].halts }

func (r *Record) passedPreflight() bool {
	return slices.ContainsFunc(r.Transitions, func(t *houlev1.Transition) bool { return t.To == Executing })
}

// Refusal explains why the run cannot be paused, resumed or otherwise steered in its present state.
func (r *Record) Refusal(what string) error {
	if r.Over() {
		return rpc.Refused("Cannot %s: run %s is %s. `houle run %s` runs its plan again, from its branch.", what, r.Id, houlev1.Word(r.State), r.PlanId)
	}
	return rpc.Refused("Cannot %s: run %s is %s.", what, r.Id, houlev1.Word(r.State))
}
