package planner_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const orders = `title: Export orders
tasks:
  - key: encoder
    title: Write the encoder
    steps:
      - {do: Quote commas, check: test -f encoder}
      - Mention it
  - {key: endpoint, title: Serve it, needs: [encoder]}
  - {key: docs, title: Document it}
  - {key: release, title: Release it, needs: [endpoint, docs]}
`

// desk is a planner with one project.
type desk struct {
	houlev1.PlannerServiceClient
	t       testing.TB
	ctx     context.Context
	env     service.Env
	project string
}

func newDesk(t testing.TB) desk {
	d := desk{t: t, ctx: t.Context(), env: testbed.Env(t)}.replica()
	project, err := d.EnsureProject(d.ctx, &houlev1.EnsureProjectRequest{Path: "/shop", Name: "shop"})
	testbed.Must(t, err)
	d.project = project.Id
	return d
}

// replica starts another planner on the same database, with nothing in memory.
func (d desk) replica() desk {
	conn, _ := testbed.Start(d.t, d.env, planner.Run)
	d.PlannerServiceClient = houlev1.NewPlannerServiceClient(conn)
	return d
}

func (d desk) as(caller *houlev1.Caller) desk {
	d.ctx = rpc.WithCaller(d.ctx, caller)
	return d
}

func (d desk) tryImport(content string) (*houlev1.Plan, error) {
	return d.ImportPlan(d.ctx, &houlev1.ImportPlanRequest{ProjectId: d.project, FileName: "plan.yaml", Content: []byte(content)})
}

func (d desk) imported(content string) *houlev1.Plan {
	d.t.Helper()
	plan, err := d.tryImport(content)
	testbed.Must(d.t, err)
	return plan
}

func (d desk) plan(name string) *houlev1.Plan {
	d.t.Helper()
	plan, err := houlev1.WholePlan(d.ctx, d, d.project, name)
	testbed.Must(d.t, err)
	return plan
}

// record gives plan 1 a status, and its tasks theirs.
func (d desk) record(plan houlev1.PlanStatus, task houlev1.TaskStatus, keys ...string) {
	d.t.Helper()
	request := &houlev1.RecordProgressRequest{ProjectId: d.project, PlanId: "1", RunId: "run_1", Status: plan}
	for _, key := range keys {
		request.Tasks = append(request.Tasks, &houlev1.TaskProgress{Key: key, Status: task, Steps: []*houlev1.StepProgress{
			{Status: houlev1.StepStatus_STEP_STATUS_DONE, Basis: houlev1.StepBasis_STEP_BASIS_PROVEN},
		}})
	}
	_, err := d.RecordProgress(d.ctx, request)
	testbed.Must(d.t, err)
}

// update edits a task of plan 1.
func (d desk) update(key string, request *houlev1.UpdateTaskRequest) (*houlev1.Task, error) {
	request.ProjectId, request.PlanId, request.TaskKey = d.project, "1", key
	return d.UpdateTask(d.ctx, request)
}

const (
	open, live, failed     = houlev1.PlanStatus_PLAN_STATUS_OPEN, houlev1.PlanStatus_PLAN_STATUS_RUNNING, houlev1.PlanStatus_PLAN_STATUS_FAILED
	running, done, skipped = houlev1.TaskStatus_TASK_STATUS_RUNNING, houlev1.TaskStatus_TASK_STATUS_DONE, houlev1.TaskStatus_TASK_STATUS_SKIPPED
)

// outline returns "key:wave" for each task, or its status if it is not pending.
func outline(plan *houlev1.Plan) string {
	var parts []string
	for _, task := range plan.Tasks {
		if task.Status == houlev1.TaskStatus_TASK_STATUS_PENDING {
			parts = append(parts, fmt.Sprintf("%s:%d", task.Key, task.Wave))
		} else {
			parts = append(parts, task.Key+":"+houlev1.Word(task.Status))
		}
	}
	return strings.Join(parts, " ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func refused(t testing.TB, err error, code codes.Code, phrase string) {
	t.Helper()
	if status.Code(err) != code || !strings.Contains(rpc.Message(err), phrase) {
		t.Errorf("got %v, want %v with %q", err, code, phrase)
	}
}
