package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const twoInARow = "tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}]"

func TestPauseLetsSessionsFinishAndNothingLandsOrStarts(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	run := u.start(twoInARow, "await go; "+writeOwnFile)
	u.awaitStatuses("a running, b pending")
	equal(t, "state", ask[houlev1.Run](u, "runs", "pause").State, houlev1.RunState_RUN_STATE_PAUSED)
	u.signal("go")
	u.awaitStatuses("a verifying, b pending")
	mentions(t, u.exits(2, "run", run.PlanId, "--agent-cmd", "true").stderr, "already has a live run")

	u.houle("down")
	paused := ask[houlev1.Run](u, "runs", "show")
	equal(t, "after a restart", fmt.Sprint(houlev1.Word(paused.State), u.landed(paused)), "paused[]")
	u.houle("runs", "resume")
	u.finish(0)
	equal(t, "attempts", u.endings("a"), "landed")
}

func TestPauseNowAndUntilStopSessionsAndSpendNoRetry(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.start("tasks: [{key: a, title: A}]", `echo $HOULE_ATTEMPT >> a.txt; echo "at $HOULE_ATTEMPT"; [ $HOULE_ATTEMPT != 1 ] || sleep 600; await last`, "--retries", "0")
	u.awaitOutput("a", "at 1")
	u.houle("runs", "pause", "--now")
	u.awaitStatuses("a pending")
	equal(t, "processes", len(u.jobProcesses()), 0)

	u.houle("runs", "resume")
	u.awaitOutput("a", "at 2")
	u.houle("runs", "resume", "--until", "1s")
	mentions(t, u.finish(1).Reason, "--until")
	u.awaitStatuses("a pending")
	u.signal("last")
	u.houle("runs", "resume")
	equal(t, "work", u.onBranch(u.finish(0).Branch, "a.txt"), "1\n2\n3")
}

func TestCancelEndsEveryProcessAndKeepsTheWork(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.start(twoInARow, `echo stashed > s; git stash -uq; echo draft > draft.txt; mkdir nested; git -C nested init -q; echo inner > nested/file
		setsid sleep 600 & echo ready; sleep 600`)
	u.awaitOutput("a", "ready")
	run := ask[houlev1.Run](u, "runs", "cancel")
	equal(t, "state", run.State, houlev1.RunState_RUN_STATE_CANCELLED)
	equal(t, "processes", len(u.jobProcesses()), 0)
	equal(t, "tasks", statuses(run), "a pending, b pending")
	u.finish(1)

	if cleaned := ask[houlev1.CleanWorkspacesResponse](u, "gc"); cleaned.Removed == 0 {
		t.Errorf("gc: %v", cleaned)
	}
	work := ask[houlev1.RecoveredWork](u, "recover", "a")
	equal(t, "draft", u.onBranch(work.Branch, "draft.txt"), "draft")
	equal(t, "nested repository", u.onBranch(work.Branch, "nested/file"), "inner")
	equal(t, "stash", u.onBranch(work.OtherBranches[0]+"^3", "s"), "stashed")
	equal(t, "asking again", ask[houlev1.RecoveredWork](u, "recover", "a").Branch, work.Branch)
}

func TestWorkThatWasCancelledWhileWaitingToLandNeverLands(t *testing.T) {
	t.Parallel()
	for _, verb := range [][]string{{"cancel"}, {"skip", "a"}} {
		t.Run(verb[0], func(t *testing.T) {
			t.Parallel()
			u := newUser(t, nil)
			u.repo.Commit("Add a slow test", testbed.Files{"houle.yaml": "test: " + u.script("test", "[ ! -f a.txt ] || await go")})
			u.start("tasks: [{key: a, title: A}]", writeOwnFile)
			u.awaitStatuses("a verifying")
			u.houle(append([]string{"runs"}, verb...)...)
			u.killServer()
			u.signal("go")
			run := u.await("the end", func(run *houlev1.Run) bool { return run.EndedAt != nil })
			equal(t, "landed", len(u.landed(run)), 0)
			equal(t, "attempts", u.endings("a"), "interrupted")
		})
	}
}

func TestOneTaskCanBeSkippedRestartedOrToldSomething(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.start("tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}]",
		writeOwnFile+`; echo ready; grep -q "Use tabs" "$HOULE_BRIEF" || sleep 600`, "--retries", "0")
	u.awaitOutput("a", "ready")
	mentions(t, u.exits(2, "runs", "skip", "ab").stderr, `no task "ab"`)
	u.houle("runs", "skip", "a", "--why", "done elsewhere")
	u.awaitOutput("b", "ready")
	mentions(t, u.houle("runs", "message", "b", "Use tabs"), "next brief")
	u.houle("runs", "retry", "b")

	run := u.finish(0)
	equal(t, "tasks", statuses(run), "a skipped, b done")
	mentions(t, run.Tasks[0].Reason, "done elsewhere")
	equal(t, "files", u.repo.Git("ls-tree", "--name-only", run.Branch), "b.txt")
}

func TestPendingTasksOfARunningPlanCanBeEdited(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	run := u.start("tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}, {key: gone, title: G, needs: [a]}]", "await go; "+writeOwnFile)
	testbed.Eventually(t, "the planner knows", func() bool {
		return ask[houlev1.Plan](u, "plan", "show", run.PlanId).Tasks[0].Status == houlev1.TaskStatus_TASK_STATUS_RUNNING
	})
	u.exits(2, "task", "edit", run.PlanId, "a", "--title", "Too late")
	u.houle("task", "edit", run.PlanId, "b", "--title", "Edited")
	u.houle("task", "remove", run.PlanId, "gone")
	u.houle("task", "add", run.PlanId, "Added", "--key", "c", "--needs", "b")
	u.signal("go")
	equal(t, "subjects", u.repo.Git("log", "--reverse", "--format=%s", "main.."+u.finish(0).Branch), "A\nEdited\nAdded")
}

func TestAWrongCheckIsCorrectedAndTheSavedWorkVerifiedWithNoAgent(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	run := u.run(1, "tasks: [{key: a, title: A, steps: [{do: x, check: test -f typo.txt}]}]", writeOwnFile, "--retries", "0")
	u.houle("step", "edit", run.PlanId, "a", "1", "--check", "test -f a.txt")
	u.houle("runs", "retry", "a", "--verify-only")
	equal(t, "basis", u.finish(0).Tasks[0].Steps[0].Basis, houlev1.StepBasis_STEP_BASIS_PROVEN)
	equal(t, "attempts", u.endings("a"), "landed")
}

func TestRunsShareTheMachinesSessionsByPriority(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.env = append(u.env, "HOULE_MAX_SESSIONS=1")
	other := testbed.NewRepo(t, nil)
	start := func(dir, title, priority string) *houlev1.Run {
		plan := u.file(title+".yaml", fmt.Sprintf("title: %s\npriority: %s\ntasks: [{key: %[1]s, title: T}]", title, priority))
		run := ask[houlev1.Run](u, "-C", dir, "run", plan, "--detach", "--agent-cmd", u.script(title, "echo ready; await go; date +%s%N > started"))
		testbed.Eventually(t, title+" is dispatched", func() bool { return u.try("-C", dir, "logs", run.Id, title).code == 0 })
		return run
	}
	holder := start(u.repo.Dir, "holder", "normal")
	u.awaitOutput("holder", "ready")
	low, urgent := start(u.repo.Dir, "low", "low"), start(other.Dir, "urgent", "critical")
	mentions(t, u.exits(2, "runs", "cancel").stderr, "Several runs are live")
	mentions(t, u.exits(2, "runs", "show", urgent.Id).stderr, "This project has no run")
	u.signal("go")

	u.houle("runs", "watch", holder.Id)
	u.houle("runs", "watch", low.Id)
	u.houle("-C", other.Dir, "runs", "watch")
	if a, b := other.Git("show", urgent.Branch+":started"), u.onBranch(low.Branch, "started"); a >= b {
		t.Errorf("the critical plan started at %s, after the low one at %s", a, b)
	}
}

func TestTheUserIsToldWhenARunNeedsThemAndWhenItEnds(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	posted := make(chan string, 10)
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted <- string(body)
	}))
	defer webhook.Close()
	log := filepath.Join(u.home, "notices")
	u.houle("config", "--notify-webhook", webhook.URL, "--notify-command", `echo "$HOULE_STATE|$HOULE_NOTICE" >> `+log, "--retries", "0")
	mentions(t, u.houle("config"), "run.retries", webhook.URL)

	run := u.start("title: $(touch injected)\ntasks: [{key: a, title: A}]", "sleep 600")
	u.houle("runs", "resume", "--until", "1s")
	equal(t, "the project's default", run.Options.GetRetries(), 0)
	equal(t, "first notice", decode[houlev1.Notice](t, <-posted).State, houlev1.RunState_RUN_STATE_PAUSED)
	u.houle("runs", "cancel")
	ended := decode[houlev1.Notice](t, <-posted)
	equal(t, "second notice", fmt.Sprint(ended.RunId, houlev1.Word(ended.State)), run.Id+"cancelled")
	lines, err := os.ReadFile(log)
	testbed.Must(t, err)
	mentions(t, string(lines), "paused|", "cancelled|", `"$(touch injected)" is paused`)
	equal(t, "notices", strings.Count(string(lines), "\n"), 2)
}

func TestASessionsTokenReachesOnlyItsOwnTaskAndDiesWithIt(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	foreign := ask[houlev1.Project](u, "-C", testbed.NewRepo(t, nil).Dir, "project", "add")
	// The transcript hides the token itself, so it comes out in two halves.
	run := u.start("tasks: [{key: a, title: A}]", `echo "$HOULE_TOKEN" | sed 's/.\{15\}/&+/; s/^/token /'; await go; `+writeOwnFile)
	u.awaitOutput("a", "token ")
	_, token, _ := strings.Cut(u.houle("logs", "a"), "\ntoken ")
	bearer := "Bearer " + strings.Replace(strings.Fields(token)[0], "+", "", 1)
	projects := ask[houlev1.ServerStatus](u, "status").Url + "/v1/projects/"
	call := func(method, path string) int {
		code, _ := request(t, method, projects+path, "", "Authorization", bearer)
		return code
	}
	equal(t, "its own run", call("GET", run.ProjectId+"/runs/"+run.Id), 200)
	equal(t, "cancelling it", call("POST", run.ProjectId+"/runs/"+run.Id+":cancel"), 403)
	equal(t, "another project", call("GET", foreign.Id), 403)
	u.signal("go")
	u.finish(0)
	equal(t, "afterwards", call("GET", run.ProjectId), 401)
}

func TestAnotherBuildRestartsAnIdleServerAndRefusesABusyOne(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	// Another build is the same program with another id.
	program, err := os.ReadFile(binary)
	testbed.Must(t, err)
	program[strings.Index(string(program[:32<<10]), "Go\x00\x00")+5] ^= 1
	newer := func(args ...string) (string, error) {
		cmd := u.command(t.Context(), args...)
		cmd.Path = filepath.Join(u.home, "newer")
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	u.file("newer", string(program))

	u.start("tasks: [{key: a, title: A}]", "await go; "+writeOwnFile)
	old := ask[houlev1.ServerStatus](u, "status")
	refusal, _ := newer("runs", "list")
	mentions(t, refusal, "another build", "busy with 1 run", "houle down")
	u.signal("go")
	u.finish(0)

	listing, err := newer("runs", "list")
	testbed.Must(t, err)
	mentions(t, listing, "Restarting", "completed")
	if now := ask[houlev1.ServerStatus](u, "status"); now.Pid == old.Pid || now.Build == old.Build {
		t.Errorf("still the old server: %v", now)
	}
}
