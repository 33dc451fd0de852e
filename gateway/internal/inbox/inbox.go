// Package inbox merges what each service is waiting on a person for. It stores nothing: an item leaves when its
// cause does.
package inbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const mostItems = 200

type items = []*houlev1.InboxItem

// List asks every service at once. One that doesn't answer is named, and hides nobody else's items.
func List(ctx context.Context, services grpc.ClientConnInterface, projectID string) (*houlev1.ListInboxResponse, error) {
	if _, err := houlev1.NewPlannerServiceClient(services).GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: projectID}); err != nil {
		return nil, err
	}
	from := sources{services, projectID}
	inbox := &houlev1.ListInboxResponse{}
	var merging sync.Mutex
	var asking sync.WaitGroup
	for name, ask := range map[string]func(context.Context) (items, error){
		"Plans": from.plans, "Runs": from.runs, "Schedules": from.schedules, "Questions": from.questions,
	} {
		asking.Go(func() {
			found, err := ask(ctx)
			merging.Lock()
			defer merging.Unlock()
			if inbox.Items = append(inbox.Items, found...); err != nil {
				inbox.Problems = append(inbox.Problems, name+": "+rpc.Message(err))
			}
		})
	}
	asking.Wait()
	slices.Sort(inbox.Problems)
	slices.SortFunc(inbox.Items, func(a, b *houlev1.InboxItem) int {
		return cmp.Or(a.Since.AsTime().Compare(b.Since.AsTime()), cmp.Compare(a.Id, b.Id))
	})
	inbox.Total, inbox.Items = int32(len(inbox.Items)), inbox.Items[:min(len(inbox.Items), mostItems)]
	for _, item := range inbox.Items {
		item.Detail = text.Head(item.Detail, 2000)
	}
	return inbox, nil
}

type sources struct {
	services  grpc.ClientConnInterface
	projectID string
}

func (s sources) plansIn(ctx context.Context, statuses ...houlev1.PlanStatus) ([]*houlev1.Plan, error) {
	return rpc.AllPages(func(token string) ([]*houlev1.Plan, string, error) {
		page, err := houlev1.NewPlannerServiceClient(s.services).ListPlans(ctx, &houlev1.ListPlansRequest{ProjectId: s.projectID, Statuses: statuses, PageSize: 1000, PageToken: token})
		return page.GetPlans(), page.GetNextPageToken(), err
	})
}

func (s sources) plans(ctx context.Context) (found items, err error) {
	plans, err := s.plansIn(ctx, houlev1.PlanStatus_PLAN_STATUS_OPEN)
	for _, plan := range plans {
		if !plan.Approved && plan.FinishedCount < plan.TaskCount {
			found = append(found, &houlev1.InboxItem{
				Id: plan.Id, Kind: houlev1.InboxKind_INBOX_KIND_PLAN, Title: plan.Title, Detail: plan.Goal,
				From: plan.CreatedBy, Since: plan.UpdatedAt, PlanId: plan.Id,
			})
		}
	}
	return found, err
}

// runs looks only at the latest run of each plan, so running a plan again or closing it clears its items.
func (s sources) runs(ctx context.Context) (found items, err error) {
	plans, err := s.plansIn(ctx, houlev1.PlanStatus_PLAN_STATUS_RUNNING, houlev1.PlanStatus_PLAN_STATUS_FAILED)
	for _, plan := range plans {
		run, err := houlev1.NewExecutorServiceClient(s.services).GetRun(ctx, &houlev1.GetRunRequest{ProjectId: s.projectID, RunId: plan.RunId})
		if err != nil {
			return found, err
		}
		found = append(found, ofRun(run)...)
	}
	return found, err
}

func ofRun(run *houlev1.Run) (found items) {
	for _, task := range run.Tasks {
		if task.Status == houlev1.TaskStatus_TASK_STATUS_FAILED {
			found = append(found, &houlev1.InboxItem{
				Id: fmt.Sprint(run.Id, "/", task.Key, "/", task.Attempts), Kind: houlev1.InboxKind_INBOX_KIND_FAILED_TASK,
				Title: task.Title, Detail: task.Reason, Since: task.EndedAt, PlanId: run.PlanId, RunId: run.Id, TaskKey: task.Key,
			})
		}
	}
	if len(run.Transitions) == 0 {
		return found
	}
	last, kind := run.Transitions[len(run.Transitions)-1], houlev1.InboxKind_INBOX_KIND_STOPPED_RUN
	switch last.Trigger {
	case houlev1.Trigger_TRIGGER_PAUSE, houlev1.Trigger_TRIGGER_PAUSE_NOW, houlev1.Trigger_TRIGGER_TASKS_FAILED:
		return found
	case houlev1.Trigger_TRIGGER_BUDGET_REACHED:
		kind = houlev1.InboxKind_INBOX_KIND_BUDGET
	}
	if run.State != houlev1.RunState_RUN_STATE_PAUSED && run.State != houlev1.RunState_RUN_STATE_FAILED {
		return found
	}
	return append(found, &houlev1.InboxItem{
		Id: fmt.Sprint(run.Id, "/", len(run.Transitions)), Kind: kind, Title: run.Title, Detail: run.Reason, Since: last.At, PlanId: run.PlanId, RunId: run.Id,
	})
}

func (s sources) schedules(ctx context.Context) (found items, err error) {
	pending, err := rpc.AllPages(func(token string) ([]*houlev1.Schedule, string, error) {
		page, err := houlev1.NewSchedulerServiceClient(s.services).ListSchedules(ctx,
			&houlev1.ListSchedulesRequest{ProjectId: s.projectID, Status: houlev1.ScheduleStatus_SCHEDULE_STATUS_PENDING_APPROVAL, PageToken: token})
		return page.GetSchedules(), page.GetNextPageToken(), err
	})
	for _, schedule := range pending {
		found = append(found, &houlev1.InboxItem{
			Id: fmt.Sprint(schedule.Id, "/", schedule.Revision), Kind: houlev1.InboxKind_INBOX_KIND_SCHEDULE, Title: schedule.Name,
			Detail: schedule.When, From: schedule.UpdatedBy, Since: schedule.UpdatedAt, ScheduleId: schedule.Id,
		})
	}
	return found, err
}

func (s sources) questions(ctx context.Context) (found items, err error) {
	asked, err := houlev1.NewConversationServiceClient(s.services).ListQuestions(ctx, &houlev1.ListQuestionsRequest{ProjectId: s.projectID})
	for _, question := range asked.GetQuestions() {
		kind := houlev1.InboxKind_INBOX_KIND_QUESTION
		if question.Kind == houlev1.QuestionKind_QUESTION_KIND_PERMISSION {
			kind = houlev1.InboxKind_INBOX_KIND_PERMISSION
		}
		found = append(found, &houlev1.InboxItem{
			Id: question.Id, Kind: kind, Title: question.Title, Detail: question.Detail, From: question.Agent, Since: question.AskedAt,
			RunId: question.RunId, TaskKey: question.TaskKey, Question: question,
		})
	}
	return found, err
}
