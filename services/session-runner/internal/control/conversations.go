package control

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

const (
	chat     = houlev1.ConversationKind_CONVERSATION_KIND_CHAT
	terminal = houlev1.ConversationKind_CONVERSATION_KIND_TERMINAL
	// startPatience is how long opening a conversation waits to see whether its agent starts, and stopPatience how
	// long stopping one waits, which is more than a silent worker's lease.
	startPatience, stopPatience = time.Minute, 2 * time.Minute
	// forever is the patience of a wait that only its caller's leaving ends.
	forever = 100 * 365 * 24 * time.Hour
)

// conversation is one with its latest job.
type conversation = store.ConversationsListRow

// addressed is any request about one conversation.
type addressed interface {
	GetProjectId() string
	GetAgent() string
}

func (c *Control) conversation(ctx context.Context, request addressed) (conversation, error) {
	rows, err := c.db.ConversationsList(ctx, request.GetProjectId(), request.GetAgent())
	if err != nil || len(rows) == 0 {
		return conversation{}, cmp.Or(err, rpc.NotFound("%s has no conversation in this project. `houle chat %[1]s` starts one.", text.Head(request.GetAgent(), 100)))
	}
	return rows[0], nil
}

func (c *Control) lockConversation(request addressed) (unlock func()) {
	return c.conversations.Lock(request.GetProjectId() + "/" + request.GetAgent())
}

func isOpen(row conversation) bool {
	return row.Job.ID != "" && row.Job.State != ended && !row.Job.Stopping
}

func conversationMessage(row conversation) *houlev1.Conversation {
	job, result := row.Job, store.Decode[houlev1.JobResult](row.Job.Result)
	message := &houlev1.Conversation{
		ProjectId: job.ProjectID, Agent: row.Conversation.Agent, Kind: houlev1.ConversationKind(row.Conversation.Kind), JobId: job.ID,
		Waiting: job.Waiting, Draft: store.Decode[houlev1.Draft](row.Conversation.Draft), Usage: store.Decode[houlev1.Usage](job.Usage),
		StartedAt: timestamp(&job.CreatedAt), State: houlev1.ConversationState_CONVERSATION_STATE_STOPPED,
	}
	switch outcome := result.GetOutcome(); {
	case isOpen(row):
		message.State, message.Working = houlev1.ConversationState_CONVERSATION_STATE_RUNNING, message.Kind == chat && (job.Working || row.Ordered)
	case job.State != ended:
		message.State = houlev1.ConversationState_CONVERSATION_STATE_STOPPING
	case outcome == houlev1.JobOutcome_JOB_OUTCOME_STOPPED:
	case !job.Began && outcome != houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED:
		message.State, message.Error = houlev1.ConversationState_CONVERSATION_STATE_FAILED_TO_START, result.GetError()
	default:
		message.Error = result.GetError()
	}
	return message
}

func (c *Control) GetConversation(ctx context.Context, request *houlev1.ConversationRequest) (*houlev1.Conversation, error) {
	return c.describe(ctx, request)
}

func (c *Control) describe(ctx context.Context, request addressed) (*houlev1.Conversation, error) {
	row, err := c.conversation(ctx, request)
	return conversationMessage(row), err
}

func (c *Control) ListConversations(ctx context.Context, request *houlev1.ListConversationsRequest) (*houlev1.ListConversationsResponse, error) {
	rows, err := c.db.ConversationsList(ctx, request.ProjectId, "")
	response := &houlev1.ListConversationsResponse{}
	for _, row := range rows {
		response.Conversations = append(response.Conversations, conversationMessage(row))
	}
	return response, err
}

func (c *Control) StartConversation(ctx context.Context, request *houlev1.StartConversationRequest) (*houlev1.Conversation, error) {
	address := &houlev1.ConversationRequest{ProjectId: request.Spec.ProjectId, Agent: request.Spec.GetSession().GetAgent().GetName()}
	if err := checkSpec("job", request.Spec); err != nil || address.Agent == "" {
		return nil, cmp.Or(err, rpc.Invalid("A conversation is with a named agent."))
	}
	unlock := c.lockConversation(address)
	row, err := c.conversation(ctx, address)
	if status.Code(err) == codes.NotFound {
		row.Conversation, err = store.Conversation{ID: ids.New("conversation"), ProjectID: address.ProjectId, Agent: address.Agent}, nil
	}
	if err == nil && (request.Fresh || !isOpen(row) || row.Conversation.Kind != int32(request.Kind)) {
		err = c.restart(ctx, row, request)
	}
	if unlock(); err != nil {
		return nil, err
	}
	err = c.changes.await(ctx, row.Conversation.ID, startPatience, func() (bool, error) {
		row, err = c.conversation(ctx, address)
		return row.Job.Began || !isOpen(row), err
	})
	return conversationMessage(row), err
}

// restart replaces a conversation's session, which is left alone if the new one could not start.
func (c *Control) restart(ctx context.Context, row conversation, request *houlev1.StartConversationRequest) error {
	spec := request.Spec
	spec.EnvironmentId = cmp.Or(spec.EnvironmentId, c.ownEnvironment(ctx, store.Decode[houlev1.JobSpec](row.Conversation.Spec).GetEnvironmentId()))
	member, _, err := c.vet(ctx, spec.ProjectId, spec.GetSession().Agent, spec.EnvironmentId)
	switch {
	case err != nil:
		return err
	case request.Kind == chat && !member.Agent.CanChat:
		return rpc.Refused("%s is a plain command, so it cannot chat. To run it in a terminal: houle term %[1]s", member.Agent.Name)
	case request.Kind == terminal && !member.Agent.HasTerminal:
		return rpc.Refused("%s has no interface of its own. To talk to it: houle chat %[1]s", member.Agent.Name)
	}
	if err := c.stopAndAwait(ctx, row.Job); err != nil {
		return err
	}
	if row.Conversation.Kind, spec.GetSession().Mode = int32(request.Kind), houlev1.SessionMode_SESSION_MODE_CHAT; request.Kind == terminal {
		spec.GetSession().Mode = houlev1.SessionMode_SESSION_MODE_TERMINAL
	}
	return c.transact(ctx, func(tx tx) error {
		if request.Fresh && row.Job.ID != "" {
			row.Conversation.JobID = ""
			if err := tx.addEntries(ctx, row.Conversation.ID, entry(houlev1.EntryKind_ENTRY_KIND_NOTICE, "A fresh start: the agent remembers nothing above this.")); err != nil {
				return err
			}
		}
		return tx.continueConversation(ctx, row.Conversation, spec)
	})
}

// continueConversation queues a conversation's next session.
func (tx tx) continueConversation(ctx context.Context, stored store.Conversation, spec *houlev1.JobSpec) error {
	spec.GetSession().ResumeJobId = stored.JobID
	job, err := tx.enqueue(ctx, store.JobCreateParams{ID: ids.New("job"), Transcript: stored.ID}, spec)
	if err != nil {
		return err
	}
	tx.show(job)
	return tx.ConversationPut(ctx, store.ConversationPutParams{
		ID: stored.ID, ProjectID: stored.ProjectID, Agent: stored.Agent, Kind: stored.Kind, JobID: job.ID, Spec: store.Encode(spec),
	})
}

// endConversation starts a chat again if a restart of Houle kept it from hearing how its background tasks ended.
func (tx tx) endConversation(ctx context.Context, job store.Job, result *houlev1.JobResult) error {
	if job.Transcript == job.ID || job.Stopping || result.Outcome != houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED {
		return nil
	}
	if owed, err := tx.TasksOwedTo(ctx, job.ID); err != nil || owed == 0 {
		return err
	}
	rows, err := tx.ConversationsList(ctx, job.ProjectID, job.Agent)
	if err != nil || len(rows) == 0 || rows[0].Conversation.Kind != int32(chat) {
		return err
	}
	return tx.continueConversation(ctx, rows[0].Conversation, store.Decode[houlev1.JobSpec](rows[0].Conversation.Spec))
}

// stopAndAwait returns once a job's processes have gone.
func (c *Control) stopAndAwait(ctx context.Context, job store.Job) (err error) {
	if job.ID == "" || job.State == ended {
		return nil
	}
	if _, err := c.StopJob(ctx, &houlev1.StopJobRequest{JobId: job.ID}); err != nil {
		return err
	}
	id := job.ID
	if err := c.changes.await(ctx, id, stopPatience, func() (bool, error) {
		job, err = c.db.JobGet(ctx, id)
		return job.State == ended, err
	}); err != nil || job.State == ended {
		return err
	}
	return rpc.Refused("The session has been told to stop, and its worker has yet to answer. Try again in a moment.")
}

func (c *Control) StopConversation(ctx context.Context, request *houlev1.ConversationRequest) (*houlev1.Conversation, error) {
	defer c.lockConversation(request)()
	return c.stopConversation(ctx, request)
}

func (c *Control) stopConversation(ctx context.Context, request addressed) (*houlev1.Conversation, error) {
	row, err := c.conversation(ctx, request)
	if err == nil {
		err = c.stopAndAwait(ctx, row.Job)
	}
	if err != nil {
		return nil, err
	}
	return c.describe(ctx, request)
}

// dismiss stops the conversation of an agent that has been replaced or removed, if it has one.
func (c *Control) dismiss(ctx context.Context, projectID, agent string) error {
	_, err := c.StopConversation(ctx, &houlev1.ConversationRequest{ProjectId: projectID, Agent: agent})
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

func (c *Control) DeleteConversation(ctx context.Context, request *houlev1.ConversationRequest) (*houlev1.Conversation, error) {
	defer c.lockConversation(request)()
	stopped, err := c.stopConversation(ctx, request)
	if err != nil {
		return nil, err
	}
	return stopped, c.changeJob(ctx, stopped.JobId, func(tx tx, job store.Job) error {
		tx.show(job)
		c.live.terminals.Delete(job.Transcript)
		return cmp.Or(tx.EntriesDelete(ctx, job.Transcript), tx.ConversationDelete(ctx, job.Transcript))
	})
}
