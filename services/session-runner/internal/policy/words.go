package policy

import (
	"fmt"
	"strings"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Wish completes "the agent wants to".
func (r Request) Wish() string {
	if wish := map[Action]string{Read: "read files", Write: "change files", Delete: "delete or move files", Shell: "run a command"}[r.Action]; wish != "" {
		return wish
	}
	return "use the tool " + r.Tool
}

// Scope is what else a person allows by allowing the request for the whole session.
func (r Request) Scope() string {
	if r.Action == Tool || r.Action == Other {
		return string(r.Action) + " " + r.Tool
	}
	return string(r.Action)
}

// Denial tells an agent that a rule forbids the request.
func (r Request) Denial() string {
	return fmt.Sprintf("This agent's permissions do not let it %s.", r.Wish())
}

// Refusal tells an agent that a person said no.
func Refusal(answer *houlev1.Answer) string {
	return strings.TrimSpace(fmt.Sprintf("%s did not allow that. %s", answer.By, answer.Text))
}
