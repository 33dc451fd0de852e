package runs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// world plays the driver's part: it does what Next asks, with no process and no database.
type world struct {
	*Record
	plan *houlev1.Plan
	now  time.Time
}

func newWorld(options *houlev1.RunOptions, tasks ...*houlev1.Task) *world {
	for _, task := range tasks {
		task.Status = TaskPending
	}
	w := &world{Record: &Record{Run: &houlev1.Run{State: Approved, Options: Defaults().With(options)}}, plan: &houlev1.Plan{Tasks: tasks}}
	w.Move(houlev1.Trigger_TRIGGER_PREFLIGHT_PASSED, "")
	w.now = time.Now().Add(time.Minute)
	return w
}

// view tells the planner first, as the driver does.
func (w *world) view() *View {
	for _, told := range NewView(w.Record, w.plan).Untold().GetTasks() {
		w.plan.Tasks[slices.IndexFunc(w.plan.Tasks, func(t *houlev1.Task) bool { return t.Key == told.Key })].Status = told.Status
	}
	w.now = w.now.Add(time.Hour / 10)
	return NewView(w.Record, w.plan)
}

func (w *world) next() Next {
	return w.view().Next(w.now, func(*Task) time.Time { return time.Time{} })
}

func (w *world) start(task *Task, agent *houlev1.ResolvedAgent) *houlev1.Attempt {
	attempt := &houlev1.Attempt{
		Id: fmt.Sprint(len(w.Attempts)), TaskKey: task.Key, Number: task.Last().GetNumber() + 1, State: Working, Agent: agent,
		Steps: task.StepsFrom(task.Last()), StartedAt: timestamppb.New(w.now),
	}
	w.Attempts = append(w.Attempts, attempt)
	return attempt
}

func (w *world) end(attempt *houlev1.Attempt, outcome houlev1.JobOutcome) {
	w.EndSession(attempt, &houlev1.JobResult{Outcome: outcome, Commit: "work"}, w.now)
}

func randomTasks(t *rapid.T) (tasks []*houlev1.Task) {
	for i := range rapid.IntRange(1, 14).Draw(t, "tasks") {
		task := &houlev1.Task{Key: fmt.Sprint(i), Files: rapid.SliceOfN(rapid.SampledFrom([]string{"a/", "a/x", "a/y", "b", "c", "d"}), 0, 1).Draw(t, "files")}
		if i > 0 {
			for _, need := range rapid.SliceOfN(rapid.IntRange(0, i-1), 0, 3).Draw(t, "needs") {
				task.Needs = append(task.Needs, fmt.Sprint(need))
			}
		}
		tasks = append(tasks, task)
	}
	return rapid.Permutation(tasks).Draw(t, "order")
}

func TestOnAnyGraphTasksStartOnlyWhenTheyMayAndTheRunEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := &houlev1.RunOptions{
			Parallel: new(rapid.Int32Range(1, 5).Draw(t, "parallel")), Retries: new(rapid.Int32Range(0, 2).Draw(t, "retries")),
			Pace: rapid.SampledFrom([]houlev1.Pace{houlev1.Pace_PACE_WAVES, houlev1.Pace_PACE_FLOW}).Draw(t, "pace"),
		}
		w := newWorld(options, randomTasks(t)...)
		for moves := 0; w.State == Executing; moves++ {
			next := w.next()
			for _, task := range next.Start {
				checkStart(t, w, task)
				w.start(task, nil)
			}
			if len(w.Sessions()) > int(options.GetParallel()) {
				t.Fatalf("%d sessions at once", len(w.Sessions()))
			}
			luck := rapid.IntRange(0, 9).Draw(t, "luck")
			if moves > 500 {
				luck = 0 // interruptions are free, so endless ones would never end the run
			}
			w.view()
			switch sessions := w.Sessions(); {
			case w.Move(next.Trigger, next.Reason):
			case len(sessions) > 0 && (!next.Turn.Any() || rapid.Bool().Draw(t, "session first")):
				w.end(rapid.SampledFrom(sessions).Draw(t, "session"), map[int]houlev1.JobOutcome{
					8: houlev1.JobOutcome_JOB_OUTCOME_FAILED, 9: houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED, 0: houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED,
				}[luck/8*luck])
			case len(next.Turn.Land) > 0 && luck == 9:
				w.SendBack(next.Turn.Land[0].Last(), "conflict", nil)
			case len(next.Turn.Land) > 0:
				w.Land(next.Turn.Land[0].Last(), "commit", w.now)
			case next.Turn.Wave > 0:
				covered := Filter(w.view().Tasks, func(task *Task) bool { return task.Wave == next.Turn.Wave })
				w.Verifications = append(w.Verifications, &houlev1.Verification{Wave: next.Turn.Wave, TaskKeys: Keys(covered), At: timestamppb.New(w.now)})
			case next.Wake.IsZero():
				t.Fatalf("the run is stuck: %v", w.view().Report().Tasks)
			}
		}
		view := w.view()
		if done := len(view.With(TaskDone)); (w.State == PostRun) != (done == len(view.Tasks)) || done+len(view.With(TaskFailed, TaskBlocked)) != len(view.Tasks) {
			t.Fatalf("the run is %s with %v", w.State, view.Report().Tasks)
		}
		for _, task := range view.With(TaskFailed) {
			if failures := count(task.Attempts, Rejected); failures != int(options.GetRetries())+1 {
				t.Fatalf("%s failed after %d failures", task.Key, failures)
			}
		}
	})
}

func checkStart(t *rapid.T, w *world, task *Task) {
	for _, other := range NewView(w.Record, w.plan).Tasks {
		landed := other.Last().GetState() == Landed
		verified := slices.ContainsFunc(w.Verifications, func(v *houlev1.Verification) bool { return v.Wave == other.Wave })
		switch {
		case slices.Contains(task.Needs, other.Key) && !landed:
			t.Fatalf("%s starts before %s has landed", task.Key, other.Key)
		case (other.Status == TaskRunning || other.Status == TaskVerifying) && (other.Key == task.Key || task.Overlaps(other)):
			t.Fatalf("%s starts beside %s", task.Key, other.Key)
		case w.Options.Pace == houlev1.Pace_PACE_WAVES && other.Wave < task.Wave && (landed && !verified || other.Status < TaskDone):
			t.Fatalf("%s starts before the wave of %s is verified", task.Key, other.Key)
		}
	}
}

func TestTheLongestPathAheadGoesFirstAndAWaitingSessionFreesItsSlot(t *testing.T) {
	w := newWorld(&houlev1.RunOptions{Parallel: new(int32(1))},
		&houlev1.Task{Key: "leaf"}, &houlev1.Task{Key: "root"}, &houlev1.Task{Key: "trunk", Needs: []string{"root"}})
	first := w.next().Start
	attempt := w.start(first[0], nil)
	held := w.next().Start
	attempt.Waiting = true
	if got := fmt.Sprint(Keys(first), Keys(held), Keys(w.next().Start)); got != "[root] [] [leaf]" {
		t.Fatal(got)
	}
}

// endings plays one task's sessions, and returns how each ended.
func endings(w *world, sessions int, play func(*houlev1.Attempt)) string {
	var all []string
	for range sessions {
		if start := w.next().Start; len(start) > 0 {
			attempt := w.start(start[0], nil)
			play(attempt)
			all = append(all, houlev1.Word(attempt.State))
		}
	}
	return strings.Join(all, ", ")
}

func TestSendingBackIsFreeThreeTimes(t *testing.T) {
	w := newWorld(&houlev1.RunOptions{Retries: new(int32(0))}, &houlev1.Task{Key: "a"})
	if got := endings(w, 9, func(a *houlev1.Attempt) { w.SendBack(a, "conflict", nil) }); got != "sent back, sent back, sent back, failed" {
		t.Fatal(got)
	}
}

func TestAnAgentIsAskedOnceAboutUnreportedSteps(t *testing.T) {
	w := newWorld(nil, &houlev1.Task{Key: "a", Steps: []*houlev1.Step{{Do: "unchecked"}, {Do: "checked", Check: "true"}}})
	if got := endings(w, 9, func(a *houlev1.Attempt) { w.end(a, houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED) }); got != "unreported, failed, unreported, failed" {
		t.Fatal(got)
	}
}

func TestBudgets(t *testing.T) {
	for name, c := range map[string]struct {
		options      *houlev1.RunOptions
		cost         *float64
		subscription bool
		want         string
	}{
		"the default":                     {nil, new(50.0), false, "budget is $50.00"},
		"under the default":               {nil, new(49.0), false, ""},
		"an unknown cost":                 {&houlev1.RunOptions{BudgetUsd: new(1.0)}, nil, false, ""},
		"a subscription":                  {nil, new(500.0), true, ""},
		"a subscription with a budget":    {&houlev1.RunOptions{BudgetUsd: new(5.0)}, new(6.0), true, "budget is $5.00"},
		"a task's, well within the run's": {&houlev1.RunOptions{TaskBudgetUsd: new(2.0)}, new(3.0), false, "Task a has cost $3.00"},
	} {
		w := newWorld(c.options, &houlev1.Task{Key: "a"})
		w.start(w.next().Start[0], nil).Usage = &houlev1.Usage{CostUsd: c.cost, Estimate: c.subscription}
		next := w.next()
		if paused := w.Move(next.Trigger, next.Reason); paused != (c.want != "") || paused != (len(next.Stop) == 1) || !strings.Contains(w.Reason, c.want) {
			t.Errorf("%s: %+v", name, next)
		} else if paused {
			raised := &houlev1.RunOptions{BudgetUsd: new(100.0), TaskBudgetUsd: new(100.0)}
			if w.view().Resume(nil, w.now) == nil || w.view().Resume(raised, w.now) != nil || w.next().Trigger != 0 {
				t.Errorf("%s: it should resume with a higher budget, and only then", name)
			}
		}
		if total := Total(w.Attempts); total.Estimate != c.subscription || (total.CostUsd == nil) != (c.cost == nil) {
			t.Errorf("%s: total %v", name, total)
		}
	}
}

func TestTheDefaultBudgetCountsWhatTeammatesPayByKey(t *testing.T) {
	subscription, key := &houlev1.Usage{CostUsd: new(500.0), Estimate: true}, &houlev1.Usage{CostUsd: new(20.0)}
	w := newWorld(nil, &houlev1.Task{Key: "a"})
	attempt := w.start(w.next().Start[0], &houlev1.ResolvedAgent{Subscription: true})
	attempt.Usage = houlev1.Sum(subscription, houlev1.Sum(key, subscription))
	if session := w.view().NewSession(w.view().Task("a"), nil); session.GetMaxBilledUsd() != 30 || session.MaxCostUsd != nil || w.next().Trigger != 0 {
		t.Errorf("$30 should be left, of real money alone: %v", session)
	}
	attempt.Usage = houlev1.Sum(attempt.Usage, key, key)
	if reason := w.next().Reason; !strings.Contains(reason, "has cost $60.00") {
		t.Errorf("it should pause: %q", reason)
	}
}

func TestWorkThatIsPaidForLandsThoughItUsedUpTheBudget(t *testing.T) {
	w := newWorld(nil, &houlev1.Task{Key: "a"})
	attempt := w.start(w.next().Start[0], nil)
	attempt.Usage = &houlev1.Usage{CostUsd: new(60.0)}
	w.end(attempt, houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED)
	if next := w.next(); len(next.Turn.Land) != 1 {
		t.Fatalf("%+v", next)
	}
}

func TestATotalWithSomeCostsUnknownIsMarkedPartial(t *testing.T) {
	total := Total([]*houlev1.Attempt{{State: Landed, Usage: &houlev1.Usage{CostUsd: new(2.0)}}, {State: Landed, JobId: "job"}})
	if total.GetCostUsd() != 2 || !total.Partial {
		t.Fatal(total)
	}
}

func TestEveryTriggerIsInTheLifecycleAndOnlyAnAmendmentLeavesAFinalState(t *testing.T) {
	for number := range houlev1.Trigger_name {
		trigger := houlev1.Trigger(number)
		if _, listed := moves[trigger]; listed != (number != 0) {
			t.Errorf("%s: listed %v", trigger, listed)
		}
		for _, state := range []houlev1.RunState{Completed, Cancelled} {
			if (&Record{Run: &houlev1.Run{State: state}}).Move(trigger, "") != (state == Completed && trigger == houlev1.Trigger_TRIGGER_AMEND) {
				t.Errorf("%s is wrong for a run that is %s", trigger, state)
			}
		}
	}
}

func TestATaskThatWasReopenedAfterLandingIsNotTakenAsDone(t *testing.T) {
	w := newWorld(nil, &houlev1.Task{Key: "a"})
	attempt := w.start(w.next().Start[0], nil)
	w.view()
	w.Land(attempt, "commit", w.now)
	done := w.view().Tasks[0].Status
	w.plan.Tasks[0].Status = TaskPending
	if done != TaskDone || len(w.next().Start) != 1 {
		t.Fatalf("it was %s, and is %s", done, w.view().Tasks[0].Status)
	}
}
