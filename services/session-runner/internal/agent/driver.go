package agent

import (
	"context"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// Driver is all that Houle knows of one kind of agent.
type Driver struct {
	Title string
	// Program is its name on PATH, which is also its preset profile's. Package is where npm has it, and Tested
	// the version that the conformance suite runs.
	Program, Package, Tested string

	Run Adapter
	// Terminal prepares the agent's own interface, if it has one.
	Terminal func(*Launch) (supervisor.Command, error)

	// Gated are the actions that it can be made to ask about or to refuse.
	Gated []policy.Action
	// TerminalNeverAsks says that its own interface can only be made to refuse them.
	TerminalNeverAsks bool
	// TokensOnly says that it never reports a cost.
	TokensOnly bool
	// OwnSandbox says that its sandbox can take a policy.
	OwnSandbox bool

	// KeyVariables are where a shell may hold an API key for it, and TokenVariable one that stands for a login.
	KeyVariables  []string
	TokenVariable string
	// Login returns where the user's own login lies, and LogIn is the command that makes one.
	Login func(shell environ.Variables) string
	LogIn string
	// TokenEndpoint is set for a program whose processes refresh a login without waiting for each other.
	TokenEndpoint func(shell environ.Variables) string

	Efforts []string
	// Models asks the program which models it knows, if it can tell.
	Models func(context.Context, *Launch) ([]*houlev1.Model, error)
	// Known are models to offer when nothing better can be asked. API is where its provider lists them.
	Known []string
	API   string
}

// CommandVariables tell a command of the user's what its profile chose, since Houle cannot know its options.
func (l *Launch) CommandVariables() environ.Variables {
	return environ.Variables{"HOULE_MODEL": l.Profile.Model, "HOULE_EFFORT": l.Profile.Effort, "HOULE_ENDPOINT": l.Profile.Endpoint, "HOULE_API_KEY": l.Account.Key}
}
