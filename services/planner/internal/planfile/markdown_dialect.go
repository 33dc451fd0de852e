package planfile

import (
	"slices"
	"strings"
)

var (
	// phasePattern is "Phase 3.1" in any language: one word and a number.
	phasePattern       = lazy(`^[^\pL\d]*\pL+\s*\d`)
	taskHeadingPattern = lazy(`^#+\s+(?:\*\*)?Task (\d+[a-z]?(?:\.\d+)*)(?:[:.]|\s+[-–—])\s+(.*)`)
)

// chooseDialect settles which lines are tasks, and which headings start a phase. It corrects the lines' ids to suit.
func (m *markdown) chooseDialect(lines []line) {
	forgetReplacedIDs(lines)
	count := func(is func(line) bool) (n int) {
		for _, l := range lines {
			if is(l) {
				n++
			}
		}
		return n
	}
	box := func(l line) bool { return l.mark != "" }
	specBox := func(l line) bool { return box(l) && strings.HasPrefix(l.id, "T") }
	specHeading := func(l line) bool { return l.level > 0 && strings.HasPrefix(l.id, "T") }
	kiroBox := func(l line) bool { return box(l) && l.id != "" && !specBox(l) }
	outerBoxes := count(func(l line) bool { return box(l) && l.indent == 0 })
	switch specBoxes, kiroBoxes := count(specBox), count(kiroBox); {
	case count(specHeading) > specBoxes:
		m.isTask = specHeading
	case specBoxes > kiroBoxes && 3*specBoxes >= outerBoxes:
		m.isTask = specBox
	case kiroBoxes > 0 && 3*kiroBoxes >= outerBoxes:
		m.isTask, m.numbered = kiroBox, true
	case numberHeadings(lines):
		m.isTask = func(l line) bool { return taskHeading(l) != nil }
	default:
		m.isTask = box
		for i, l := range lines {
			if l.id != "" && box(l) { // here a number is part of the text
				lines[i].id, lines[i].title = "", l.id+" "+l.title
			}
		}
	}
	for _, l := range lines {
		if l.level > 1 && !m.isTask(l) && phasePattern().MatchString(l.title) && (m.phaseLevel == 0 || l.level < m.phaseLevel) {
			m.phaseLevel = l.level
		}
	}
}

// forgetReplacedIDs takes the id from a line that is struck out, if another line has it now.
func forgetReplacedIDs(lines []line) {
	live := map[string]bool{}
	for _, l := range lines {
		live[l.id] = live[l.id] || !l.struck
	}
	for i, l := range lines {
		if l.struck && l.id != "" && live[l.id] {
			lines[i].id, lines[i].title = "", l.id+" "+l.title
		}
	}
}

// taskHeading returns the number and the title of a heading such as "### Task 2: Store it".
func taskHeading(l line) []string {
	if l.level < 2 {
		return nil
	}
	if match := taskHeadingPattern().FindStringSubmatch(strings.TrimSpace(l.raw)); match != nil {
		return match[1:]
	}
	return nil
}

// numberHeadings gives such headings their ids, if there are several and each has a number of its own.
func numberHeadings(lines []line) bool {
	var ids []string
	for _, l := range lines {
		if heading := taskHeading(l); heading != nil {
			ids = append(ids, heading[0])
		}
	}
	if len(ids) < 2 || len(slices.Compact(slices.Sorted(slices.Values(ids)))) < len(ids) {
		return false
	}
	for i, l := range lines {
		if heading := taskHeading(l); heading != nil {
			lines[i].id, lines[i].title = heading[0], strings.TrimSuffix(heading[1], "**")
		}
	}
	return true
}
