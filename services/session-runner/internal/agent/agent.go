// Package agent is what every adapter has in common: one way to be started and steered, and one stream of events.
package agent

import (
	"context"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

// Adapter drives an agent until its inputs close or ctx ends, and returns once the agent's processes have gone.
type Adapter func(context.Context, *Launch) error

// Launch is all that an adapter gets.
type Launch struct {
	Profile *houlev1.Profile
	Account Account
	Policy  policy.Policy
	// Dir is where the agent works, and Home its private state, which is kept for a resume.
	Dir, Home string
	// Env is what the agent's processes get. Shell is the user's, where an adapter finds its own agent's settings.
	Env, Shell environ.Variables
	// Resume is the conversation to go on with, or nil.
	Resume *houlev1.Continuation

	Inputs <-chan Input
	Emit   func(Event)
	// Permit returns nil if the agent may do something, having asked a person if need be, and else why not.
	Permit func(context.Context, policy.Request) error
	// Run runs a process, confined and supervised: by default in Dir, with Env.
	Run func(context.Context, supervisor.Command) (supervisor.Exit, error)
	// Output starts the record of what a process prints.
	Output func() *transcript.Output
}

// Account is who pays.
type Account struct {
	// Words describe it to a person.
	Words string
	// Key is an API key. Without one, the agent's own login is used.
	Key          string
	Subscription bool
}

// Input is a *Message or Interrupt.
type Input any

// Message starts a turn, or steers the one under way.
type Message struct {
	Text string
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
	// Began gives the agent's own name for the conversation, with which it can be resumed.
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
	// Streaming says that the model is producing something that is not yet whole.
	Streaming struct{}
	ToolCall  struct{ ID, Tool, Input string }
	// ToolResult ends the call with the same ID.
	ToolResult struct{ ID, Output string }
	Notice     string
	// Retrying says that the provider failed, and that the agent will try again.
	Retrying struct {
		Why   string
		After time.Duration
	}
	// Compacted says that the agent has summarised its context.
	Compacted struct{}
	// Spent gives the job's usage so far. Counted is the agent's own total, if that runs on across a resume.
	Spent struct{ Usage, Counted *houlev1.Usage }
	// TurnEnded has an answer or a failure, unless the turn was interrupted.
	TurnEnded struct {
		Answer      string
		Failure     *Failure
		Interrupted bool
	}
)
