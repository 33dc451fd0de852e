package claude

import (
	"encoding/json"
	"strings"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// event is any line that the program prints.
type event struct {
	Type, Subtype, UUID string
	SessionID           string `json:"session_id"`
	// Parent is set for what a subagent does.
	Parent   string `json:"parent_tool_use_id"`
	IsReplay bool
	Message  struct{ Content parts }
	Event    struct {
		Type  string
		Delta struct{ Text string }
	}
	Servers   []server `json:"mcp_servers"`
	RateLimit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	Error       string
	Attempt     int
	ErrorStatus int     `json:"error_status"`
	RetryDelay  float64 `json:"retry_delay_ms"`

	Result         string
	Errors         []string
	IsError        bool                  `json:"is_error"`
	APIErrorStatus int                   `json:"api_error_status"`
	TerminalReason string                `json:"terminal_reason"`
	Cost           float64               `json:"total_cost_usd"`
	Models         map[string]modelUsage `json:"modelUsage"`

	RequestID string `json:"request_id"`
	Request   struct {
		Subtype  string
		ToolName string `json:"tool_name"`
		Input    json.RawMessage
	}
	Response response
}

type server struct{ Name, Status string }

// response answers one of the host's control requests.
type response struct {
	Subtype, Error string
	RequestID      string `json:"request_id"`
	Response       struct {
		Models  []struct{ Value, ResolvedModel, DisplayName string }
		Session struct {
			Cost   float64               `json:"total_cost_usd"`
			Models map[string]modelUsage `json:"model_usage"`
		}
	}
}

type modelUsage struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }

func total(cost float64, models map[string]modelUsage) *houlev1.Usage {
	sum := &houlev1.Usage{CostUsd: &cost}
	for _, model := range models {
		sum.InputTokens += model.InputTokens + model.CacheCreationInputTokens
		sum.OutputTokens += model.OutputTokens
		sum.CachedTokens += model.CacheReadInputTokens
	}
	return sum
}

type part struct {
	Type, Text, Thinking, ID, Name string
	Input                          json.RawMessage
	ToolUseID                      string `json:"tool_use_id"`
	IsError                        bool   `json:"is_error"`
	Content                        parts
}

// parts are a message's content, which may also be a plain string.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	var plain string
	if json.Unmarshal(data, &plain) == nil {
		*p = parts{{Type: "text", Text: plain}}
		return nil
	}
	_ = json.Unmarshal(data, (*[]part)(p)) // content of another shape has nothing to show
	return nil
}

func (p parts) String() string {
	var texts []string
	for _, part := range p {
		if part.Type != "text" {
			part.Text = "(" + part.Type + ")"
		}
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}
