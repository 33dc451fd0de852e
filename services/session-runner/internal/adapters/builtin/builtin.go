// Package builtin is Houle's own agent, for any endpoint that speaks OpenAI's chat completions. Its loop runs in the
// worker, and each of its tools as a confined process.
package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
)

type object = agent.Object

const (
	historyFile = "history.json"
	// keptWhole is how many of the latest messages a compaction leaves alone.
	keptWhole = 4
	role      = "You are a coding agent, working in %s. Use your tools to read, search and change its files and to run commands. " +
		"When the work is done, say briefly what you did, with no tool call.\n\n"
)

// Driver describes the built-in agent.
func Driver() agent.Driver {
	return agent.Driver{
		Title: "The built-in agent", Run: run, Gated: policy.Actions, KeyVariables: []string{"OPENAI_API_KEY"}, Efforts: []string{"low", "medium", "high"},
	}
}

// message is one of the conversation's, as the API has it.
type message struct {
	Role string `json:"role"`
	// Content is a string, or parts if there are images.
	Content    any        `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type conversation struct {
	*agent.Launch
	system  string
	tools   []tool
	history []message
	usage   *houlev1.Usage

	mu sync.Mutex
	// unread are the messages that the model has yet to be given.
	unread []*agent.Message
}

func run(ctx context.Context, l *agent.Launch) error {
	c := &conversation{Launch: l, usage: &houlev1.Usage{}}
	if l.Resume != "" {
		if saved, err := l.Home.Read(historyFile); err != nil || json.Unmarshal(saved, &c.history) != nil {
			return agent.ErrCannotResume
		}
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	served, err := c.connect(ctx)
	if err != nil {
		return err
	}
	c.tools = append(c.ownTools(), served...)
	c.system = fmt.Sprintf(role, l.Dir) + l.Instructions + c.repositorysInstructions(ctx)
	l.Emit(agent.Began{Session: historyFile})

	var ended chan agent.TurnEnded
	interrupt := func() {}
	for {
		select {
		case input, open := <-l.Inputs:
			if said, isMessage := input.(*agent.Message); isMessage {
				c.mu.Lock()
				c.unread = append(c.unread, said)
				c.mu.Unlock()
			} else if interrupt(); !open {
				return nil
			}
		case end := <-ended:
			ended = nil
			interrupt()
			if ctx.Err() == nil {
				l.Emit(end)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if ended == nil && c.hasUnread() {
			turn, cancel := context.WithCancel(ctx)
			done := make(chan agent.TurnEnded, 1)
			ended, interrupt = done, cancel
			running.Go(func() { done <- c.turn(turn) })
		}
	}
}

func (c *conversation) hasUnread() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.unread) > 0
}

func (c *conversation) readMessages() error {
	c.mu.Lock()
	unread := c.unread
	c.unread = nil
	c.mu.Unlock()
	for _, said := range unread {
		var content any = said.Text
		if len(said.Images) > 0 {
			parts := []object{{"type": "text", "text": said.Text}}
			for _, image := range said.Images {
				parts = append(parts, object{"type": "image_url", "image_url": object{"url": agent.DataURL(image)}})
			}
			content = parts
		}
		c.history = append(c.history, message{Role: "user", Content: content})
	}
	err := c.Home.WriteJSON(historyFile, c.history)
	for _, said := range unread {
		c.Emit(agent.Delivered{Message: said})
	}
	return err
}

func (c *conversation) turn(ctx context.Context) agent.TurnEnded {
	for {
		var reply completion
		err := c.readMessages()
		if err == nil {
			reply, err = c.complete(ctx)
		}
		failure, classed := errors.AsType[*agent.Failure](err)
		switch {
		case ctx.Err() != nil:
			return agent.TurnEnded{Interrupted: true}
		case classed && failure.Outcome == houlev1.JobOutcome_JOB_OUTCOME_CONTEXT_TOO_LONG && c.compact():
			c.Emit(agent.Compacted{})
			continue
		case err != nil:
			return agent.TurnEnded{Failure: cmp.Or(failure, agent.Classify(err.Error()))}
		}
		// Some servers put a reasoning model's whole answer where its thoughts belong.
		if strings.TrimSpace(reply.text) == "" && len(reply.calls) == 0 {
			reply.text, reply.reasoning = reply.reasoning, ""
		}
		c.Emit(agent.Reasoning(reply.reasoning))
		c.Emit(agent.Text(reply.text))
		c.history = append(c.history, message{Role: "assistant", Content: reply.text, ToolCalls: wellFormed(reply.calls)})
		for _, call := range reply.calls { // even after an interruption, each needs its result
			c.history = append(c.history, message{Role: "tool", ToolCallID: call.ID, Content: c.use(ctx, call)})
		}
		if err := c.Home.WriteJSON(historyFile, c.history); err != nil {
			return agent.TurnEnded{Failure: agent.Classify(err.Error())}
		} else if ctx.Err() != nil {
			return agent.TurnEnded{Interrupted: true}
		} else if len(reply.calls) == 0 {
			return agent.TurnEnded{Answer: reply.text}
		}
	}
}

// compact shortens the results of earlier calls or, failing that, drops the older half of the conversation after its
// first message. It says whether there was anything to take out.
func (c *conversation) compact() (shortened bool) {
	const keptBytes = 300
	old := c.history[:max(0, len(c.history)-keptWhole)]
	for i, earlier := range old {
		if result, _ := earlier.Content.(string); earlier.Role == "tool" && len(result) > 2*keptBytes {
			old[i].Content, shortened = text.Head(result, keptBytes), true
		}
	}
	if shortened {
		return true
	}
	for cut := max(len(old)/2, 2); cut <= len(old); cut++ {
		if c.history[cut].Role == "assistant" { // so that no result loses its call
			c.history = slices.Delete(c.history, 1, cut)
			return true
		}
	}
	return false
}

// repositorysInstructions reads what the repository says to any agent.
func (c *conversation) repositorysInstructions(ctx context.Context) string {
	if c.Policy.Rule(policy.Read) == policy.Deny {
		return ""
	}
	said, _ := c.shell(ctx, `for file in AGENTS.md CLAUDE.md; do if [ -f $file ]; then printf '\n\n# %s\n\n' $file; cat $file; fi; done`, "")
	return said
}
