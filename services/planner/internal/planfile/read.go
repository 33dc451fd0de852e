// Package planfile reads plans from Houle's own files and other tools', and writes them out.
package planfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/handwritten"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

// file is a plan as it is being read.
type file struct {
	name string
	// tag is the Task Master list that was asked for, and then the one that was taken.
	tag      string
	head     *houlev1.Plan
	tasks    []*houlev1.Task
	places   []place
	warnings []string
	// implied are dependencies that another tool's file only suggests.
	implied []link
}

// place is where a task is written.
type place struct {
	line  int
	needs *node
}

// Read returns the sound plan that a file holds, whatever its format, or an error that says where it is at fault.
// For a Task Master file it also returns the tag that it took, unless that is the default.
func Read(name string, content []byte, tag string) (*plan.Plan, string, error) {
	f := &file{name: cmp.Or(name, "the plan"), tag: tag, head: &houlev1.Plan{}}
	read, err := f.read(content)
	if err == nil && len(read.Tasks) == 0 {
		err = handwritten.FaultAt(0, "The plan has no tasks. Add one under `tasks:`, with a key and a title.")
	}
	if err != nil {
		return nil, "", f.refuse(err)
	}
	read.Notices = f.warnings
	return read, f.tag, nil
}

// ReadOwn is Read for a plan that Write gave out and someone edited. It may be a ticket, which has no tasks.
func ReadOwn(name string, content []byte) (*plan.Plan, error) {
	f := &file{name: cmp.Or(name, "the plan"), head: &houlev1.Plan{}}
	read, err := f.read(content)
	if err != nil {
		return nil, f.refuse(err)
	}
	return read, nil
}

func (f *file) read(content []byte) (*plan.Plan, error) {
	if len(content) > houlev1.MaxPlanFileBytes {
		return nil, handwritten.FaultAt(0, "A plan file takes at most %d MiB. Split this one.", houlev1.MaxPlanFileBytes>>20)
	}
	source, err := handwritten.Data(content)
	if err != nil {
		return nil, err
	}
	if err := f.parse(source); err != nil {
		return nil, err
	}
	if f.head.Title == "" && len(f.tasks) == 0 {
		return nil, handwritten.FaultAt(0, "The plan is empty. Give it a `title:`, and `tasks:` that each have a key and a title.")
	}
	return plan.New(f.head, f.tasks)
}

func (f *file) add(task *houlev1.Task, at place) error {
	if len(f.tasks) == plan.MaxTasks {
		return plan.TooManyTasks()
	}
	f.tasks, f.places = append(f.tasks, task), append(f.places, at)
	return nil
}

// refuse finds the line of a problem that was only seen in the whole plan.
func (f *file) refuse(err error) error {
	if problem, ok := errors.AsType[*plan.Problem](err); ok && problem.Task >= 0 {
		at := f.places[problem.Task]
		fault := &handwritten.Fault{Line: at.line, Message: err.Error()}
		if i := slices.IndexFunc(at.needs.list(), func(need *node) bool { return strings.Contains(need.text, problem.Need) }); i >= 0 && problem.Need != "" {
			fault.Line = at.needs.list()[i].line
		}
		if problem.Twin >= 0 {
			fault.Message += fmt.Sprintf(" The first is at line %d.", f.places[problem.Twin].line)
		}
		err = fault
	}
	return handwritten.Refuse(f.name, err)
}
