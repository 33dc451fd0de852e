package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// digest has a part for a task's needs and one for the rest. They are merged apart, since a checklist changes a
// task's needs whenever the lines around it change.
func digest(task *houlev1.Task) string {
	work := Definition(task)
	work.Needs = nil
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(work) // its text is valid UTF-8
	workSum, needsSum := sha256.Sum256(encoded), sha256.Sum256([]byte(strings.Join(task.Needs, " ")))
	return fmt.Sprintf("%x %x", workSum[:8], needsSum[:8])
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
// changed the same thing. The labels stay, and so do the plan's own fields that the file leaves out.
func (p *Plan) Reimport(file *Plan) error {
	var tasks []*houlev1.Task
	var added, kept, overwritten []string
	for _, task := range file.Tasks {
		stored := p.find(task.Key)
		if stored == nil {
			added, tasks = append(added, task.Key), append(tasks, task)
			continue
		}
		merged, keeps, overwrites := mergeTask(task, stored)
		if tasks = append(tasks, merged); keeps {
			kept = append(kept, task.Key)
		}
		if overwrites {
			overwritten = append(overwritten, task.Key)
		}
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
	p.notice(added, "Added from the file: %s.")
	p.notice(kept, "Kept what was added or edited outside the file: %s.")
	p.notice(overwritten, "The file's new version replaces edits made outside it: %s.")
	return p.Replace(merged)
}

// mergeTask returns a file's task with the edits made here to the parts that the file has not changed. It says
// whether any edit is kept, and whether any is overwritten.
func mergeTask(inFile, stored *houlev1.Task) (task *houlev1.Task, keeps, overwrites bool) {
	keep := func(was, here, there string) bool {
		edited := here != was && here != there
		keeps, overwrites = keeps || (edited && there == was), overwrites || (edited && there != was)
		return edited && there == was
	}
	workWas, needsWere, _ := strings.Cut(stored.SourceDigest, " ")
	workHere, needsHere, _ := strings.Cut(digest(stored), " ")
	workThere, needsThere, _ := strings.Cut(inFile.SourceDigest, " ")
	if task = inFile; keep(workWas, workHere, workThere) {
		task = withStatusOf(inFile, stored)
	}
	if task.Needs = inFile.Needs; keep(needsWere, needsHere, needsThere) {
		task.Needs = stored.Needs
	}
	return task, keeps, overwrites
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
