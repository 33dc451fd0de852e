package session

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

// So much of a text is shown before it is whole, and so often.
const maxPartialBytes, partialPeriod = 64 << 10, 80 * time.Millisecond

const maxNameBytes = 1000

func (s *Session) see(event agent.Event) {
	switch event := event.(type) {
	case agent.Began:
		if s.began = true; len(event.Session) <= maxNameBytes { // every report carries it
			s.name = event.Session
		}
		s.Recorder.Update(func(progress *houlev1.Progress) { progress.Began = true })
	case agent.Delivered:
		entry := &houlev1.TranscriptEntry{Kind: houlev1.EntryKind_ENTRY_KIND_MESSAGE, Text: event.Text}
		for _, image := range event.Images {
			entry.ImageIds = append(entry.ImageIds, image.Id)
		}
		s.settle(event.Message, entry)
		// Only now: agents keep nothing of an empty conversation, and resuming one would look like a failure.
		s.remember(cmp.Or(s.name, s.Launch.Resume))
	case agent.Bounced:
		s.settle(event.Message, &houlev1.TranscriptEntry{Kind: notice, Text: fmt.Sprintf("Not delivered, since %s: %s", event.Why, event.Text)})
	case agent.Streaming:
		s.stream(string(event))
	case agent.Text:
		s.say(houlev1.EntryKind_ENTRY_KIND_TEXT, string(event))
	case agent.Reasoning:
		s.say(houlev1.EntryKind_ENTRY_KIND_REASONING, string(event))
	case agent.Notice:
		s.say(notice, string(event))
	case agent.ToolCall:
		s.tools[event.ID] = event.Tool
		s.Recorder.Record(&houlev1.TranscriptEntry{Kind: houlev1.EntryKind_ENTRY_KIND_TOOL_CALL, Tool: event.Tool, CallId: event.ID, Text: event.Input})
	case agent.ToolResult:
		output := event.Output + s.Launch.Policy.Explain(event.Output[max(0, len(event.Output)-4000):])
		s.Recorder.Record(&houlev1.TranscriptEntry{
			Kind: houlev1.EntryKind_ENTRY_KIND_TOOL_RESULT, Tool: s.tools[event.ID], CallId: event.ID, Failed: event.Failed, Text: output,
		})
		delete(s.tools, event.ID)
	case agent.Retrying:
		s.partial, s.shown = strings.Builder{}, 0
		s.say(notice, "The provider failed, and the agent is trying again: "+event.Why)
	case agent.Compacted:
		s.say(notice, "The agent compacted its context.")
		if s.Spec.Reminder != "" {
			s.send(&agent.Message{Text: s.Spec.Reminder})
		}
	case agent.Spent:
		s.Spend(s.account(event.Usage))
	case agent.TurnEnded:
		if !s.over { // an agent that is leaving may start another turn by itself
			s.endTurn(event)
		}
	}
}

// account returns what an agent says that it has used, within what can be added up, and priced if it knows no cost.
func (s *Session) account(told *houlev1.Usage) *houlev1.Usage {
	const most = 1 << 40
	count := func(tokens int64) int64 { return min(max(tokens, 0), most) }
	usage := &houlev1.Usage{
		InputTokens: count(told.InputTokens), OutputTokens: count(told.OutputTokens), CachedTokens: count(told.CachedTokens), Estimate: s.Launch.Account.Subscription,
	}
	if price := s.Launch.Profile.Price; told.CostUsd != nil && !math.IsNaN(*told.CostUsd) {
		usage.CostUsd = new(min(max(*told.CostUsd, 0), most))
	} else if price != nil {
		cached := *cmp.Or(price.Cached, &price.Input)
		usage.CostUsd = new((float64(usage.InputTokens)*price.Input + float64(usage.OutputTokens)*price.Output + float64(usage.CachedTokens)*cached) / 1e6)
	}
	return usage
}

func (s *Session) stream(more string) {
	s.setWorking(true) // an agent may start a turn by itself
	if more == "" || s.partial.Len() > maxPartialBytes {
		return
	}
	s.partial.WriteString(more)
	s.showPartial()
}

func (s *Session) showPartial() {
	if s.Spec.Mode == houlev1.SessionMode_SESSION_MODE_CHAT && s.partial.Len() > s.shown && time.Since(s.shownAt) >= partialPeriod {
		s.shown, s.shownAt = s.partial.Len(), time.Now()
		s.Recorder.Show(s.partial.String())
	}
}

func (s *Session) say(kind houlev1.EntryKind, content string) {
	if kind == houlev1.EntryKind_ENTRY_KIND_TEXT {
		s.partial, s.shown = strings.Builder{}, 0
	}
	if strings.TrimSpace(content) != "" {
		s.Recorder.Add(kind, content)
	}
}

func (s *Session) settle(message *agent.Message, entry *houlev1.TranscriptEntry) {
	if !s.unheard[message] {
		return
	}
	delete(s.unheard, message)
	if entry.Text == "" && len(entry.ImageIds) == 0 { // a background task is told nothing
		return
	} else if message.Order == 0 {
		s.Recorder.Record(entry)
	} else {
		s.Recorder.Record(entry, message.Order)
	}
}

func (s *Session) remember(name string) {
	if next := proto.CloneOf(s.Continuation); next != nil && next.Session != name {
		next.Session, s.Continuation = name, next
		s.Recorder.Update(func(progress *houlev1.Progress) { progress.Continuation = next })
	}
}
