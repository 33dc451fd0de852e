package session

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
)

func (s *Session) see(event agent.Event) {
	switch event := event.(type) {
	case agent.Began:
		s.remember(func(next *houlev1.Continuation) { next.Session = event.Session })
	case agent.Delivered:
		s.settle(event.Message, &houlev1.TranscriptEntry{Kind: houlev1.EntryKind_ENTRY_KIND_MESSAGE, Text: event.Text})
	case agent.Bounced:
		s.settle(event.Message, &houlev1.TranscriptEntry{Kind: notice, Text: fmt.Sprintf("Not delivered, since %s: %s", event.Why, event.Text)})
	case agent.Text:
		s.say(houlev1.EntryKind_ENTRY_KIND_TEXT, string(event))
	case agent.Reasoning:
		s.say(houlev1.EntryKind_ENTRY_KIND_REASONING, string(event))
	case agent.Notice:
		s.say(notice, string(event))
	case agent.ToolCall:
		s.tools[event.ID] = event.Tool
		s.Recorder.Record(&houlev1.TranscriptEntry{Kind: houlev1.EntryKind_ENTRY_KIND_TOOL_CALL, Tool: event.Tool, Text: event.Input})
	case agent.ToolResult:
		output := event.Output + s.Launch.Policy.Explain(event.Output[max(0, len(event.Output)-4000):])
		s.Recorder.Record(&houlev1.TranscriptEntry{Kind: houlev1.EntryKind_ENTRY_KIND_TOOL_RESULT, Tool: s.tools[event.ID], Text: output})
		delete(s.tools, event.ID)
	case agent.Retrying:
		s.say(notice, "The provider failed, and the agent is trying again: "+event.Why)
	case agent.Compacted:
		s.say(notice, "The agent compacted its context.")
		if s.Spec.Reminder != "" {
			s.send(&agent.Message{Text: s.Spec.Reminder})
		}
	case agent.Spent:
		s.spend(event)
	case agent.TurnEnded:
		s.endTurn(event)
	}
}

func (s *Session) say(kind houlev1.EntryKind, content string) {
	if strings.TrimSpace(content) != "" {
		s.Recorder.Add(kind, content)
	}
}

func (s *Session) settle(message *agent.Message, entry *houlev1.TranscriptEntry) {
	if !s.unheard[message] {
		return
	}
	delete(s.unheard, message)
	if message.Order == 0 {
		s.Recorder.Record(entry)
	} else {
		s.Recorder.Record(entry, message.Order)
	}
}

func (s *Session) remember(change func(*houlev1.Continuation)) {
	next := proto.CloneOf(s.Continuation)
	if change(next); !proto.Equal(next, s.Continuation) {
		s.Continuation = next
		s.Recorder.Update(func(progress *houlev1.Progress) { progress.Continuation = next })
	}
}

func (s *Session) spend(spent agent.Spent) {
	usage := proto.CloneOf(spent.Usage)
	usage.Estimate = s.Launch.Account.Subscription
	s.Recorder.Update(func(progress *houlev1.Progress) { progress.Usage = usage })
	if spent.Counted != nil {
		s.remember(func(next *houlev1.Continuation) { next.Counted = proto.CloneOf(spent.Counted) })
	}
	if limit := s.Spec.MaxCostUsd; limit != nil && usage.CostUsd != nil && *usage.CostUsd >= *limit {
		s.stop(agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_OVER_BUDGET, "The session cost $%.2f, and its budget was $%.2f.", *usage.CostUsd, *limit))
	}
}
