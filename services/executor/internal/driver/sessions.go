package driver

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/crashpoint"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/screening"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// followSessions brings each attempt up to date with its job.
func (d *driver) followSessions(ctx context.Context, view *runs.View) (*runs.View, error) {
	if !d.swept {
		// Checks that an earlier driver asked for have nobody waiting for them.
		if _, err := d.stopJobs(ctx, view.Sessions()); err != nil {
			return nil, err
		}
		d.swept = true
	}
	var edits []func(*store.Change)
	for _, attempt := range view.Attempts {
		if view.Task(attempt.TaskKey) == nil && (attempt.State == runs.Working || attempt.State == runs.Queued) {
			edits = append(edits, func(change *store.Change) {
				runs.Withdraw(change.Attempt(attempt.Id), "The task was removed from the plan.")
			})
		}
		if attempt.Unsaved && runs.Last(view.AttemptsAt(attempt.TaskKey)) == attempt {
			work, err := d.Hubs.Of(view.ProjectId).SavedWork(ctx, attempt.JobId)
			if err != nil {
				return nil, err
			} else if work != "" {
				edits = append(edits, func(change *store.Change) {
					change.Attempt(attempt.Id).Work, change.Attempt(attempt.Id).Unsaved = work, false
				})
			}
		}
	}
	jobs, err := d.jobsOf(ctx, view.Sessions())
	if err != nil {
		return nil, err
	}
	for _, attempt := range view.Sessions() {
		edit, err := d.follow(ctx, view, attempt, jobs[attempt.JobId])
		if err != nil {
			return nil, err
		} else if edit != nil {
			edits = append(edits, edit)
		}
	}
	if len(edits) == 0 {
		return view, nil
	}
	record, err := d.Store.Change(ctx, d.runID, func(change *store.Change) error {
		for _, edit := range edits {
			edit(change)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The tip may have moved since the run was read, and the ref moves before anyone hears of that.
	view = runs.NewView(record, view.Plan)
	return view, d.moveRef(ctx, view)
}

func (d *driver) jobsOf(ctx context.Context, attempts []*houlev1.Attempt) (map[string]*houlev1.Job, error) {
	if len(attempts) == 0 {
		return nil, nil
	}
	request, jobs := &houlev1.ListJobsRequest{}, map[string]*houlev1.Job{}
	for _, attempt := range attempts {
		request.JobIds = append(request.JobIds, attempt.JobId)
	}
	listed, err := d.Jobs.ListJobs(ctx, request)
	for _, job := range listed.GetJobs() {
		jobs[job.Id] = job
	}
	return jobs, err
}

// follow returns the edit that a job's state calls for, if any.
func (d *driver) follow(ctx context.Context, view *runs.View, attempt *houlev1.Attempt, job *houlev1.Job) (func(*store.Change), error) {
	if job == nil && attempt.State == runs.Stopping {
		return func(change *store.Change) { endSession(change, view, attempt.Id, &houlev1.JobResult{}) }, nil
	}
	if job != nil && job.State != houlev1.JobState_JOB_STATE_ENDED {
		if proto.Equal(job.Usage, attempt.Usage) && job.Waiting == attempt.Waiting {
			return nil, nil
		}
		return func(change *store.Change) {
			change.Attempt(attempt.Id).Usage, change.Attempt(attempt.Id).Waiting = job.Usage, job.Waiting
		}, nil
	}
	session, err := d.Store.Session(ctx, attempt.Id)
	if err != nil {
		return nil, err
	}
	if job == nil { // a crash came between storing the attempt and asking for its job
		return nil, d.startJob(ctx, view, attempt, session)
	}
	crashpoint.Reach("session-ended")
	if err := d.Jobs.Collect(ctx, job.Id); err != nil {
		return nil, err
	}
	crashpoint.Reach("collected")
	result, profile := job.Result, limitKey(session.Agent, attempt.Agent)
	result.Answer, result.Error = screening.Redact(ctx, result.Answer), screening.Redact(ctx, result.Error)
	return func(change *store.Change) {
		change.Attempt(attempt.Id).Usage = job.Usage
		endSession(change, view, attempt.Id, result)
		switch result.Outcome {
		case houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT, houlev1.JobOutcome_JOB_OUTCOME_OVERLOADED:
			change.HitLimit(profile, result.ResetsAt.AsTime(), text.Head(text.Line(result.Error), 300))
		case houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED:
			change.LiftLimit(profile)
		}
	}, nil
}

func endSession(change *store.Change, view *runs.View, attemptID string, result *houlev1.JobResult) {
	attempt := change.Attempt(attemptID)
	change.EndSession(attempt, result, time.Now())
	change.AnnounceIfFailed(attempt, view.Task(attempt.TaskKey))
}

func (d *driver) stopSessions(ctx context.Context, attempts []*houlev1.Attempt) error {
	for _, attempt := range attempts {
		if _, err := d.Jobs.StopJob(ctx, &houlev1.StopJobRequest{JobId: attempt.JobId}); err != nil && !isRefusal(err) {
			return err
		}
	}
	return nil
}

// stopJobs stops the run's live jobs, apart from the sessions to keep, and says how many those were.
func (d *driver) stopJobs(ctx context.Context, keep []*houlev1.Attempt) (stopped int, err error) {
	live, err := d.Jobs.ListJobs(ctx, &houlev1.ListJobsRequest{RunId: d.runID, Live: true})
	for _, job := range live.GetJobs() {
		if err == nil && !slices.ContainsFunc(keep, func(a *houlev1.Attempt) bool { return a.JobId == job.Id }) {
			_, err = d.Jobs.StopJob(ctx, &houlev1.StopJobRequest{JobId: job.Id})
			stopped++
		}
	}
	return stopped, err
}
