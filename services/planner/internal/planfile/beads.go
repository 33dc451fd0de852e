package planfile

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func (f *file) readBeads(records []*node) error {
	var deleted, remarks []string
	var children []link
	seen, epics := map[string]*houlev1.Task{}, map[string]bool{}
	for _, record := range records {
		id, status := record.get("id").word(), record.get("status").word()
		switch kind := record.get("_type").word(); {
		case !record.is(mapping):
			return handwritten.FaultAt(record.line, "This is not an issue, which has an id and a title.")
		case (kind != "" && kind != "issue") || (id == "" && record.get("title") == nil):
			remarks = append(remarks, describe(record)) // an export also holds memories and a header
			continue
		case status == "tombstone" || status == "deleted":
			deleted = append(deleted, id)
			continue
		}
		task, parents := f.beadsTask(record)
		if proto.Equal(task, seen[id]) { // git's union merge repeats lines
			continue
		}
		seen[id], epics[id] = task, record.get("issue_type").word() == "epic"
		for _, parent := range parents {
			children = append(children, link{parent, id})
		}
		if err := f.add(task, place{line: record.line}); err != nil {
			return err
		}
	}
	for _, child := range children {
		if epics[child.task] {
			seen[child.task].ReadOnly = true // its children make the changes, and a task that is not read-only must make one
		}
	}
	f.warnOfBlockedParents(children, seen)
	f.implied = append(children, f.implied...)
	if len(deleted) > 0 {
		f.warn(0, "Left out %s: %s.", text.Count(len(deleted), "deleted issue"), text.List(deleted, 10))
	}
	if len(f.tasks) == 0 {
		return handwritten.FaultAt(0, "The file has no issues that are not deleted, so there is nothing to import.")
	}
	f.head.Title, f.head.Goal = "Beads issues", paragraphs(remarks...)
	f.adopt()
	return nil
}

// warnOfBlockedParents names the children that Beads holds back with their parent, and Houle does not.
func (f *file) warnOfBlockedParents(children []link, byID map[string]*houlev1.Task) {
	open := func(id string) bool { return byID[id] != nil && !byID[id].Status.Finished() }
	unfinished := map[string][]string{}
	for _, child := range children {
		if open(child.task) && open(child.need) {
			unfinished[child.task] = append(unfinished[child.task], child.need)
		}
	}
	for i, task := range f.tasks {
		own := unfinished[task.Key]
		blockers := slices.DeleteFunc(slices.Clone(task.Needs), func(need string) bool { return !open(need) || slices.Contains(own, need) })
		if len(own) > 0 && len(blockers) > 0 {
			f.warn(f.places[i].line, "Task %s waits for %s, but its children (%s) wait only for their own links. To hold one back: houle task edit --add-need",
				task.Key, text.List(blockers, 5), text.List(own, 5))
		}
	}
}

func (f *file) beadsTask(record *node) (task *houlev1.Task, parents []string) {
	task = &houlev1.Task{Key: record.get("id").word(), Title: record.get("title").word()}
	var links []string
	for _, dependency := range record.get("dependencies").list() {
		other := cmp.Or(dependency.get("depends_on_id").word(), dependency.get("id").word(), dependency.word())
		switch kind := cmp.Or(dependency.get("type").word(), dependency.get("dependency_type").word(), "blocks"); kind {
		case "blocks":
			task.Needs = append(task.Needs, other)
		case "parent-child":
			parents, links = append(parents, other), append(links, "Part of: "+other)
		case "waits-for", "conditional-blocks", "blocked-by", "depends-on":
			f.implied = append(f.implied, link{task.Key, other})
			fallthrough
		default:
			links = append(links, label(kind)+": "+other)
		}
	}
	task.Description = paragraphs(describe(record, "title", "status", "dependencies"), strings.Join(links, "\n"))
	f.takeStatus(task, record)
	return task, parents
}
