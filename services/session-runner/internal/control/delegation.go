package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

const (
	// maxDepth is how long a chain of requests may be.
	maxDepth = 3
	// idleRequests is how many in a row may find the files unchanged before the breaker trips.
	idleRequests = 6
)

func (c *Control) Delegate(ctx context.Context, request *houlev1.DelegateRequest) (*houlev1.AskAgentResponse, error) {
	caller, spec := rpc.Caller(ctx), request.Spec
	askers, err := c.lineage(ctx, caller.JobId)
	if err != nil {
		return nil, err
	}
	row := store.DelegationAddParams{
		JobID: ids.New("job"), ProjectID: spec.ProjectId, Thread: spec.ProjectId + "/" + caller.Name, Asker: caller.Name, AskerJobID: caller.JobId,
		Agent: spec.GetSession().GetAgent().GetName(), Message: text.Head(text.Valid(request.Message), 2000),
	}
	if len(askers) > 0 {
		// A task's session is one of many that its agent may have at once, so it keeps nobody waiting.
		_, undelegated := c.db.DelegationGet(ctx, caller.JobId)
		row.Thread, row.Occupies = askers[len(askers)-1].Transcript, askers[0].Transcript != askers[0].ID || undelegated == nil
		if spec, err = c.guestSpec(askers[0], spec.GetSession()); err != nil {
			return nil, err
		}
		defer c.hold(caller.JobId)()
	} else if err := checkSpec(row.JobID, spec); err != nil {
		return nil, err
	}
	if _, _, err := c.vet(ctx, spec.ProjectId, spec.GetSession().Agent, spec.EnvironmentId); err != nil {
		return nil, err
	}
	if caller.Agent {
		if err := c.checkBreaker(ctx, row, askers); err != nil {
			return nil, err
		}
	}
	if err := c.admit(ctx, row, askers); err != nil {
		return nil, err
	}

	overdue := rpc.Refused("%s had not answered after %s, so the request is cancelled.", row.Agent, awake.Words(c.askTimeout))
	waiting, cancel := awake.WithTimeout(ctx, c.askTimeout, overdue)
	defer cancel()
	answer, err := c.carryOut(waiting, row, spec)
	if err != nil {
		why := "Its asker stopped waiting."
		if ctx.Err() == nil {
			err = cmp.Or(context.Cause(waiting), err)
			why = rpc.Message(err)
		}
		lasting := context.WithoutCancel(ctx)
		if rpc.IsTransient(c.giveUp(lasting, row.ProjectID, row.JobID, why)) {
			go func() { // left open, it would hold up every later request to its agent
				for awake.Sleep(lasting, time.Second) && rpc.IsTransient(c.giveUp(lasting, row.ProjectID, row.JobID, why)) {
				}
			}()
		}
		return nil, err
	}
	return &houlev1.AskAgentResponse{Answer: answer, JobId: row.JobID}, nil
}

// guestSpec returns the job of a session that works beside a host, in its name.
func (c *Control) guestSpec(host store.Job, session *houlev1.SessionSpec) (*houlev1.JobSpec, error) {
	if host.State != running {
		return nil, rpc.Refused("The session has ended.")
	}
	stored, err := c.unseal(host.ID, host.Spec)
	if err != nil {
		return nil, err
	}
	spec := store.Decode[houlev1.JobSpec](stored)
	spec.Workspace = &houlev1.WorkspaceSpec{Checkout: spec.Workspace.Checkout, InCheckout: spec.Workspace.InCheckout}
	session.Guard, session.Attempt = spec.GetSession().Guard, spec.GetSession().Attempt
	session.ReadOnly, session.MaxCostUsd, session.MaxBilledUsd = spec.GetSession().ReadOnly, nil, nil // its host's budget holds
	spec.Work = &houlev1.JobSpec_Session{Session: session}
	return spec, nil
}

// enqueueBeside queues a job, as a guest if it has a host.
func (c *Control) enqueueBeside(ctx context.Context, hostID, id string, spec *houlev1.JobSpec, also func(tx, store.Job) error) error {
	enqueue := func(tx tx, host store.Job) error {
		if host.State == ended {
			return rpc.Refused("The session has ended.")
		}
		_, err := tx.enqueue(ctx, store.JobCreateParams{ID: id, HostID: hostID}, spec)
		return cmp.Or(err, also(tx, host))
	}
	if hostID == "" {
		return c.transact(ctx, func(tx tx) error { return enqueue(tx, store.Job{}) })
	}
	return c.changeJob(ctx, hostID, enqueue)
}

// checkBreaker refuses a request, and tells a person, if those before it in its thread have changed nothing.
func (c *Control) checkBreaker(ctx context.Context, row store.DelegationAddParams, askers []store.Job) error {
	lately, err := c.db.DelegationsLately(ctx, row.Thread, idleRequests)
	if err != nil || len(lately) < idleRequests || slices.ContainsFunc(lately, func(d store.DelegationsLatelyRow) bool { return d.Fingerprint != lately[0].Fingerprint }) {
		return err
	}
	if len(askers) == 0 {
		askers = []store.Job{{ProjectID: row.ProjectID, Agent: row.Asker}}
	}
	question := &houlev1.Question{
		Id: "question_" + strings.TrimPrefix(lately[0].JobID, "job_"), Kind: houlev1.QuestionKind_QUESTION_KIND_BREAKER, Detail: row.Message,
		Title: fmt.Sprintf("%s keeps asking %s, and %d requests in a row have changed no file. Let them go on?", row.Asker, row.Agent, idleRequests),
	}
	return cmp.Or(
		c.transact(ctx, func(tx tx) error { return tx.putQuestion(ctx, askers[0], askers[len(askers)-1], question, row.Thread) }),
		rpc.Refused("The last %d requests between agents changed no file, so no more are taken until a person allows them. They have been told. Go on by yourself, or finish.", idleRequests),
	)
}

// admit records a request, unless it could never be answered.
func (c *Control) admit(ctx context.Context, row store.DelegationAddParams, askers []store.Job) error {
	var chain []string
	for _, asker := range slices.Backward(askers) {
		chain = append(chain, asker.Agent)
	}
	if slices.Contains(chain, row.Agent) {
		return rpc.Refused("That would be a cycle: %s → %s. Say what you need in your answer instead.", strings.Join(chain, " → "), row.Agent)
	} else if len(chain) > maxDepth {
		return rpc.Refused("Requests go at most %d deep, and this is the chain so far: %s. Do it yourself.", maxDepth, strings.Join(chain, " → "))
	}
	c.asking.Lock()
	defer c.asking.Unlock()
	open, err := c.db.DelegationsOpen(ctx, row.ProjectID)
	if err != nil {
		return err
	}
	if row.Occupies && waitsFor(open, row.Agent, row.Asker) {
		return rpc.Refused("That would be a cycle: %s is itself waiting for %s. Finish your turn first.", row.Agent, row.Asker)
	}
	defer c.bus.Touch(row.ProjectID, houlev1.Topic_TOPIC_AGENT, row.Agent)
	return c.db.DelegationAdd(context.WithoutCancel(ctx), row) // or it might be stored with nobody to settle it
}

// waitsFor says whether an agent cannot be free until another has answered. admit keeps these waits from forming a loop.
func waitsFor(open []store.Delegation, agent, other string) bool {
	return slices.ContainsFunc(open, func(d store.Delegation) bool {
		return d.Occupies && d.Asker == agent && (d.Agent == other || waitsFor(open, d.Agent, other))
	})
}

// carryOut starts the session that answers once its agent is free, and waits for the answer.
func (c *Control) carryOut(ctx context.Context, row store.DelegationAddParams, spec *houlev1.JobSpec) (string, error) {
	err := c.changes.await(ctx, row.ProjectID, forever, func() (bool, error) {
		open, err := c.db.DelegationsOpen(ctx, row.ProjectID)
		if first := slices.IndexFunc(open, func(d store.Delegation) bool { return d.Agent == row.Agent }); err != nil || first >= 0 && open[first].JobID != row.JobID {
			return false, err
		}
		chats, err := c.db.ConversationsList(ctx, row.ProjectID, row.Agent)
		return len(chats) == 0 || !chats[0].Job.Working, err
	})
	if err != nil {
		return "", err
	}
	earlier, err := c.db.DelegationToResume(ctx, row.Thread, row.Agent)
	if err != nil {
		return "", err
	} else if len(earlier) > 0 && row.AskerJobID != "" { // an outsider's name may stand for many conversations
		spec.GetSession().ResumeJobId = earlier[0]
	}
	err = c.enqueueBeside(ctx, row.AskerJobID, row.JobID, spec, func(tx tx, host store.Job) error {
		if host.ID == "" {
			return nil
		}
		return tx.addEntries(ctx, host.Transcript, entry(houlev1.EntryKind_ENTRY_KIND_NOTICE, fmt.Sprintf("Asked %s, in %s: %s", row.Agent, row.JobID, row.Message)))
	})
	var settled store.Delegation
	if err == nil {
		err = c.changes.await(ctx, row.JobID, forever, func() (bool, error) {
			settled, err = c.db.DelegationGet(ctx, row.JobID)
			return settled.Answer.Valid || settled.Error.Valid, err
		})
	}
	if err == nil && settled.Error.Valid {
		err = rpc.Refused("%s could not answer: %s", row.Agent, settled.Error.String)
	}
	return settled.Answer.String, err
}

// giveUp settles a request that nobody waits for any more, and stops its session.
func (c *Control) giveUp(ctx context.Context, projectID, jobID, why string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := c.transact(ctx, func(tx tx) error {
		return tx.settleDelegation(ctx, store.Job{ID: jobID, ProjectID: projectID}, "", why)
	})
	if _, stopping := c.StopJob(ctx, &houlev1.StopJobRequest{JobId: jobID}); status.Code(stopping) != codes.NotFound {
		return errors.Join(err, stopping)
	}
	return err
}

func (tx tx) settleDelegation(ctx context.Context, job store.Job, answer, failure string) error {
	settled, err := tx.DelegationSettle(ctx, answer, failure, job.ID)
	if settled > 0 {
		tx.ring(job.ID, job.ProjectID)
		tx.touch(job.ProjectID, houlev1.Topic_TOPIC_AGENT, job.Agent)
	}
	return err
}

func (tx tx) followDelegation(ctx context.Context, job store.Job, progress *houlev1.Progress) (err error) {
	if progress.Fingerprint != "" && !job.Began {
		err = tx.DelegationFound(ctx, job.ID, progress.Fingerprint)
	}
	if progress.Answer != "" && err == nil {
		err = tx.settleDelegation(ctx, job, progress.Answer, "")
	}
	return err
}

func (tx tx) endDelegation(ctx context.Context, job store.Job, result *houlev1.JobResult) error {
	if result.Outcome == houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED {
		return tx.settleDelegation(ctx, job, cmp.Or(result.Answer, "(It printed nothing.)"), "")
	}
	return tx.settleDelegation(ctx, job, "", fmt.Sprintf("(%s) %s", houlev1.Word(result.Outcome), result.Error))
}

func (c *Control) ListDelegations(ctx context.Context, request *houlev1.ListDelegationsRequest) (*houlev1.ListDelegationsResponse, error) {
	rows, err := c.db.DelegationsList(ctx, request.ProjectId)
	response := &houlev1.ListDelegationsResponse{}
	for _, row := range rows {
		d, state := row.Delegation, stateOf(store.Job{State: cmp.Or(row.State.String, queued)})
		if d.Answer.Valid || d.Error.Valid {
			state = houlev1.JobState_JOB_STATE_ENDED
		}
		response.Delegations = append(response.Delegations, &houlev1.Delegation{
			JobId: d.JobID, Asker: d.Asker, AskerJobId: d.AskerJobID, Agent: d.Agent, Message: d.Message, State: state, AskedAt: timestamp(&d.AskedAt),
			Answer: text.Head(d.Answer.String, 2000), Error: text.Head(d.Error.String, 2000), Usage: store.Decode[houlev1.Usage](row.Usage),
		})
	}
	return response, err
}
