// Package agent is what every adapter has in common: one way to be started and steered, and one stream of events.
package agent

import (
	"context"
	"errors"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

// Adapter drives an agent until its inputs close or ctx ends, and returns once the agent's processes have gone.
type Adapter func(context.Context, *Launch) error

// ErrCannotResume is how an adapter says, before it takes any input, that the conversation is lost.
var ErrCannotResume = errors.New("the conversation cannot be resumed")

// MaxAnswerBytes is how much of an answer is kept.
const MaxAnswerBytes = 64 << 10

// ServerName is what agents call Houle's MCP server.
const ServerName = "houle"

// Launch is all that an adapter gets.
type Launch struct {
	Profile *houlev1.Profile
	// Program is the path of the agent's own.
	Program string
	Account Account
	Policy  policy.Policy
	// Dir is where the agent works.
	Dir  string
	Home Home
	// Env is what the agent's processes get. Shell is the user's, where an adapter finds its own agent's settings.
	Env, Shell environ.Variables
	// Resume is the agent's name for the conversation to go on with, if any.
	Resume string
	// Instructions are added to the agent's own.
	Instructions string
	// Servers start with Houle's, whose calls may take as long as ToolTimeout.
	Servers     []*houlev1.McpServer
	ToolTimeout time.Duration

	Inputs <-chan Input
	Emit   func(Event)
	// Permit returns nil if the agent may do something, having asked a person if need be, and else why not.
	Permit func(context.Context, policy.Request) error
	// Ask returns a person's answer to the agent's question, or else tells it to decide.
	Ask func(ctx context.Context, question string, choices []string) string
	// Connected says whether the agent has reached Houle with its token.
	Connected func(context.Context) bool
	// Run runs a process, confined and supervised: by default in Dir, with Env.
	Run func(context.Context, supervisor.Command) (supervisor.Exit, error)
	// Output starts the record of what a process prints.
	Output func() *transcript.Output
}

// Object is a JSON object, or a TOML table.
type Object = map[string]any

// Account is who pays.
type Account struct {
	// Words describe it to a person.
	Words string
	// Key is an API key, or a token that stands for a login.
	Key string
	// Login is the file of the agent's own login, if that is used. In a Launch it is the copy that sessions share.
	Login string
	// Refresh is where that login's tokens are to be refreshed, if the driver can be told.
	Refresh      string
	Subscription bool
}

// Input is a *Message or Interrupt.
type Input any

// Message starts a turn, or steers the one under way.
type Message struct {
	Text   string
	Images []*houlev1.Image
	// Instead replaces Text if the conversation could not be resumed.
	Instead string
	// Order is the number of the order that brought it, if one did.
	Order int64
}

// Interrupt ends the turn under way, and leaves the agent ready for another.
type Interrupt struct{}

// Event is one of the types below.
type Event any

type (
	// Began says that the agent is ready, and gives its own name for the conversation.
	Began struct{ Session string }
	// Delivered says that the agent has taken in a message.
	Delivered struct{ *Message }
	// Bounced says that it never will.
	Bounced struct {
		*Message
		Why string
	}
	Text      string
	Reasoning string
	// Streaming says that the model is producing something that is not yet whole. It holds more of the next Text, or nothing.
	Streaming string
	ToolCall  struct{ ID, Tool, Input string }
	// ToolResult ends the call with the same ID.
	ToolResult struct {
		ID, Output string
		Failed     bool
	}
	Notice string
	// Retrying says that the provider failed, and that the agent will try again.
	Retrying struct {
		Why   string
		After time.Duration
	}
	// Compacted says that the agent has summarised its context.
	Compacted struct{}
	// Spent gives the job's usage so far.
	Spent struct{ *houlev1.Usage }
	// TurnEnded has an answer or a failure, unless the turn was interrupted.
	TurnEnded struct {
		Answer      string
		Failure     *Failure
		Interrupted bool
		// ExitCode is a plain command's.
		ExitCode *int32
	}
)
