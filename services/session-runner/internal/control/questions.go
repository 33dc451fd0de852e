package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

const maxDetailBytes = 32 << 10

// leased returns a job that a lease still holds.
func (c *Control) leased(ctx context.Context, lease *houlev1.Lease) (store.Job, error) {
	job, err := c.db.JobGet(ctx, lease.GetJobId())
	if err != nil {
		return job, jobNotFound(err, lease.GetJobId())
	} else if !holds(lease, job) {
		return job, leaseLost(job)
	}
	return job, nil
}

// lineage returns a job, then its host, and so on.
func (c *Control) lineage(ctx context.Context, id string) (jobs []store.Job, err error) {
	for id != "" {
		job, err := c.db.JobGet(ctx, id)
		if err != nil {
			return nil, jobNotFound(err, id)
		}
		jobs, id = append(jobs, job), job.HostID
	}
	return jobs, nil
}

func (c *Control) AskPerson(ctx context.Context, request *houlev1.AskPersonRequest) (*houlev1.Answer, error) {
	job, err := c.leased(ctx, request.Lease)
	if err != nil {
		return nil, err
	}
	return c.ask(ctx, job.ID, request.Question, request.Scope)
}

// ask waits for a person's answer, unless they have allowed the same scope for the whole session.
func (c *Control) ask(ctx context.Context, jobID string, question *houlev1.Question, scope string) (answer *houlev1.Answer, err error) {
	earlier, err := c.db.QuestionAnswers(ctx, jobID, scope)
	for _, stored := range earlier {
		if answer := store.Decode[houlev1.Answer](stored); answer.Allow && answer.ForSession && scope != "" {
			return answer, nil
		}
	}
	jobs, lost := c.lineage(ctx, jobID)
	if err = cmp.Or(err, lost); err != nil {
		return nil, err
	}
	job, root := jobs[0], jobs[len(jobs)-1]
	if question.Kind == houlev1.QuestionKind_QUESTION_KIND_PERMISSION { // so far its title is only the wish
		question.Title = fmt.Sprintf("%s wants to %s.", job.Agent, question.Title)
	}
	defer c.hold(job.ID)()
	if err := c.transact(ctx, func(tx tx) error { return tx.putQuestion(ctx, job, root, question, scope) }); err != nil {
		return nil, err
	}
	defer func() {
		if answer == nil {
			_ = c.db.QuestionWithdraw(context.WithoutCancel(ctx), question.Id) // or else its job's end does
			c.changes.ring(root.Transcript)
			c.bus.Touch(job.ProjectID, houlev1.Topic_TOPIC_REQUEST, question.Id)
		}
	}()
	err = c.changes.await(ctx, job.ID, forever, func() (bool, error) {
		row, err := c.db.QuestionGet(ctx, question.Id, job.ProjectID)
		answer = store.Decode[houlev1.Answer](row.Answer)
		return answer != nil, rpc.OrNotFound(err, "The session has ended.")
	})
	return answer, err
}

// putQuestion stores what a job asks. root is the session that a person knows of: the job itself, or its first host.
func (tx tx) putQuestion(ctx context.Context, job, root store.Job, question *houlev1.Question, scope string) error {
	question.ProjectId, question.JobId, question.Agent, question.RunId, question.TaskKey = job.ProjectID, job.ID, job.Agent, job.RunID, job.TaskKey
	question.InConversation, question.AskedAt = root.ID == job.ID && job.Transcript != job.ID, timestamppb.Now()
	if question.Title = text.Head(question.Title, 4000); len(question.Detail) > maxDetailBytes {
		question.Detail = text.Head(question.Detail, maxDetailBytes/2) + "\n" + text.Tail(question.Detail, maxDetailBytes/2)
	}
	added, err := tx.QuestionAdd(ctx, store.QuestionAddParams{
		ID: question.Id, ProjectID: job.ProjectID, JobID: job.ID, Transcript: root.Transcript, Scope: scope,
		Breaker: question.Kind == houlev1.QuestionKind_QUESTION_KIND_BREAKER, Body: store.Encode(question),
	})
	if err != nil || added == 0 {
		return err
	}
	tx.ring(root.Transcript)
	tx.touch(job.ProjectID, houlev1.Topic_TOPIC_REQUEST, question.Id)
	return tx.Emit(ctx, &houlev1.Event{ProjectId: job.ProjectID, Kind: &houlev1.Event_QuestionAsked{QuestionAsked: question}})
}

func (tx tx) endQuestions(ctx context.Context, job store.Job, _ *houlev1.JobResult) error {
	dropped, err := tx.QuestionsDrop(ctx, job.ID)
	if dropped > 0 {
		tx.touch(job.ProjectID, houlev1.Topic_TOPIC_REQUEST, "")
	}
	return err
}

func (c *Control) ListQuestions(ctx context.Context, request *houlev1.ListQuestionsRequest) (*houlev1.ListQuestionsResponse, error) {
	questions, err := c.openQuestions(ctx, request.ProjectId, "")
	return &houlev1.ListQuestionsResponse{Questions: questions}, err
}

func (c *Control) openQuestions(ctx context.Context, projectID, transcript string) (questions []*houlev1.Question, err error) {
	rows, err := c.db.QuestionsOpen(ctx, projectID, transcript)
	for _, body := range rows {
		questions = append(questions, store.Decode[houlev1.Question](body))
	}
	return questions, err
}

func (c *Control) AnswerQuestion(ctx context.Context, request *houlev1.AnswerQuestionRequest) (question *houlev1.Question, err error) {
	answer := request.Answer
	answer.By = rpc.Caller(ctx).Name
	err = c.transact(ctx, func(tx tx) error {
		row, err := tx.QuestionAnswer(ctx, request.QuestionId, request.ProjectId, store.Encode(answer))
		if errors.Is(err, pgx.ErrNoRows) {
			return rpc.Refused("Nothing waits for an answer to %s: it has one, or its agent has moved on. `houle questions` lists what does.", text.Head(request.QuestionId, 100))
		} else if err != nil {
			return err
		}
		question = store.Decode[houlev1.Question](row.Body)
		question.Answer = answer
		tx.ring(row.JobID, row.Transcript)
		tx.touch(row.ProjectID, houlev1.Topic_TOPIC_REQUEST, row.ID)
		if row.Breaker && answer.Allow {
			return tx.DelegationsClear(ctx, row.Scope)
		}
		return nil
	})
	return question, err
}

func (c *Control) PermitTool(ctx context.Context, request *houlev1.PermitToolRequest) (*houlev1.PermitToolResponse, error) {
	job, err := c.db.JobGet(ctx, request.JobId)
	if err != nil {
		return nil, jobNotFound(err, request.JobId)
	}
	rules := permissionsOf(job).Tools
	tool := slices.MaxFunc(request.Tools, func(a, b string) int { return cmp.Compare(rules[a], rules[b]) })
	verdict := rules[tool]
	if verdict == policy.Ask && request.Reads {
		verdict = policy.Allow
	}
	return &houlev1.PermitToolResponse{}, c.permit(ctx, job, verdict, policy.Request{Action: policy.Tool, Tool: tool, Detail: request.Detail})
}

// permit applies a verdict on something that a session has asked Houle itself to do.
func (c *Control) permit(ctx context.Context, job store.Job, verdict houlev1.Verdict, request policy.Request) error {
	if verdict == policy.Deny {
		return rpc.Forbidden("%s", request.Denial())
	} else if verdict != policy.Ask {
		return nil
	}
	answer, err := c.ask(ctx, job.ID, &houlev1.Question{
		Id: ids.New("question"), Kind: houlev1.QuestionKind_QUESTION_KIND_PERMISSION, Title: request.Wish(), Detail: request.Detail,
	}, request.Scope())
	if err != nil || answer.Allow {
		return err
	}
	return rpc.Forbidden("%s", policy.Refusal(answer))
}
