// Package session sees an agent through a job: it passes on messages, records events, and acts on the guard.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/guard"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

const (
	defaultTimeout = time.Hour
	startPatience  = 5 * time.Minute
	// leaving is how long an agent that has finished gets to exit by itself.
	leaving = 3 * time.Second
	notice  = houlev1.EntryKind_ENTRY_KIND_NOTICE
)

// Job is what a session needs of the job around it.
type Job interface {
	// Spend is given the agent's usage so far.
	Spend(*houlev1.Usage)
	// Idle is told whether the agent has nothing to do until a background task ends.
	Idle(bool)
	// Waiting says whether the agent waits on anyone or anything, which stops its clocks.
	Waiting() bool
}

// Session is one agent's part in one job.
type Session struct {
	Job
	Adapter agent.Adapter
	Launch  *agent.Launch
	Spec    *houlev1.SessionSpec
	// First opens the session, unless it is a conversation.
	First    *agent.Message
	Orders   <-chan *houlev1.Order
	Recorder *transcript.Recorder
	// Continuation lacks only what the agent will tell.
	Continuation *houlev1.Continuation

	guard   *guard.Guard
	stop    context.CancelCauseFunc
	inputs  chan agent.Input
	unsent  []agent.Input
	unheard map[*agent.Message]bool
	tools   map[string]string
	// tasks are the background tasks whose end it has yet to be told of.
	tasks map[string]bool
	// name is the agent's own for the conversation.
	name string
	// partial is the text that is being streamed.
	partial strings.Builder
	shown   int
	shownAt time.Time
	// afterInterrupt is what to say once the interrupted turn has ended.
	afterInterrupt string
	began, working bool
	worked         time.Duration
	last           agent.TurnEnded
	over           bool
}

// Run returns the agent's last turn, and an error unless that ended well.
func (s *Session) Run(ctx context.Context) (agent.TurnEnded, error) {
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	events, exited := make(chan agent.Event), make(chan error, 1)
	gone := make(chan struct{})
	defer close(gone)
	s.inputs, s.guard = make(chan agent.Input), guard.New(s.Spec.Guard)
	s.unheard, s.tools, s.tasks = map[*agent.Message]bool{}, map[string]string{}, map[string]bool{}
	defer s.dismiss()
	s.Launch.Inputs, s.Launch.Output = s.inputs, s.Recorder.Output
	s.Launch.Emit = func(event agent.Event) {
		select {
		case events <- event:
		case <-gone:
		}
	}
	start := func() { exited <- s.Adapter(ctx, s.Launch) }
	go start()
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
			s.showPartial()
			s.pass(awake.Tick)
		case err := <-exited:
			if !errors.Is(err, agent.ErrCannotResume) || s.Launch.Resume == "" || ctx.Err() != nil {
				return s.last, s.conclude(context.Cause(ctx), err)
			}
			s.startAfresh()
			go start()
		}
	}
}

func (s *Session) startAfresh() {
	s.Recorder.Add(notice, "The agent could not restore its earlier conversation, so it starts a new one.")
	if s.Launch.Resume = ""; s.First != nil {
		s.First.Text = s.First.Instead
	}
	s.remember("")
}

func (s *Session) conclude(stopped, exited error) error {
	switch {
	case s.over && s.last.Failure != nil:
		return s.last.Failure
	case s.over:
		return nil
	}
	return cmp.Or(stopped, exited, errors.New("The agent exited before it had finished its turn."))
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
	s.unsent, s.unheard[message] = append(s.unsent, message), true
	s.setWorking(true)
}

func (s *Session) setWorking(working bool) {
	if working != s.working && s.Spec.Mode != houlev1.SessionMode_SESSION_MODE_TERMINAL {
		s.working = working
		if s.isConversation() {
			s.Recorder.Update(func(progress *houlev1.Progress) { progress.Working = working })
		}
	}
	s.Idle(!s.working && len(s.tasks) > 0)
}

func (s *Session) obey(order *houlev1.Order) {
	switch kind := order.Kind.(type) {
	case *houlev1.Order_Message:
		delete(s.tasks, order.EndedTask)
		s.send(&agent.Message{Text: kind.Message.Text, Images: order.Images, Order: order.Number})
		return
	case *houlev1.Order_Interrupt:
		if s.working {
			s.unsent = append(s.unsent, agent.Interrupt{})
		}
	case *houlev1.Order_Guest:
		if kind.Guest.Task {
			s.tasks[kind.Guest.JobId] = true
		}
	}
	s.Recorder.Update(func(progress *houlev1.Progress) { progress.Settled = append(progress.Settled, order.Number) })
}

func (s *Session) pass(elapsed time.Duration) {
	if s.over || s.Waiting() || s.began && s.isConversation() {
		return
	}
	limit := cmp.Or(s.Spec.Timeout.AsDuration(), defaultTimeout)
	if s.worked += elapsed; s.worked >= limit {
		s.stop(agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_TIMED_OUT, "%s timed out after %s.", s.subject(), awake.Words(limit)))
	} else if !s.began && s.worked >= startPatience {
		s.stop(agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "The agent's program had not answered after %s. `houle doctor` checks it.", awake.Words(startPatience)))
	} else if s.began && !s.isCommand() {
		s.act(s.guard.Pass(elapsed))
	}
}

func (s *Session) subject() string {
	if s.Spec.Mode == houlev1.SessionMode_SESSION_MODE_BACKGROUND {
		return "The command"
	}
	return "The agent"
}

func (s *Session) isCommand() bool {
	return s.Launch.Profile.Adapter == houlev1.Adapter_ADAPTER_COMMAND
}

func (s *Session) isConversation() bool { return s.Spec.IsConversation() }

func (s *Session) act(finding guard.Finding) {
	if s.isConversation() || s.over {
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
	terminal := s.Spec.Mode == houlev1.SessionMode_SESSION_MODE_TERMINAL
	if end.Failure == nil && !end.Interrupted && strings.TrimSpace(end.Answer) == "" && !s.isCommand() && !terminal {
		end.Failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "The model gave an empty answer.")
	}
	if end.Interrupted && s.afterInterrupt != "" {
		s.send(&agent.Message{Text: s.afterInterrupt})
	}
	for len(s.Orders) > 0 && !s.isCommand() { // one of them may be a reason to go on
		s.obey(<-s.Orders)
	}
	s.last, s.afterInterrupt = end, ""
	s.say(houlev1.EntryKind_ENTRY_KIND_TEXT, s.partial.String()) // what an interruption or a failure cut short
	if s.Spec.Mode == houlev1.SessionMode_SESSION_MODE_CHAT {
		s.endChatTurn(end)
		return
	}
	s.setWorking(len(s.unheard) > 0)
	if s.Spec.Mode == houlev1.SessionMode_SESSION_MODE_DELEGATED && end.Failure == nil && !end.Interrupted && len(s.tasks) > 0 {
		answer := text.Tail(s.Recorder.Clean(end.Answer), agent.MaxAnswerBytes) // its asker needn't wait for its background tasks
		s.Recorder.Update(func(progress *houlev1.Progress) { progress.Answer = cmp.Or(progress.Answer, answer) })
	}
	switch {
	case end.Interrupted && !s.working:
		s.last.Failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "The agent's turn was interrupted.")
		s.dismiss()
	case end.Failure != nil || !s.working && len(s.tasks) == 0 || s.isCommand() || terminal:
		s.dismiss()
	}
}

// endChatTurn shows a failure, and leaves the chat open for the person's next move.
func (s *Session) endChatTurn(end agent.TurnEnded) {
	if end.Interrupted {
		s.Recorder.Add(notice, "The turn was interrupted.")
	} else if failure := end.Failure; failure != nil && failure.Outcome == houlev1.JobOutcome_JOB_OUTCOME_FAILED {
		s.Recorder.Add(houlev1.EntryKind_ENTRY_KIND_ERROR, failure.Message)
	} else if failure != nil {
		s.Recorder.Add(houlev1.EntryKind_ENTRY_KIND_ERROR, failure.Classed())
	}
	s.setWorking(len(s.unheard) > 0)
}
