package policy

import (
	"cmp"
	"fmt"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

// Actions are those that have a rule of their own.
var Actions = []Action{Read, Write, Delete, Shell}

// Rule returns what follows for an action from what a person has set, which may be nothing.
func (p Policy) Rule(action Action) houlev1.Verdict {
	rule := map[Action]houlev1.Verdict{Read: p.Read, Write: p.Write, Delete: max(p.Delete, p.Write), Shell: p.Shell}[action]
	if action == Shell { // a command can do the other three, unless the sandbox stops it
		for _, other := range []Action{Read, Write, Delete} {
			if p.Rule(other) >= Ask && !p.sandboxDenies(other) {
				rule = max(rule, p.Rule(other))
			}
		}
	}
	return rule
}

func (p Policy) sandboxDenies(action Action) bool {
	switch p.Confinement {
	case houlev1.Confinement_CONFINEMENT_UNSPECIFIED:
		return (action == Write || action == Delete) && p.Rule(action) == Deny
	case houlev1.Confinement_CONFINEMENT_AGENT:
		return (action == Write || action == Delete) && p.Write == Deny
	}
	return false
}

// Unenforceable describes a rule that would be ignored by an agent that stops only for the gated actions, or returns "".
func (p Policy) Unenforceable(gated []Action) string {
	for _, action := range Actions {
		if p.Rule(action) >= Ask && !slices.Contains(gated, action) && !p.sandboxDenies(action) {
			return fmt.Sprintf("%s: %s", action, houlev1.Word(p.Rule(action)))
		}
	}
	if len(p.DeniedPaths) > 0 && p.Confinement == houlev1.Confinement_CONFINEMENT_NONE {
		return "denied paths, with no confinement"
	}
	return ""
}

// Decide returns Allow, Ask, or Deny with the reason.
func (p Policy) Decide(request Request) (houlev1.Verdict, string) {
	verdict := p.Rule(request.Action)
	// Houle's server asks about its own tools, however they are reached. Asking here too would ask twice.
	if request.Action == Tool {
		if verdict = p.Tools[request.Tool]; verdict == Ask {
			verdict = Allow
		}
	}
	if verdict == Deny {
		return Deny, request.Denial()
	}
	files := p.Files
	if p.Confinement == houlev1.Confinement_CONFINEMENT_NONE {
		files = sandbox.Policy{Write: []string{"/"}}
	}
	for _, path := range request.Paths {
		if !files.CanRead(path) || (request.Action == Write || request.Action == Delete) && !files.CanWrite(path) {
			return Deny, fmt.Sprintf("This agent's permissions deny %s of %s.", request.Action, path)
		}
	}
	if verdict == Unset && p.Attended && request.Prompted {
		return Ask, ""
	}
	return cmp.Or(verdict, Allow), ""
}

// Setting returns how to set up an agent that takes rules ahead: Unset leaves its own prompts in place.
func (p Policy) Setting(action Action) houlev1.Verdict {
	if p.Attended {
		return p.Rule(action)
	}
	return cmp.Or(p.Rule(action), Allow)
}
