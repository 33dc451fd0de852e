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
	"slices"
	"strconv"
	"strings"
	"time"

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

// wellFormed returns calls as a conversation can keep them: servers refuse one in which any arguments are not JSON.
func wellFormed(calls []toolCall) []toolCall {
	calls = slices.Clone(calls)
	for i := range calls {
		if !json.Valid([]byte(calls[i].Function.Arguments)) {
			calls[i].Function.Arguments = "{}"
		}
	}
	return calls
}

// completion is the model's reply.
type completion struct {
	text, reasoning string
	calls           []toolCall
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
