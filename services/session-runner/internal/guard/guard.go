// Package guard tells an agent that is stuck from one that is working. It has no clock of its own.
package guard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

const (
	defaultInactivity = 180 * time.Second
	defaultRepeats    = 3
	longestCycle      = 4
	// A call that succeeds after so long is a wait, such as for a quiet build, and may well be repeated.
	leastWait = 15 * time.Second
)

// Step is what to do about an agent. Each finding that follows another takes the next.
type Step int

const (
	Nothing Step = iota
	Hint
	Interrupt
	Stop
)

// Finding is a step, with what was seen and what to tell the agent.
type Finding struct {
	Step         Step
	Seen, Advice string
}

// Guard watches one session.
type Guard struct {
	inactivity time.Duration
	repeats    int

	open map[string]*openCall
	// silence is negative while a provider's retry is pending.
	silence time.Duration
	// calls are those completed since the last finding about them.
	calls             []call
	silent, repeating Step
}

type openCall struct {
	agent.ToolCall
	lasted time.Duration
}

type call struct {
	label  string
	digest [sha256.Size]byte
}

// New returns a guard.
func New(settings *houlev1.GuardSettings) *Guard {
	return &Guard{
		inactivity: cmp.Or(settings.GetInactivity().AsDuration(), defaultInactivity),
		repeats:    cmp.Or(int(settings.GetRepeats()), defaultRepeats),
		open:       map[string]*openCall{},
	}
}

// Pass tells the guard that time has passed in which the agent was not waiting on anyone.
func (g *Guard) Pass(elapsed time.Duration) Finding {
	for _, call := range g.open {
		call.lasted += elapsed
	}
	if len(g.open) > 0 {
		return Finding{}
	}
	if g.silence += elapsed; g.silence < g.inactivity {
		return Finding{}
	}
	g.silence, g.silent = 0, min(g.silent+1, Stop)
	return Finding{
		g.silent, fmt.Sprintf("did nothing for %s", g.inactivity*time.Duration(g.silent)),
		"Take the next concrete step of your task, or say what blocks you and finish.",
	}
}

// See tells the guard what the agent did. Mere signs of life, such as a notice, are not progress.
func (g *Guard) See(event agent.Event) Finding {
	switch event := event.(type) {
	case agent.Text, agent.Reasoning, agent.Streaming:
		g.silence, g.silent = 0, Nothing
	case agent.Retrying:
		g.silence = -event.After
	case agent.TurnEnded:
		clear(g.open)
	case agent.ToolCall:
		g.silence, g.silent, g.open[event.ID] = 0, Nothing, &openCall{ToolCall: event}
	case agent.ToolResult:
		if made, known := g.open[event.ID]; known {
			if delete(g.open, event.ID); made.lasted >= leastWait && !event.Failed {
				return Finding{}
			}
			return g.completed(call{
				made.Tool + " " + text.Head(text.Line(text.Head(made.Input, 400)), 120),
				sha256.Sum256([]byte(made.Tool + "\x00" + made.Input + "\x00" + event.Output)),
			})
		}
	}
	return Finding{}
}

func (g *Guard) completed(latest call) Finding {
	if g.calls = append(g.calls, latest); len(g.calls) > g.repeats*longestCycle {
		g.calls, g.repeating = g.calls[1:], Nothing // it has long been doing something else
	}
	for length := 1; length <= longestCycle && length*g.repeats <= len(g.calls); length++ {
		last := g.calls[len(g.calls)-length*g.repeats:]
		if !slices.Equal(last[length:], last[:len(last)-length]) {
			continue
		}
		var labels []string
		for _, call := range last[:length] {
			labels = append(labels, "`"+call.label+"`")
		}
		g.calls, g.repeating = nil, min(g.repeating+1, Stop)
		return Finding{
			g.repeating, fmt.Sprintf("called %s %d times with the same results", strings.Join(labels, " then "), g.repeats),
			"Repeating that will not change anything. Try another approach, or say what blocks you and finish.",
		}
	}
	return Finding{}
}
