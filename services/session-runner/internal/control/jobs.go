package control

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/telemetry"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/queue"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

const (
	queued  = "queued"
	running = "running"
	ended   = "ended"
)

func (c *Control) StartJob(ctx context.Context, request *houlev1.StartJobRequest) (*houlev1.Job, error) {
	if err := checkSpec(request.JobId, request.Spec); err != nil {
		return nil, err
	}
	var job store.Job
	row := store.JobCreateParams{ID: request.JobId, Adapter: c.needs(ctx, request.Spec)}
	err := c.transact(ctx, func(tx tx) (err error) {
		job, err = tx.enqueue(ctx, row, request.Spec)
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		job, err = c.db.JobGet(ctx, request.JobId)
	}
	return jobMessage(job), err
}

// checkSpec refuses what would be unsafe in a path or among git's arguments.
func checkSpec(jobID string, spec *houlev1.JobSpec) error {
	for _, id := range []string{jobID, spec.ProjectId} {
		if !filepath.IsLocal(id) || filepath.Base(id) != id {
			return rpc.Invalid("%q cannot be an id.", id)
		}
	}
	workspace := spec.GetWorkspace()
	if workspace.GetInCheckout() {
		if !filepath.IsAbs(workspace.Checkout) || spec.GetSession() == nil {
			return rpc.Invalid("Only a session works in a checkout, which it names by its absolute path.")
		}
		return nil
	}
	if commit := workspace.GetCommit(); len(commit) != 40 && len(commit) != 64 || strings.Trim(commit, "0123456789abcdef") != "" || workspace.Hub == "" {
		return rpc.Invalid("A job needs a hub and the full hash of a commit in it.")
	}
	for _, check := range slices.Concat(workspace.Setup, spec.GetChecks().GetChecks()) {
		if !filepath.IsLocal(cmp.Or(check.Dir, ".")) {
			return rpc.Invalid("The folder %q of the command %q lies outside the repository.", check.Dir, check.Command)
		}
	}
	for _, file := range workspace.Copies {
		// Within .git, one folder is Houle's own, for the hooks that judge a commit.
		if top, rest, _ := strings.Cut(filepath.Clean(file.Path), "/"); !filepath.IsLocal(file.Path) || strings.EqualFold(top, ".git") && !strings.HasPrefix(rest, "houle/") {
			return rpc.Invalid("%q cannot be copied into a workspace: name a file inside the repository.", file.Path)
		}
	}
	return nil
}

// enqueue queues a job, of which row has the id, and the conversation or the host if it has one.
func (tx tx) enqueue(ctx context.Context, row store.JobCreateParams, spec *houlev1.JobSpec) (store.Job, error) {
	lane := houlev1.Lane_LANE_SESSIONS
	switch {
	case row.HostID != "":
		lane = houlev1.Lane_LANE_GUESTS
	case spec.GetChecks() != nil:
		lane = houlev1.Lane_LANE_CHECKS
	case spec.Workspace.InCheckout:
		lane = houlev1.Lane_LANE_ATTENDED
	}
	row.ProjectID, row.RunID, row.PlanID, row.TaskKey = spec.ProjectId, spec.RunId, spec.PlanId, spec.TaskKey
	row.Agent, row.Resumes, row.Transcript = spec.GetSession().GetAgent().GetName(), spec.GetSession().GetResumeJobId(), cmp.Or(row.Transcript, row.ID)
	row.Lane, row.Priority = int32(lane), int32(cmp.Or(spec.Priority, houlev1.Priority_PRIORITY_NORMAL))
	row.Spec, row.Trace = tx.c.vault.Seal(row.ID, store.Encode(spec)), telemetry.Parent(ctx)
	job, err := tx.JobCreate(ctx, row)
	if err == nil && row.Resumes != "" {
		err = tx.handOnTasks(ctx, row.Resumes, job.ID)
	}
	if err != nil {
		return job, err
	} else if row.HostID == "" {
		return job, tx.Send(ctx, queue.Subject(lane), []byte(job.ID))
	}
	guest := &houlev1.Guest{JobId: job.ID, Task: spec.GetSession().Mode == houlev1.SessionMode_SESSION_MODE_BACKGROUND}
	return job, tx.order(ctx, row.HostID, &houlev1.Order{Kind: &houlev1.Order_Guest{Guest: guest}})
}

func (c *Control) ListJobs(ctx context.Context, request *houlev1.ListJobsRequest) (*houlev1.ListJobsResponse, error) {
	var jobs []store.Job
	var err error
	switch {
	case len(request.JobIds) > 0:
		jobs, err = c.db.JobsByID(ctx, request.JobIds)
	case request.Live:
		jobs, err = c.db.JobsLive(ctx)
	case request.RunId != "":
		jobs, err = c.db.JobsOfRun(ctx, request.RunId)
	default:
		jobs, err = c.db.JobsLatest(ctx)
	}
	response := &houlev1.ListJobsResponse{}
	for _, job := range jobs {
		// A guest is its host's business, not the run's.
		if (request.RunId == "" || job.RunID == request.RunId && job.HostID == "") && (!request.Live || job.State != ended) {
			response.Jobs = append(response.Jobs, jobMessage(job))
		}
	}
	return response, err
}

func (c *Control) StopJob(ctx context.Context, request *houlev1.StopJobRequest) (reply *houlev1.Job, err error) {
	defer c.orders.ring(request.JobId)
	err = c.changeJob(ctx, request.JobId, func(tx tx, job store.Job) (err error) {
		switch job.State {
		case queued:
			job, err = tx.end(ctx, job.ID, &houlev1.JobResult{Outcome: houlev1.JobOutcome_JOB_OUTCOME_STOPPED, Error: "It was stopped before it started."})
		case running:
			job, err = tx.JobAskToStop(ctx, job.ID)
			tx.show(job)
		}
		reply = jobMessage(job)
		return err
	})
	return reply, err
}

// end is the one way that a job ends. The messages that it never took in bounce.
func (tx tx) end(ctx context.Context, id string, result *houlev1.JobResult) (store.Job, error) {
	if err := tx.settleCheckpoint(ctx, id, result); err != nil {
		return store.Job{}, err
	}
	orders, err := tx.OrdersDrop(ctx, id)
	if err != nil {
		return store.Job{}, err
	}
	var entries []*houlev1.TranscriptEntry
	for _, body := range orders {
		// News of a background task waits for whichever session goes on from this one.
		if order := store.Decode[houlev1.Order](body); order.GetMessage() != nil && order.EndedTask == "" {
			entries = append(entries, bounce(order.GetMessage()))
		}
	}
	if outcome := result.Outcome; outcome == houlev1.JobOutcome_JOB_OUTCOME_STOPPED || outcome == houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED {
		entries = append(entries, entry(houlev1.EntryKind_ENTRY_KIND_NOTICE, result.Error))
	} else if result.Error != "" {
		entries = append(entries, entry(houlev1.EntryKind_ENTRY_KIND_ERROR, result.Error))
	}
	job, err := tx.JobEnd(ctx, store.Encode(result), id)
	if err != nil {
		return job, err
	}
	tx.then(func() { tx.c.live.forget(id) })
	if err := tx.addEntries(ctx, job.Transcript, entries...); err != nil {
		return job, err
	}
	if job.Lane != int32(houlev1.Lane_LANE_CHECKS) {
		for _, follow := range []func(context.Context, store.Job, *houlev1.JobResult) error{tx.endGuests, tx.endQuestions, tx.endDelegation, tx.endTasks, tx.endConversation} {
			if err := follow(ctx, job, result); err != nil {
				return job, err
			}
		}
	}
	return job, tx.announce(ctx, job)
}

// endGuests ends those that no worker has claimed. The others end with their host, on its worker.
func (tx tx) endGuests(ctx context.Context, host store.Job, _ *houlev1.JobResult) error {
	guests, err := tx.JobGuestsQueued(ctx, host.ID)
	for _, id := range guests {
		if err == nil {
			_, err = tx.end(ctx, id, &houlev1.JobResult{Outcome: houlev1.JobOutcome_JOB_OUTCOME_STOPPED, Error: "The session that asked for it ended first."})
		}
	}
	return err
}

// show wakes whoever follows a job's state.
func (tx tx) show(job store.Job) {
	if tx.ring(job.ID, job.Transcript, job.ProjectID); job.Agent != "" {
		tx.touch(job.ProjectID, houlev1.Topic_TOPIC_AGENT, job.Agent)
	}
}

func (tx tx) announce(ctx context.Context, job store.Job) error {
	tx.show(job)
	return tx.Emit(ctx, &houlev1.Event{ProjectId: job.ProjectID, Kind: &houlev1.Event_JobChanged{
		JobChanged: &houlev1.JobChanged{JobId: job.ID, RunId: job.RunID, State: stateOf(job)},
	}})
}

func (c *Control) AuthenticateSession(ctx context.Context, request *houlev1.AuthenticateSessionRequest) (*houlev1.Caller, error) {
	job, err := c.db.JobByToken(ctx, hash(request.Token))
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, rpc.Unauthenticated("The token is wrong, or its session has ended.")
	}
	c.live.change(job.ID, func(live *liveJob) { live.called = true })
	return &houlev1.Caller{
		Name: cmp.Or(job.Agent, "agent"), Role: houlev1.Role_ROLE_MEMBER, Agent: true,
		ProjectId: job.ProjectID, JobId: job.ID, RunId: job.RunID, PlanId: job.PlanID, TaskKey: job.TaskKey,
	}, err
}

func jobNotFound(err error, id string) error {
	return rpc.OrNotFound(err, "There is no job %s.", text.Head(id, 100))
}

func stateOf(job store.Job) houlev1.JobState {
	return houlev1.JobState(houlev1.JobState_value["JOB_STATE_"+strings.ToUpper(job.State)])
}

func jobMessage(job store.Job) *houlev1.Job {
	return &houlev1.Job{
		Id: job.ID, ProjectId: job.ProjectID, RunId: job.RunID, TaskKey: job.TaskKey, State: stateOf(job), Worker: job.WorkerName, Waiting: job.Waiting,
		Result: store.Decode[houlev1.JobResult](job.Result), Usage: store.Decode[houlev1.Usage](job.Usage),
		CreatedAt: timestamp(&job.CreatedAt), StartedAt: timestamp(job.StartedAt), EndedAt: timestamp(job.EndedAt),
	}
}
