package planfile

import (
	"regexp"
	"strings"
	"sync"
)

// line is one line of Markdown. Task lists are read by line rather than as a tree: people indent children or leave
// them flush, and only the text says which is which.
type line struct {
	number int
	raw    string
	indent int
	// level is a heading's, from 1.
	level  int
	bullet bool
	// mark is what a checkbox holds: " ", "x", "-".
	mark string
	// optional is Kiro's star after the checkbox.
	optional bool
	// struck is crossed out with ~~.
	struck bool
	// id is "T012" or "3.1", and title what follows it and its tags.
	id, title string
	parallel  bool
	stories   []string
	// quoted is inside a code fence or a comment.
	quoted bool
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	bulletPattern = lazy(`^(?:[-*+]|\d+[.)])\s+`)
	boxPattern    = lazy(`^\[(.?)\](\\?\*)?(?:[\s\x{3000}]+|$)|^\[([ xX])\]()(?:\*\*|[^(\[:])`)
	idPattern     = lazy(`^(?:(?:\*\*|[\x60\[]|[Tt]ask\s|✅\s*)*)(?:(T(?:ASK)?-?\d+[A-Za-z0-9]*(?:[.-][A-Za-z0-9]+)*)\.?|(\d+[a-z]?(?:\.\d+[a-z]?)+)\.?|(\d+[a-z]?)\\?\.)(?:\*\*|[\x60\]:：])*(?:[\s\x{3000}:：]+|$)`)
	tagPattern    = lazy(`^(?:\*\*|\x60)?(?:\[(P|US[-\d][^\]]*)\]|\((P)\))(?:\*\*|\x60)?:?\s*`)
)

func readLines(source string) (lines []line) {
	fence, commented := "", false
	for raw := range strings.Lines(source) {
		raw = strings.TrimRight(raw, " \t\n")
		body := strings.TrimLeft(raw, " \t")
		quoted := fence != "" || commented
		switch opening := body[:len(body)-len(strings.TrimLeft(body, "`~"))]; {
		case fence != "":
			if opening == body && strings.HasPrefix(opening, fence) {
				fence = ""
			}
		case commented || strings.HasPrefix(body, "<!--"):
			quoted, commented = true, !strings.Contains(body, "-->")
		case (strings.HasPrefix(body, "```") || strings.HasPrefix(body, "~~~")) && !strings.Contains(body[len(opening):], "`"):
			quoted, fence = true, opening
		}
		read := line{raw: raw, indent: indentOf(raw), quoted: true}
		if !quoted {
			read = readLine(raw)
		}
		read.number = len(lines) + 1
		lines = append(lines, read)
	}
	return lines
}

func indentOf(raw string) int {
	blank := raw[:len(raw)-len(strings.TrimLeft(raw, " \t"))]
	return len(blank) + 3*strings.Count(blank, "\t")
}

func readLine(raw string) line {
	l := line{raw: raw, indent: indentOf(raw)}
	rest := strings.TrimSpace(raw)
	if after := strings.TrimLeft(rest, "#"); after != rest && strings.HasPrefix(after, " ") && l.indent < 4 {
		l.level, rest = len(rest)-len(after), strings.TrimSpace(after)
	}
	l.title = rest
	if bullet := bulletPattern().FindString(rest); bullet != "" {
		if l.bullet, rest = l.level == 0, rest[len(bullet):]; l.bullet {
			l.title = rest
		}
	} else if l.level == 0 {
		return l
	}
	mark := ""
	if box := boxPattern().FindStringSubmatch(rest); box != nil {
		if mark, l.optional = box[1]+box[3], box[2] != ""; box[3] != "" {
			box[0] = "[ ]" // its text follows with no space
		}
		if rest = rest[len(box[0]):]; mark == "" {
			mark = " "
		}
	}
	if mark == "" && l.level == 0 {
		return l
	}
	read := l
	read.readTitle(rest)
	// "[P] tasks = different files" is no checkbox, but "[!] T012" is.
	if read.id == "" && (mark == "" || !strings.Contains(" xX-~/✓✔✅", mark)) {
		return l
	}
	read.mark, read.parallel = mark, read.parallel || mark == "P"
	return read
}

func (l *line) readTitle(rest string) {
	rest = l.readTags(rest)
	if inside, opened := strings.CutPrefix(rest, "~~"); opened {
		if plain := strings.Replace(inside, "~~", "", 1); plain != inside && idPattern().MatchString(plain) {
			rest, l.struck = plain, true
		}
	}
	if id := idPattern().FindStringSubmatch(rest); id != nil {
		l.id, rest = id[1]+id[2]+id[3], l.readTags(rest[len(id[0]):])
		if strings.Count(id[0], "**") == 1 { // the bold that opened before the id closes in the title
			rest = strings.Replace(rest, "**", "", 1)
		}
		rest = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(rest, "- "), "— "), "– ")
	}
	rest = l.readTags(rest)
	if before, after, found := strings.Cut(rest, " [P]"); found && strings.Count(before, "`")%2 == 0 {
		rest, l.parallel = before+after, true // after a tag of the author's own, or at the end
	}
	l.title = strings.TrimSpace(rest)
	// In "~~Use Redis~~ Use Postgres" there is still something to do.
	l.struck = l.struck || (strings.HasPrefix(l.title, "~~") && strings.HasSuffix(l.title, "~~") && strings.Count(l.title, "~~") == 2)
}

func (l *line) readTags(rest string) string {
	for rest != "" && strings.ContainsRune("[(*`", rune(rest[0])) {
		tag := tagPattern().FindStringSubmatch(rest)
		if tag == nil {
			break
		}
		if rest = rest[len(tag[0]):]; tag[1]+tag[2] == "P" {
			l.parallel = true
		} else {
			l.stories = append(l.stories, tag[1])
		}
	}
	return rest
}

func (l line) blank() bool { return l.raw == "" }

func (l line) status() string {
	if (l.mark != "" && strings.Contains("xX✓✔✅", l.mark)) || (l.level > 0 && l.mark == "" && strings.Contains(l.raw, "✅")) {
		return "done"
	}
	if l.struck {
		return "skipped"
	}
	return "pending"
}

// joined returns lines as text, without the indentation that they share.
func joined(lines []line) string {
	shared := 1 << 30
	for _, l := range lines {
		if !l.blank() {
			shared = min(shared, len(l.raw)-len(strings.TrimLeft(l.raw, " \t")))
		}
	}
	var out strings.Builder
	for i, l := range lines {
		if !l.blank() || (i > 0 && (l.quoted || !lines[i-1].blank())) {
			out.WriteString(l.raw[min(shared, len(l.raw)):] + "\n")
		}
	}
	return strings.Trim(out.String(), "\n")
}

// under returns those of the lines after the first that belong to it: a heading's section, or what is indented
// below an item. They end early at a line for which stop is true.
func under(first line, after []line, stop func(line) bool) []line {
	for i, l := range after {
		inFence := l.quoted && i > 0 && after[i-1].quoted
		if stop(l) || (l.level > 0 && l.level <= first.level) || (first.level == 0 && !l.blank() && l.indent <= first.indent && !inFence) {
			return after[:i]
		}
	}
	return after
}
