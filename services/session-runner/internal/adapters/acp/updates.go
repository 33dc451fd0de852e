package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
)

// maxTextBytes is how much of a text is gathered before it is recorded, and how much of an answer is kept.
const maxTextBytes = 1 << 20

// turnState is what a turn has produced so far.
type turnState struct {
	// text and thought have yet to be recorded. answer is the text since the last call.
	text, thought strings.Builder
	answer        string
	calls         map[sdk.ToolCallId]*call
}

// call is a tool call, which the agent describes a piece at a time.
type call struct {
	name, title string
	kind        sdk.ToolKind
	input       json.RawMessage
	locations   []sdk.ToolCallLocation
	content     []sdk.ToolCallContent
	announced   bool
}

// notified takes a line if it is a notification. Those bypass the SDK, which would queue them and close the
// connection once the agent was 1,024 ahead. Here the agent waits instead.
func (c *conversation) notified(line []byte) bool {
	var message struct {
		ID, Params json.RawMessage
		Method     string
	}
	if json.Unmarshal(line, &message) != nil || message.Method == "" || len(message.ID) > 0 && string(message.ID) != "null" {
		return false
	}
	var notice sdk.SessionNotification
	if message.Method == sdk.ClientMethodSessionUpdate && json.Unmarshal(message.Params, &notice) == nil {
		c.update(notice.Update)
	}
	return true
}

// handle answers the agent. Houle offers it no files and no terminals: its own are confined with it.
func (c *conversation) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	var request sdk.RequestPermissionRequest
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	} else if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: c.permit(request)}, nil
}

func (c *conversation) update(u sdk.SessionUpdate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.watch == nil && u.UsageUpdate != nil && u.UsageUpdate.Cost != nil && u.UsageUpdate.Cost.Currency == "USD":
		c.count(u.UsageUpdate.Cost.Amount)
	case c.turn == nil: // a resumed conversation is being replayed
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		if c.thought.Len() > 0 {
			c.flush()
		}
		c.text.WriteString(u.AgentMessageChunk.Content.Text.Text)
		c.Emit(agent.Streaming(u.AgentMessageChunk.Content.Text.Text))
	case u.AgentThoughtChunk != nil && u.AgentThoughtChunk.Content.Text != nil:
		c.thought.WriteString(strings.TrimPrefix(u.AgentThoughtChunk.Content.Text.Text, "****\n")) // Gemini CLI's heading for a thought that has none
		c.Emit(agent.Streaming(""))
	case u.ToolCall != nil:
		made := u.ToolCall
		c.advance(sdk.ToolCallUpdate{
			ToolCallId: made.ToolCallId, Title: sdk.PatchSet(made.Title), Kind: sdk.PatchSet(made.Kind), Status: sdk.PatchSet(made.Status),
			RawInput: sdk.PatchSet(made.RawInput), Locations: sdk.PatchSet(made.Locations), Content: sdk.PatchSet(made.Content),
		})
	case u.ToolCallUpdate != nil:
		more := u.ToolCallUpdate
		c.advance(sdk.ToolCallUpdate{
			ToolCallId: more.ToolCallId, Title: more.Title, Kind: more.Kind, Status: more.Status, RawInput: more.RawInput, Locations: more.Locations, Content: more.Content,
		})
	case c.watch == nil && u.CompactionUpdate != nil && u.CompactionUpdate.Status == sdk.CompactionStatusCompleted:
		c.Emit(agent.Compacted{})
	}
	if c.text.Len()+c.thought.Len() > maxTextBytes {
		c.flush()
	}
}

// count takes the conversation's cost, which runs on across a resume.
func (c *conversation) count(total float64) {
	if c.turn == nil {
		c.costBefore = total
	} else if total > 0 { // an agent that knows no price says zero
		c.usage.CostUsd = new(max(0, total-c.costBefore))
		c.report()
	}
}

func (c *conversation) report() { c.Emit(agent.Spent{Usage: proto.CloneOf(c.usage)}) }

func (c *conversation) flush() {
	c.Emit(agent.Reasoning(c.thought.String()))
	c.Emit(agent.Text(c.text.String()))
	c.answer = text.Tail(c.answer+c.text.String(), maxTextBytes)
	c.text.Reset()
	c.thought.Reset()
}

func patch[T any](field *T, with sdk.Patch[T]) {
	if value, set := with.Value(); set {
		*field = value
	}
}

// advance takes more of a call. It is recorded once it starts, when its input is whole.
func (c *conversation) advance(more sdk.ToolCallUpdate) *call {
	known := c.calls[more.ToolCallId]
	if known == nil {
		known = &call{}
		c.calls[more.ToolCallId] = known
		c.flush()
		c.answer = ""
	}
	patch(&known.title, more.Title)
	patch(&known.kind, more.Kind)
	patch(&known.input, more.RawInput)
	patch(&known.locations, more.Locations)
	patch(&known.content, more.Content)
	var origin struct {
		MCP struct {
			Server string `json:"server_name"`
			Tool   string `json:"tool_name"`
		}
	}
	if meta, _ := more.Meta.Value(); meta.Get("gemini-cli", &origin) == nil && origin.MCP.Server != "" {
		known.name = origin.MCP.Server + "_" + origin.MCP.Tool
	} else if first, _, _ := strings.Cut(known.title, "("); known.name == "" && (known.kind == "" || known.kind == sdk.ToolKindOther) {
		known.name = first
	}
	status, _ := more.Status.Value()
	if status != sdk.ToolCallStatusPending {
		c.announce(more.ToolCallId, known)
	}
	if status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed {
		delete(c.calls, more.ToolCallId)
		c.Emit(agent.ToolResult{ID: string(more.ToolCallId), Output: known.output(), Failed: status == sdk.ToolCallStatusFailed})
	}
	return known
}

func (c *conversation) announce(id sdk.ToolCallId, known *call) {
	if !known.announced {
		known.announced = true
		request := c.describe(known)
		c.Emit(agent.ToolCall{ID: string(id), Tool: request.Tool, Input: request.Detail})
	}
}

func (c *call) output() (said string) {
	for _, part := range c.content {
		if part.Content != nil && part.Content.Content.Text != nil {
			said += part.Content.Content.Text.Text
		} else if part.Diff != nil {
			said += "Changed " + part.Diff.Path + "\n"
		}
	}
	return said
}

func (c *conversation) describe(known *call) policy.Request {
	actions := map[sdk.ToolKind]policy.Action{
		sdk.ToolKindRead: policy.Read, sdk.ToolKindSearch: policy.Read, sdk.ToolKindEdit: policy.Write,
		sdk.ToolKindDelete: policy.Delete, sdk.ToolKindMove: policy.Delete, sdk.ToolKindExecute: policy.Shell,
	}
	request := policy.Request{Action: cmp.Or(actions[known.kind], policy.Other), Tool: cmp.Or(known.name, string(known.kind)), Detail: known.title, Prompted: true}
	if len(known.input) > len("null") {
		request.Detail = agent.Describe(known.input)
	}
	if name, own := strings.CutPrefix(known.name, agent.ServerName+"_"); own {
		if request.Tool = name; request.Action == policy.Other || request.Action == policy.Read { // a command's title may start so too
			request.Action = policy.Tool
		}
	}
	for _, location := range known.locations {
		request.Paths = append(request.Paths, c.Paths(location.Path)...)
	}
	return request
}

// permit answers a request for permission, which may take as long as a person does. It never chooses "always",
// since Houle must see the next call too.
func (c *conversation) permit(asked sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	c.mu.Lock()
	turn := c.turn
	if turn == nil {
		c.mu.Unlock()
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	known := c.advance(asked.ToolCall)
	c.announce(asked.ToolCall.ToolCallId, known)
	request := c.describe(known)
	c.mu.Unlock()

	wanted := sdk.PermissionOptionKindAllowOnce
	if err := c.Permit(turn, request); err != nil {
		wanted = sdk.PermissionOptionKindRejectOnce
		c.Emit(agent.Notice(err.Error())) // the protocol has no place for a reason
	}
	i := slices.IndexFunc(asked.Options, func(option sdk.PermissionOption) bool { return option.Kind == wanted })
	if i < 0 || turn.Err() != nil {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	return sdk.NewRequestPermissionOutcomeSelected(asked.Options[i].OptionId)
}
