package api

import (
	"context"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

type planRequest interface {
	GetProjectId() string
	GetPlanId() string
}

// edit changes what a plan asks for. An agent's change takes the plan's approval away.
func (s *Server) edit(ctx context.Context, request planRequest, change func(*plan.Plan) error) (*plan.Plan, error) {
	return s.Store.Edit(ctx, request.GetProjectId(), request.GetPlanId(), func(draft *plan.Plan) error {
		if err := mayEdit(ctx, draft.Head.Id); err != nil {
			return err
		}
		if rpc.Caller(ctx).Agent {
			if draft.Running() {
				return rpc.Forbidden("Plan #%d is running as a person approved it, so an agent cannot change it. Write a ticket instead: houle ticket add", draft.Head.Number)
			}
			draft.Head.Approved = false
		}
		return change(draft)
	})
}

// mayEdit keeps a session to what it was started for. An empty id is a new plan.
func mayEdit(ctx context.Context, planID string) error {
	switch caller := rpc.Caller(ctx); {
	case caller.TaskKey != "" && planID != "":
		return rpc.Forbidden("A task's agent cannot change a plan. To propose more work, write a ticket: houle ticket add")
	case caller.TaskKey == "" && caller.PlanId != "" && caller.PlanId != planID:
		return rpc.Forbidden("This session may change only its own plan, %s.", caller.PlanId)
	}
	return nil
}
