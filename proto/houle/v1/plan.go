package houlev1

import "context"

// WholePlan returns a plan with all of its tasks, however many pages they take.
func WholePlan(ctx context.Context, planner PlannerServiceClient, projectID, planID string) (*Plan, error) {
	request := &GetPlanRequest{ProjectId: projectID, PlanId: planID}
	plan, err := planner.GetPlan(ctx, request)
	for err == nil && plan.NextPageToken != "" {
		var page *Plan
		request.PageToken = plan.NextPageToken
		page, err = planner.GetPlan(ctx, request)
		plan.Tasks, plan.NextPageToken = append(plan.Tasks, page.GetTasks()...), page.GetNextPageToken()
	}
	return plan, err
}

// Finished says whether the tasks that need this one may start.
func (s TaskStatus) Finished() bool {
	return s == TaskStatus_TASK_STATUS_DONE || s == TaskStatus_TASK_STATUS_SKIPPED
}

// MaxPlanFileBytes is the size of the largest plan file that can be imported.
const MaxPlanFileBytes = 64 << 20
