package api

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

func (s *Server) ListReadyTasks(ctx context.Context, request *houlev1.ListReadyTasksRequest) (*houlev1.ListReadyTasksResponse, error) {
	found, err := s.Store.Get(ctx, request.ProjectId, request.PlanId)
	if err != nil {
		return nil, err
	}
	from, err := pageStart(found, request.PageToken)
	reply, room := &houlev1.ListReadyTasksResponse{}, pageBytes
	for place, task := range found.Tasks {
		if !found.Ready(task) {
			continue
		}
		if reply.Total++; place < from || reply.NextPageToken != "" {
			continue
		}
		if room -= proto.Size(task); room < 0 || len(reply.Tasks) == int(rpc.PageSize(request.PageSize)) {
			reply.NextPageToken = task.Key
		} else {
			reply.Tasks = append(reply.Tasks, inWave(task, 1))
		}
	}
	return reply, err
}

func (s *Server) GetTask(ctx context.Context, request *houlev1.TaskRequest) (*houlev1.Task, error) {
	found, err := s.Store.Get(ctx, request.ProjectId, request.PlanId)
	if err != nil {
		return nil, err
	}
	return found.Task(request.TaskKey)
}

func (s *Server) AddTask(ctx context.Context, request *houlev1.AddTaskRequest) (*houlev1.Task, error) {
	return s.editTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) { return draft.Add(request.Task, request.Position) })
}

func (s *Server) UpdateTask(ctx context.Context, request *houlev1.UpdateTaskRequest) (*houlev1.Task, error) {
	return s.editTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) { return draft.UpdateTask(request) })
}

func (s *Server) RemoveTask(ctx context.Context, request *houlev1.RemoveTaskRequest) (*houlev1.Task, error) {
	return s.editTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) { return draft.Remove(request.TaskKey, request.Revision) })
}

func (s *Server) AddStep(ctx context.Context, request *houlev1.AddStepRequest) (*houlev1.Task, error) {
	return s.editTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) { return draft.AddStep(request) })
}

func (s *Server) UpdateStep(ctx context.Context, request *houlev1.UpdateStepRequest) (*houlev1.Task, error) {
	return s.editTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) { return draft.UpdateStep(request) })
}

func (s *Server) RemoveStep(ctx context.Context, request *houlev1.RemoveStepRequest) (*houlev1.Task, error) {
	return s.editTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) { return draft.RemoveStep(request) })
}

func (s *Server) ClaimTask(ctx context.Context, request *houlev1.ClaimTaskRequest) (*houlev1.Task, error) {
	return s.workTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) {
		return draft.Claim(request.TaskKey, rpc.Caller(ctx).Name)
	})
}

func (s *Server) ReleaseTask(ctx context.Context, request *houlev1.TaskRequest) (*houlev1.Task, error) {
	return s.workTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) { return draft.Release(request.TaskKey, rpc.Caller(ctx)) })
}

func (s *Server) CompleteTask(ctx context.Context, request *houlev1.CompleteTaskRequest) (*houlev1.Task, error) {
	return s.workTask(ctx, request, func(draft *plan.Plan) (*houlev1.Task, error) { return draft.Complete(request, rpc.Caller(ctx)) })
}

type taskChange func(*plan.Plan) (*houlev1.Task, error)

func (s *Server) editTask(ctx context.Context, request planRequest, change taskChange) (task *houlev1.Task, err error) {
	_, err = s.edit(ctx, request, func(draft *plan.Plan) (err error) {
		task, err = change(draft)
		return err
	})
	return task, err
}

// workTask changes how far a task has come, which leaves the plan's approval as it is.
func (s *Server) workTask(ctx context.Context, request planRequest, change taskChange) (task *houlev1.Task, err error) {
	if caller := rpc.Caller(ctx); caller.PlanId != "" {
		return nil, rpc.Forbidden("This session was started for other work, so it cannot claim or finish a task.")
	}
	_, err = s.Store.Edit(ctx, request.GetProjectId(), request.GetPlanId(), func(draft *plan.Plan) (err error) {
		task, err = change(draft)
		return err
	})
	return task, err
}
