package mcp

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	startRun = "Executor/StartRun"
	// maxSummaryBytes is as much of a plan as a person will read in their agent's dialogue.
	maxSummaryBytes = 6000
)

// run starts a plan. If an agent may not, and the token is a person's, it asks that person through their client.
func (s Session) run(ctx context.Context, call *sdk.CallToolRequest, request *houlev1.StartRunRequest) (*sdk.CallToolResult, error) {
	planner, executor := houlev1.NewPlannerServiceClient(s.API), houlev1.NewExecutorServiceClient(s.API)
	if answer, asked := call.Params.InputResponses["approval"].(*sdk.ElicitResult); asked {
		if answer.Action != "accept" || answer.Content["run"] != true {
			return nil, rpc.Refused("The person did not approve the plan, so it stays a draft. Ask them what should change.")
		}
		// What is approved is what was shown.
		revision, _ := strconv.ParseInt(call.Params.RequestState, 10, 32)
		approval := &houlev1.ApprovePlanRequest{ProjectId: request.ProjectId, PlanId: request.PlanId, Revision: max(int32(revision), 1)}
		if _, err := planner.ApprovePlan(ctx, approval); err != nil {
			return nil, err
		}
		return started(executor.StartRun(ctx, request))
	}
	plan, err := planner.GetPlan(ctx, &houlev1.GetPlanRequest{ProjectId: request.ProjectId, PlanId: request.PlanId})
	if err != nil {
		return nil, err
	}
	if s.Caller.Agent || !showsForms(call.ClientCapabilities()) || len(plan.Tasks) == 0 || (plan.Approved && plan.RunId == "") {
		run, err := executor.StartRun(asAgent(ctx, call), request)
		if err != nil && !plan.Approved && len(plan.Tasks) > 0 {
			err = rpc.Refused("%s\nGive them this link: %s/p/%s/plans/%s", rpc.Message(err), s.URL, plan.ProjectId, plan.Id)
		}
		return started(run, err)
	}
	return &sdk.CallToolResult{
		RequestState: fmt.Sprint(plan.Revision),
		InputRequests: sdk.InputRequestMap{"approval": &sdk.ElicitParams{
			Mode: "form", Message: summary(plan, request.Options.GetAgent()),
			RequestedSchema: object{"type": "object", "required": []string{"run"}, "properties": object{"run": object{"type": "boolean", "title": "Approve and run"}}},
		}},
	}, nil
}

// showsForms says whether a client can put a question to its user. One that names no mode has forms.
func showsForms(client *sdk.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

func started(run *houlev1.Run, err error) (*sdk.CallToolResult, error) {
	if err != nil {
		return nil, err
	}
	return result(run)
}

func summary(plan *houlev1.Plan, agent string) string {
	var tasks strings.Builder
	for _, task := range plan.Tasks {
		if !task.Status.Finished() {
			fmt.Fprintf(&tasks, "\nWave %d, %s: %s", task.Wave, task.Key, task.Title)
			for _, step := range task.Steps {
				if step.Check != "" {
					fmt.Fprintf(&tasks, "\n  $ %s", step.Check)
				}
			}
		}
	}
	if agent != "" {
		agent = " with " + text.Line(agent)
	}
	return text.Printable(fmt.Sprintf("Run plan #%d, %q%s? It has %s to do, on a branch of its own. `houle plan show %[1]d` shows all of it.\n%[5]s",
		plan.Number, plan.Title, agent, text.Count(plan.TaskCount-plan.FinishedCount, "task"), text.Head(tasks.String(), maxSummaryBytes)))
}
