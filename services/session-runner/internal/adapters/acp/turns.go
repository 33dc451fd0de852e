package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

func (c *conversation) converse(ctx context.Context) error {
	for {
		select {
		case input, open := <-c.Inputs:
			if !open {
				return nil
			}
			if message, isMessage := input.(*agent.Message); !isMessage {
				c.cancel(ctx)
			} else if c.held = append(c.held, message); c.prompts == 0 || c.joins {
				c.prompt(ctx)
			}
		case trouble := <-c.troubles:
			c.suffer(ctx, trouble)
		case reply := <-c.replies:
			if c.prompts--; c.prompts > 0 {
				continue
			}
			if _, refused := errors.AsType[*sdk.RequestError](reply.err); reply.err != nil && (!refused || c.closed()) {
				return reply.err
			}
			// The protocol doesn't say whether a server connected, and these agents carry on without.
			if c.connected = c.connected || c.Connected(ctx); !c.connected && reply.err == nil {
				return c.NotConnected("it never called")
			}
			if c.Emit(c.conclude(reply)); len(c.held) > 0 {
				c.prompt(ctx)
			}
		case <-c.conn.Done():
			return io.EOF
		}
	}
}

func (c *conversation) closed() bool {
	select {
	case <-c.conn.Done():
		return true
	default:
		return false
	}
}

// prompt sends the messages that are held.
func (c *conversation) prompt(ctx context.Context) {
	var blocks []sdk.ContentBlock
	if !c.instructed && c.Instructions != "" {
		blocks, c.instructed = append(blocks, sdk.TextBlock(c.Instructions+"\n\n")), true
	}
	for _, message := range c.held {
		if c.Emit(agent.Delivered{Message: message}); message.Text != "" {
			blocks = append(blocks, sdk.TextBlock(message.Text))
		}
		if len(message.Images) > 0 && !c.images {
			c.Emit(agent.Notice(c.title + " takes no images, so it has only the text."))
			continue
		}
		for _, image := range message.Images {
			blocks = append(blocks, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
		}
	}
	if c.held, c.prompts = nil, c.prompts+1; c.prompts == 1 {
		c.mu.Lock()
		c.turn, c.withdraw = context.WithCancel(ctx)
		c.turnState, c.failure = turnState{calls: map[sdk.ToolCallId]*call{}}, nil
		c.mu.Unlock()
	}
	go func() {
		response, err := sdk.SendRequest[sdk.PromptResponse](c.conn, ctx, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: c.id, Prompt: blocks})
		select {
		case c.replies <- reply{response, err}:
		case <-ctx.Done():
		}
	}()
}

func (c *conversation) cancel(ctx context.Context) {
	if c.prompts > 0 {
		_ = c.conn.SendNotification(ctx, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: c.id}) // a closed connection shows elsewhere
		c.withdraw()
	}
}

func (c *conversation) suffer(ctx context.Context, t trouble) {
	switch {
	case c.prompts == 0 || c.failure != nil:
	case t.final:
		c.failure = t.Failure
	case t.giveUp:
		c.failure = t.Failure
		c.cancel(ctx)
	default:
		c.Emit(agent.Retrying{Why: t.Message, After: t.after})
	}
}

func (c *conversation) conclude(r reply) agent.TurnEnded {
	if r.err != nil && c.watch != nil && c.failure == nil { // the fuller account comes by another road
		select {
		case t := <-c.troubles:
			c.failure = t.Failure
		case <-time.After(2 * time.Second):
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.withdraw()
	c.flush()
	if used := r.Usage; used != nil && c.watch == nil {
		c.usage.InputTokens, c.usage.OutputTokens = c.usage.InputTokens+used.InputTokens, c.usage.OutputTokens+used.OutputTokens
		c.usage.CachedTokens += *cmp.Or(used.CachedReadTokens, new(int64))
		c.report()
	}
	switch {
	case c.failure != nil:
		return agent.TurnEnded{Failure: c.failure}
	case r.err != nil:
		return agent.TurnEnded{Failure: classify(r.err)}
	case r.StopReason == sdk.StopReasonCancelled:
		return agent.TurnEnded{Interrupted: true}
	case r.StopReason != sdk.StopReasonEndTurn:
		return agent.TurnEnded{Answer: c.answer, Failure: agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "%s stopped short: %s.", c.title, r.StopReason)}
	}
	return agent.TurnEnded{Answer: c.answer}
}

func classify(err error) *agent.Failure {
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	if !refused {
		return agent.Classify(err.Error())
	}
	var data struct{ Details string }
	if _ = json.Unmarshal(refusal.Data, &data); data.Details != "" {
		refusal.Message += ": " + data.Details
	}
	// Gemini CLI gives the HTTP status as the code.
	return agent.Classify(refusal.Message, fmt.Sprint(refusal.Code))
}
