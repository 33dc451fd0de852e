package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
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
	for _, path := range request.Paths {
		// A program may tidy ".." out of a path before the kernel sees it, which changes where a link leads.
		if why := cmp.Or(p.bars(request.Action, path), p.bars(request.Action, filepath.Clean(path))); why != "" {
			return Deny, why
		}
	}
	if verdict == Unset && p.Attended && request.Prompted {
		return Ask, ""
	}
	return cmp.Or(verdict, Allow), ""
}

// bars says why an action may not touch a path, or returns "".
func (p Policy) bars(action Action, path string) string {
	const longestPath = 4096
	switch {
	case p.Confinement == houlev1.Confinement_CONFINEMENT_NONE:
		return ""
	case len(path) > longestPath:
		return "That path is longer than the system allows."
	case !p.Files.CanRead(path) || (action == Write || action == Delete) && !p.Files.CanWrite(path):
		return fmt.Sprintf("This agent's permissions deny %s of %s.", action, path)
	case action == Read && p.Confinement == houlev1.Confinement_CONFINEMENT_AGENT: // which does not hold its tool for searching
		if hidden := p.Files.HiddenIn(path); hidden != "" {
			return fmt.Sprintf("This agent's permissions deny read of %s, which lies in %s. Search another folder, or use a command.", hidden, path)
		}
	}
	return ""
}

// Setting returns how to set up an agent that takes rules ahead: Unset leaves its own prompts in place.
func (p Policy) Setting(action Action) houlev1.Verdict {
	if p.Attended {
		return p.Rule(action)
	}
	return cmp.Or(p.Rule(action), Allow)
}
