package api

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
	"github.com/houle-dev/houle/services/planner/internal/planfile"
	"github.com/houle-dev/houle/services/planner/internal/store"
)

func (s *Server) CreatePlan(ctx context.Context, request *houlev1.CreatePlanRequest) (*houlev1.Plan, error) {
	if err := mayEdit(ctx, ""); err != nil {
		return nil, err
	}
	for i, task := range request.Tasks {
		request.Tasks[i] = plan.Definition(task)
	}
	created, err := plan.New(&houlev1.Plan{
		ProjectId: request.ProjectId, Title: request.Title, Goal: request.Goal, Priority: request.Priority,
		Constraints: request.Constraints, Labels: request.Labels,
	}, request.Tasks)
	if err != nil {
		return nil, err
	}
	return firstPage(created, s.Store.Create(ctx, created))
}

func (s *Server) ImportPlan(ctx context.Context, request *houlev1.ImportPlanRequest) (*houlev1.Plan, error) {
	file, tag, err := planfile.Read(cmp.Or(request.FileName, request.Source), request.Content, request.Tag)
	if err != nil {
		return nil, err
	}
	source := cmp.Or(request.Source, request.FileName)
	if source != "" && tag != "" {
		source += "#" + tag
	}
	file.Head.ProjectId = request.ProjectId
	file.ComesFrom(source)
	stored, err := s.Store.Import(ctx, file)
	if err != nil {
		return nil, err
	}
	reply := page(stored, 0, echoedTasks)
	reply.Warnings = stored.Notices
	return reply, nil
}

func (s *Server) ReplacePlan(ctx context.Context, request *houlev1.ReplacePlanRequest) (*houlev1.Plan, error) {
	file, err := planfile.ReadOwn(request.FileName, request.Content)
	if err != nil {
		return nil, err
	}
	replace := func(draft *plan.Plan) error {
		if rpc.Caller(ctx).Agent {
			draft.Head.Answers = request.Answers
			file.AsDraftOf(draft)
		}
		return cmp.Or(draft.At(request.Revision), draft.Replace(file))
	}
	if !request.DryRun {
		return firstPage(s.edit(ctx, request, replace))
	}
	found, err := s.Store.Get(ctx, request.ProjectId, request.PlanId)
	if err != nil {
		return nil, err
	}
	draft := found.Draft()
	return firstPage(draft, replace(draft))
}

func (s *Server) ExportPlan(ctx context.Context, request *houlev1.ExportPlanRequest) (*houlev1.PlanFile, error) {
	found, err := s.Store.Get(ctx, request.ProjectId, request.PlanId)
	if err != nil {
		return nil, err
	}
	content, err := planfile.Write(found, request.Format)
	return &houlev1.PlanFile{Content: content, Revision: found.Head.Revision}, err
}

func (s *Server) GetPlan(ctx context.Context, request *houlev1.GetPlanRequest) (*houlev1.Plan, error) {
	found, err := s.Store.Get(ctx, request.ProjectId, request.PlanId)
	if err != nil {
		return nil, err
	}
	from, err := pageStart(found, request.PageToken)
	if err != nil {
		return nil, err
	}
	return page(found, from, plan.MaxTasks), nil
}

func (s *Server) ListPlans(ctx context.Context, request *houlev1.ListPlansRequest) (*houlev1.ListPlansResponse, error) {
	skip, err := strconv.ParseUint(cmp.Or(request.PageToken, "0"), 10, 30)
	if err != nil {
		return nil, rpc.Invalid("That page token does not come from this list. Start again without one.")
	}
	size := rpc.PageSize(request.PageSize)
	filter := store.PlanListParams{
		ProjectID: request.ProjectId, Statuses: []int32{}, Label: request.Label, Words: strings.Fields(request.Query),
		Backlog: request.Backlog, Skip: int32(skip), Size: size + 1,
	}
	for _, status := range request.Statuses {
		filter.Statuses = append(filter.Statuses, int32(status))
	}
	rows, err := s.Store.PlanList(ctx, filter)
	reply, room := &houlev1.ListPlansResponse{}, pageBytes
	for i, row := range rows {
		head := row.Message()
		if room -= proto.Size(head); i == int(size) || room < 0 {
			reply.NextPageToken = strconv.Itoa(int(skip) + i)
			break
		}
		reply.Plans = append(reply.Plans, head)
	}
	return reply, err
}

func (s *Server) UpdatePlan(ctx context.Context, request *houlev1.UpdatePlanRequest) (*houlev1.Plan, error) {
	return headOf(s.edit(ctx, request, func(draft *plan.Plan) error { return draft.Update(request) }))
}

func (s *Server) CopyPlan(ctx context.Context, request *houlev1.CopyPlanRequest) (*houlev1.Plan, error) {
	original, err := s.Store.Get(ctx, request.ProjectId, request.PlanId)
	if err != nil {
		return nil, err
	}
	fresh := original.Fresh()
	return firstPage(fresh, s.Store.Create(ctx, fresh))
}

func (s *Server) ApprovePlan(ctx context.Context, request *houlev1.ApprovePlanRequest) (*houlev1.Plan, error) {
	if rpc.Caller(ctx).Agent {
		return nil, rpc.Forbidden("An agent cannot approve a plan. Ask a person to: houle plan approve %s", request.PlanId)
	}
	return headOf(s.Store.Approve(ctx, request))
}

func (s *Server) DeletePlan(ctx context.Context, request *houlev1.DeletePlanRequest) (*houlev1.DeletePlanResponse, error) {
	return &houlev1.DeletePlanResponse{}, s.Store.Delete(ctx, request.ProjectId, request.PlanId, func(found *plan.Plan) error {
		if found.Head.RunId != "" {
			return rpc.Refused("Plan #%d has been run, and its runs refer to it. To put it away: houle plan close %[1]d", found.Head.Number)
		}
		return nil
	})
}

func (s *Server) RecordProgress(ctx context.Context, request *houlev1.RecordProgressRequest) (*houlev1.RecordProgressResponse, error) {
	return &houlev1.RecordProgressResponse{}, s.Store.Record(ctx, request)
}

func headOf(changed *plan.Plan, err error) (*houlev1.Plan, error) {
	if err != nil {
		return nil, err
	}
	return changed.Head, nil
}
