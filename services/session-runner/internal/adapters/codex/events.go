package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
)

// params are those of any notification or request.
type params struct {
	ThreadID, ItemID, Delta, Name, Status string
	Item                                  item
	Turn                                  struct {
		ID, Status string
		Error      failure
	}
	Error      json.RawMessage
	WillRetry  bool
	TokenUsage struct {
		Total struct{ TotalTokens int64 }
		Last  struct{ InputTokens, CachedInputTokens, OutputTokens int64 }
	}
	RateLimits struct {
		Primary, Secondary struct {
			UsedPercent float64
			ResetsAt    int64
		}
	}

	Command, ServerName, Message string
	Questions                    []agent.Question
	Meta                         struct {
		Kind  string          `json:"codex_approval_kind"`
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_params"`
	} `json:"_meta"`
}

// item is one thing that happens in a turn.
type item struct {
	Type, ID, ClientID, Status, Text, Query string
	Summary                                 []string
	Command, AggregatedOutput               string
	Server, Tool                            string
	Arguments                               json.RawMessage
	Result                                  struct{ Content []struct{ Text string } }
	Error                                   struct{ Message string }
	Changes                                 []struct {
		Path, Diff string
		Kind       struct {
			Type     string
			MovePath string `json:"move_path"`
		}
	}
}

type failure struct {
	Message, AdditionalDetails string
	// CodexErrorInfo is a word, or an object with a status.
	CodexErrorInfo json.RawMessage
}

func (f failure) classify() *agent.Failure {
	plain := map[string]string{`"usageLimitExceeded"`: "429", `"rateLimitExceeded"`: "429", `"contextWindowExceeded"`: "context window"}
	return agent.Classify(f.Message, cmp.Or(plain[string(f.CodexErrorInfo)], string(f.CodexErrorInfo)))
}

func (c *conversation) see(method string, p params) {
	own := p.ThreadID == c.thread // and not a subagent's
	switch method {
	case "turn/started":
		if own {
			c.turn, c.starting = p.Turn.ID, false
		}
	case "item/started":
		c.begin(p.Item)
	case "item/completed":
		c.complete(p.Item, own)
	case "item/agentMessage/delta", "item/reasoning/summaryTextDelta", "item/reasoning/textDelta":
		if !own || method != "item/agentMessage/delta" {
			p.Delta = ""
		}
		c.Emit(agent.Streaming(p.Delta))
	case "thread/tokenUsage/updated":
		// The total runs on across a resume, and is sent again unchanged: it only tells whether "last" is news.
		if last := p.TokenUsage.Last; p.TokenUsage.Total.TotalTokens != c.counted[p.ThreadID] && c.turn != "" {
			c.usage = &houlev1.Usage{
				InputTokens: c.usage.InputTokens + last.InputTokens - last.CachedInputTokens, OutputTokens: c.usage.OutputTokens + last.OutputTokens,
				CachedTokens: c.usage.CachedTokens + last.CachedInputTokens,
			}
			c.Emit(agent.Spent{Usage: c.usage})
		}
		c.counted[p.ThreadID] = p.TokenUsage.Total.TotalTokens
	case "account/rateLimits/updated":
		if c.resetsAt = (time.Time{}); p.RateLimits.Secondary.UsedPercent >= 100 {
			c.resetsAt = time.Unix(p.RateLimits.Secondary.ResetsAt, 0)
		} else if p.RateLimits.Primary.UsedPercent >= 100 {
			c.resetsAt = time.Unix(p.RateLimits.Primary.ResetsAt, 0)
		}
	case "error":
		var cause failure
		if _ = json.Unmarshal(p.Error, &cause); p.WillRetry {
			c.Emit(agent.Retrying{Why: cmp.Or(cause.AdditionalDetails, cause.Message)})
		}
	case "mcpServer/startupStatus/updated":
		if p.Status == "failed" && p.Name != agent.ServerName {
			c.Emit(agent.ServerFailed(p.Name, string(p.Error)))
		}
	}
}

func (c *conversation) begin(i item) {
	call := agent.ToolCall{ID: i.ID}
	switch i.Type {
	case "userMessage":
		c.heard(i.ClientID)
	case "commandExecution":
		call.Tool, call.Input = "shell", i.Command
	case "fileChange":
		call.Tool, call.Input = "patch", i.patch()
	case "mcpToolCall":
		call.Tool, call.Input = strings.TrimPrefix(i.Server+"."+i.Tool, agent.ServerName+"."), string(i.Arguments)
	case "webSearch", "collabAgentToolCall", "imageView", "sleep":
		call.Tool, call.Input = i.Type, cmp.Or(i.Query, i.Tool)
	}
	if call.Tool != "" {
		c.items[i.ID] = i
		c.Emit(call)
	}
}

func (c *conversation) complete(i item, own bool) {
	switch _, called := c.items[i.ID]; {
	case i.Type == "agentMessage":
		if c.Emit(agent.Text(i.Text)); own {
			c.answer = i.Text
		}
	case i.Type == "reasoning":
		c.Emit(agent.Reasoning(strings.Join(i.Summary, "\n")))
	case i.Type == "contextCompaction" && own:
		c.Emit(agent.Compacted{})
	case called:
		delete(c.items, i.ID)
		output := i.AggregatedOutput + i.Error.Message
		for _, part := range i.Result.Content {
			output += part.Text + "\n"
		}
		c.Emit(agent.ToolResult{ID: i.ID, Output: cmp.Or(output, i.Status), Failed: i.Status == "failed" || i.Status == "declined"})
	}
}

func (i item) patch() (text string) {
	for _, change := range i.Changes {
		text += fmt.Sprintf("%s %s\n%s\n", change.Kind.Type, change.Path, change.Diff)
	}
	return text
}

// reply answers one of the program's requests, which may take as long as a person does.
func (c *conversation) reply(ctx context.Context, m message, about item) {
	decide := func(request policy.Request) string {
		if request.Prompted = true; c.Permit(ctx, request) != nil {
			return "decline"
		}
		return "accept"
	}
	var result object
	switch p := m.Params; m.Method {
	case "item/commandExecution/requestApproval":
		result = object{"decision": decide(policy.Request{Action: policy.Shell, Tool: "shell", Detail: p.Command})}
	case "item/fileChange/requestApproval":
		request := policy.Request{Action: policy.Write, Tool: "patch", Detail: about.patch()}
		for _, change := range about.Changes {
			if request.Paths = append(request.Paths, c.Paths(change.Path, change.Kind.MovePath)...); change.Kind.Type == "delete" || change.Kind.MovePath != "" {
				request.Action = policy.Delete
			}
		}
		result = object{"decision": decide(request)}
	case "mcpServer/elicitation/request":
		request := policy.Request{Action: policy.Other, Tool: p.ServerName + "." + p.Meta.Tool, Detail: string(p.Meta.Input)}
		if p.ServerName == agent.ServerName {
			request.Action, request.Tool = policy.Tool, p.Meta.Tool
		}
		if result = (object{"action": "decline"}); p.Meta.Kind == "mcp_tool_call" {
			result = object{"action": decide(request), "content": object{}}
		}
	case "item/tool/requestUserInput":
		answers := object{}
		for _, question := range p.Questions {
			answers[question.ID] = object{"answers": []string{c.Ask(ctx, question.Question, question.Choices())}}
		}
		result = object{"answers": answers}
	default:
		c.peer.Send(object{"id": m.ID, "error": object{"code": -32601, "message": "Houle does not handle this request."}})
		return
	}
	c.peer.Send(object{"id": m.ID, "result": result})
}
