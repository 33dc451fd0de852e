package planfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const masterTag = "master"

// taskList is one tag of a Task Master file: a mapping with "tasks" and "metadata".
type taskList struct {
	tag  string
	body *node
}

// taskMasterLists returns a file's lists, or none if it is not Task Master's. A legacy file has one, the master.
func taskMasterLists(documents []*node) (lists []taskList) {
	if len(documents) != 1 {
		return nil
	}
	top := documents[0]
	for key, value := range top.fields() {
		if value.get("tasks").is(sequence) {
			lists = append(lists, taskList{key.text, value})
		}
	}
	if top.is(sequence) && !slices.ContainsFunc(top.items, func(item *node) bool { return item.get("issue_type") != nil }) {
		top = &node{kind: mapping, items: []*node{{kind: scalar, text: "tasks"}, top}}
	}
	// Houle's own file has a title and keys. With a title and ids it is a slip, unless it has more of Task Master's.
	theirs := func(task *node) bool {
		return task.get("id") != nil && task.get("key") == nil &&
			(top.get("title") == nil || cmp.Or(task.get("dependencies"), task.get("subtasks"), task.get("testStrategy")) != nil)
	}
	if tasks := top.get("tasks"); tasks.is(sequence) && slices.ContainsFunc(tasks.items, theirs) {
		tag := masterTag
		if slices.ContainsFunc(lists, func(list taskList) bool { return list.tag == masterTag }) {
			tag = "legacy"
		}
		lists = append(lists, taskList{tag, top})
	}
	return lists
}

func (f *file) readTaskMaster(lists []taskList, tag string) error {
	list, err := f.chooseList(lists, tag)
	if err != nil {
		return err
	}
	metadata := cmp.Or(list.body.get("metadata"), list.body.get("meta"))
	f.head.Title = cmp.Or(metadata.get("projectName").word(), list.body.get("title").word(), "Task Master tasks")
	if list.tag != masterTag {
		f.tag, f.head.Title = list.tag, f.head.Title+": "+list.tag
	}
	placed := []string{"tasks", "metadata", "meta", "title"}
	for _, other := range lists {
		placed = append(placed, fold(other.tag))
	}
	f.head.Goal = paragraphs(describe(list.body, placed...), describe(metadata,
		"projectname", "created", "updated", "lastmodified", "version", "taskcount", "totaltasks", "completedcount", "tags"))

	records := list.body.get("tasks").items
	ids := map[string]bool{}
	for _, record := range records {
		ids[record.get("id").word()] = true
	}
	for _, record := range records {
		if !record.is(mapping) {
			return handwritten.FaultAt(record.line, "This is not a task, which has an id and a title.")
		}
		if err := f.add(f.taskMasterTask(record, ids), place{record.line, record.get("dependencies")}); err != nil {
			return err
		}
	}
	f.adopt()
	return nil
}

func (f *file) chooseList(lists []taskList, tag string) (taskList, error) {
	var tags []string
	for _, list := range lists {
		tags = append(tags, list.tag)
	}
	at, choices := slices.Index(tags, cmp.Or(tag, masterTag)), text.List(tags, 50)
	switch {
	case tag == "" && len(lists) == 1:
		at = 0
	case at < 0 && tag != "":
		return taskList{}, handwritten.FaultAt(0, "There is no tag %q. Choose one of %s.", tag, choices)
	case at < 0:
		return taskList{}, handwritten.FaultAt(0, "The file has several tags, and none is master. Choose one with --tag: %s.", choices)
	case tag == "":
		f.warn(0, "Took the tag master. Choose another with --tag: %s.", choices)
	}
	if len(lists[at].body.get("tasks").items) == 0 {
		return taskList{}, handwritten.FaultAt(lists[at].body.line, "The tag %s has no tasks. Add some, or choose a tag with --tag: %s.", tags[at], choices)
	}
	return lists[at], nil
}

func (f *file) taskMasterTask(record *node, ids map[string]bool) *houlev1.Task {
	task := &houlev1.Task{
		Key: record.get("id").word(), Title: record.get("title").word(),
		Description: describe(record, "title", "status", "dependencies", "subtasks"),
	}
	for _, need := range references(record) {
		if parent, _, isSubtask := strings.Cut(need, "."); isSubtask && !ids[need] && ids[parent] {
			f.implied = append(f.implied, link{task.Key, parent})
		} else {
			task.Needs = append(task.Needs, need)
		}
	}
	earlier := map[string]bool{}
	for _, subtask := range record.get("subtasks").list() {
		step := &houlev1.Step{
			Do:       paragraphs(subtask.word(), subtask.get("title").word(), describe(subtask, "title", "status", "dependencies")),
			Progress: stepProgress(foreignStatus(subtask.get("status").word())),
		}
		// Steps are done in order, which says all there is to say of a dependency on an earlier one.
		if others := slices.DeleteFunc(references(subtask), func(need string) bool { return earlier[need] }); len(others) > 0 {
			step.Do = paragraphs(step.Do, "Depends on: "+strings.Join(others, ", "))
		}
		number := strings.TrimPrefix(subtask.get("id").word(), task.Key+".")
		earlier[number], earlier[task.Key+"."+number] = true, true
		if step.Do != "" {
			task.Steps = append(task.Steps, step)
		}
	}
	f.takeStatus(task, record)
	return task
}

func references(record *node) (ids []string) {
	for _, need := range record.get("dependencies").list() {
		if id := cmp.Or(need.word(), need.get("id").word()); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}
