package planfile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

var (
	filesPattern = lazy(`(?i)^[\s*_-]*(?:files?|ファイル|文件)[*_]*[:：]`)
	pathPattern  = lazy(`(?:^|[\s\x60(（])((?:[\w.@][\w.@-]*/)(?:[\w.@$\[\]-]+/|\([\w.-]+\)/)*(?:[\w.@+$\[\]-]*\.[A-Za-z][A-Za-z0-9]*)?)([\w/@\[-]?)`)
	// checkpointPattern is a task that only looks at what those before it did.
	checkpointPattern = lazy(`(?i)^\W*(?:final )?checkpoint(?: \d+)?\W*(?:$|[-–—:] )`)
	// specPattern is where Kiro, Spec Kit and OpenSpec keep a feature's tasks.
	specPattern = lazy(`(?:^|/)(?:specs|changes)/([^/]+)/tasks\.md$`)
)

// markdown reads Spec Kit's and Kiro's tasks.md, and plain checklists. They differ in which lines are tasks.
type markdown struct {
	*file
	isTask func(line) bool
	// numbered is Kiro's form, where 3.1 is a step of task 3.
	numbered bool
	// phaseLevel is the level of the headings that start a phase, or 0.
	phaseLevel int

	headings []line
	byKey    map[string]*houlev1.Task
	// groups are the tasks in order. Those of a group run side by side.
	groups [][]*houlev1.Task
	// open says that the last group takes more tasks marked [P].
	open bool
	// rest is all that belongs to no task.
	rest []line
}

func (f *file) readMarkdown(source string) error {
	lines := readLines(strings.ReplaceAll(source, "\u00a0", " ")) // text copied from a web page has no-break spaces
	m := &markdown{file: f, byKey: map[string]*houlev1.Task{}}
	m.chooseDialect(lines)
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		if !m.isTask(l) || m.isMention(l) {
			m.readText(l)
			continue
		}
		// A plain checklist's nested boxes are steps. Elsewhere the id decides, however deep the line lies.
		body := under(l, lines[i+1:], func(other line) bool { return other.id != "" && m.isTask(other) })
		if i += len(body); m.parent(l) != nil {
			l.title = l.id + " " + l.title
			m.parent(l).Steps = append(m.parent(l).Steps, readStep(l, body))
		} else if err := m.readTask(l, body, i+1 < len(lines) && strings.HasPrefix(lines[i+1].id, l.id+".")); err != nil {
			return err
		}
	}
	if len(f.tasks) == 0 {
		return handwritten.FaultAt(0, "The file has no checkboxes such as `- [ ] Write the encoder`. To have an agent plan from it: houle do --from FILE")
	}
	return m.finish(lines)
}

// isMention recognises a closing checklist, outside any phase, that names tasks again: "- [ ] T012 passes".
func (m *markdown) isMention(l line) bool {
	first, _, _ := strings.Cut(l.id, "-T")
	return m.byKey[first] != nil && m.phaseLevel > 0 && !m.numbered &&
		!slices.ContainsFunc(m.headings, func(heading line) bool { return phasePattern().MatchString(heading.title) })
}

func (m *markdown) parent(l line) *houlev1.Task {
	for id := l.id; m.numbered && strings.Contains(id, "."); {
		if id = id[:strings.LastIndex(id, ".")]; m.byKey[id] != nil {
			return m.byKey[id]
		}
	}
	return nil
}

func (m *markdown) readText(l line) {
	if l.level == 1 && m.head.Title == "" && len(m.tasks) == 0 {
		m.head.Title = strings.TrimPrefix(l.title, "Tasks: ")
		return
	}
	m.rest = append(m.rest, l)
	if l.level > 0 {
		m.headings = append(slices.DeleteFunc(m.headings, func(outer line) bool { return outer.level >= l.level }), l)
		m.open = m.open && m.phaseLevel > 0 && l.level > m.phaseLevel
	}
}

func (m *markdown) readTask(l line, body []line, hasChildren bool) error {
	task := &houlev1.Task{Key: cmp.Or(l.id, m.slug(l.title)), Title: l.title, Files: pathsIn(l.title), ReadOnly: checkpointPattern().MatchString(l.title)}
	body = continueTitle(&task.Title, l, body)
	var described []line
	for i := 0; i < len(body); i++ {
		item := body[i]
		// Kiro's plain bullets are steps, but not its "_Requirements: 3.1_".
		plain := m.numbered && !hasChildren && item.bullet && !strings.ContainsAny(item.title[:min(1, len(item.title))], "_*")
		if filesPattern().MatchString(item.raw) {
			plain, task.Files = false, append(task.Files, pathsIn(strings.TrimRight(item.raw, "_"))...)
		}
		if (item.mark == "" && !plain) || item.title == "" {
			described = append(described, item)
			continue
		}
		details := stepDetails(body[i:])
		item.title = strings.TrimSpace(item.id + " " + item.title)
		task.Steps, i = append(task.Steps, readStep(item, details)), i+len(details)
	}
	if task.Title == "" && l.id == "" && len(task.Steps) == 0 && joined(described) == "" {
		return nil // an empty box, left to be filled in
	}
	task.Description = paragraphs(strings.TrimSuffix(joined(described), "\n\n---"), m.context(l))

	if !l.parallel || !m.open {
		m.groups = append(m.groups, nil)
	}
	m.groups[len(m.groups)-1], m.open = append(m.groups[len(m.groups)-1], task), l.parallel
	m.byKey[task.Key] = task
	return m.add(task, place{line: l.number})
}

// continueTitle takes in the lines that only wrap an item's text, and returns the rest of its body.
func continueTitle(title *string, l line, body []line) []line {
	for l.level == 0 && len(body) > 0 && !body[0].blank() && !body[0].bullet && !body[0].quoted {
		if first := strings.TrimSpace(body[0].raw)[0]; first < 'a' || first > 'z' {
			break
		}
		*title, body = *title+" "+strings.TrimSpace(body[0].raw), body[1:]
	}
	return body
}

// stepDetails returns what is indented below a step. One that is set like a heading has all up to the next.
func stepDetails(lines []line) []line {
	step := lines[0]
	if strings.HasPrefix(step.title, "**Step ") {
		step.indent = -1
	}
	return under(step, lines[1:], func(other line) bool { return other.mark != "" || other.level > 0 && step.indent < 0 })
}

func readStep(l line, details []line) *houlev1.Step {
	step := &houlev1.Step{Do: strings.TrimSpace(l.title + "\n" + joined(details)), Optional: l.optional}
	if l.mark != "" {
		step.Progress = stepProgress(l.status())
	}
	return step
}

// context says where a task lies in its file.
func (m *markdown) context(l line) string {
	var titles, facts []string
	for _, heading := range m.headings {
		titles = append(titles, text.Head(heading.title, 300))
	}
	if len(titles) > 0 {
		facts = append(facts, "Section: "+strings.Join(titles, " › "))
	}
	if len(l.stories) > 0 {
		facts = append(facts, "User story: "+strings.Join(l.stories, ", "))
	}
	if l.optional {
		facts = append(facts, "This task is optional.")
	}
	return strings.Join(facts, "\n")
}

// slug names a task by its first words, so that it keeps its key when others are put before it.
func (m *markdown) slug(title string) string {
	words := strings.FieldsFunc(plan.Key(strings.ToLower(title)), func(r rune) bool { return r == '-' || r == '.' })
	stem := cmp.Or(plan.Key(text.Head(strings.Join(words[:min(len(words), 4)], "-"), 40)), "task")
	key := stem
	for n := 2; m.byKey[key] != nil; n++ {
		if n == 10 { // thousands may start alike
			n = max(n, len(m.tasks)+1)
		}
		key = fmt.Sprint(stem, "-", n)
	}
	return key
}

func pathsIn(s string) (paths []string) {
	if !strings.Contains(s, "/") {
		return nil
	}
	for _, match := range pathPattern().FindAllStringSubmatch(s, -1) {
		if found := match[1]; match[2] == "" && !strings.Contains(found, "..") { // "and/or" goes on past its match
			paths = append(paths, strings.TrimPrefix(found, "./"))
		}
	}
	return paths
}

func (m *markdown) finish(lines []line) error {
	for i, task := range m.tasks {
		l, status := lines[m.places[i].line-1], "done"
		unticked := func(step *houlev1.Step) bool { return step.Progress.GetStatus() != houlev1.StepStatus_STEP_STATUS_DONE }
		// A heading has no box, so its own boxes speak for it.
		if l.mark != "" || len(task.Steps) == 0 || slices.ContainsFunc(task.Steps, unticked) {
			status = l.status()
		}
		setStatus(task, status)
		// Kiro means "under way" by these marks. Other people may mean "dropped".
		if status == "pending" && !m.numbered && (l.mark == "-" || l.mark == "~") {
			m.warn(l.number, "Task %s is marked [%s] in the file, and pending here. To leave it out of runs: houle task skip", task.Key, l.mark)
		}
	}
	if err := m.order(); err != nil {
		return err
	}
	var loose []string
	for _, l := range m.rest {
		if l.mark != "" {
			loose = append(loose, fmt.Sprint(l.number))
		}
	}
	if len(loose) > 0 {
		m.warn(0, "Checkboxes that are not tasks are kept in the plan's goal: lines %s.", text.List(loose, 10))
	}
	if feature := specPattern().FindStringSubmatch(m.name); feature != nil && slices.Contains([]string{"", "tasks", "implementationplan"}, fold(m.head.Title)) {
		m.head.Title = feature[1]
	}
	m.head.Title = cmp.Or(text.Head(m.head.Title, longTitle), strings.TrimSuffix(path.Base(m.name), path.Ext(m.name)), "Checklist")
	m.head.Goal = joined(m.rest)
	m.adopt()
	return nil
}
