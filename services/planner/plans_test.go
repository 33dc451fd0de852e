package planner_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestWavesCountOnlyWhatIsLeft(t *testing.T) {
	d := newDesk(t)
	plan := d.imported(orders)
	equal(t, outline(plan), "encoder:1 endpoint:2 docs:1 release:3")
	equal(t, fmt.Sprint(plan.CriticalPath), "[encoder endpoint release]")

	d.record(live, done, "encoder", "gone")
	plan = d.plan(plan.Id)
	equal(t, outline(plan), "encoder:done endpoint:1 docs:1 release:2")
	equal(t, fmt.Sprint(plan.CriticalPath), "[endpoint release]")
	equal(t, plan.Tasks[0].Steps[0].Progress.Basis, houlev1.StepBasis_STEP_BASIS_PROVEN)

	ready, err := d.ListReadyTasks(d.ctx, &houlev1.ListReadyTasksRequest{ProjectId: d.project, PlanId: "#1", PageSize: 1})
	testbed.Must(t, err)
	equal(t, fmt.Sprintf("%s %d %s", ready.Tasks[0].Key, ready.Total, ready.NextPageToken), "endpoint 2 docs")
}

func TestRepeatedProgressChangesNothing(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	d.record(live, done, "encoder")
	first := d.plan("1")
	d.record(live, done, "encoder")
	equal(t, proto.Equal(first, d.replica().plan("1")), true)
}

func TestEditsAreAnnouncedAndProgressIsNot(t *testing.T) {
	d := newDesk(t)
	heard := make(chan string, 10)
	stop, err := d.env.Bus.Listen([]string{"plan_edited"}, func(event *houlev1.Event) { heard <- event.GetPlanEdited().PlanId })
	testbed.Must(t, err)
	defer stop()
	plan := d.imported(orders)
	d.record(live, running, "encoder")
	_, err = d.update("docs", &houlev1.UpdateTaskRequest{Title: new("Write the manual")})
	testbed.Must(t, err)
	last, err := d.CreatePlan(d.ctx, &houlev1.CreatePlanRequest{ProjectId: d.project, Title: "Last"})
	testbed.Must(t, err)
	equal(t, [3]string{<-heard, <-heard, <-heard}, [3]string{plan.Id, plan.Id, last.Id})
}

func TestRefusedImportStoresNothing(t *testing.T) {
	d := newDesk(t)
	cyclic := strings.Replace(orders, "title: Write the encoder", "title: Write the encoder\n    needs: release", 1)
	_, err := d.tryImport(cyclic)
	refused(t, err, codes.InvalidArgument, "plan.yaml:5: Tasks wait for each other in a cycle: encoder → release → endpoint → encoder.")
	before := d.imported(orders)
	equal(t, before.Number, 1)
	_, err = d.tryImport(cyclic)
	refused(t, err, codes.InvalidArgument, "cycle")
	equal(t, proto.Equal(before, d.plan("1")), true)
}

func TestImportingAgainKeepsOnlyWorkThatWasDone(t *testing.T) {
	d := newDesk(t)
	first := d.imported(orders)
	d.record(failed, done, "encoder", "docs")
	same := d.imported(orders)
	equal(t, same.Id, first.Id)
	equal(t, same.Revision, first.Revision)

	changed := d.imported(strings.NewReplacer("test -f encoder", "go test", "title: Document it", "title: Document it, files: docs/").Replace(orders))
	equal(t, changed.Id, first.Id)
	equal(t, outline(changed), "encoder:1 endpoint:2 docs:done release:3")
	equal(t, changed.Tasks[0].Steps[0].Progress.Status, houlev1.StepStatus_STEP_STATUS_PENDING)
	equal(t, fmt.Sprint(changed.Warnings), "[Changed since they were done, and so pending again: encoder.]")
}

func TestFileRewrittenIntoAnotherPlanStartsAfresh(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	d.record(failed, done, "docs")
	const other = "title: Import customers\ntasks:\n- {key: parser, title: Parse}\n- {key: docs, title: Document it}\n"
	second := d.imported(other)
	equal(t, second.Number, 2)
	equal(t, outline(second), "parser:1 docs:1")
	equal(t, outline(d.plan("1")), "encoder:1 endpoint:2 docs:done release:3")
	equal(t, d.imported(other).Id, second.Id)
}

func TestImportingAgainKeepsEditsThatTheFileDoesNotTouch(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	for _, key := range []string{"docs", "endpoint"} {
		_, err := d.update(key, &houlev1.UpdateTaskRequest{Description: new("By hand")})
		testbed.Must(t, err)
	}
	_, err := d.AddTask(d.ctx, &houlev1.AddTaskRequest{ProjectId: d.project, PlanId: "1", Task: &houlev1.Task{Title: "Announce", Needs: []string{"release"}}})
	testbed.Must(t, err)

	plan := d.imported(strings.Replace(orders[:strings.Index(orders, "  - {key: release")], "Serve it", "Stream it", 1))
	equal(t, outline(plan), "encoder:1 endpoint:2 docs:1 5:1")
	equal(t, plan.Tasks[1].Description+"|"+plan.Tasks[2].Description, "|By hand")
	equal(t, strings.Join(plan.Warnings, "\n"), `Kept what was added or edited outside the file: docs, 5.
The file's new version replaces edits made outside it: endpoint.
No longer in the file, and so removed: release.`)
}

func TestAChecklistThatGrowsKeepsItsRefinedTasks(t *testing.T) {
	d := newDesk(t)
	imported := func(content string) *houlev1.Plan {
		plan, err := d.ImportPlan(d.ctx, &houlev1.ImportPlanRequest{ProjectId: d.project, FileName: "tasks.md", Content: []byte(content)})
		testbed.Must(t, err)
		return plan
	}
	imported("- [ ] T1 Model\n- [ ] T2 Serve\n- [ ] T3 Document\n")
	_, err := d.update("T2", &houlev1.UpdateTaskRequest{Description: new("Refined")})
	testbed.Must(t, err)
	_, err = d.update("T3", &houlev1.UpdateTaskRequest{Needs: &houlev1.ListEdit{Clear: true}})
	testbed.Must(t, err)

	plan := imported("- [ ] T1 Model\n- [ ] T1a Store\n- [ ] T2 Serve\n- [ ] T3 Document it\n")
	equal(t, outline(plan), "T1:1 T1a:2 T2:3 T3:1")
	equal(t, plan.Tasks[2].Description+"|"+plan.Tasks[3].Title, "Refined|Document it")
	equal(t, strings.Join(plan.Warnings, "\n"), "Added from the file: T1a.\nKept what was added or edited outside the file: T2, T3.")
}

func TestALargeImportIsAnsweredWithItsFirstThousandTasks(t *testing.T) {
	d, content := newDesk(t), "title: Large\ntasks:\n"
	for i := range 1001 {
		content += fmt.Sprintf("- {key: t%d, title: T}\n", i)
	}
	first := d.imported(content)
	rest, err := d.GetPlan(d.ctx, &houlev1.GetPlanRequest{ProjectId: d.project, PlanId: first.Id, PageToken: first.NextPageToken})
	testbed.Must(t, err)
	equal(t, fmt.Sprint(first.TaskCount, len(first.Tasks), " "+outline(rest)), "1001 1000 t1000:1")
}

func TestFileMayFinishAndReopenItsOwnTasks(t *testing.T) {
	d := newDesk(t)
	d.imported(orders)
	plan := d.imported(strings.Replace(orders, "Document it", "Document it, status: done", 1))
	equal(t, outline(plan), "encoder:1 endpoint:2 docs:done release:3")
	equal(t, outline(d.imported(orders)), "encoder:1 endpoint:2 docs:1 release:3")
}

func TestCopyForgetsWhatRunsDid(t *testing.T) {
	d := newDesk(t)
	original := d.imported(strings.Replace(orders, "Document it", "Document it, status: done", 1))
	_, err := d.ApprovePlan(d.ctx, &houlev1.ApprovePlanRequest{ProjectId: d.project, PlanId: "1"})
	testbed.Must(t, err)
	d.record(live, done, "encoder")
	copied, err := d.CopyPlan(d.ctx, &houlev1.CopyPlanRequest{ProjectId: d.project, PlanId: "1"})
	testbed.Must(t, err)
	equal(t, outline(copied), "encoder:1 endpoint:2 docs:done release:3")
	equal(t, fmt.Sprint(copied.Approved, copied.Status, copied.CopyOf == original.Id, copied.RunId == ""), fmt.Sprint(true, open, true, true))
	equal(t, outline(d.plan("1")), "encoder:done endpoint:1 docs:done release:2")
}

func TestLargePlanComesInPages(t *testing.T) {
	d := newDesk(t)
	request := &houlev1.CreatePlanRequest{ProjectId: d.project, Title: "Wordy"}
	for i := range 9 {
		request.Tasks = append(request.Tasks, &houlev1.Task{Key: fmt.Sprint(i), Title: "Task", Description: strings.Repeat("x", 600_000)})
	}
	first, err := d.CreatePlan(d.ctx, request)
	testbed.Must(t, err)
	equal(t, len(first.Tasks), 3)
	equal(t, outline(d.plan("1")), "0:1 1:1 2:1 3:1 4:1 5:1 6:1 7:1 8:1")
}

func TestPlansStayInTheirProject(t *testing.T) {
	d := newDesk(t)
	plan := d.imported(orders)
	other, err := d.EnsureProject(d.ctx, &houlev1.EnsureProjectRequest{Path: "/other", Name: "other"})
	testbed.Must(t, err)
	_, err = d.GetPlan(d.ctx, &houlev1.GetPlanRequest{ProjectId: other.Id, PlanId: plan.Id})
	refused(t, err, codes.NotFound, "no plan")
	_, err = d.RemoveTask(d.ctx, &houlev1.RemoveTaskRequest{ProjectId: other.Id, PlanId: plan.Id, TaskKey: "docs"})
	refused(t, err, codes.NotFound, "no plan")
}

func TestSettingsAreNotOverwrittenUnseen(t *testing.T) {
	d := newDesk(t)
	request := &houlev1.UpdateProjectSettingsRequest{ProjectId: d.project, Revision: 1, Settings: &houlev1.ProjectSettings{AllowedFindings: []string{"a"}}}
	_, err := d.UpdateProjectSettings(d.ctx, request)
	testbed.Must(t, err)
	_, err = d.UpdateProjectSettings(d.ctx, request)
	refused(t, err, codes.Aborted, "changed since revision 1")
	again, err := d.EnsureProject(d.ctx, &houlev1.EnsureProjectRequest{Path: "/shop", Name: "shop"})
	testbed.Must(t, err)
	equal(t, fmt.Sprint(again.Id, again.Settings.AllowedFindings), d.project+"[a]")
}

func TestBacklogListsTicketsByUrgency(t *testing.T) {
	d := newDesk(t)
	for _, request := range []*houlev1.CreatePlanRequest{
		{Title: "Old été"}, {Title: "Urgent", Priority: houlev1.Priority_PRIORITY_CRITICAL, Labels: []string{"Bug"}}, {Title: "New", Goal: "100% ÉTÉ"}, {Title: "Dropped"},
	} {
		request.ProjectId = d.project
		_, err := d.CreatePlan(d.ctx, request)
		testbed.Must(t, err)
	}
	_, err := d.UpdatePlan(d.ctx, &houlev1.UpdatePlanRequest{ProjectId: d.project, PlanId: "4", Closed: new(true)})
	testbed.Must(t, err)
	for want, request := range map[string]*houlev1.ListPlansRequest{
		"4321": {}, "213": {Backlog: true, Statuses: []houlev1.PlanStatus{open}}, "2": {Label: "bug"}, "31": {Query: "été"}, "3": {Query: "% new"},
	} {
		got := ""
		for request.ProjectId, request.PageSize = d.project, 2; got == "" || request.PageToken != ""; {
			list, err := d.ListPlans(d.ctx, request)
			if err != nil || len(list.Plans) == 0 {
				t.Fatal(request, err)
			}
			for _, plan := range list.Plans {
				got += fmt.Sprint(plan.Number)
			}
			request.PageToken = list.NextPageToken
		}
		equal(t, got, want)
	}
	_, err = d.ApprovePlan(d.ctx, &houlev1.ApprovePlanRequest{ProjectId: d.project, PlanId: "1"})
	refused(t, err, codes.FailedPrecondition, "no tasks yet")
}
