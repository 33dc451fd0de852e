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
	lane := houlev1.Lane_LANE_SESSIONS
	if request.Spec.GetChecks() != nil {
		lane = houlev1.Lane_LANE_CHECKS
	}
	var job store.Job
	err := c.transact(ctx, func(tx tx) (err error) {
		job, err = c.enqueue(ctx, tx, request.JobId, request.Spec, lane)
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

func (c *Control) enqueue(ctx context.Context, tx tx, id string, spec *houlev1.JobSpec, lane houlev1.Lane) (store.Job, error) {
	job, err := tx.JobCreate(ctx, store.JobCreateParams{
		ID: id, ProjectID: spec.ProjectId, RunID: spec.RunId, PlanID: spec.PlanId, TaskKey: spec.TaskKey, Agent: spec.GetSession().GetAgent().GetName(),
		Lane: int32(lane), Priority: int32(cmp.Or(spec.Priority, houlev1.Priority_PRIORITY_NORMAL)),
		Spec: c.vault.Seal(id, encode(spec)), Trace: telemetry.Parent(ctx),
	})
	if err != nil {
		return job, err
	}
	return job, tx.Send(ctx, queue.Subject(lane), []byte(id))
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
		if (request.RunId == "" || job.RunID == request.RunId) && (!request.Live || job.State != ended) {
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
		if message := decode[houlev1.Order](body).GetMessage(); message != nil {
			entries = append(entries, bounce(message))
		}
	}
	if outcome := result.Outcome; outcome == houlev1.JobOutcome_JOB_OUTCOME_STOPPED || outcome == houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED {
		entries = append(entries, entry(houlev1.EntryKind_ENTRY_KIND_NOTICE, result.Error))
	} else if result.Error != "" {
		entries = append(entries, entry(houlev1.EntryKind_ENTRY_KIND_ERROR, result.Error))
	}
	if err := tx.addEntries(ctx, id, entries...); err != nil {
		return store.Job{}, err
	}
	job, err := tx.JobEnd(ctx, encode(result), id)
	if err != nil {
		return job, err
	}
	return job, tx.announce(ctx, job)
}

func (tx tx) announce(ctx context.Context, job store.Job) error {
	return tx.Emit(ctx, &houlev1.Event{ProjectId: job.ProjectID, Kind: &houlev1.Event_JobChanged{
		JobChanged: &houlev1.JobChanged{JobId: job.ID, RunId: job.RunID, State: stateOf(job)},
	}})
}

func (c *Control) AuthenticateSession(ctx context.Context, request *houlev1.AuthenticateSessionRequest) (*houlev1.Caller, error) {
	job, err := c.db.JobByToken(ctx, hash(request.Token))
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, rpc.Unauthenticated("The token is wrong, or its session has ended.")
	}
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
		Result: decode[houlev1.JobResult](job.Result), Usage: decode[houlev1.Usage](job.Usage),
		CreatedAt: timestamp(&job.CreatedAt), StartedAt: timestamp(job.StartedAt), EndedAt: timestamp(job.EndedAt),
	}
}
