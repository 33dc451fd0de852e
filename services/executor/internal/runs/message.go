package runs

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/houle-dev/houle/internal/text"
)

// Trailer ties a landed commit to its task.
const Trailer = "Houle-Task:"

var endsInTrailer = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\n)[\w-]+: .*$`) })

// CommitMessage returns the message of a task's commit: the template's first paragraph, the body, the rest of the
// template, and the trailer. A sync or a drop that a hook has refused keeps git's wording, which many hooks exempt.
func (v *View) CommitMessage(task *Task, body string) string {
	fill := strings.NewReplacer(
		"{title}", text.Line(task.Title), "{key}", task.Key, "{plan}", text.Line(v.Title), "{author}", v.Author.Name+" <"+v.Author.Email+">",
	)
	subject, footer, _ := strings.Cut(fill.Replace(strings.TrimSpace(cmp.Or(v.Template, "{title}"))), "\n\n")
	if task.Amendment != nil && task.Last().GetPlainMessage() {
		subject = text.Line(task.Title)
	}
	trailers := Trailer + " " + task.Key + "\n"
	if endsInTrailer().MatchString(footer) { // git reads only the last paragraph's
		footer, trailers = "", footer+"\n"+trailers
	}
	return strings.Join(Filter([]string{subject, body, footer, trailers}, func(paragraph string) bool { return paragraph != "" }), "\n\n")
}
