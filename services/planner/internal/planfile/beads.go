package planfile

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func (f *file) readBeads(records []*node) error {
	var deleted, remarks []string
	seen, epics := map[string]*houlev1.Task{}, map[string]*houlev1.Task{}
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
		task := f.beadsTask(record)
		if proto.Equal(task, seen[id]) { // git's union merge repeats lines
			continue
		}
		if seen[id] = task; record.get("issue_type").word() == "epic" {
			epics[id] = task
		}
		if err := f.add(task, place{line: record.line}); err != nil {
			return err
		}
	}
	for _, child := range f.implied {
		if epic := epics[child.task]; epic != nil {
			epic.ReadOnly = true // its children make the changes, and a task that is not read-only must make one
		}
	}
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

func (f *file) beadsTask(record *node) *houlev1.Task {
	task := &houlev1.Task{Key: record.get("id").word(), Title: record.get("title").word()}
	var links []string
	for _, dependency := range record.get("dependencies").list() {
		other := cmp.Or(dependency.get("depends_on_id").word(), dependency.get("id").word(), dependency.word())
		switch kind := cmp.Or(dependency.get("type").word(), dependency.get("dependency_type").word(), "blocks"); kind {
		case "blocks":
			task.Needs = append(task.Needs, other)
		case "parent-child":
			f.implied, links = append(f.implied, link{other, task.Key}), append(links, "Part of: "+other)
		default:
			links = append(links, label(kind)+": "+other)
		}
	}
	task.Description = paragraphs(describe(record, "title", "status", "dependencies"), strings.Join(links, "\n"))
	f.takeStatus(task, record)
	return task
}
