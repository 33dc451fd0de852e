// Package policy compiles permissions into the one form that every adapter and every way of starting an agent obeys.
package policy

import (
	"cmp"
	"fmt"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

// The verdicts, by shorter names.
const (
	Unset = houlev1.Verdict_VERDICT_UNSPECIFIED
	Allow = houlev1.Verdict_VERDICT_ALLOW
	Ask   = houlev1.Verdict_VERDICT_ASK
	Deny  = houlev1.Verdict_VERDICT_DENY
)

// Action is a kind of thing that an agent's tool does.
type Action string

const (
	Read   Action = "read"
	Write  Action = "write"
	Delete Action = "delete"
	Shell  Action = "shell"
	// Tool is a call of one of Houle's own tools.
	Tool Action = "tool"
	// Other is whatever else an agent asks about, such as a search of the web.
	Other Action = "other"
)

// Request is something that an agent is about to do.
type Request struct {
	Action Action
	// Tool is the tool's name, and Detail its command or input, to show a person.
	Tool, Detail string
	// Paths are the absolute paths that it touches, where the agent says.
	Paths []string
	// Prompted says that the agent, left to itself, would ask its user.
	Prompted bool
}

// Policy is what one job may do.
type Policy struct {
	*houlev1.Permissions
	// Attended is a chat or a terminal.
	Attended bool
	Places   Places
	// Files is what its processes can reach.
	Files       sandbox.Policy
	Confinement houlev1.Confinement
}

// Merge lays an agent's permissions over its project's. A denial in either wins.
func Merge(project, agent *houlev1.Permissions) *houlev1.Permissions {
	pick := func(general, particular houlev1.Verdict) houlev1.Verdict {
		if general == Deny {
			return Deny
		}
		return cmp.Or(particular, general)
	}
	merged := &houlev1.Permissions{
		Read: pick(project.GetRead(), agent.GetRead()), Write: pick(project.GetWrite(), agent.GetWrite()),
		Delete: pick(project.GetDelete(), agent.GetDelete()), Shell: pick(project.GetShell(), agent.GetShell()),
		ReadPaths:   slices.Concat(project.GetReadPaths(), agent.GetReadPaths()),
		WritePaths:  slices.Concat(project.GetWritePaths(), agent.GetWritePaths()),
		DeniedPaths: slices.Concat(project.GetDeniedPaths(), agent.GetDeniedPaths()),
		Sockets:     slices.Concat(project.GetSockets(), agent.GetSockets()),
		Variables:   slices.Concat(project.GetVariables(), agent.GetVariables()),
		Tools:       map[string]houlev1.Verdict{},
		Unconfined:  project.GetUnconfined(),
	}
	for _, tools := range []map[string]houlev1.Verdict{project.GetTools(), agent.GetTools()} {
		for name, verdict := range tools {
			merged.Tools[name] = pick(merged.Tools[name], verdict)
		}
	}
	return merged
}

// Places are the folders that a job is given.
type Places struct {
	// Work is the working tree, and its git folders where those lie elsewhere.
	Work []string
	// State is written whatever the permissions: the temporary folder, caches, the agent's home.
	State []string
	// Needed is read, though it lies in something private.
	Needed []string
	// Private is Houle's own, and no grant opens it. Credentials are the user's, and a grant may.
	Private, Credentials []string
	// Checkout is the user's, when the job works elsewhere.
	Checkout string
}

// Compile is the one function that decides what a job may do.
func Compile(permissions *houlev1.Permissions, confinement houlev1.Confinement, places Places, attended bool) Policy {
	if permissions.Unconfined && confinement == houlev1.Confinement_CONFINEMENT_UNSPECIFIED {
		confinement = houlev1.Confinement_CONFINEMENT_NONE
	}
	p := Policy{Permissions: permissions, Attended: attended, Confinement: confinement, Places: places}
	granted := func(writing bool, paths ...[]string) []string {
		return slices.DeleteFunc(slices.Concat(paths...), func(path string) bool { return !p.grantable(path, writing) })
	}
	p.Files = sandbox.Policy{
		Hidden:   slices.Concat(places.Private, places.Credentials, permissions.DeniedPaths),
		Read:     slices.Concat(places.Needed, places.Work, granted(false, permissions.ReadPaths, permissions.WritePaths)),
		Write:    slices.Concat(places.State, granted(true, permissions.Sockets)),
		ReadOnly: []string{places.Checkout},
	}
	if permissions.Write != Deny {
		writable := slices.Concat(places.Work, granted(true, permissions.WritePaths))
		if p.Files.Write = append(p.Files.Write, writable...); permissions.Delete == Deny {
			p.Files.NoDelete = writable
		}
	}
	return p
}

// grantable says whether a grant can open a path.
func (p Policy) grantable(path string, writing bool) bool {
	barred := slices.Concat(p.DeniedPaths, p.Places.Private)
	if writing && p.Places.Checkout != "" {
		barred = append(barred, p.Places.Checkout)
	}
	return !slices.ContainsFunc(barred, func(root string) bool { return sandbox.Within(sandbox.Resolve(root), sandbox.Resolve(path)) })
}

// Rule returns what a person has set for an action, which may be nothing.
func (p Policy) Rule(action Action) houlev1.Verdict {
	return map[Action]houlev1.Verdict{Read: p.Read, Write: p.Write, Delete: max(p.Delete, p.Write), Shell: p.Shell}[action]
}

// Decide returns Allow, Ask, or Deny with the reason.
func (p Policy) Decide(request Request) (houlev1.Verdict, string) {
	verdict := p.Rule(request.Action)
	if request.Action == Tool {
		verdict = p.Tools[request.Tool]
	}
	if verdict == Deny {
		return Deny, fmt.Sprintf("This agent's permissions deny %s (%s).", request.Action, request.Tool)
	}
	for _, path := range request.Paths {
		files := p.Files
		if p.Confinement == houlev1.Confinement_CONFINEMENT_NONE {
			files = sandbox.Policy{Hidden: p.DeniedPaths, Write: []string{"/"}}
		}
		if !files.CanRead(path) || (request.Action == Write || request.Action == Delete) && !files.CanWrite(path) {
			return Deny, fmt.Sprintf("This agent's permissions deny %s of %s.", request.Action, path)
		}
	}
	if verdict == Unset && p.Attended && request.Prompted {
		return Ask, ""
	}
	return cmp.Or(verdict, Allow), ""
}
