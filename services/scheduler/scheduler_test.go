package scheduler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestDowntimeGivesOneCatchUpOnAnyNumberOfReplicas(t *testing.T) {
	s := newStack(t, nil)
	var due float64
	for i := range 4 {
		due = s.add(s.ctx, fmt.Sprint("chore ", i), command("echo $LANG")).NextRunAtMs
	}
	s.pass(10*time.Hour+time.Minute, 2)
	for i := range 4 {
		firing := s.awaitHistory(fmt.Sprint("chore ", i), "succeeded")[0]
		mentions(t, firing.Outcome, "fr_FR.UTF-8")
		equal(t, fmt.Sprint(firing.Manual, firing.Branch), "false")
	}
	schedule, err := s.GetSchedule(s.ctx, s.named("chore 3"))
	testbed.Must(t, err)
	equal(t, schedule.NextRunAtMs, due-60_000) // ten beats on from where it was moved to
	equal(t, schedule.LastTaskId, s.awaitHistory("chore 3", "succeeded")[0].Id)
}

func TestFiringNeverOverlapsTheOneBeforeAcrossRestarts(t *testing.T) {
	s := newStack(t, nil)
	s.add(s.ctx, "slow", command(`while [ ! -e `+s.outside+`/go ]; do sleep 0.02; done`))
	s.runNow("slow", "running")
	testbed.Eventually(t, "its job has started", func() bool { return s.awaitHistory("slow", "running")[0].JobId != "" })
	_, err := s.RunScheduleNow(s.ctx, s.named("slow"))
	refused(t, err, codes.FailedPrecondition, "never overlap")
	s.pass(time.Hour, 1)
	s.awaitHistory("slow", "skipped running")
	s.touch("go")
	equal(t, s.awaitHistory("slow", "skipped succeeded")[1].Manual, true)
}

func TestChangesAreLeftOnABranchAndNeverInTheCheckout(t *testing.T) {
	s := newStack(t, testbed.Files{"web/page": "old"})
	testbed.Must(t, os.Symlink(s.outside, filepath.Join(s.repo.Dir, "escape")))
	s.repo.Commit("Link", nil)
	within := func(dir string, action *houlev1.ScheduledAction) *houlev1.ScheduledAction {
		action.Directory = dir
		return action
	}
	s.add(s.ctx, "Tidy up", within("web", command("printf new > page; echo broken >&2; exit 3")))
	firing := s.runNow("Tidy up", "failed")
	mentions(t, firing.Outcome, "broken")
	mentions(t, firing.Branch, "houle/tidy-up-")
	equal(t, s.repo.Git("show", firing.Branch+":web/page"), "new")
	equal(t, s.repo.Git("status", "--porcelain"), "")

	s.add(s.ctx, "ask", &houlev1.ScheduledAction{
		Kind:    &houlev1.ScheduledAction_Prompt{Prompt: "Find dead code"},
		Options: &houlev1.RunOptions{AgentChoice: &houlev1.RunOptions_AgentCommand{AgentCommand: `cp "$HOULE_BRIEF" told`}},
	})
	mentions(t, s.repo.Git("show", s.runNow("ask", "succeeded").Branch+":told"), "Find dead code")

	s.add(s.ctx, "leak", command("echo A=1 > .env"))
	firing = s.runNow("leak", "failed")
	mentions(t, firing.Outcome, "sensitive file")
	equal(t, firing.Branch, "")

	s.add(s.ctx, "link", within("escape", command("pwd")))
	mentions(t, s.runNow("link", "failed").Outcome, "cannot start in escape")
	_, err := s.tryAdd(s.ctx, "up", within("web/../..", command("pwd")))
	refused(t, err, codes.InvalidArgument, "leads outside")
	_, err = s.tryAdd(s.ctx, "link", command("pwd"))
	refused(t, err, codes.InvalidArgument, "already has a schedule")
}

func TestAgentsScheduleWaitsForAPerson(t *testing.T) {
	s := newStack(t, nil)
	waiting := s.add(s.asAgent(), "theirs", command("true"))
	equal(t, fmt.Sprint(houlev1.Word(waiting.Status), waiting.NextRunAtMs, waiting.CreatedBy), "pending approval0claude")
	enable := &houlev1.SetScheduleEnabledRequest{ProjectId: s.project, ScheduleId: "theirs", Enabled: true}
	review := &houlev1.ReviewScheduleRequest{ProjectId: s.project, ScheduleId: "theirs", Revision: waiting.Revision}
	isHeld := func(why string) {
		t.Helper()
		_, err := s.RunScheduleNow(s.ctx, s.named("theirs"))
		refused(t, err, codes.FailedPrecondition, why)
		_, err = s.SetScheduleEnabled(s.asAgent(), enable)
		refused(t, err, codes.FailedPrecondition, why)
	}
	isHeld("pending approval")
	_, err := s.ApproveSchedule(s.asAgent(), review)
	refused(t, err, codes.PermissionDenied, "Ask a person")
	s.add(s.ctx, "witness", command("true"))
	s.pass(2*time.Hour, 1)
	s.awaitHistory("witness", "succeeded")
	s.awaitHistory("theirs", "")

	statusAfter := func(schedule *houlev1.Schedule, err error) string {
		t.Helper()
		testbed.Must(t, err)
		equal(t, schedule.NextRunAtMs > 0, schedule.Status == houlev1.ScheduleStatus_SCHEDULE_STATUS_ACTIVE)
		return houlev1.Word(schedule.Status)
	}
	equal(t, statusAfter(s.ApproveSchedule(s.ctx, review)), "active")
	update := &houlev1.UpdateScheduleRequest{ProjectId: s.project, ScheduleId: "theirs", Timing: hourly, Action: command("true")}
	equal(t, statusAfter(s.UpdateSchedule(s.asAgent(), update)), "active") // nothing changed
	enable.Enabled = false
	equal(t, statusAfter(s.SetScheduleEnabled(s.asAgent(), enable)), "suspended")
	update.Timing = &houlev1.Timing{Kind: &houlev1.Timing_Daily{Daily: "09:00"}}
	equal(t, statusAfter(s.UpdateSchedule(s.asAgent(), update)), "pending approval")
	_, err = s.ApproveSchedule(s.ctx, review)
	refused(t, err, codes.Aborted, "claude has changed")
	review.Revision = 0
	equal(t, statusAfter(s.RefuseSchedule(s.ctx, review)), "refused")
	isHeld("refused")
	equal(t, statusAfter(s.ApproveSchedule(s.ctx, review)), "active")
	update.Action = command("false")
	equal(t, statusAfter(s.UpdateSchedule(s.asAgent(), update)), "pending approval")
}

func TestPlanRunsAfreshEachTimeUntilAnAgentChangesIt(t *testing.T) {
	s := newStack(t, nil)
	plans := houlev1.NewPlannerServiceClient(s.peers.Planner)
	_, err := plans.CreatePlan(s.ctx, &houlev1.CreatePlanRequest{ProjectId: s.project, Title: "Nightly", Tasks: []*houlev1.Task{{Key: "a", Title: "A"}}})
	testbed.Must(t, err)
	s.add(s.ctx, "nightly", &houlev1.ScheduledAction{
		Kind:    &houlev1.ScheduledAction_PlanId{PlanId: "1"},
		Options: &houlev1.RunOptions{AgentChoice: &houlev1.RunOptions_AgentCommand{AgentCommand: "echo $LANG > a"}},
	})
	first := s.runNow("nightly", "succeeded")
	s.pass(time.Hour, 1)
	second := s.awaitHistory("nightly", "succeeded succeeded")[0]
	equal(t, first.Branch+" "+second.Branch, "houle/nightly houle/nightly-2")
	equal(t, s.repo.Git("show", second.Branch+":a"), "fr_FR.UTF-8")

	_, err = plans.UpdateTask(s.asAgent(), &houlev1.UpdateTaskRequest{ProjectId: s.project, PlanId: "1", TaskKey: "a", Title: new("Something else")})
	testbed.Must(t, err)
	_, err = s.RunScheduleNow(s.ctx, s.named("nightly"))
	testbed.Must(t, err)
	mentions(t, s.awaitHistory("nightly", "failed succeeded succeeded")[0].Outcome, "not approved")
}

// BenchmarkLateness reports how long after their due time the last of some schedules fires, among 10,000.
func BenchmarkLateness(b *testing.B) {
	for _, together := range []int{1, 100, 10_000} {
		b.Run(fmt.Sprint(together, " due"), func(b *testing.B) {
			s := newStack(b, nil)
			s.add(s.ctx, "0", command("true"))
			_, err := s.database.Exec(s.ctx, `INSERT INTO scheduler.schedules (id, project_id, name, status, timing, action, environment_id, next_run_at, created_by, updated_by)
				SELECT 'schedule_' || n, project_id, n, status, timing, action, environment_id, next_run_at, '', '' FROM scheduler.schedules, generate_series(1, 9999) n`)
			testbed.Must(b, err)
			var worst time.Duration
			for b.Loop() {
				_, err := s.database.Exec(s.ctx, `DELETE FROM scheduler.firings; UPDATE scheduler.schedules SET next_run_at = now() + interval '1 hour 2 seconds'
					WHERE name::int < `+fmt.Sprint(together)+`; UPDATE scheduler.schedules SET next_run_at = now() + interval '9 hours' WHERE name::int >= `+fmt.Sprint(together))
				testbed.Must(b, err)
				s.pass(time.Hour, 1)
				testbed.Eventually(b, "all have fired", func() bool {
					var count int
					var late time.Duration
					row := s.database.QueryRow(s.ctx, "SELECT count(*), coalesce(max(started_at - due_at), '0') FROM scheduler.firings")
					testbed.Must(b, row.Scan(&count, &late))
					worst = max(worst, late)
					return count == together
				})
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(worst.Microseconds())/1000, "ms-late")
		})
	}
}

func TestAFiringOutlastsItsScheduleAndANameIsNeverAnId(t *testing.T) {
	s := newStack(t, nil)
	schedule := s.add(s.ctx, "slow", command(`while [ ! -e `+s.outside+`/go ]; do sleep 0.02; done; printf kept >work`))
	_, err := s.tryAdd(s.asAgent(), schedule.Id, command("true"))
	refused(t, err, codes.InvalidArgument, "taken for a schedule's id")

	firing := s.runNow("slow", "running")
	testbed.Eventually(t, "its job has started", func() bool { return s.awaitHistory("slow", "running")[0].JobId != "" })
	_, err = s.DeleteSchedule(s.ctx, s.named("slow"))
	testbed.Must(t, err)
	s.touch("go")
	testbed.Eventually(t, "the firing is forgotten", func() (none bool) {
		testbed.Must(t, s.database.QueryRow(s.ctx, "SELECT count(*) = 0 FROM scheduler.firings").Scan(&none))
		return none
	})
	task, err := houlev1.NewSideJobServiceClient(s.peers.SessionRunner).GetBackgroundTask(s.ctx, &houlev1.BackgroundTaskRequest{ProjectId: s.project, TaskId: firing.Id})
	testbed.Must(t, err)
	equal(t, task.State, houlev1.BackgroundState_BACKGROUND_STATE_SUCCEEDED)
	equal(t, s.repo.Git("show", task.Branch+":work"), "kept")
}
