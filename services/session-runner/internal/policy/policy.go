// Package policy compiles permissions into the one form that every adapter and every way of starting an agent obeys.
package policy

import (
	"cmp"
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
	// Attended says that a person is there for the agent's own prompts: it is a chat or a terminal, or their guest.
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

// Within narrows permissions to a limit's, so that asking another agent gains the asker nothing.
func Within(own, limit *houlev1.Permissions) *houlev1.Permissions {
	// Where the limit sets nothing, a person may be prompted, which an "allow" would skip.
	stricter := func(a, b houlev1.Verdict) houlev1.Verdict {
		if max(a, b) == Allow {
			return min(a, b)
		}
		return max(a, b)
	}
	common := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return !slices.Contains(b, item) })
	}
	narrowed := &houlev1.Permissions{
		Read: stricter(own.Read, limit.Read), Write: stricter(own.Write, limit.Write),
		Delete: stricter(own.Delete, limit.Delete), Shell: stricter(own.Shell, limit.Shell),
		ReadPaths: common(own.ReadPaths, limit.ReadPaths), WritePaths: common(own.WritePaths, limit.WritePaths),
		Sockets: common(own.Sockets, limit.Sockets), Variables: common(own.Variables, limit.Variables),
		DeniedPaths: slices.Concat(own.DeniedPaths, limit.DeniedPaths),
		Tools:       map[string]houlev1.Verdict{},
		Unconfined:  own.Unconfined && limit.Unconfined,
	}
	for _, tools := range []map[string]houlev1.Verdict{own.Tools, limit.Tools} {
		for name := range tools {
			narrowed.Tools[name] = stricter(own.Tools[name], limit.Tools[name])
		}
	}
	return narrowed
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
