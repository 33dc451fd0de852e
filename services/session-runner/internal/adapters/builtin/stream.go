package builtin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/houle-dev/houle/internal/ids"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

// chunk is a piece of a stream, a whole reply or a failure.
type chunk struct {
	Choices []struct {
		Delta, Message delta
		FinishReason   string `json:"finish_reason"`
	}
	Usage *tokens
	// Error is a string, or an object with a message.
	Error json.RawMessage
}

type tokens struct {
	Prompt     int64 `json:"prompt_tokens"`
	Completion int64 `json:"completion_tokens"`
	Details    struct {
		Cached int64 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	// Cost is given by some routers, in dollars.
	Cost *float64
}

type delta struct {
	Content, Reasoning string
	ReasoningContent   string `json:"reasoning_content"`
	ToolCalls          []struct {
		Index int
		toolCall
	} `json:"tool_calls"`
}

// draft is a reply that is being put together.
type draft struct {
	text, reasoning strings.Builder
	calls           []*draftCall
	// numbered is the latest call under each index.
	numbered map[int]*draftCall
	finish   string
	used     *tokens
	err      error
}

type draftCall struct {
	id, name  string
	arguments strings.Builder
}

func (c *conversation) read(body io.Reader, streamed bool) (completion, error) {
	d := &draft{numbered: map[int]*draftCall{}}
	if streamed {
		agent.ReadLines(body, func(line []byte) {
			if data, isData := bytes.CutPrefix(line, []byte("data:")); isData {
				d.take(bytes.TrimSpace(data), c.Emit)
			}
		})
	} else if data, err := io.ReadAll(body); err == nil && json.Valid(data) {
		d.finish = "stop"
		d.take(data, c.Emit)
	}
	c.spend(d.used)
	switch {
	case d.err != nil:
		return completion{}, d.err
	case d.finish == "":
		return completion{}, agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED, "The model's reply was cut short.")
	case (d.finish == "length" || d.finish == "content_filter") && len(d.calls) == 0: // a call that is cut short is refused, and made again
		return completion{}, agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "The model stopped short: %s.", d.finish)
	}
	reply := completion{text: d.text.String(), reasoning: d.reasoning.String()}
	for _, drafted := range d.calls {
		call := toolCall{ID: cmp.Or(drafted.id, ids.New("call")), Type: "function"}
		call.Function.Name, call.Function.Arguments = drafted.name, cmp.Or(drafted.arguments.String(), "{}")
		reply.calls = append(reply.calls, call)
	}
	return reply, nil
}

func (d *draft) take(data []byte, emit func(agent.Event)) {
	var next chunk
	if _ = json.Unmarshal(data, &next); next.Error != nil && string(next.Error) != "null" {
		d.err = agent.Classify(wordsOf(next.Error))
	} else if string(data) == "[DONE]" {
		d.finish = cmp.Or(d.finish, "stop")
	}
	for _, choice := range next.Choices[:min(1, len(next.Choices))] {
		d.add(choice.Delta)
		d.add(choice.Message)
		d.finish = cmp.Or(choice.FinishReason, d.finish)
		emit(agent.Streaming(choice.Delta.Content))
	}
	d.used = cmp.Or(next.Usage, d.used)
}

func (d *draft) add(more delta) {
	d.text.WriteString(more.Content)
	d.reasoning.WriteString(cmp.Or(more.ReasoningContent, more.Reasoning))
	for _, piece := range more.ToolCalls {
		call := d.numbered[piece.Index]
		// Some servers number every call 0.
		if call == nil || piece.ID != "" && piece.ID != call.id && piece.Function.Name != "" {
			call = &draftCall{id: piece.ID}
			d.calls, d.numbered[piece.Index] = append(d.calls, call), call
		}
		call.name = cmp.Or(call.name, piece.Function.Name)
		call.arguments.WriteString(piece.Function.Arguments)
	}
}

func (c *conversation) spend(used *tokens) {
	if used == nil {
		return
	}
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
