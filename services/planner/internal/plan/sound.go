package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// The limits of a plan. docs/limits.md states them.
const (
	MaxTasks = 200_000
	MaxNeeds = 2_000_000
	maxKey   = 100
	maxTitle = 2_000
	maxSteps = 1_000
	// maxBytes bounds one task, and a plan's own fields.
	maxBytes = 1 << 20
)

// Problem is why a plan is not sound, and where.
type Problem struct {
	Message string
	// Task is the index of the task at fault, or -1 for the plan's own fields.
	Task int
	// Need is the one of its needs that is at fault, if any.
	Need string
	// Twin is the index of an earlier task with the same key, or -1.
	Twin int
}

func (p *Problem) Error() string { return p.Message }

// GRPCStatus makes a problem reach the caller as bad input.
func (p *Problem) GRPCStatus() *status.Status { return status.Convert(rpc.Invalid("%s", p.Message)) }

func problem(task int, need, format string, args ...any) *Problem {
	return &Problem{Message: fmt.Sprintf(format, args...), Task: task, Need: need, Twin: -1}
}

// New tidies the parts of a plan, and returns the plan or a *Problem.
func New(head *houlev1.Plan, tasks []*houlev1.Task) (*Plan, error) {
	if len(tasks) > MaxTasks {
		return nil, TooManyTasks()
	}
	if err := tidyHead(head); err != nil {
		return nil, err
	}
	needs := 0
	for place, task := range tasks {
		if err := tidyTask(task, place); err != nil {
			return nil, err
		}
		if needs += len(task.Needs); needs > MaxNeeds {
			return nil, problem(place, "", "A plan holds at most %d dependencies. Split this one.", MaxNeeds)
		}
	}
	p := Trusted(head, tasks)
	for place, task := range tasks {
		if first := p.places[task.Key]; first != place {
			twins := problem(place, "", "Two tasks have the key %q. Give each its own.", task.Key)
			twins.Twin = first
			return nil, twins
		}
		if err := p.checkNeeds(task, place); err != nil {
			return nil, err
		}
	}
	return p, p.checkCycles()
}

// TooManyTasks is the problem of a plan past MaxTasks.
func TooManyTasks() error {
	return problem(-1, "", "A plan holds at most %d tasks. Split this one.", MaxTasks)
}

func tidyHead(head *houlev1.Plan) error {
	head.Title = oneLine(head.Title)
	head.Goal = strings.TrimSpace(head.Goal)
	head.Priority = cmp.Or(head.Priority, houlev1.Priority_PRIORITY_NORMAL)
	head.Status = cmp.Or(head.Status, houlev1.PlanStatus_PLAN_STATUS_OPEN)
	head.Constraints, head.Labels = distinct(head.Constraints), distinct(head.Labels)
	switch {
	case head.Title == "":
		return problem(-1, "", "The plan has no title. Give it one.")
	case len(head.Title) > maxTitle:
		return problem(-1, "", "The plan's title is longer than %d bytes. Move the rest to its goal.", maxTitle)
	case proto.Size(head) > maxBytes:
		return problem(-1, "", "The plan's goal, constraints and labels take more than 1 MiB. Refer to a file of the repository instead.")
	}
	return nil
}

func tidyTask(task *houlev1.Task, place int) error {
	task.Key, task.Agent = strings.TrimSpace(task.Key), strings.TrimSpace(task.Agent)
	task.Title, task.Description = oneLine(task.Title), strings.TrimSpace(task.Description)
	task.Needs, task.Files = distinct(task.Needs), distinct(task.Files)
	task.Status = cmp.Or(task.Status, pending)
	switch {
	case task.Key == "":
		return problem(place, "", "The task %q has no key. Give it a short name that other tasks can need.", text.Head(task.Title, 60))
	case Key(task.Key) != task.Key:
		return problem(place, "", `%q cannot be a key. Use up to %d letters, digits and "_", with "." or "-" between them.`, text.Head(task.Key, maxKey), maxKey)
	case task.Title == "":
		return problem(place, "", "Task %s has no title. Give it one.", task.Key)
	case len(task.Title) > maxTitle:
		return problem(place, "", "The title of task %s is longer than %d bytes. Move the rest to its description.", task.Key, maxTitle)
	case len(task.Steps) > maxSteps:
		return problem(place, "", "Task %s has more than %d steps. Split it.", task.Key, maxSteps)
	case proto.Size(task) > maxBytes:
		return problem(place, "", "Task %s takes more than 1 MiB. Split it, or refer to a file of the repository.", task.Key)
	}
	for _, file := range task.Files {
		if clean := path.Clean(file); path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") {
			return problem(place, "", "Task %s names %q among its files. Write paths from the top of the repository.", task.Key, file)
		}
	}
	for i, step := range task.Steps {
		step.Do, step.Check = strings.TrimSpace(step.Do), strings.TrimSpace(step.Check)
		if step.Do == "" && step.Check == "" {
			return problem(place, "", "Step %d of task %s is empty. Say what to do, or remove it.", i+1, task.Key)
		}
		step.Do = cmp.Or(step.Do, "Make its check pass")
		if step.Progress == nil {
			step.Progress = notStarted()
		}
	}
	return nil
}

// Key returns the nearest thing to name that can be a key: one that needs no quoting in a shell, a URL's path, a
// file name, a git ref or a commit's trailer.
func Key(name string) string {
	key := []rune(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, strings.ReplaceAll(name, "..", "--")))
	return strings.Trim(string(key[:min(len(key), maxKey)]), ".-")
}

func (p *Plan) checkNeeds(task *houlev1.Task, place int) error {
	for _, need := range task.Needs {
		if need == task.Key {
			return problem(place, need, "Tasks wait for each other in a cycle: %s → %s. Remove that dependency.", need, need)
		}
		if p.find(need) == nil {
			return problem(place, need, "Task %s needs %q, which is not in the plan.%s", task.Key, text.Head(need, maxKey), p.suggest(need, task.Key))
		}
	}
	return nil
}

// waitsForItself looks only at what lies behind one task, which in a large plan is a small part.
func (p *Plan) waitsForItself(task *houlev1.Task) bool {
	seen := make([]bool, len(p.Tasks))
	for queue := []*houlev1.Task{task}; len(queue) > 0; queue = queue[1:] {
		for _, need := range queue[0].Needs {
			if place := p.places[need]; !seen[place] {
				seen[place], queue = true, append(queue, p.Tasks[place])
			}
		}
	}
	return seen[p.places[task.Key]]
}

func (p *Plan) checkCycles() error {
	cycle := p.graph().Cycle()
	if cycle == nil {
		return nil
	}
	keys := p.keys(cycle)
	if len(keys) > 50 {
		keys = slices.Concat(keys[:25], []string{fmt.Sprintf("(%d more)", len(keys)-49)}, keys[len(keys)-24:])
	}
	return problem(cycle[0], keys[1], "Tasks wait for each other in a cycle: %s. Remove one of these dependencies.", strings.Join(keys, " → "))
}

func notStarted() *houlev1.StepProgress {
	return &houlev1.StepProgress{Status: houlev1.StepStatus_STEP_STATUS_PENDING}
}

func oneLine(s string) string {
	if strings.ContainsAny(s, "\r\n") {
		return strings.Join(strings.Fields(s), " ")
	}
	return strings.TrimSpace(s)
}

// distinct trims items, and drops those that are empty or repeated.
func distinct(items []string) (kept []string) {
	seen := map[string]bool{"": true}
	for _, item := range items {
		if item = strings.TrimSpace(item); !seen[item] {
			kept, seen[item] = append(kept, item), true
		}
	}
	return kept
}
