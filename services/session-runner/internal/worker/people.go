package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
)

// questionPatience is how long a question waits in the inbox when nobody attends its session.
const questionPatience = 10 * time.Minute

const maxChoices = 20

// waits are the reasons that a session has nothing to do for now.
type waits struct {
	mu sync.Mutex
	// held is a call of its that waits on a person or an agent, and idle is its background tasks.
	held, idle bool
	// over says that it has ended, so that its slot is its own to give back.
	over bool
}

func (w *waits) waiting() bool { return (w.held || w.idle) && !w.over }

// wait changes the reasons, and gives up or takes back the job's slot.
func (j *job) wait(change func(*waits)) {
	j.waits.mu.Lock()
	defer j.waits.mu.Unlock()
	before := j.waits.waiting()
	change(&j.waits)
	if now := j.waits.waiting(); now != before {
		j.slots.add(map[bool]int{true: -1, false: 1}[now])
		j.recorder.Update(func(progress *houlev1.Progress) { progress.Waiting = now })
	}
}

func (j *job) Idle(idle bool) { j.wait(func(w *waits) { w.idle = idle }) }

func (j *job) Waiting() bool {
	j.waits.mu.Lock()
	defer j.waits.mu.Unlock()
	return j.waits.waiting()
}

// attended says whether a person is there for the agent's own prompts.
func (j *job) attended() bool {
	return j.Spec.GetSession().IsConversation() || j.host != nil && j.host.attended()
}

func (j *job) permit(ctx context.Context, rules policy.Policy, request policy.Request) error {
	switch verdict, why := rules.Decide(request); verdict {
	case policy.Allow:
		return nil
	case policy.Deny:
		return errors.New(why)
	}
	answer, err := j.ask(ctx, &houlev1.Question{Kind: houlev1.QuestionKind_QUESTION_KIND_PERMISSION, Title: request.Wish(), Detail: request.Detail}, request.Scope())
	if err != nil {
		return fmt.Errorf("Nobody allowed that: %s", rpc.Message(err))
	} else if !answer.Allow {
		return errors.New(policy.Refusal(answer))
	}
	return nil
}

func (j *job) askPerson(ctx context.Context, question string, choices []string) string {
	if !j.attended() {
		var cancel func()
		ctx, cancel = awake.WithTimeout(ctx, questionPatience, context.DeadlineExceeded)
		defer cancel()
	}
	choices = choices[:min(len(choices), maxChoices)]
	for i, choice := range choices {
		choices[i] = text.Head(j.recorder.Clean(choice), 1000)
	}
	answer, _ := j.ask(ctx, &houlev1.Question{Kind: houlev1.QuestionKind_QUESTION_KIND_OPEN, Title: question, Choices: choices}, "") // whatever the cause, there is none
	return cmp.Or(answer.GetText(), "Nobody has an answer for you. Decide for yourself, and say what you decided.")
}

func (j *job) ask(ctx context.Context, question *houlev1.Question, scope string) (answer *houlev1.Answer, err error) {
	question.Id, question.Title, question.Detail = ids.New("question"), j.recorder.Clean(question.Title), j.recorder.Clean(question.Detail)
	err = persist(ctx, func() (err error) {
		answer, err = j.control.AskPerson(ctx, &houlev1.AskPersonRequest{Lease: j.lease, Question: question, Scope: scope})
		return err
	})
	return answer, err
}

// connected gives the agent the benefit of the doubt if the control cannot say.
func (j *job) connected(ctx context.Context) bool {
	use, err := j.control.GetTokenUse(ctx, j.lease)
	return err != nil || use.Used
}
