package builtin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
)

const (
	defaultRetries = 3
	// longestRetry is the most that a session waits by itself. Past that, its run waits instead, and frees the slot.
	longestRetry  = 30 * time.Second
	maxReplyBytes = 64 << 20
)

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// completion is the model's reply.
type completion struct {
	text, reasoning string
	calls           []toolCall
}

// chunk is a piece of a stream, a whole reply or a failure.
type chunk struct {
	Choices []struct{ Delta, Message delta }
	Usage   *struct {
		Prompt     int64 `json:"prompt_tokens"`
		Completion int64 `json:"completion_tokens"`
		Details    struct {
			Cached int64 `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
		// Cost is given by some routers, in dollars.
		Cost *float64
	}
	// Error is a string, or an object with a message.
	Error json.RawMessage
}

type delta struct {
	Content, Reasoning string
	ReasoningContent   string `json:"reasoning_content"`
	ToolCalls          []struct {
		Index int
		toolCall
	} `json:"tool_calls"`
}

// complete asks the model, again if its provider fails for a moment.
func (c *conversation) complete(ctx context.Context) (completion, error) {
	for try := int32(0); ; try++ {
		reply, err := c.request(ctx)
		failure, _ := errors.AsType[*agent.Failure](err)
		if failure == nil || try >= *cmp.Or(c.Profile.Retries, new(int32(defaultRetries))) {
			return reply, err
		}
		pause := max(time.Second<<try, time.Until(failure.ResetsAt))
		if failure.Outcome != houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED && failure.Outcome != houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT || pause > longestRetry {
			return reply, err
		}
		c.Emit(agent.Retrying{Why: failure.Message, After: pause})
		if !awake.Sleep(ctx, pause) {
			return reply, ctx.Err()
		}
	}
}

func (c *conversation) request(ctx context.Context) (completion, error) {
	var offered []object
	for _, tool := range c.tools {
		offered = append(offered, object{"type": "function", "function": object{"name": tool.name, "description": tool.about, "parameters": tool.schema}})
	}
	fields := object{
		"model": c.Profile.Model, "messages": append([]message{{Role: "system", Content: c.system}}, c.history...), "tools": offered,
		"stream": true, "stream_options": object{"include_usage": true},
	}
	if c.Profile.Effort != "" {
		fields["reasoning_effort"] = c.Profile.Effort
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return completion{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(c.Profile.Endpoint, "/")+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return completion{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Account.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Account.Key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return completion{}, agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED, "The model cannot be reached: %v", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return completion{}, refusal(response)
	}
	return c.read(io.LimitReader(response.Body, maxReplyBytes), strings.Contains(response.Header.Get("Content-Type"), "event-stream"))
}

func refusal(response *http.Response) *agent.Failure {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status alone will do
	var parsed chunk
	if _ = json.Unmarshal(body, &parsed); parsed.Error != nil {
		body = parsed.Error
	}
	failure := agent.Classify(fmt.Sprintf("%s: %s", response.Status, wordsOf(body)))
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		failure.ResetsAt = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	return failure
}

func wordsOf(failure []byte) string {
	var described struct{ Message string }
	_ = json.Unmarshal(failure, &described) // or else it is the message itself
	return text.Head(cmp.Or(described.Message, string(failure)), 4000)
}

func (c *conversation) read(body io.Reader, streamed bool) (reply completion, err error) {
	var last chunk
	take := func(data []byte) {
		var next chunk
		if _ = json.Unmarshal(data, &next); next.Error != nil && string(next.Error) != "null" {
			err = agent.Classify(wordsOf(next.Error))
		}
		for _, choice := range next.Choices[:min(1, len(next.Choices))] {
			reply.add(choice.Delta)
			reply.add(choice.Message)
			c.Emit(agent.Streaming(choice.Delta.Content))
		}
		last.Usage = cmp.Or(next.Usage, last.Usage)
	}
	if streamed {
		whole := false
		agent.ReadLines(body, func(line []byte) {
			if data, isData := bytes.CutPrefix(line, []byte("data:")); isData {
				whole = whole || bytes.Contains(data, []byte("[DONE]")) || bytes.Contains(data, []byte(`"finish_reason":"`))
				take(data)
			}
		})
		if !whole && err == nil {
			err = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED, "The model's reply was cut short.")
		}
	} else if data, unread := io.ReadAll(body); unread != nil {
		return reply, agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED, "The model's reply was cut short: %v", unread)
	} else {
		take(data)
	}
	if used := last.Usage; used != nil {
		sum := &houlev1.Usage{
			InputTokens: c.usage.InputTokens + used.Prompt - used.Details.Cached, OutputTokens: c.usage.OutputTokens + used.Completion,
			CachedTokens: c.usage.CachedTokens + used.Details.Cached, CostUsd: c.usage.CostUsd,
		}
		if used.Cost != nil {
			sum.CostUsd = new(c.usage.GetCostUsd() + *used.Cost)
		}
		c.usage = sum
		c.Emit(agent.Spent{Usage: sum})
	}
	return reply, err
}

func (r *completion) add(more delta) {
	r.text, r.reasoning = r.text+more.Content, r.reasoning+cmp.Or(more.ReasoningContent, more.Reasoning)
	for _, piece := range more.ToolCalls {
		// Some servers number every call 0, or give no ids.
		if count := len(r.calls); count == 0 || piece.Index >= count || piece.ID != "" && piece.ID != r.calls[count-1].ID && piece.Function.Name != "" {
			r.calls = append(r.calls, toolCall{ID: cmp.Or(piece.ID, ids.New("call")), Type: "function"})
		}
		call := &r.calls[len(r.calls)-1].Function
		call.Name, call.Arguments = cmp.Or(call.Name, piece.Function.Name), call.Arguments+piece.Function.Arguments
	}
}
