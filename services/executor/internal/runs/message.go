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
// template, and the trailer. A sync or a drop is worded as git would, whatever the template.
func (v *View) CommitMessage(task *Task, body string) string {
	template := cmp.Or(v.Template, "{title}")
	if task.Amendment != nil {
		template = "{title}"
	}
	subject, footer, _ := strings.Cut(strings.NewReplacer(
		"{title}", text.Line(task.Title), "{key}", task.Key, "{plan}", text.Line(v.Title), "{author}", v.Author.Name+" <"+v.Author.Email+">",
	).Replace(strings.TrimSpace(template)), "\n\n")
	trailers := Trailer + " " + task.Key + "\n"
	if endsInTrailer().MatchString(footer) { // git reads only the last paragraph's
		footer, trailers = "", footer+"\n"+trailers
	}
	return strings.Join(Filter([]string{subject, body, footer, trailers}, func(paragraph string) bool { return paragraph != "" }), "\n\n")
}
