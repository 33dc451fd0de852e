package planfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/houle-dev/houle/internal/graph"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

const (
	maxWarnings = 50
	longTitle   = 500
	// maxCuts bounds the search for implied dependencies to leave out, each step of which walks the whole graph.
	maxCuts = 200
)

// link says that one task needs another.
type link struct{ task, need string }

func (f *file) warn(line int, format string, args ...any) {
	at := f.name
	if line > 0 {
		at += fmt.Sprint(":", line)
	}
	if len(f.warnings) < maxWarnings {
		f.warnings = append(f.warnings, at+": "+text.Head(fmt.Sprintf(format, args...), 2000))
	} else if len(f.warnings) == maxWarnings {
		f.warnings = append(f.warnings, "There are more such notes, which are not shown.")
	}
}

// adopt makes another tool's tasks fit Houle's rules, where that loses nothing or can be said in a warning.
func (f *file) adopt() {
	byKey := make(map[string]*houlev1.Task, len(f.tasks))
	for i, task := range f.tasks {
		if key := plan.Key(task.Key); key != task.Key {
			f.warn(f.places[i].line, "%q cannot be a key, so the task is called %s.", task.Key, key)
			task.Key = key
		}
		byKey[task.Key] = task
		if task.Title == "" {
			task.Title, _, _ = strings.Cut(cmp.Or(task.Description, "Task "+task.Key), "\n")
		}
		if len(task.Title) > longTitle {
			task.Title, task.Description = text.Head(task.Title, 120), paragraphs(task.Title, task.Description)
		}
	}
	for i, task := range f.tasks {
		needs := task.Needs[:0:0]
		for _, need := range task.Needs {
			if key := plan.Key(need); byKey[key] != nil {
				needs = append(needs, key)
			} else {
				f.warn(f.places[i].line, "Task %s depends on %s, which is not in the file, so that dependency is dropped.", task.Key, need)
			}
		}
		task.Needs = needs
	}
	f.addImplied(byKey)
}

// addImplied adds the implied dependencies, apart from those that would close a cycle with the stated ones.
func (f *file) addImplied(byKey map[string]*houlev1.Task) {
	added := map[link]bool{}
	for _, implied := range f.implied {
		task, need := byKey[plan.Key(implied.task)], byKey[plan.Key(implied.need)]
		if task != nil && need != nil && task != need && !slices.Contains(task.Needs, need.Key) {
			task.Needs, added[link{task.Key, need.Key}] = append(task.Needs, need.Key), true
		}
	}
	for cuts := 0; len(added) > 0 && cuts < maxCuts; cuts++ {
		cycle := graph.Of(f.tasks, (*houlev1.Task).GetKey, (*houlev1.Task).GetNeeds).Cycle()
		at := 1
		for at < len(cycle) && !added[link{f.tasks[cycle[at-1]].Key, f.tasks[cycle[at]].Key}] {
			at++
		}
		if at >= len(cycle) {
			return
		}
		task, need := f.tasks[cycle[at-1]], f.tasks[cycle[at]].Key
		task.Needs = slices.DeleteFunc(task.Needs, func(key string) bool { return key == need })
		f.warn(f.places[cycle[at-1]].line, "Task %s does not wait for %s, which already waits for it.", task.Key, need)
	}
}

// foreignStatus returns "done", "skipped" or "pending" for another tool's status.
func foreignStatus(status string) string {
	switch fold(status) {
	case "done", "completed", "complete", "closed", "finished", "resolved":
		return "done"
	case "cancelled", "canceled", "skipped", "wontdo", "wontfix", "obsolete":
		return "skipped"
	}
	return "pending"
}

// describe returns all the text of a record: its description, then each other field under its name. It leaves out
// the fields that have a place of their own, and times and counters.
func describe(record *node, placed ...string) string {
	parts := []string{render(record.get("description"))}
	for key, value := range record.fields() {
		if name := fold(key.text); name != "description" && !slices.Contains(placed, name) && !isBookkeeping(key.text) {
			if body := render(value); strings.Contains(body, "\n") {
				parts = append(parts, label(key.text)+":\n"+body)
			} else if body != "" {
				parts = append(parts, label(key.text)+": "+body)
			}
		}
	}
	return paragraphs(parts...)
}

func isBookkeeping(name string) bool {
	switch name {
	case "id", "_type", "parentId", "parentTaskId", "issue_id", "content_hash", "source_repo", "compaction_level", "original_size":
		return true
	}
	return strings.HasSuffix(name, "_at") || strings.HasSuffix(name, "At") || strings.HasSuffix(name, "_count")
}

func render(value *node) string {
	switch {
	case value.is(mapping):
		return describe(value)
	case value.is(sequence):
		var items []string
		for _, item := range value.items {
			items = append(items, render(item))
		}
		if !slices.ContainsFunc(items, func(item string) bool { return strings.ContainsAny(item, " \n") }) {
			return strings.Join(items, ", ")
		}
		return paragraphs(items...)
	}
	return value.word()
}

// label turns "testStrategy" and "close_reason" into "Test strategy" and "Close reason".
func label(name string) string {
	var words []rune
	for _, r := range name {
		switch {
		case len(words) == 0:
			words = append(words, unicode.ToUpper(r))
		case r == '_':
			words = append(words, ' ')
		case unicode.IsUpper(r) && unicode.IsLower(words[len(words)-1]):
			words = append(words, ' ', unicode.ToLower(r))
		default:
			words = append(words, r)
		}
	}
	return string(words)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n\n")
}

// takeStatus gives a task its record's status, and warns of one that Houle can only take as pending.
func (f *file) takeStatus(task *houlev1.Task, record *node) {
	written := record.get("status").word()
	setStatus(task, foreignStatus(written))
	if !task.Status.Finished() && !slices.Contains([]string{"", "pending", "open", "todo", "inprogress", "review", "blocked"}, fold(written)) {
		f.warn(record.line, "Task %s is %q in the file, and pending here. To leave it out of runs: houle task skip", task.Key, written)
	}
}
