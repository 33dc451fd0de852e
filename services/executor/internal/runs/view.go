package runs

import (
	"maps"
	"slices"

	"github.com/houle-dev/houle/internal/graph"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// The statuses of a task, by shorter names.
const (
	TaskPending   = houlev1.TaskStatus_TASK_STATUS_PENDING
	TaskRunning   = houlev1.TaskStatus_TASK_STATUS_RUNNING
	TaskVerifying = houlev1.TaskStatus_TASK_STATUS_VERIFYING
	TaskDone      = houlev1.TaskStatus_TASK_STATUS_DONE
	TaskFailed    = houlev1.TaskStatus_TASK_STATUS_FAILED
	TaskBlocked   = houlev1.TaskStatus_TASK_STATUS_BLOCKED
	TaskSkipped   = houlev1.TaskStatus_TASK_STATUS_SKIPPED
)

// View is a run beside its plan, with what follows from the two.
type View struct {
	*Record
	Plan *houlev1.Plan
	// Tasks are in plan order.
	Tasks []*Task
	byKey map[string]*Task
}

// Task is a plan's task in a run. The fields that it shadows are what the planner has yet to be told.
type Task struct {
	*houlev1.Task
	// Amendment is set for a sync or a drop, of which the planner knows nothing.
	Amendment *houlev1.Amendment
	Attempts  []*houlev1.Attempt
	Status    houlev1.TaskStatus
	Reason    string
	// Wave is 0 for a task that was finished before the run began.
	Wave int32
	// ahead is the length of the longest chain of tasks that starts with this one.
	ahead int
}

// Last returns the task's latest attempt, or nil.
func (t *Task) Last() *houlev1.Attempt { return Last(t.Attempts) }

// LandedHere says whether this run landed the task.
func (t *Task) LandedHere() bool { return t.Status == TaskDone && t.Last().GetState() == Landed }

// Begin ties a new run to its plan.
func Begin(record *Record, plan *houlev1.Plan) *View {
	record.PlanId, record.Settled = plan.Id, nil
	for _, task := range plan.Tasks {
		if task.Status.Finished() {
			record.Settled = append(record.Settled, task.Key)
		}
	}
	return NewView(record, plan)
}

// NewView works out the status and the wave of each task.
func NewView(record *Record, plan *houlev1.Plan) *View {
	v := &View{Record: record, Plan: plan, byKey: make(map[string]*Task, len(plan.Tasks))}
	for _, planned := range plan.Tasks {
		v.byKey[planned.Key] = &Task{Task: planned}
		v.Tasks = append(v.Tasks, v.byKey[planned.Key])
	}
	for _, amendment := range record.Amendments {
		v.byKey[amendment.Key] = amendmentTask(amendment)
		v.Tasks = append(v.Tasks, v.byKey[amendment.Key])
	}
	for _, attempt := range record.Attempts {
		if task := v.byKey[attempt.TaskKey]; task != nil {
			task.Attempts = append(task.Attempts, attempt)
		}
	}
	settled := make(map[string]bool, len(record.Settled))
	for _, key := range record.Settled {
		settled[key] = true
	}
	for _, task := range v.Tasks {
		task.Status, task.Reason = v.ownStatus(task)
	}

	open := Filter(v.Tasks, func(t *Task) bool { return !settled[t.Key] || !t.Status.Finished() || len(t.Attempts) > 0 })
	needs := graph.Of(open, (*Task).GetKey, (*Task).GetNeeds)
	waves, ahead := needs.Levels(), needs.Reverse().Levels()
	for _, i := range needs.Order() {
		open[i].Wave, open[i].ahead = int32(waves[i]), ahead[i]
		v.block(open[i])
	}
	return v
}

// Task returns the task with that key, or nil.
func (v *View) Task(key string) *Task { return v.byKey[key] }

// Find is Task for a key that a person typed.
func (v *View) Find(key string) (*Task, error) {
	if task := v.byKey[key]; task != nil {
		return task, nil
	}
	return nil, rpc.NotFound("Run %s has no task %q. Did you mean %q?", v.Id, key, text.Nearest(key, slices.Sorted(maps.Keys(v.byKey))))
}

func (v *View) ownStatus(task *Task) (houlev1.TaskStatus, string) {
	last := task.Last()
	switch why, skipped := v.Skipped[task.Key]; {
	case skipped:
		return TaskSkipped, why
	case hasSession(last):
		return TaskRunning, ""
	case last.GetState() == Queued:
		return TaskVerifying, ""
	// The planner hears of a task's start before it lands, so any other status there means that it was reopened since.
	case last.GetState() == Landed && (task.Amendment != nil || task.Task.Status == TaskVerifying || task.Task.Status == TaskRunning):
		return TaskDone, ""
	case task.Task.Status.Finished():
		return task.Task.Status, task.Task.Reason
	case v.Held[task.Key] != "":
		return TaskFailed, heldReason(task, v.Held[task.Key])
	case v.exhausted(task.Attempts):
		return TaskFailed, last.Error
	}
	return TaskPending, ""
}

func (v *View) block(task *Task) {
	for _, key := range task.Needs {
		if need := v.byKey[key]; task.Status == TaskPending && need != nil && (need.Status == TaskFailed || need.Status == TaskBlocked) {
			task.Status, task.Reason = TaskBlocked, "It needs "+key+", which "+map[bool]string{true: "has failed", false: "is blocked"}[need.Status == TaskFailed]+"."
		}
	}
}

// exhausted says whether a task's attempts have used up its retries.
func (r *Record) exhausted(attempts []*houlev1.Attempt) bool {
	rejected, last := count(attempts, Rejected), Last(attempts)
	return rejected > int(r.Options.GetRetries()) || rejected > 0 && last.State == Rejected && last.NeedsPerson
}

// count returns how many attempts ended in a state since the task last had a clean slate.
func count(attempts []*houlev1.Attempt, state houlev1.AttemptState) (n int) {
	for _, attempt := range slices.Backward(attempts) {
		if attempt.Forgiven || attempt.State == Landed {
			break
		}
		if attempt.State == state {
			n++
		}
	}
	return n
}

// With returns the tasks that have one of the statuses.
func (v *View) With(statuses ...houlev1.TaskStatus) []*Task {
	return Filter(v.Tasks, func(t *Task) bool { return slices.Contains(statuses, t.Status) })
}

// Planned returns tasks as the plan has them.
func Planned(tasks []*Task) []*houlev1.Task {
	planned := make([]*houlev1.Task, len(tasks))
	for i, task := range tasks {
		planned[i] = task.Task
	}
	return planned
}

// Keys returns the keys of tasks.
func Keys(tasks []*Task) []string {
	keys := make([]string, len(tasks))
	for i, task := range tasks {
		keys[i] = task.Key
	}
	return keys
}
