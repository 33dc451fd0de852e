package plan

import (
	"cmp"
	"crypto/sha256"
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

func digest(task *houlev1.Task) string {
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(Definition(task)) // its text is valid UTF-8
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", sum[:12])
}

// ComesFrom marks a plan as what a file says now.
func (p *Plan) ComesFrom(source string) {
	p.Head.Source = source
	for _, task := range p.Tasks {
		task.SourceDigest = digest(task)
	}
}

// ReplacedBy says whether the plan's file has been rewritten into another plan, which must inherit neither this
// one's progress nor its branch.
func (p *Plan) ReplacedBy(file *Plan) bool {
	if p.Head.RunId == "" && !slices.ContainsFunc(p.Tasks, func(task *houlev1.Task) bool { return task.ClaimedBy != "" }) {
		return false // there is nothing to inherit
	}
	shared := 0
	for _, task := range file.Tasks {
		if p.find(task.Key).GetTitle() == task.Title {
			shared++
		}
	}
	return shared == 0 || (p.Head.Title != file.Head.Title && 2*shared <= min(len(file.Tasks), len(p.Tasks)))
}

// Reimport brings the plan up to date with its file. What was edited or added here stays, unless the file has
// changed the same task. The labels stay, and so do the plan's own fields that the file leaves out.
func (p *Plan) Reimport(file *Plan) error {
	var tasks []*houlev1.Task
	var kept, overwritten []string
	for _, task := range file.Tasks {
		if stored := p.find(task.Key); stored != nil && digest(stored) != task.SourceDigest {
			if stored.SourceDigest == task.SourceDigest {
				kept, task = append(kept, task.Key), withStatusOf(task, stored)
			} else if stored.SourceDigest != digest(stored) {
				overwritten = append(overwritten, task.Key)
			}
		}
		tasks = append(tasks, task)
	}
	for _, stored := range p.Tasks {
		if stored.SourceDigest == "" && file.find(stored.Key) == nil {
			kept, tasks = append(kept, stored.Key), append(tasks, Definition(stored))
		}
	}
	head := file.Head
	head.Labels = append(head.Labels, p.Head.Labels...)
	if head.Constraints == nil && p.Head.Constraints != nil {
		head.Constraints = p.Head.Constraints
		p.Notices = append(p.Notices, "The file has no constraints, so the plan keeps its own. `houle plan edit` removes them.")
	}
	listed := Trusted(head, tasks)
	for _, task := range tasks {
		task.Needs = slices.DeleteFunc(slices.Clone(task.Needs), func(need string) bool { return listed.find(need) == nil })
	}
	merged, err := New(head, tasks)
	if err != nil {
		return err
	}
	p.notice(kept, "Kept what was added or edited outside the file: %s.")
	p.notice(overwritten, "The file's new version replaces edits made outside it: %s.")
	return p.Replace(merged)
}

// withStatusOf returns a stored task's definition, finished as far as its file says.
func withStatusOf(inFile, stored *houlev1.Task) *houlev1.Task {
	task := Definition(stored)
	task.Status, task.Reason, task.Imported, task.SourceDigest = inFile.Status, inFile.Reason, inFile.Imported, inFile.SourceDigest
	for _, step := range task.Steps {
		if at := slices.IndexFunc(inFile.Steps, func(other *houlev1.Step) bool { return other.Do == step.Do }); at >= 0 {
			step.Progress = inFile.Steps[at].Progress
		}
	}
	return task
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
