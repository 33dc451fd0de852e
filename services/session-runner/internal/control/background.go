package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

const (
	taskRunning = houlev1.BackgroundState_BACKGROUND_STATE_RUNNING
	// maxSessionTasks is how many one session may have at once.
	maxSessionTasks = 10
)

func (c *Control) StartSessionTask(ctx context.Context, request *houlev1.StartBackgroundTaskRequest) (*houlev1.BackgroundTask, error) {
	host, err := c.db.JobGet(ctx, rpc.Caller(ctx).JobId)
	if err != nil {
		return nil, jobNotFound(err, rpc.Caller(ctx).JobId)
	}
	spec, err := c.guestSpec(host, &houlev1.SessionSpec{
		Agent: houlev1.Commanded(request.Command), Mode: houlev1.SessionMode_SESSION_MODE_BACKGROUND, Timeout: request.Timeout,
	})
	if err != nil {
		return nil, err
	}
	rules := policy.Compile(permissionsOf(host), houlev1.Confinement_CONFINEMENT_UNSPECIFIED, policy.Places{}, false)
	if err := c.permit(ctx, host, rules.Rule(policy.Shell), policy.Request{Action: policy.Shell, Detail: request.Command}); err != nil {
		return nil, err
	}
	id := ids.New("task")
	task := &houlev1.BackgroundTask{
		Id: id, JobId: id, ProjectId: host.ProjectID, Name: request.Name, Command: request.Command, State: taskRunning,
		Origin: houlev1.BackgroundOrigin_BACKGROUND_ORIGIN_AGENT, StartedBy: host.Agent, AskerJobId: host.ID, StartedAt: timestamppb.Now(),
	}
	return task, c.enqueueBeside(ctx, host.ID, id, spec, func(tx tx, _ store.Job) error {
		if owed, err := tx.TasksOwedTo(ctx, host.ID); err != nil || owed >= maxSessionTasks {
			return cmp.Or(err, rpc.Refused("This session has %d background tasks already. Wait for one, or cancel it.", owed))
		}
		return tx.putTask(ctx, task)
	})
}

func (tx tx) putTask(ctx context.Context, task *houlev1.BackgroundTask) error {
	if task.State != taskRunning && task.EndedAt == nil {
		task.EndedAt = timestamppb.Now()
	}
	tx.ring(task.Id)
	tx.touch(task.ProjectId, houlev1.Topic_TOPIC_BACKGROUND_TASK, task.Id)
	return tx.TaskPut(ctx, store.TaskPutParams{
		ID: task.Id, ProjectID: task.ProjectId, JobID: task.JobId, Ended: task.State != taskRunning, Wakes: task.AskerJobId, Body: store.Encode(task),
	})
}

func (c *Control) RecordBackgroundTask(ctx context.Context, news *houlev1.BackgroundTask) (task *houlev1.BackgroundTask, err error) {
	err = c.transact(ctx, func(tx tx) error {
		stored, err := tx.TaskGet(ctx, news.Id, news.ProjectId)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		task = cmp.Or(store.Decode[houlev1.BackgroundTask](stored), &houlev1.BackgroundTask{State: taskRunning, StartedAt: timestamppb.Now()})
		if task.State != taskRunning { // its job has said how it ended
			news.State, news.Error, news.Output = task.State, "", ""
		}
		proto.Merge(task, news)
		return tx.putTask(ctx, task)
	})
	if err == nil && task.JobId != "" && task.EndedAt == nil { // its job may have ended before there was a task to tell
		err = c.changeJob(ctx, task.JobId, func(tx tx, job store.Job) error {
			if job.State != ended {
				return nil
			}
			return tx.endTasks(ctx, job, store.Decode[houlev1.JobResult](job.Result))
		})
	}
	return task, err
}

// endTasks records how a background task's job ended, and tells the session that asked for it.
func (tx tx) endTasks(ctx context.Context, job store.Job, result *houlev1.JobResult) error {
	rows, err := tx.TasksOfJob(ctx, job.ID)
	if err != nil || len(rows) == 0 {
		return err
	}
	task := store.Decode[houlev1.BackgroundTask](rows[0].Body)
	if task.Output, err = outputOf(ctx, tx.Queries, job.ID); err != nil {
		return err
	}
	task.ExitCode, task.Output = result.ExitCode, cmp.Or(task.Output, text.Tail(result.Answer, transcript.TailBytes))
	if task.Error = result.Error; task.GetExitCode() != 0 {
		task.Error = fmt.Sprintf("It exited with %d.", task.GetExitCode())
	}
	switch {
	case result.Outcome == houlev1.JobOutcome_JOB_OUTCOME_STOPPED:
		task.State = houlev1.BackgroundState_BACKGROUND_STATE_CANCELLED
	case result.Commit != "": // it ends once the executor has put that on a branch
	case result.Outcome == houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED:
		task.State = houlev1.BackgroundState_BACKGROUND_STATE_SUCCEEDED
	default:
		task.State = houlev1.BackgroundState_BACKGROUND_STATE_FAILED
	}
	if err := tx.putTask(ctx, task); err != nil || rows[0].Wakes == "" {
		return err
	}
	return tx.wake(ctx, rows[0].Wakes, task)
}

// wake orders the news of a task's end. If the session ends without taking it in, the next one is told.
func (tx tx) wake(ctx context.Context, jobID string, task *houlev1.BackgroundTask) error {
	if job, err := tx.JobGet(ctx, jobID); err != nil || job.State == ended {
		return err
	}
	news := strings.TrimSpace(fmt.Sprintf("Your background task %s (%s) has ended: %s. %s", task.Id, task.Name, houlev1.Word(task.State), task.Error))
	if task.Output != "" {
		news += "\n\nIts output ended with:\n" + text.Tail(task.Output, 4000)
	}
	return tx.order(ctx, jobID, &houlev1.Order{EndedTask: task.Id, Kind: &houlev1.Order_Message{Message: &houlev1.SendMessageRequest{Text: news}}})
}

// handOnTasks makes a session the one to tell of the tasks that the session which it continues never heard of.
func (tx tx) handOnTasks(ctx context.Context, earlier, heir string) error {
	rows, err := tx.TasksHandOn(ctx, heir, earlier)
	for _, row := range rows {
		if row.Ended && err == nil {
			err = tx.wake(ctx, heir, store.Decode[houlev1.BackgroundTask](row.Body))
		}
	}
	return err
}

// outputOf returns the end of what a job's command has printed.
func outputOf(ctx context.Context, db *store.Queries, jobID string) (string, error) {
	entries, err := entriesBefore(ctx, db, jobID, 0, pageEntries)
	var output transcript.Tail
	for _, entry := range entries {
		if entry.Kind == houlev1.EntryKind_ENTRY_KIND_OUTPUT {
			_, _ = output.Write([]byte(entry.Text))
		}
	}
	return text.Tail(text.Valid(output.String()), transcript.TailBytes), err
}

func (c *Control) GetBackgroundTask(ctx context.Context, request *houlev1.BackgroundTaskRequest) (task *houlev1.BackgroundTask, err error) {
	err = c.changes.await(ctx, request.TaskId, 20*time.Second, func() (bool, error) {
		stored, err := c.db.TaskGet(ctx, request.TaskId, request.ProjectId)
		task = store.Decode[houlev1.BackgroundTask](stored)
		return !request.Wait || task.GetState() != taskRunning, rpc.OrNotFound(err, "This project has no background task %q. `houle bg list` shows them.", text.Head(request.TaskId, 100))
	})
	if err == nil && task.State == taskRunning && task.JobId != "" {
		task.Output, err = outputOf(ctx, c.db, task.JobId)
	}
	return task, err
}

func (c *Control) ListBackgroundTasks(ctx context.Context, request *houlev1.ListBackgroundTasksRequest) (*houlev1.ListBackgroundTasksResponse, error) {
	before, err := strconv.ParseInt(cmp.Or(request.PageToken, fmt.Sprint(int64(math.MaxInt64))), 10, 64)
	if err != nil {
		return nil, rpc.Invalid("That page token is not one that this list gave.")
	}
	size, response := rpc.PageSize(request.PageSize), &houlev1.ListBackgroundTasksResponse{}
	rows, err := c.db.TasksList(ctx, store.TasksListParams{ProjectID: request.ProjectId, Before: before, Running: request.Running, Most: size + 1})
	rows, response.NextPageToken = rpc.OnePage(rows, size, func(row store.TasksListRow) string { return fmt.Sprint(row.Position) })
	for _, row := range rows {
		task := store.Decode[houlev1.BackgroundTask](row.Body)
		task.Output, task.Command, task.Error = "", text.Head(task.Command, 500), text.Head(task.Error, 500)
		response.Tasks = append(response.Tasks, task)
	}
	return response, err
}
