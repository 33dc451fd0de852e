package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// At refuses a change made from an older revision of the plan. Revision 0 is any.
func (p *Plan) At(revision int32) error {
	if revision != 0 && revision != p.Head.Revision {
		return rpc.Raced("Plan #%d has been edited since revision %d, and is now at %d. Read it again, then repeat this.", p.Head.Number, revision, p.Head.Revision)
	}
	return nil
}

// Approve accepts a revision of the plan for running.
func (p *Plan) Approve(revision int32) error {
	if len(p.Tasks) == 0 {
		return rpc.Refused("Plan #%d has no tasks yet. To have an agent plan it: houle do '#%[1]d'", p.Head.Number)
	}
	p.Head.Approved = true
	return p.At(revision)
}

// Settle ends an edit: it numbers the revision, and gives the plan the status that its tasks now call for.
func (p *Plan) Settle(before *Plan) {
	p.Head.Revision++
	for place, task := range p.Tasks {
		if _, same := before.Shares(task, place); !same {
			task.Revision = p.Head.Revision
		}
	}
	// A plan whose last checks failed has only finished tasks, so it takes a change in them to make it done.
	if complete := p.complete(); complete != before.complete() && !p.Running() && p.Head.Status != houlev1.PlanStatus_PLAN_STATUS_CLOSED {
		p.Head.Status = houlev1.PlanStatus_PLAN_STATUS_OPEN
		if complete {
			p.Head.Status = houlev1.PlanStatus_PLAN_STATUS_DONE
		}
	}
}

// Shares looks for a later version's task, which is at place there. It returns where its key is in this version
// (-1 if nowhere), and whether the task is the same.
func (p *Plan) Shares(task *houlev1.Task, place int) (int, bool) {
	if place < len(p.Tasks) && p.Tasks[place] == task {
		return place, true
	}
	if place, found := p.places[task.Key]; found {
		return place, p.Tasks[place] == task
	}
	return -1, false
}

// Update changes the plan's own fields.
func (p *Plan) Update(request *houlev1.UpdatePlanRequest) error {
	head := p.Head
	set(&head.Title, request.Title)
	set(&head.Goal, request.Goal)
	head.Priority = cmp.Or(request.Priority, head.Priority)
	closed := head.Status == houlev1.PlanStatus_PLAN_STATUS_CLOSED
	switch {
	case request.Closed == nil || *request.Closed == closed:
	case p.Running():
		return p.byHand()
	case !closed:
		head.Status = houlev1.PlanStatus_PLAN_STATUS_CLOSED
	case p.complete():
		head.Status = houlev1.PlanStatus_PLAN_STATUS_DONE
	default:
		head.Status = houlev1.PlanStatus_PLAN_STATUS_OPEN
	}
	return cmp.Or(p.At(request.Revision), editList(&head.Constraints, request.Constraints, "the plan's constraints"),
		editList(&head.Labels, request.Labels, "the plan's labels"), tidyHead(head))
}

// Add inserts a task at a position from 1, or at the end for 0.
func (p *Plan) Add(given *houlev1.Task, position int32) (*houlev1.Task, error) {
	task := Definition(given)
	for number := len(p.Tasks) + 1; task.Key == ""; number++ {
		if key := strconv.Itoa(number); p.find(key) == nil {
			task.Key = key
		}
	}
	if err := cmp.Or(tidyTask(task, -1), p.checkNeeds(task, -1)); err != nil {
		return nil, err
	}
	if p.find(task.Key) != nil {
		return nil, rpc.Invalid("Plan #%d already has a task %q. Choose another key.", p.Head.Number, task.Key)
	}
	if len(p.Tasks) >= MaxTasks {
		return nil, TooManyTasks()
	}
	p.places = maps.Clone(p.places)
	p.places[task.Key], p.Tasks = len(p.Tasks), append(p.Tasks, task)
	p.move(task.Key, position)
	return task, nil
}

// UpdateTask changes a task's definition, its place, or whether it is to be done.
func (p *Plan) UpdateTask(request *houlev1.UpdateTaskRequest) (*houlev1.Task, error) {
	return p.edit(request.TaskKey, request.Revision, func(task *houlev1.Task) error {
		set(&task.Title, request.Title)
		set(&task.Description, request.Description)
		set(&task.ReadOnly, request.ReadOnly)
		set(&task.Agent, request.Agent)
		if request.Steps != nil {
			replaceSteps(task, request.Steps.Steps)
		}
		p.move(task.Key, request.Position)
		return cmp.Or(editList(&task.Needs, request.Needs, "the needs of task "+task.Key),
			editList(&task.Files, request.Files, "the files of task "+task.Key), p.setStatus(task, request.Status, request.Reason))
	})
}

// Remove takes a task out. Those that needed it inherit its needs, so that the rest keeps its order.
func (p *Plan) Remove(key string, revision int32) (*houlev1.Task, error) {
	task, err := p.editable(key, revision)
	if err != nil {
		return nil, err
	}
	for _, other := range p.Tasks {
		if at := slices.Index(other.Needs, key); at >= 0 {
			other = p.own(other.Key)
			other.Needs = distinct(slices.Replace(other.Needs, at, at+1, task.Needs...))
		}
	}
	p.setTasks(slices.Delete(p.Tasks, p.places[key], p.places[key]+1))
	return task, nil
}

// AddStep inserts a step.
func (p *Plan) AddStep(request *houlev1.AddStepRequest) (*houlev1.Task, error) {
	return p.edit(request.TaskKey, request.Revision, func(task *houlev1.Task) error {
		task.Steps = append(task.Steps, stepDefinition(request.Step))
		shift(task.Steps, len(task.Steps)-1, request.Position)
		return nil
	})
}

// UpdateStep changes or moves a step.
func (p *Plan) UpdateStep(request *houlev1.UpdateStepRequest) (*houlev1.Task, error) {
	return p.editStep(request.TaskKey, request.Revision, request.Number, func(task *houlev1.Task, at int) {
		step := task.Steps[at]
		if request.Do != nil && *request.Do != step.Do {
			step.Do, step.Progress = *request.Do, notStarted()
		}
		set(&step.Check, request.Check)
		set(&step.Once, request.Once)
		set(&step.Optional, request.Optional)
		shift(task.Steps, at, request.Position)
	})
}

func replaceSteps(task *houlev1.Task, given []*houlev1.Step) {
	progress := map[[2]string]*houlev1.StepProgress{}
	for _, step := range task.Steps {
		progress[[2]string{step.Do, step.Check}] = step.Progress
	}
	task.Steps = nil
	for _, step := range given {
		step = stepDefinition(step)
		step.Progress = cmp.Or(progress[[2]string{step.Do, step.Check}], notStarted())
		task.Steps = append(task.Steps, step)
	}
}

// RemoveStep takes a step out.
func (p *Plan) RemoveStep(request *houlev1.RemoveStepRequest) (*houlev1.Task, error) {
	return p.editStep(request.TaskKey, request.Revision, request.Number, func(task *houlev1.Task, at int) {
		task.Steps = slices.Delete(task.Steps, at, at+1)
	})
}

func (p *Plan) editStep(key string, revision, number int32, change func(task *houlev1.Task, at int)) (*houlev1.Task, error) {
	return p.edit(key, revision, func(task *houlev1.Task) error {
		if number < 1 || int(number) > len(task.Steps) {
			return rpc.NotFound("Task %s has %s, so there is no step %d.", key, text.Count(len(task.Steps), "step"), number)
		}
		change(task, int(number)-1)
		return nil
	})
}

// edit changes one task and keeps the plan sound.
func (p *Plan) edit(key string, revision int32, change func(*houlev1.Task) error) (*houlev1.Task, error) {
	before, err := p.editable(key, revision)
	if err != nil {
		return nil, err
	}
	task := p.own(key)
	if err := cmp.Or(change(task), tidyTask(task, -1), p.checkNeeds(task, -1)); err != nil {
		return nil, err
	}
	if task.Status == done && !sameWork(before, task) {
		reopen(task)
	}
	if !slices.Equal(task.Needs, before.Needs) && p.waitsForItself(task) {
		return task, p.checkCycles()
	}
	return task, nil
}

func (p *Plan) editable(key string, revision int32) (*houlev1.Task, error) {
	task, err := p.taskAt(key, revision)
	if err != nil {
		return nil, err
	}
	return task, p.checkIdle(task)
}

func (p *Plan) taskAt(key string, revision int32) (*houlev1.Task, error) {
	task, err := p.Task(key)
	if err == nil && revision != 0 && task.Revision > revision {
		return nil, rpc.Raced("Task %s has been edited since revision %d, and is now at %d. Read it again, then repeat this.", key, revision, task.Revision)
	}
	return task, err
}

// checkIdle refuses to change a task that a live run has started or landed.
func (p *Plan) checkIdle(task *houlev1.Task) error {
	switch {
	case !p.Running():
		return nil
	case task.Status == running || task.Status == houlev1.TaskStatus_TASK_STATUS_VERIFYING:
		return rpc.Refused("Task %s is %s, so it cannot change. Wait for it to end, or stop the run: houle runs cancel %s", task.Key, houlev1.Word(task.Status), p.Head.RunId)
	case task.Status.Finished():
		return rpc.Refused("Task %s is %s and its plan is running, so it cannot change. Add a task that needs it instead.", task.Key, houlev1.Word(task.Status))
	}
	return nil
}

func (p *Plan) setStatus(task *houlev1.Task, status houlev1.TaskStatus, reason string) error {
	switch status {
	case houlev1.TaskStatus_TASK_STATUS_UNSPECIFIED:
		return nil
	case pending, skipped:
		reopen(task)
		if task.Status = status; status == skipped {
			task.Reason = reason
		}
		return p.byHand()
	}
	return rpc.Invalid("A task can be set to pending or skipped. To finish one, claim it and have its checks run: houle task done %d %s", p.Head.Number, task.Key)
}

func (p *Plan) move(key string, position int32) {
	if position > 0 {
		shift(p.Tasks, p.places[key], position)
		p.setTasks(p.Tasks)
	}
}

// shift moves an item to a position from 1, or to the end if there are fewer. Position 0 leaves it.
func shift[T any](items []T, from int, position int32) {
	if item := items[from]; position > 0 {
		_ = slices.Insert(slices.Delete(items, from, from+1), min(int(position), len(items))-1, item) // in place
	}
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func editList(list *[]string, edit *houlev1.ListEdit, name string) error {
	if edit.GetClear() {
		*list = nil
	}
	for _, item := range edit.GetRemove() {
		at := slices.Index(*list, strings.TrimSpace(item))
		if at < 0 {
			hint := "There are none."
			if len(*list) > 0 {
				hint = fmt.Sprintf("Did you mean %q?", text.Nearest(text.Head(item, maxTitle), *list))
			}
			return rpc.NotFound("%q is not among %s. %s", text.Head(item, maxTitle), name, hint)
		}
		*list = slices.Delete(*list, at, at+1)
	}
	*list = append(*list, edit.GetAdd()...)
	return nil
}
