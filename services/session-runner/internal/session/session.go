// Package session sees an agent through a job: it passes on messages, records events, and acts on the guard.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/guard"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

const (
	defaultTimeout = time.Hour
	// leaving is how long an agent that has finished gets to exit by itself.
	leaving = 3 * time.Second
	notice  = houlev1.EntryKind_ENTRY_KIND_NOTICE
)

// Session is one agent's part in one job.
type Session struct {
	Adapter agent.Adapter
	Launch  *agent.Launch
	Spec    *houlev1.SessionSpec
	// First opens the session, unless it is a chat.
	First    *agent.Message
	Orders   <-chan *houlev1.Order
	Recorder *transcript.Recorder
	// Continuation lacks only what the agent will tell.
	Continuation *houlev1.Continuation
	// Waiting is told when the session starts or stops waiting on a person.
	Waiting func(bool)

	guard   *guard.Guard
	stop    context.CancelCauseFunc
	inputs  chan agent.Input
	unsent  []agent.Input
	unheard map[*agent.Message]bool
	tools   map[string]string
	// afterInterrupt is what to say once the interrupted turn has ended.
	afterInterrupt string
	working        bool
	worked         time.Duration
	last           *agent.TurnEnded
	over           bool
}

// Run returns the agent's last words, and an error unless its last turn ended well.
func (s *Session) Run(ctx context.Context) (answer string, err error) {
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	events, exited := make(chan agent.Event), make(chan error, 1)
	gone := make(chan struct{})
	defer close(gone)
	s.inputs, s.unheard, s.tools, s.guard = make(chan agent.Input), map[*agent.Message]bool{}, map[string]string{}, guard.New(s.Spec.Guard)
	defer s.dismiss()
	s.Launch.Inputs, s.Launch.Output = s.inputs, s.Recorder.Output
	s.Launch.Emit = func(event agent.Event) {
		select {
		case events <- event:
		case <-gone:
		}
	}
	go func() { exited <- s.Adapter(ctx, s.Launch) }()
	if s.First != nil {
		s.send(s.First)
	}

	ticker := time.NewTicker(awake.Tick)
	defer ticker.Stop()
	for {
		inputs, orders, next := chan agent.Input(nil), s.Orders, agent.Input(nil)
		if s.over {
			orders = nil // the control bounces them
		} else if len(s.unsent) > 0 {
			inputs, next = s.inputs, s.unsent[0]
		}
		select {
		case inputs <- next:
			s.unsent = s.unsent[1:]
		case order := <-orders:
			s.obey(order)
		case event := <-events:
			s.see(event)
			s.act(s.guard.See(event))
		case <-ticker.C:
			s.pass(awake.Tick)
		case err := <-exited:
			return s.conclude(context.Cause(ctx), err)
		}
	}
}

func (s *Session) conclude(stopped, exited error) (answer string, err error) {
	if s.last != nil {
		answer = s.last.Answer
	}
	switch {
	case s.over && s.last.Failure != nil:
		return answer, s.last.Failure
	case s.over:
		return answer, nil
	}
	return answer, cmp.Or(stopped, exited, errors.New("The agent exited before it had finished its turn."))
}

// dismiss tells the adapter that nothing more will come.
func (s *Session) dismiss() {
	if !s.over {
		s.over = true
		close(s.inputs)
		time.AfterFunc(leaving, func() { s.stop(nil) })
	}
}

func (s *Session) send(message *agent.Message) {
	s.unsent, s.unheard[message], s.working = append(s.unsent, message), true, true
}

func (s *Session) obey(order *houlev1.Order) {
	if message := order.GetMessage(); message != nil {
		s.send(&agent.Message{Text: message.Text, Order: order.Number})
	}
}

func (s *Session) pass(elapsed time.Duration) {
	if s.Launch.Policy.Attended || s.over {
		return
	}
	limit := cmp.Or(s.Spec.Timeout.AsDuration(), defaultTimeout)
	if s.worked += elapsed; s.worked >= limit {
		s.stop(agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_TIMED_OUT, "The agent timed out after %s.", awake.Words(limit)))
	} else if !s.isCommand() {
		s.act(s.guard.Pass(elapsed))
	}
}

func (s *Session) isCommand() bool {
	return s.Launch.Profile.Adapter == houlev1.Adapter_ADAPTER_COMMAND
}

func (s *Session) act(finding guard.Finding) {
	if s.Launch.Policy.Attended || s.over {
		return
	}
	advice := fmt.Sprintf("Houle noticed that you %s. %s", finding.Seen, finding.Advice)
	switch finding.Step {
	case guard.Hint:
		s.Recorder.Add(notice, "The agent "+finding.Seen+": sending a hint.")
		s.send(&agent.Message{Text: advice})
	case guard.Interrupt:
		s.Recorder.Add(notice, "The agent "+finding.Seen+": interrupting it.")
		s.unsent, s.afterInterrupt = append(s.unsent, agent.Interrupt{}), advice+" This is the last warning."
	case guard.Stop:
		s.stop(agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_STUCK, "The agent %s, and neither a hint nor an interruption helped.", finding.Seen))
	}
}

func (s *Session) endTurn(end agent.TurnEnded) {
	if end.Failure == nil && !end.Interrupted && strings.TrimSpace(end.Answer) == "" && !s.isCommand() {
		end.Failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "The model gave an empty answer.")
	}
	if end.Interrupted && s.afterInterrupt != "" {
		s.send(&agent.Message{Text: s.afterInterrupt})
	}
	s.last, s.afterInterrupt, s.working = &end, "", len(s.unheard) > 0
	switch {
	case s.Launch.Policy.Attended:
		s.endAttendedTurn(end)
	case end.Interrupted && !s.working:
		s.last.Failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "The agent's turn was interrupted.")
		s.dismiss()
	case end.Failure != nil || !s.working || s.isCommand():
		s.dismiss()
	}
}

func (s *Session) endAttendedTurn(end agent.TurnEnded) {}
