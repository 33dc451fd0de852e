package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// conversation is one life of the program.
type conversation struct {
	*agent.Launch
	peer *agent.Peer
	id   string
	// ready says that it takes messages, and busy that a turn is under way.
	ready, busy, interrupted bool
	// local says that the turn is one of the program's own commands, which may well print nothing.
	local bool
	// steering are the messages sent during a turn, by their ids, until the program echoes them.
	steering map[string]*agent.Message
	// before is what the conversation had used when it was resumed: the program's totals run on.
	before  *houlev1.Usage
	counted time.Time
	// class is the program's own word for its last failure, and resetsAt the end of its usage limit.
	class    string
	resetsAt time.Time
	// prompts ends with the turn, and withdraws what it asked.
	prompts  context.Context
	withdraw context.CancelFunc
}

func streaming(l *agent.Launch) (supervisor.Command, error) {
	command, err := prepare(l, object{})
	command.Args = append(command.Args, "--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		"--include-partial-messages", "--replay-user-messages", "--permission-prompt-tool", "stdio")
	return command, err
}

func run(ctx context.Context, l *agent.Launch) error {
	command, err := streaming(l)
	if err != nil {
		return err
	}
	c := &conversation{Launch: l, id: cmp.Or(l.Resume, uuid.NewString()), steering: map[string]*agent.Message{}, before: &houlev1.Usage{}}
	if l.Resume == "" {
		command.Args = append(command.Args, "--session-id", c.id)
	} else {
		command.Args = append(command.Args, "--resume", c.id)
	}
	c.prompts, c.withdraw = context.WithCancel(ctx)
	defer func() { c.withdraw() }()
	c.peer = l.Start(ctx, command)
	defer c.peer.Stop()
	// The hook sees every call, even one that the program or a repository's settings would let through.
	c.request("initialize", object{"hooks": object{"PreToolUse": []object{{"hookCallbackIds": []string{"vet"}}}}})
	return agent.Converse(l, c.peer, "Claude Code", func() bool { return c.ready }, c.take, func(e event) error { return c.see(ctx, e) })
}

// request sends a control request, whose answer comes back under the same name.
func (c *conversation) request(subtype string, fields object) {
	fields["subtype"] = subtype
	c.peer.Send(object{"type": "control_request", "request_id": subtype + " " + uuid.NewString(), "request": fields})
}

func (c *conversation) take(input agent.Input) {
	message, isMessage := input.(*agent.Message)
	if !isMessage {
		c.interrupted = c.busy
		c.request("interrupt", object{})
		return
	}
	var content []object
	for _, image := range message.Images {
		content = append(content, object{"type": "image", "source": object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
	}
	if message.Text != "" {
		content = append(content, object{"type": "text", "text": message.Text})
	}
	id := uuid.NewString()
	c.peer.Send(object{"type": "user", "uuid": id, "message": object{"role": "user", "content": content}})
	if c.local = strings.HasPrefix(message.Text, "/"); c.busy && !c.local {
		c.steering[id] = message
	} else {
		c.Emit(agent.Delivered{Message: message})
	}
	c.busy = true
}

func (c *conversation) see(ctx context.Context, e event) error {
	switch e.Type {
	case "control_response":
		return c.answered(e.Response)
	case "control_request":
		go c.answer(c.prompts, e)
	case "system":
		return c.notice(e)
	case "rate_limit_event":
		if c.resetsAt = (time.Time{}); e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			c.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "stream_event":
		c.stream(e)
	case "assistant", "user":
		c.record(e)
	case "result":
		c.withdraw()
		c.prompts, c.withdraw = context.WithCancel(ctx)
		return c.conclude(e)
	}
	return nil
}

func (c *conversation) answered(reply response) error {
	switch subtype, _, _ := strings.Cut(reply.RequestID, " "); {
	case subtype == "initialize" && reply.Subtype == "error":
		return fmt.Errorf("Claude Code refused to start: %s", reply.Error)
	case subtype == "initialize" && c.Resume != "":
		c.request("get_usage", object{})
	case subtype == "get_usage" && c.ready:
		c.spend(reply.Response.Session.Cost, reply.Response.Session.Models)
	case subtype == "initialize" || subtype == "get_usage":
		c.ready, c.before = true, total(reply.Response.Session.Cost, reply.Response.Session.Models)
		c.Emit(agent.Began{Session: c.id})
	}
	return nil
}

func (c *conversation) notice(e event) error {
	switch e.Subtype {
	case "init":
		if c.busy = true; e.SessionID != c.id { // the user has cleared the conversation
			c.id = e.SessionID
			c.Emit(agent.Began{Session: c.id})
		}
		if !slices.Contains(e.Servers, server{agent.ServerName, "connected"}) {
			return c.NotConnected("Claude Code could not list its tools")
		}
		for _, other := range e.Servers {
			if other.Status == "failed" && c.counted.IsZero() {
				c.Emit(agent.ServerFailed(other.Name, "Claude Code could not connect to it"))
			}
		}
	case "api_retry":
		// One more try lets it refresh a login. The other nine would take three minutes.
		if e.Error == "authentication_failed" && e.Attempt > 1 {
			return agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_AUTHENTICATION, "API Error: %d %s", e.ErrorStatus, e.Error)
		}
		c.Emit(agent.Retrying{Why: fmt.Sprintf("%s (status %d)", e.Error, e.ErrorStatus), After: time.Duration(e.RetryDelay) * time.Millisecond})
	case "compact_boundary":
		c.Emit(agent.Compacted{})
	case "status":
		c.Emit(agent.Streaming(""))
	}
	return nil
}

func (c *conversation) stream(e event) {
	if e.Parent != "" {
		e.Event.Delta.Text = ""
	}
	c.Emit(agent.Streaming(e.Event.Delta.Text))
	// A budget must see the cost before the turn ends. On a subscription the question also goes to the provider.
	if e.Event.Type == "message_stop" && (!c.Account.Subscription || time.Since(c.counted) > time.Minute) {
		c.counted = time.Now()
		c.request("get_usage", object{})
	}
}

func (c *conversation) record(e event) {
	if message := c.steering[e.UUID]; message != nil {
		delete(c.steering, e.UUID)
		c.Emit(agent.Delivered{Message: message})
	}
	if c.class = e.Error; e.IsReplay || e.Error != "" { // the result repeats a failure
		return
	}
	for _, part := range e.Message.Content {
		switch {
		case part.Type == "text" && e.Type == "assistant":
			c.Emit(agent.Text(part.Text))
		case part.Type == "thinking":
			c.Emit(agent.Reasoning(part.Thinking))
		case part.Type == "tool_use":
			c.Emit(agent.ToolCall{ID: part.ID, Tool: strings.TrimPrefix(part.Name, toolPrefix), Input: agent.Describe(part.Input)})
		case part.Type == "tool_result":
			c.Emit(agent.ToolResult{ID: part.ToolUseID, Output: part.Content.String(), Failed: part.IsError})
		}
	}
}

func (c *conversation) conclude(e event) error {
	message := cmp.Or(e.Result, strings.Join(e.Errors, "\n"), e.Subtype)
	switch {
	case !c.ready && c.Resume != "":
		return agent.ErrCannotResume
	case !c.ready:
		return agent.Classify(message)
	}
	c.spend(e.Cost, e.Models)
	end := agent.TurnEnded{Answer: e.Result}
	switch {
	case c.interrupted && e.IsError || strings.HasPrefix(e.TerminalReason, "aborted"):
		end = agent.TurnEnded{Interrupted: true}
	case e.IsError:
		end = agent.TurnEnded{Failure: agent.Classify(message, c.class, fmt.Sprint(e.APIErrorStatus))}
		if end.Failure.Outcome == houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT && !c.resetsAt.IsZero() {
			end.Failure.ResetsAt = c.resetsAt
		}
	case c.local && e.Result == "":
		end.Answer = "Done."
	}
	c.busy, c.interrupted, c.local = len(c.steering) > 0, false, false
	c.Emit(end)
	return nil
}

func (c *conversation) spend(cost float64, models map[string]modelUsage) {
	if now := total(cost, models); len(models) > 0 {
		c.Emit(agent.Spent{Usage: &houlev1.Usage{
			InputTokens: now.InputTokens - c.before.InputTokens, OutputTokens: now.OutputTokens - c.before.OutputTokens,
			CachedTokens: now.CachedTokens - c.before.CachedTokens, CostUsd: new(max(0, cost-c.before.GetCostUsd())),
		}})
	}
}

func models(ctx context.Context, l *agent.Launch) (known []*houlev1.Model, err error) {
	command, err := streaming(l)
	if err != nil {
		return nil, err
	}
	c := conversation{peer: l.Start(ctx, command)}
	defer c.peer.Stop()
	c.request("initialize", object{})
	for line := range c.peer.Lines {
		var e event
		if _ = json.Unmarshal(line, &e); e.Type == "control_response" {
			for _, model := range e.Response.Response.Models {
				known = append(known, &houlev1.Model{Id: model.Value, Title: model.DisplayName}, &houlev1.Model{Id: model.ResolvedModel})
			}
			return known, nil
		}
	}
	return nil, c.peer.Death("Claude Code")
}
