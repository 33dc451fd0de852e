package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Definition returns what a task asks for, without its progress.
func Definition(task *houlev1.Task) *houlev1.Task {
	bare := &houlev1.Task{
		Key: task.Key, Title: task.Title, Description: task.Description, Needs: task.Needs, Files: task.Files,
		ReadOnly: task.ReadOnly, Agent: task.Agent,
	}
	for _, step := range task.Steps {
		bare.Steps = append(bare.Steps, stepDefinition(step))
	}
	return bare
}

func stepDefinition(step *houlev1.Step) *houlev1.Step {
	return &houlev1.Step{Do: step.Do, Check: step.Check, Once: step.Once, Optional: step.Optional}
}

// sameWork says whether doing one task also does the other. Where it lies in the graph has no part in that.
func sameWork(a, b *houlev1.Task) bool {
	return a.Title == b.Title && a.Description == b.Description && a.ReadOnly == b.ReadOnly &&
		slices.EqualFunc(a.Steps, b.Steps, func(a, b *houlev1.Step) bool { return a.Do == b.Do && a.Check == b.Check })
}

// AsDraftOf takes from an agent's plan what is not the agent's to say: what was asked for, and what is finished.
func (p *Plan) AsDraftOf(asked *Plan) {
	head := asked.Head
	if !strings.Contains(head.Goal, strings.TrimSuffix(head.Title, "…")) { // someone chose it, rather than cut it from the goal
		p.Head.Title = head.Title
	}
	p.Head.Goal, p.Head.Priority, p.Head.Labels = cmp.Or(head.Goal, p.Head.Goal), head.Priority, head.Labels
	p.Head.Constraints = distinct(slices.Concat(head.Constraints, p.Head.Constraints))
	for _, task := range p.Tasks {
		task.Imported = true // so that all its steps are reopened
		reopen(task)
		if stored := asked.find(task.Key); stored != nil && sameWork(stored, task) {
			copyProgress(task, stored)
			task.Imported = stored.Imported
		}
	}
}

// Replace makes the plan say what another says. A task whose work is unchanged keeps the progress made here.
func (p *Plan) Replace(other *Plan) error {
	var reopened, removed []string
	for place, task := range other.Tasks {
		stored := p.find(task.Key)
		if stored == nil {
			continue
		}
		if task.SourceDigest == "" {
			task.SourceDigest = stored.SourceDigest
		}
		task.Revision = stored.Revision
		if p.keepsProgress(stored, task) {
			copyProgress(task, stored)
		} else if stored.Status == done && !stored.Imported && !sameWork(stored, task) {
			if other.Head.Source == "" { // an export of this plan, whose "done" spoke of the old work
				reopen(task)
			}
			if task.Status != done {
				reopened = append(reopened, task.Key)
			}
		}
		if proto.Equal(task, stored) {
			other.Tasks[place] = stored
		} else if err := p.checkIdle(stored); err != nil {
			return err
		}
	}
	for _, stored := range p.Tasks {
		if other.find(stored.Key) == nil {
			if err := p.checkIdle(stored); err != nil {
				return err
			}
			removed = append(removed, stored.Key)
		}
	}
	p.notice(reopened, "Changed since they were done, and so pending again: %s.")
	p.notice(removed, "No longer in the file, and so removed: %s.")
	p.Tasks, p.places = other.Tasks, other.places
	p.Head.Title, p.Head.Goal, p.Head.Priority = other.Head.Title, other.Head.Goal, other.Head.Priority
	p.Head.Constraints, p.Head.Labels = other.Head.Constraints, other.Head.Labels
	return nil
}

// keepsProgress says whether what happened to a task here outranks what a file says of it.
func (p *Plan) keepsProgress(stored, inFile *houlev1.Task) bool {
	switch {
	case stored.Imported:
		return false
	case stored.Status == done:
		return sameWork(stored, inFile)
	case stored.Status == skipped:
		return sameWork(stored, inFile) && inFile.Status != done
	}
	return p.Running() || (stored.Status != pending && !inFile.Status.Finished())
}

func copyProgress(to, from *houlev1.Task) {
	same := sameWork(to, from)
	to.Status, to.Reason, to.Commit, to.ClaimedBy, to.Imported = from.Status, from.Reason, from.Commit, from.ClaimedBy, false
	for i := 0; same && i < len(to.Steps); i++ {
		to.Steps[i].Progress = from.Steps[i].Progress
	}
}

func (p *Plan) notice(keys []string, format string) {
	if len(keys) > 0 {
		p.Notices = append(p.Notices, fmt.Sprintf(format, text.List(keys, 20)))
	}
}
