// Package plan holds the rules of a plan: what makes it sound, how it may change, and in which order it is done.
package plan

import (
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/graph"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	pending = houlev1.TaskStatus_TASK_STATUS_PENDING
	running = houlev1.TaskStatus_TASK_STATUS_RUNNING
	done    = houlev1.TaskStatus_TASK_STATUS_DONE
	skipped = houlev1.TaskStatus_TASK_STATUS_SKIPPED
)

// Plan is a sound plan: its keys are distinct, and its needs exist and form no cycle.
//
// Readers share a Plan, so changes are made to a Draft of it. A change replaces a task rather than write to it:
// the tasks that two versions share are those that are the same in both.
type Plan struct {
	// Head is the plan without its tasks.
	Head  *houlev1.Plan
	Tasks []*houlev1.Task
	// Notices say what a change did that its author may not expect.
	Notices []string

	places map[string]int
	laying sync.Once
	layout Layout
}

// Trusted returns the plan of parts that are known to be sound.
func Trusted(head *houlev1.Plan, tasks []*houlev1.Task) *Plan {
	p := &Plan{Head: head}
	p.setTasks(tasks)
	return p
}

// Draft returns a copy to change.
func (p *Plan) Draft() *Plan {
	return &Plan{Head: proto.CloneOf(p.Head), Tasks: slices.Clone(p.Tasks), places: p.places}
}

// Place returns the index of a task.
func (p *Plan) Place(key string) (int, bool) {
	place, found := p.places[key]
	return place, found
}

// Task returns a task, or an error that suggests the nearest key.
func (p *Plan) Task(key string) (*houlev1.Task, error) {
	if task := p.find(key); task != nil {
		return task, nil
	}
	return nil, rpc.NotFound("Plan #%d has no task %q.%s", p.Head.Number, text.Head(key, maxKey), p.suggest(key, ""))
}

// Running says whether a run of the plan is live.
func (p *Plan) Running() bool {
	return p.Head.Status == houlev1.PlanStatus_PLAN_STATUS_RUNNING
}

// Finished counts the tasks that are done or skipped.
func (p *Plan) Finished() (count int) {
	for _, task := range p.Tasks {
		if task.Status.Finished() {
			count++
		}
	}
	return count
}

func (p *Plan) complete() bool {
	return len(p.Tasks) > 0 && !slices.ContainsFunc(p.Tasks, func(task *houlev1.Task) bool { return !task.Status.Finished() })
}

func (p *Plan) find(key string) *houlev1.Task {
	if place, found := p.places[key]; found {
		return p.Tasks[place]
	}
	return nil
}

// own replaces a task with a copy that may be written to.
func (p *Plan) own(key string) *houlev1.Task {
	place := p.places[key]
	p.Tasks[place] = proto.CloneOf(p.Tasks[place])
	return p.Tasks[place]
}

func (p *Plan) setTasks(tasks []*houlev1.Task) {
	p.Tasks, p.places = tasks, make(map[string]int, len(tasks))
	for place, task := range slices.Backward(tasks) { // backward, so that of two equal keys the first is found
		p.places[task.Key] = place
	}
}

func (p *Plan) graph() graph.Graph {
	return graph.Of(p.Tasks, (*houlev1.Task).GetKey, (*houlev1.Task).GetNeeds)
}

func (p *Plan) keys(places []int) []string {
	keys := make([]string, len(places))
	for i, place := range places {
		keys[i] = p.Tasks[place].Key
	}
	return keys
}

func (p *Plan) suggest(typed, except string) string {
	var keys []string
	for _, task := range p.Tasks {
		if task.Key != except {
			keys = append(keys, task.Key)
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return ` Did you mean "` + text.Nearest(text.Head(typed, maxKey), keys) + `"?`
}
