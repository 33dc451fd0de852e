package plan

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Record takes in what a run did.
func (p *Plan) Record(request *houlev1.RecordProgressRequest) {
	p.Head.RunId = cmp.Or(request.RunId, p.Head.RunId)
	p.Head.Status = cmp.Or(request.Status, p.Head.Status)
	for _, progress := range request.Tasks {
		before := p.find(progress.Key)
		if before == nil {
			continue
		}
		task := proto.CloneOf(before)
		task.Status, task.Reason, task.Commit = cmp.Or(progress.Status, task.Status), progress.Reason, progress.Commit
		if task.Status != before.Status {
			task.ClaimedBy, task.Imported = "", false
		}
		setSteps(task, progress.Steps)
		if !proto.Equal(task, before) {
			p.Tasks[p.places[task.Key]] = task
		}
	}
}

// Fresh returns a new plan with the same tasks, of which only those that came in finished, or that a person gave
// up before any run, still are.
func (p *Plan) Fresh() *Plan {
	fresh := p.Draft()
	fresh.Head = &houlev1.Plan{
		ProjectId: p.Head.ProjectId, Title: p.Head.Title, Goal: p.Head.Goal, Priority: p.Head.Priority,
		Constraints: p.Head.Constraints, Labels: p.Head.Labels, Approved: p.Head.Approved,
		CopyOf: cmp.Or(p.Head.CopyOf, p.Head.Id), Status: houlev1.PlanStatus_PLAN_STATUS_OPEN,
	}
	for _, task := range p.Tasks {
		if task := fresh.own(task.Key); !task.Imported && (task.Status != skipped || p.Head.RunId != "") {
			reopen(task)
		}
	}
	return fresh
}

// Claim gives a ready task, or with no key the first, to someone who does it by hand.
func (p *Plan) Claim(key, who string) (*houlev1.Task, error) {
	if err := p.byHand(); err != nil {
		return nil, err
	}
	if key == "" {
		first := slices.IndexFunc(p.Tasks, p.Ready)
		if first < 0 {
			return nil, rpc.Refused("No task of plan #%d is ready. `houle plan show %[1]d` says what each waits for.", p.Head.Number)
		}
		key = p.Tasks[first].Key
	}
	task, err := p.Task(key)
	if err != nil {
		return nil, err
	}
	waits := slices.DeleteFunc(slices.Clone(task.Needs), func(need string) bool { return !p.unfinished(need) })
	switch {
	case task.Status.Finished():
		return nil, rpc.Refused("Task %s is already %s. To do it again: houle task reopen %d %[1]s", key, houlev1.Word(task.Status), p.Head.Number)
	case task.Status == running:
		return nil, rpc.Raced("Task %s is already claimed by %s. To free it: houle task release %d %[1]s", key, task.ClaimedBy, p.Head.Number)
	case len(waits) > 0:
		return nil, rpc.Refused("Task %s waits for %s. Finish or skip that first.", key, text.List(waits, 5))
	}
	task = p.own(key)
	task.Status, task.Reason, task.ClaimedBy = running, "", who
	return task, nil
}

// Release gives a claimed task back. An agent may give back only its own.
func (p *Plan) Release(key string, caller *houlev1.Caller) (*houlev1.Task, error) {
	task, err := p.claimed(key, 0, caller)
	if err == nil {
		reopen(task)
	}
	return task, err
}

// Complete marks a claimed task done, unless it has been edited since its checks were read.
func (p *Plan) Complete(request *houlev1.CompleteTaskRequest, caller *houlev1.Caller) (*houlev1.Task, error) {
	task, err := p.claimed(request.TaskKey, request.Revision, caller)
	if err == nil {
		task.Status, task.Commit = done, request.Commit
		setSteps(task, request.Steps)
	}
	return task, err
}

func (p *Plan) claimed(key string, revision int32, caller *houlev1.Caller) (*houlev1.Task, error) {
	task, err := p.taskAt(key, revision)
	switch err = cmp.Or(p.byHand(), err); {
	case err != nil:
		return nil, err
	case task.Status != running:
		return nil, rpc.Refused("Task %s is %s, not claimed. To claim it: houle task claim %d %[1]s", key, houlev1.Word(task.Status), p.Head.Number)
	case caller.Agent && task.ClaimedBy != caller.Name:
		return nil, rpc.Forbidden("Task %s is claimed by %s, so only they or a person can finish or release it.", key, task.ClaimedBy)
	}
	return p.own(key), nil
}

func (p *Plan) byHand() error {
	if p.Running() {
		return rpc.Refused("Plan #%d is running, and the run decides its tasks' status. To stop it: houle runs cancel %s", p.Head.Number, p.Head.RunId)
	}
	return nil
}

func setSteps(task *houlev1.Task, progress []*houlev1.StepProgress) {
	for i := range min(len(task.Steps), len(progress)) {
		task.Steps[i].Progress = progress[i]
	}
}

// reopen forgets a task's progress, apart from the steps that its file gave as finished while the task was not.
func reopen(task *houlev1.Task) {
	for _, step := range task.Steps {
		if task.Imported || step.Progress.GetBasis() != houlev1.StepBasis_STEP_BASIS_IMPORTED {
			step.Progress = notStarted()
		}
	}
	task.Status, task.Reason, task.Commit, task.ClaimedBy, task.Imported = pending, "", "", "", false
}
