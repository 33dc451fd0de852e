package planner_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestEditThatMakesACycleIsRefusedWithItsPath(t *testing.T) {
	d := newDesk(t)
	before := d.imported(orders)
	_, err := d.update("encoder", &houlev1.UpdateTaskRequest{Title: new("Lost"), Needs: &houlev1.ListEdit{Add: []string{"release"}}})
	refused(t, err, codes.InvalidArgument, "encoder → release → endpoint → encoder")
	_, err = d.update("encoder", &houlev1.UpdateTaskRequest{Needs: &houlev1.ListEdit{Add: []string{"doc"}}})
	refused(t, err, codes.InvalidArgument, `Did you mean "docs"?`)
	equal(t, proto.Equal(before, d.plan("1")), true)
}

func TestRemovedTaskPassesItsNeedsOn(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	_, err := d.RemoveTask(d.ctx, &houlev1.RemoveTaskRequest{ProjectId: d.project, PlanId: "1", TaskKey: "endpoint"})
	testbed.Must(t, err)
	equal(t, fmt.Sprint(d.plan("1").Tasks[2].Needs), "[encoder docs]")
}

func TestStepsAreAddedMovedAndRemoved(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	d.record(failed, done, "encoder")
	task, err := d.AddStep(d.ctx, &houlev1.AddStepRequest{ProjectId: d.project, PlanId: "1", TaskKey: "encoder", Position: 1, Step: &houlev1.Step{Do: "Read"}})
	testbed.Must(t, err)
	equal(t, task.Status, houlev1.TaskStatus_TASK_STATUS_PENDING) // new work is not done
	_, err = d.UpdateStep(d.ctx, &houlev1.UpdateStepRequest{ProjectId: d.project, PlanId: "1", TaskKey: "encoder", Number: 1, Position: 9, Check: new("true")})
	testbed.Must(t, err)
	remove := &houlev1.RemoveStepRequest{ProjectId: d.project, PlanId: "1", TaskKey: "encoder", Number: 1}
	task, err = d.RemoveStep(d.ctx, remove)
	testbed.Must(t, err)
	equal(t, fmt.Sprintf("%d %s, %s: %s", len(task.Steps), task.Steps[0].Do, task.Steps[1].Do, task.Steps[1].Check), "2 Mention it, Read: true")
	remove.Number = 3
	_, err = d.RemoveStep(d.ctx, remove)
	refused(t, err, codes.NotFound, "has 2 steps")
}

func TestReplacingStepsReopensATaskOnlyIfItsWorkChanges(t *testing.T) {
	d := newDesk(t)
	steps := d.imported(orders).Tasks[0].Steps
	d.record(failed, done, "encoder")
	replace := &houlev1.UpdateTaskRequest{ProjectId: d.project, PlanId: "1", TaskKey: "encoder", Steps: &houlev1.StepList{Steps: steps}}
	task, err := d.UpdateTask(d.ctx, replace)
	testbed.Must(t, err)
	equal(t, task.Status, done)
	replace.Steps.Steps = []*houlev1.Step{{Do: "Read", Progress: &houlev1.StepProgress{Basis: houlev1.StepBasis_STEP_BASIS_PROVEN}}}
	task, err = d.UpdateTask(d.ctx, replace)
	testbed.Must(t, err)
	equal(t, fmt.Sprint(task.Status, len(task.Steps), task.Steps[0].Progress.Basis), "TASK_STATUS_PENDING 1 STEP_BASIS_UNSPECIFIED")
}

func TestRunningPlanChangesOnlyWhereWorkHasNotStarted(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	d.record(live, done, "encoder")
	d.record(live, running, "endpoint")
	d.record(live, houlev1.TaskStatus_TASK_STATUS_FAILED, "docs")
	for key, remedy := range map[string]string{"encoder": "Add a task that needs it", "endpoint": "houle runs cancel run_1"} {
		_, err := d.update(key, &houlev1.UpdateTaskRequest{Title: new("Other")})
		refused(t, err, codes.FailedPrecondition, remedy)
		_, err = d.RemoveTask(d.ctx, &houlev1.RemoveTaskRequest{ProjectId: d.project, PlanId: "1", TaskKey: key})
		refused(t, err, codes.FailedPrecondition, remedy)
	}
	_, err := d.tryImport(strings.Replace(orders, "Serve it", "Other", 1))
	refused(t, err, codes.FailedPrecondition, "Task endpoint is running")
	_, err = d.update("release", &houlev1.UpdateTaskRequest{Status: skipped})
	refused(t, err, codes.FailedPrecondition, "the run decides")

	plan := d.imported(strings.Replace(orders, "Document it", "Other", 1) + "  - {key: more, title: More}\n")
	equal(t, outline(plan), "encoder:done endpoint:running docs:failed release:2 more:1")
	equal(t, plan.Status, live)
}

func TestAgentsNeitherApproveNorKeepAnApproval(t *testing.T) {
	d := newDesk(t)
	plan := d.imported(orders)
	approve := &houlev1.ApprovePlanRequest{ProjectId: d.project, PlanId: "1", Revision: plan.Revision}
	agent := d.as(&houlev1.Caller{Name: "claude", Agent: true})
	_, err := agent.ApprovePlan(agent.ctx, approve)
	refused(t, err, codes.PermissionDenied, "cannot approve")
	_, err = d.ApprovePlan(d.ctx, approve)
	testbed.Must(t, err)

	retitle := func(who desk, title string) error {
		_, err := who.update("docs", &houlev1.UpdateTaskRequest{Title: &title})
		return err
	}
	testbed.Must(t, retitle(d, "A person's"))
	equal(t, d.plan("1").Approved, true)
	testbed.Must(t, retitle(agent, "An agent's"))
	equal(t, d.plan("1").Approved, false)
	_, err = d.ApprovePlan(d.ctx, approve)
	refused(t, err, codes.Aborted, "edited since revision")

	refused(t, retitle(d.as(&houlev1.Caller{Agent: true, PlanId: plan.Id, TaskKey: "docs"}), "x"), codes.PermissionDenied, "A task's agent")
	refused(t, retitle(d.as(&houlev1.Caller{Agent: true, PlanId: "plan_other"}), "x"), codes.PermissionDenied, "only its own plan")
	d.record(live, running)
	refused(t, retitle(agent, "x"), codes.PermissionDenied, "is running")
}

func TestEightWritersOnTwoReplicasLoseNothing(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	replicas := []desk{d, d.replica()}
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := range 25 {
				edit := &houlev1.ListEdit{Add: []string{fmt.Sprintf("%d/%d", writer, i)}}
				if _, err := replicas[writer%2].update("docs", &houlev1.UpdateTaskRequest{Files: edit}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	for _, replica := range replicas {
		equal(t, len(replica.plan("1").Tasks[2].Files), 200)
	}
}

func TestEditFromAnOldRevisionIsRefused(t *testing.T) {
	d := newDesk(t)
	seen := d.imported(orders).Revision
	for _, key := range []string{"docs", "encoder"} { // an edit of one task does not stale another
		_, err := d.update(key, &houlev1.UpdateTaskRequest{Revision: seen, Title: new("First")})
		testbed.Must(t, err)
	}
	_, err := d.update("docs", &houlev1.UpdateTaskRequest{Revision: seen, Title: new("Second")})
	refused(t, err, codes.Aborted, "edited since")
	_, err = d.ReplacePlan(d.ctx, &houlev1.ReplacePlanRequest{ProjectId: d.project, PlanId: "1", Revision: seen, Content: []byte(orders)})
	refused(t, err, codes.Aborted, "edited since")
}

func TestEditedExportDoesNotPassNewWorkAsDone(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	d.record(failed, done, "encoder", "docs")
	file, err := d.ExportPlan(d.ctx, &houlev1.ExportPlanRequest{ProjectId: d.project, PlanId: "1"})
	testbed.Must(t, err)
	plan, err := d.ReplacePlan(d.ctx, &houlev1.ReplacePlanRequest{
		ProjectId: d.project, PlanId: "1", Revision: file.Revision, Content: []byte(strings.Replace(file.Content, "Document it", "Translate it", 1)),
	})
	testbed.Must(t, err)
	equal(t, outline(plan), "encoder:done endpoint:1 docs:1 release:2")
	equal(t, plan.Tasks[0].Steps[0].Progress.Basis, houlev1.StepBasis_STEP_BASIS_PROVEN)
}

func TestEachReadyTaskIsClaimedOnce(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	claimed := make(chan string, 8)
	var claimants sync.WaitGroup
	for i := range 8 {
		claimants.Go(func() {
			who := d.as(&houlev1.Caller{Name: fmt.Sprint("agent", i), Agent: true})
			if task, err := who.ClaimTask(who.ctx, &houlev1.ClaimTaskRequest{ProjectId: d.project, PlanId: "1"}); err == nil {
				claimed <- task.Key
			}
		})
	}
	claimants.Wait()
	equal(t, len(claimed), 2)
	equal(t, outline(d.plan("1")), "encoder:running endpoint:2 docs:running release:3")

	_, err := d.ClaimTask(d.ctx, &houlev1.ClaimTaskRequest{ProjectId: d.project, PlanId: "1", TaskKey: "endpoint"})
	refused(t, err, codes.FailedPrecondition, "waits for encoder")
	release := &houlev1.TaskRequest{ProjectId: d.project, PlanId: "1", TaskKey: "docs"}
	_, err = d.ReleaseTask(d.as(&houlev1.Caller{Name: "stranger", Agent: true}).ctx, release)
	refused(t, err, codes.PermissionDenied, "is claimed by agent")
	_, err = d.ReleaseTask(d.ctx, release)
	testbed.Must(t, err)
	_, err = d.update("docs", &houlev1.UpdateTaskRequest{Status: done})
	refused(t, err, codes.InvalidArgument, "have its checks run")
}

// What one replica holds in memory after any edits is what another reads from the database, and is sound.
func TestRandomEditsKeepMemoryAndDatabaseAlike(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	reader := d.replica()
	key := rapid.SampledFrom([]string{"encoder", "endpoint", "docs", "release", "a", "b", "c"})
	rapid.Check(t, func(r *rapid.T) {
		position, needs := rapid.Int32Range(0, 8).Draw(r, "position"), rapid.SliceOfN(key, 0, 2).Draw(r, "needs")
		switch key := key.Draw(r, "key"); rapid.IntRange(0, 3).Draw(r, "edit") { // some are refused, which must change nothing
		case 0:
			_, _ = d.RemoveTask(d.ctx, &houlev1.RemoveTaskRequest{ProjectId: d.project, PlanId: "1", TaskKey: key})
		case 1:
			_, _ = d.update(key, &houlev1.UpdateTaskRequest{Position: position, Needs: &houlev1.ListEdit{Add: needs}})
		default:
			_, _ = d.AddTask(d.ctx, &houlev1.AddTaskRequest{ProjectId: d.project, PlanId: "1", Position: position, Task: &houlev1.Task{Key: key, Title: key, Needs: needs}})
		}
		plan := d.plan("1")
		if stored := reader.plan("1"); !proto.Equal(plan, stored) {
			r.Fatalf("memory has %v, the database %v", plan, stored)
		}
		waves := map[string]int32{}
		for _, task := range plan.Tasks {
			waves[task.Key] = task.Wave
		}
		for _, task := range plan.Tasks {
			for _, need := range task.Needs {
				if waves[need] == 0 || waves[need] >= task.Wave {
					r.Fatalf("%s does not come after %s in %s", task.Key, need, outline(plan))
				}
			}
		}
	})
}
