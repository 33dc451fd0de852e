package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
)

const (
	toolPrefix   = "mcp__" + agent.ServerName + "__"
	questionTool = "AskUserQuestion"
)

// answer replies to one of the program's requests, which may take as long as a person does.
func (c *conversation) answer(ctx context.Context, e event) {
	reply := object{"subtype": "success", "request_id": e.RequestID}
	switch e.Request.Subtype {
	case "hook_callback":
		reply["response"] = c.vet(e.Request.Input)
	case "can_use_tool":
		reply["response"] = c.prompt(ctx, e.Request.ToolName, e.Request.Input)
	default:
		reply["subtype"], reply["error"] = "error", "Houle does not handle this request."
	}
	c.peer.Send(object{"type": "control_response", "response": reply})
}

// vet answers at once, since a hook has a time limit. "ask" brings the call back as a prompt, which has none.
func (c *conversation) vet(input json.RawMessage) object {
	var call struct {
		Name  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	}
	_ = json.Unmarshal(input, &call) // the line that held it was valid
	request := c.describe(call.Name, call.Input)
	verdict, why := c.Policy.Decide(request)
	request.Prompted = true
	if prompted, _ := c.Policy.Decide(request); prompted != verdict || call.Name == questionTool {
		return object{} // the program's own rules say whether to ask
	}
	return object{"hookSpecificOutput": object{"hookEventName": "PreToolUse", "permissionDecision": houlev1.Word(verdict), "permissionDecisionReason": why}}
}

func (c *conversation) prompt(ctx context.Context, tool string, input json.RawMessage) object {
	if tool == questionTool {
		return object{"behavior": "allow", "updatedInput": c.question(ctx, input)}
	}
	request := c.describe(tool, input)
	request.Prompted = true
	if err := c.Permit(ctx, request); err != nil {
		return object{"behavior": "deny", "message": err.Error()}
	}
	return object{"behavior": "allow", "updatedInput": input}
}

// question returns the tool's input with the answers, which is how the program takes them.
func (c *conversation) question(ctx context.Context, input json.RawMessage) object {
	var asked struct{ Questions []agent.Question }
	answered, answers := object{}, object{}
	_, _ = json.Unmarshal(input, &asked), json.Unmarshal(input, &answered) // the program has validated it
	for _, question := range asked.Questions {
		answers[question.Question] = c.Ask(ctx, question.Question, question.Choices())
	}
	if answered == nil {
		answered = object{}
	}
	answered["answers"] = answers
	return answered
}

// expand reads a path as the program's tools do.
func (c *conversation) expand(path string) string {
	if path = strings.TrimSpace(path); path == "~" || strings.HasPrefix(path, "~/") {
		return c.Env["HOME"] + path[1:]
	}
	return path
}

func (c *conversation) describe(tool string, input json.RawMessage) policy.Request {
	request := policy.Request{Action: policy.Other, Tool: tool, Detail: agent.Describe(input)}
	if name, own := strings.CutPrefix(tool, toolPrefix); own {
		request.Action, request.Tool = policy.Tool, name
	}
	for _, action := range policy.Actions {
		if slices.Contains(toolsOf(action), tool) {
			var named struct {
				File     string `json:"file_path"`
				Notebook string `json:"notebook_path"`
				Path     string
			}
			_ = json.Unmarshal(input, &named) // a path of another type is one that the tool cannot use either
			if tool == "Grep" {
				named.Path = cmp.Or(named.Path, ".")
			}
			request.Action, request.Paths = action, c.Paths(c.expand(named.File), c.expand(named.Notebook), c.expand(named.Path))
		}
	}
	return request
}
