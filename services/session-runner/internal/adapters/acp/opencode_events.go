package acp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

// longestSleep is the most that OpenCode may wait to retry. Past that its run waits instead, and frees the slot.
const longestSleep = time.Minute

// openCodeEvent is one from the HTTP server that OpenCode runs beside the protocol. Only there does it give a
// failure's status, say that it is retrying, or count more than a turn's last request.
type openCodeEvent struct {
	Type       string
	Properties struct {
		SessionID string
		Status    struct {
			Type, Message string
			Attempt       int32
			Next          int64
		}
		Error struct {
			Name string
			Data struct {
				Message    string
				StatusCode int
			}
		}
		Info struct {
			ID     string
			Cost   float64
			Tokens struct {
				Input, Output, Reasoning int64
				Cache                    struct{ Read, Write int64 }
			}
		}
	}
}

// watchOpenCode follows those events until the program goes.
func watchOpenCode(ctx context.Context, l *agent.Launch, port, password, session string, trouble chan<- trouble) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%s/event?directory=%s", port, url.QueryEscape(l.Dir)), nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth("opencode", password)
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // the goroutine does
	if err != nil {
		return fmt.Errorf("OpenCode's events cannot be followed: %w", err)
	}
	if response.StatusCode != http.StatusOK { // without them no budget would hold
		_ = response.Body.Close()
		return fmt.Errorf("OpenCode's events cannot be followed: %s", response.Status)
	}
	used := map[string]*houlev1.Usage{}
	go func() {
		defer response.Body.Close()
		agent.ReadLines(response.Body, func(line []byte) {
			var event openCodeEvent
			_ = json.Unmarshal(bytes.TrimPrefix(line, []byte("data:")), &event) // any other line is no event
			// A subagent's failure is only a tool's result.
			own := cmp.Or(event.Properties.SessionID, session) == session
			if found, troubled := event.trouble(l.Profile.Retries); troubled && (own || !found.final) && len(trouble) < cap(trouble) {
				trouble <- found
			} else if info := event.Properties.Info; event.Type == "message.updated" && info.Tokens.Input+info.Tokens.Output > 0 {
				used[info.ID] = &houlev1.Usage{InputTokens: info.Tokens.Input + info.Tokens.Cache.Write, OutputTokens: info.Tokens.Output + info.Tokens.Reasoning, CachedTokens: info.Tokens.Cache.Read}
				if info.Cost > 0 { // with no price, it says zero
					used[info.ID].CostUsd = &info.Cost
				}
				l.Emit(agent.Spent{Usage: houlev1.Sum(slices.Collect(maps.Values(used))...)})
			} else if event.Type == "session.compacted" && own {
				l.Emit(agent.Compacted{})
			}
		})
	}()
	return nil
}

func (e openCodeEvent) trouble(retries *int32) (trouble, bool) {
	if failure := e.Properties.Error; e.Type == "session.error" && failure.Name == "APIError" {
		return trouble{Failure: agent.Classify(failure.Data.Message, fmt.Sprint(failure.Data.StatusCode)), final: true}, true
	}
	status := e.Properties.Status
	if e.Type != "session.status" || status.Type != "retry" {
		return trouble{}, false
	}
	next := time.UnixMilli(status.Next)
	found := trouble{Failure: agent.Classify(status.Message), after: time.Until(next), giveUp: status.Attempt > *cmp.Or(retries, &status.Attempt)}
	if found.after > longestSleep {
		found.Outcome, found.ResetsAt, found.giveUp = houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT, next, true
	} else if found.Outcome == houlev1.JobOutcome_JOB_OUTCOME_FAILED { // it retries only what may pass
		found.Outcome = houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED
	}
	return found, true
}
