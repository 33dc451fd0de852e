package planfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// The fields of Houle's own format. docs/plan.schema.json describes them.
var (
	planFields = []string{"title", "goal", "priority", "constraints", "labels", "tasks"}
	taskFields = []string{"key", "title", "description", "needs", "files", "readOnly", "agent", "status", "steps"}
	stepFields = []string{"do", "check", "once", "optional", "status"}

	priorities = []string{"low", "normal", "high", "critical"}
	statuses   = []string{"pending", "done", "skipped"}
	// elsewhere gives the field that other tools know under another name.
	elsewhere = map[string]string{
		"id": "key", "name": "title", "dependson": "needs", "dependencies": "needs", "depends": "needs", "deps": "needs",
		"requires": "needs", "after": "needs", "description": "goal", "subtasks": "steps", "run": "check", "test": "check",
		"verify": "check", "command": "check", "title": "do", "paths": "files", "tags": "labels",
	}
)

// form reads the fields of one mapping, and keeps the first fault.
type form struct {
	values map[string]*node
	err    *error
}

func (f *file) readHoule(document *node) (err error) {
	fields := open(document, "a plan", planFields, &err)
	f.head.Title, f.head.Goal = fields.text("title"), fields.text("goal")
	f.head.Priority = houlev1.Priority(slices.Index(priorities, fields.choice("priority", priorities)) + 1)
	f.head.Constraints, f.head.Labels = fields.texts("constraints"), fields.words("labels")
	for _, item := range fields.values["tasks"].list() {
		if task := readTask(item, &err); err == nil {
			err = f.add(task, place{item.line, item.get("needs")})
		} else {
			break
		}
	}
	return err
}

func readTask(item *node, err *error) *houlev1.Task {
	fields := open(item, "a task", taskFields, err)
	task := &houlev1.Task{
		Key: fields.text("key"), Title: fields.text("title"), Description: fields.text("description"),
		Needs: fields.words("needs"), Files: fields.words("files"), ReadOnly: fields.flag("readOnly"), Agent: fields.text("agent"),
	}
	for _, item := range fields.values["steps"].list() {
		step := &houlev1.Step{Do: item.text}
		if !item.is(scalar) {
			fields := open(item, "a step", stepFields, err)
			step.Do, step.Check, step.Once, step.Optional = fields.text("do"), fields.text("check"), fields.flag("once"), fields.flag("optional")
			step.Progress = stepProgress(fields.choice("status", statuses))
		}
		task.Steps = append(task.Steps, step)
	}
	setStatus(task, fields.choice("status", statuses))
	return task
}

func open(n *node, what string, names []string, err *error) form {
	fields := form{map[string]*node{}, err}
	if !n.is(mapping) {
		fields.fail(n, "This is not %s, which has fields such as `%s:` and `%s:`.", what, names[0], names[1])
	}
	for key, value := range n.fields() {
		at := slices.Index(names, key.text)
		if at < 0 {
			at = slices.IndexFunc(names, func(name string) bool { return fold(name) == fold(key.text) })
		}
		switch {
		case key.text == "$schema" || strings.HasPrefix(key.text, "x-"):
		case at < 0:
			fields.fail(key, "There is no field %q in %s. %s", text.Head(key.text, 60), what, suggestField(key.text, names))
		case fields.values[names[at]] != nil:
			fields.fail(key, "%q is given twice in %s. Keep one, or start the next item with a dash.", names[at], what)
		default:
			fields.values[names[at]] = value
		}
	}
	return fields
}

func suggestField(typed string, names []string) string {
	name := elsewhere[fold(typed)]
	if !slices.Contains(names, name) {
		name = text.Nearest(text.Head(typed, 60), names)
	}
	if strings.Contains(typed, " ") {
		return fmt.Sprintf(`Put text that holds ": " in quotes, or did you mean %q?`, name)
	}
	return fmt.Sprintf("Did you mean %q? The fields are %s.", name, strings.Join(names, ", "))
}

func (f form) fail(at *node, format string, args ...any) {
	if *f.err == nil {
		*f.err = handwritten.FaultAt(at.line, format, args...)
	}
}

func (f form) text(name string) string {
	return f.scalar(name, f.values[name])
}

func (f form) scalar(name string, value *node) string {
	if value.is(sequence) || value.is(mapping) {
		f.fail(value, `%q takes text here. If this is text, put it in quotes: brackets, braces and ": " mean something else in YAML.`, name)
	}
	return value.word()
}

func (f form) texts(name string) (texts []string) {
	for _, item := range f.values[name].list() {
		texts = append(texts, f.scalar(name, item))
	}
	return texts
}

// words reads a list that may also be typed as one string, with commas or line breaks between its items.
func (f form) words(name string) []string {
	if value := f.values[name]; value.is(scalar) && !strings.Contains(value.text, "{") { // braces hold a glob's commas
		return strings.FieldsFunc(value.text, func(r rune) bool { return r == ',' || r == '\n' })
	}
	return f.texts(name)
}

func (f form) flag(name string) bool {
	switch value := f.text(name); strings.ToLower(value) {
	case "true", "yes", "on":
		return true
	case "", "false", "no", "off":
	default:
		f.fail(f.values[name], "%q is true or false, not %q.", name, text.Head(value, 60))
	}
	return false
}

func (f form) choice(name string, choices []string) string {
	value := strings.ToLower(f.text(name))
	if value == "medium" && name == "priority" {
		return "normal"
	}
	if value != "" && !slices.Contains(choices, value) {
		value = text.Head(value, 60)
		f.fail(f.values[name], "There is no %s %q. Did you mean %q? The choices are %s.", name, value, text.Nearest(value, choices), strings.Join(choices, ", "))
	}
	return value
}

// setStatus finishes a task that its file gives as "done" or "skipped", and with it the steps that are left.
func setStatus(task *houlev1.Task, status string) {
	switch status {
	case "done":
		task.Status = houlev1.TaskStatus_TASK_STATUS_DONE
	case "skipped":
		task.Status, task.Reason = houlev1.TaskStatus_TASK_STATUS_SKIPPED, "The imported file says so."
	default:
		return
	}
	task.Imported = true
	for _, step := range task.Steps {
		if step.Progress == nil {
			step.Progress = stepProgress(status)
		} else if step.Progress.Status == houlev1.StepStatus_STEP_STATUS_PENDING { // the file says that nobody did it
			step.Progress = stepProgress("skipped")
		}
	}
}

func stepProgress(status string) *houlev1.StepProgress {
	switch status {
	case "done":
		return &houlev1.StepProgress{Status: houlev1.StepStatus_STEP_STATUS_DONE, Basis: houlev1.StepBasis_STEP_BASIS_IMPORTED}
	case "skipped":
		return &houlev1.StepProgress{Status: houlev1.StepStatus_STEP_STATUS_SKIPPED, Basis: houlev1.StepBasis_STEP_BASIS_IMPORTED}
	case "pending":
		return &houlev1.StepProgress{Status: houlev1.StepStatus_STEP_STATUS_PENDING}
	}
	return nil
}
