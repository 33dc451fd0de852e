// Package drafting writes the briefs of the sessions that work on a plan rather than on the code.
package drafting

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// maxGoalBytes is how much of a goal a brief holds. The agent can export the rest.
const maxGoalBytes = 200_000

//go:embed brief.md
var layout string

// Brief is what an agent is told for one turn of a plan's conversation.
type Brief struct {
	Plan    *houlev1.Plan
	Aim     houlev1.DraftingAim
	Message string
	Gates   []*houlev1.Gate
	// Memory is what the project has learned, and a map of its code. A conversation that goes on has had it.
	Memory string
}

// Text returns the brief as Markdown.
func (b Brief) Text() (string, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{
		"word": houlev1.Word,
		"goal": func(goal string) string { return text.Head(goal, maxGoalBytes) },
	}).Parse(layout)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, b)
	return out.String(), err
}
