package firing

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/scheduler/internal/store"
)

const (
	running   = houlev1.FiringState_FIRING_STATE_RUNNING
	succeeded = houlev1.FiringState_FIRING_STATE_SUCCEEDED
	failed    = houlev1.FiringState_FIRING_STATE_FAILED

	// atOnce is how many firings a replica starts or asks about at a time.
	atOnce = 16
)

// Follower has the executor do what firings ask for, and records how each ends.
type Follower struct {
	Queries  *store.Queries
	Executor houlev1.ExecutorServiceClient
	Errands  houlev1.ErrandServiceClient
	Tasks    houlev1.SideJobServiceClient
	// Fired is rung when there are firings to look at.
	Fired Bell
	Touch func(projectID string)
}

// Run follows firings until ctx ends.
func (f Follower) Run(ctx context.Context) error {
	var following sync.WaitGroup
	defer following.Wait()
	slots := make(chan struct{}, atOnce)
	return repeat(ctx, f.Fired, func(ctx context.Context) (float64, error) {
		free := atOnce - len(slots)
		if free == 0 {
			return 60, nil // the first to end rings
		}
		firings, err := f.Queries.FiringTake(ctx, int32(free))
		if err != nil {
			return 0, err
		}
		for _, firing := range firings {
			slots <- struct{}{}
			following.Go(func() {
				defer func() { <-slots; f.Fired.Ring() }()
				if err := f.follow(ctx, firing); err != nil && ctx.Err() == nil {
					slog.Warn("cannot follow a firing; trying again soon", "firing", firing.ID, "error", err)
				}
			})
		}
		return f.Queries.SecondsUntilLook(ctx)
	})
}

// Hear has a firing looked at as soon as its run or job has ended.
func (f Follower) Hear(ctx context.Context, event *houlev1.Event) error {
	work := event.GetRunEnded().GetRunId()
	if job := event.GetJobChanged(); job.GetRunId() == "" && job.GetState() == houlev1.JobState_JOB_STATE_ENDED {
		work = job.JobId
	}
	if work == "" {
		return nil
	}
	hurried, err := f.Queries.FiringHurry(ctx, work)
	if hurried > 0 {
		f.Fired.Ring()
	}
	return err
}

func (f Follower) follow(ctx context.Context, firing store.Firing) error {
	record := store.FiringRecordParams{ID: firing.ID, State: running, RunID: firing.RunID, JobID: firing.JobID, Branch: firing.Branch}
	action := &houlev1.ScheduledAction{}
	err := proto.Unmarshal(firing.Action, action)
	if err == nil && action.GetPlanId() != "" {
		err = f.followRun(ctx, firing, action, &record)
	} else if err == nil {
		err = f.followChore(ctx, firing, action, &record)
	}
	if rpc.IsTransient(err) || ctx.Err() != nil {
		return err
	} else if err != nil {
		record.State, record.Outcome = failed, rpc.Message(err)
	}
	record.Outcome = text.Head(text.Valid(record.Outcome), 10_000)
	if record.State != running || firing.RunID+firing.JobID == "" {
		if _, err := f.Tasks.RecordBackgroundTask(ctx, taskOf(firing, action, record)); err != nil {
			return err
		}
	}
	if err := f.Queries.FiringRecord(ctx, record); err != nil {
		return err
	}
	f.Touch(firing.ProjectID)
	if record.State == running && firing.RunID+firing.JobID == "" {
		// Its end may have been announced before its id was stored, so look once more.
		_, err = f.Queries.FiringHurry(ctx, record.RunID+record.JobID)
		return err
	}
	return f.Queries.FiringForgetDeleted(ctx, firing.ScheduleID)
}

// taskOf returns a firing as it is listed among the project's background tasks.
func taskOf(firing store.Firing, action *houlev1.ScheduledAction, record store.FiringRecordParams) *houlev1.BackgroundTask {
	task := &houlev1.BackgroundTask{
		Id: firing.ID, ProjectId: firing.ProjectID, Name: firing.Name, Command: action.GetCommand(), ScheduleId: firing.ScheduleID,
		Origin: houlev1.BackgroundOrigin_BACKGROUND_ORIGIN_SCHEDULED, JobId: record.JobID, RunId: record.RunID, Branch: record.Branch,
	}
	if firing.Manual {
		task.Origin = houlev1.BackgroundOrigin_BACKGROUND_ORIGIN_MANUAL
	}
	switch record.State {
	case succeeded:
		task.State, task.Output = houlev1.BackgroundState_BACKGROUND_STATE_SUCCEEDED, record.Outcome
	case failed:
		task.State, task.Error = houlev1.BackgroundState_BACKGROUND_STATE_FAILED, record.Outcome
	}
	return task
}

func (f Follower) followRun(ctx context.Context, firing store.Firing, action *houlev1.ScheduledAction, record *store.FiringRecordParams) error {
	// Starting it again only returns it.
	run, err := f.Executor.StartRun(ctx, &houlev1.StartRunRequest{
		ProjectId: firing.ProjectID, PlanId: action.GetPlanId(), Options: action.Options, Fresh: true,
		IdempotencyKey: firing.ID, EnvironmentId: firing.EnvironmentID,
	})
	if err != nil {
		return err
	}
	record.RunID, record.Branch, record.Outcome = run.Id, run.Branch, run.Reason
	if run.EndedAt != nil {
		record.State = ending(run.State == houlev1.RunState_RUN_STATE_COMPLETED)
	}
	return nil
}

func (f Follower) followChore(ctx context.Context, firing store.Firing, action *houlev1.ScheduledAction, record *store.FiringRecordParams) error {
	job := strings.Replace(firing.ID, "task", "job", 1)
	chore, err := f.Errands.RunChore(ctx, &houlev1.RunChoreRequest{
		ProjectId: firing.ProjectID, JobId: job, Name: firing.Name, Action: action, EnvironmentId: firing.EnvironmentID,
	})
	if err != nil {
		return err
	}
	record.JobID, record.Branch, record.Outcome = job, chore.Branch, chore.Outcome
	if chore.Ended {
		record.State = ending(chore.Succeeded)
	}
	return nil
}

func ending(well bool) houlev1.FiringState {
	if well {
		return succeeded
	}
	return failed
}
