package api

import (
	"cmp"
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	defaultTaskTimeout = 4 * time.Hour
	// taskKind starts the id of a background task's job, unless a schedule started it.
	taskKind = "task"
)

func (t *Team) StartBackgroundTask(ctx context.Context, request *houlev1.StartBackgroundTaskRequest) (*houlev1.BackgroundTask, error) {
	request.Name = cmp.Or(text.Line(request.Name), text.Head(text.Line(request.Command), 60))
	if request.Timeout = cmp.Or(request.Timeout, durationpb.New(defaultTaskTimeout)); request.Name == "" {
		return nil, rpc.Invalid("The command is empty.")
	}
	caller, id := rpc.Caller(ctx), ids.New(taskKind)
	if caller.JobId != "" {
		return t.SideJobs.StartSessionTask(ctx, request)
	}
	environmentID, err := t.Errands.keepEnvironment(ctx, request.ProjectId, request.Environment, "")
	if err != nil {
		return nil, err
	}
	task := &houlev1.BackgroundTask{
		Id: id, JobId: id, ProjectId: request.ProjectId, Name: request.Name, Command: request.Command, StartedBy: caller.Name,
		Origin: houlev1.BackgroundOrigin_BACKGROUND_ORIGIN_PERSON,
	}
	if caller.Agent {
		task.Origin = houlev1.BackgroundOrigin_BACKGROUND_ORIGIN_AGENT
	}
	chore := choreOf(task)
	chore.EnvironmentId, chore.Action.Options = environmentID, &houlev1.RunOptions{Timeout: request.Timeout}
	if _, err := t.Errands.startChore(ctx, chore); err != nil {
		return nil, err
	}
	return t.SideJobs.RecordBackgroundTask(context.WithoutCancel(ctx), task)
}

func choreOf(task *houlev1.BackgroundTask) *houlev1.RunChoreRequest {
	return &houlev1.RunChoreRequest{
		ProjectId: task.ProjectId, JobId: task.JobId, Name: task.Name, Action: &houlev1.ScheduledAction{Kind: &houlev1.ScheduledAction_Command{Command: task.Command}},
	}
}

// PublishTask ends a background task whose changes have been saved, by putting them on a branch.
func (t *Team) PublishTask(ctx context.Context, event *houlev1.Event) error {
	id := event.GetBundleSaved().GetJobId()
	if !strings.HasPrefix(id, taskKind+"_") {
		return nil
	}
	task, err := t.SideJobs.GetBackgroundTask(ctx, &houlev1.BackgroundTaskRequest{ProjectId: event.ProjectId, TaskId: id})
	if err != nil || task.Branch != "" {
		return err
	}
	news := &houlev1.BackgroundTask{Id: id, ProjectId: task.ProjectId, State: houlev1.BackgroundState_BACKGROUND_STATE_FAILED}
	chore, err := t.Errands.RunChore(ctx, choreOf(task))
	switch news.Branch = chore.GetBranch(); {
	case rpc.IsTransient(err) || ctx.Err() != nil:
		return err
	case err != nil:
		news.Error = "Its changes could not be put on a branch: " + rpc.Message(err)
	case chore.Succeeded:
		news.State = houlev1.BackgroundState_BACKGROUND_STATE_SUCCEEDED
	case task.Error == "":
		news.Error = chore.Outcome
	}
	_, err = t.SideJobs.RecordBackgroundTask(ctx, news)
	return err
}

func (t *Team) CancelBackgroundTask(ctx context.Context, request *houlev1.BackgroundTaskRequest) (*houlev1.BackgroundTask, error) {
	request.Wait = false
	task, err := t.SideJobs.GetBackgroundTask(ctx, request)
	switch caller := rpc.Caller(ctx); {
	case err != nil || task.EndedAt != nil:
		return task, err
	case caller.Agent && (task.AskerJobId != caller.JobId || task.StartedBy != caller.Name):
		return nil, rpc.Forbidden("An agent may cancel only its own background tasks.")
	case task.RunId != "":
		_, err = t.Errands.CancelRun(ctx, &houlev1.GetRunRequest{ProjectId: task.ProjectId, RunId: task.RunId})
	default:
		_, err = t.Errands.Jobs.StopJob(ctx, &houlev1.StopJobRequest{JobId: task.JobId})
	}
	if request.Wait = true; err != nil {
		return nil, err
	}
	return t.SideJobs.GetBackgroundTask(ctx, request)
}
