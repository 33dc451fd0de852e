package e2e

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

var seed = flag.Uint64("seed", 1, "the seed of the crash campaign, and of the benchmarks' inputs")

// crashAgent leaves a line for each of its sessions, so that a lost one shows. Its first draft of every third task is
// wrong, so that work which lands unverified shows too. It also notes a predecessor that is still alive.
const crashAgent = `
	for pid in $(sed -n 's/^pid //p' $HOULE_TASK.log); do
		! grep -qsa "HOULE_TASK=$HOULE_TASK" /proc/$pid/environ || [ $pid = $$ ] || echo overlap >> $HOULE_TASK.log
	done
	printf 'session %s\npid %s\n' $HOULE_ATTEMPT $$ >> $HOULE_TASK.log; echo "wrote session $HOULE_ATTEMPT"
	setsid sleep 600 &
	sleep 0.2
	echo $HOULE_TASK > $HOULE_TASK.txt
	case $HOULE_TASK in t[0369]) grep -q "did not land" "$HOULE_BRIEF" || echo unproven >> $HOULE_TASK.txt;; esac`

var crashProject = testbed.Files{"houle.yaml": "test: '! grep -s unproven *.txt'"}

// audit checks a finished run of crashAgent against every promise that a crash could break.
func (u *user) audit(conn grpc.ClientConnInterface, run *houlev1.Run, needs map[string][]string) {
	u.t.Helper()
	t, order := u.t, u.landed(run)
	equal(t, "each task landed once", fmt.Sprint(slices.Sorted(slices.Values(order))), fmt.Sprint(slices.Sorted(maps.Keys(needs))))
	equal(t, "the published tip", u.repo.Git("rev-parse", run.Branch), run.Tip)
	history := u.repo.Git("log", "--patch", "main.."+run.Branch)
	lacks(t, history, "+unproven")
	lacks(t, history, "+overlap")
	trees := strings.Fields(u.repo.Git("log", "--reverse", "--format=%T", "main.."+run.Branch))
	planned := ask[houlev1.Plan](u, "plan", "show", run.PlanId)
	equal(t, "the plan", planned.Status, houlev1.PlanStatus_PLAN_STATUS_DONE)

	for key, report := range reports(t, conn, run) {
		position := slices.Index(order, key)
		for _, need := range needs[key] {
			equal(t, need+" landed before "+key, slices.Index(order, need) < position, true)
		}
		last, passed := report.Attempts[len(report.Attempts)-1], 0
		for _, evidence := range last.Evidence {
			if evidence.Result.Passed && !evidence.BeforeWork && slices.Index(trees, evidence.Tree) >= position {
				passed++
			}
		}
		equal(t, "checks that passed on a published tree that holds "+key, passed, 2)
		for _, attempt := range report.Attempts {
			transcript, _ := houlev1.NewSessionRunnerServiceClient(conn).ListTranscript(t.Context(), &houlev1.ListTranscriptRequest{ProjectId: run.ProjectId, JobId: attempt.JobId})
			if line := fmt.Sprint("session ", attempt.Number, "\n"); slices.ContainsFunc(transcript.GetEntries(), func(entry *houlev1.TranscriptEntry) bool {
				return strings.Contains(entry.Text+"\n", "wrote "+line)
			}) && !strings.Contains(u.onBranch(run.Branch, key+".log"), line) {
				t.Errorf("the work of attempt %d at %s is not in the result:\n%v", attempt.Number, key, attempt)
			}
			if attempt.State == houlev1.AttemptState_ATTEMPT_STATE_FAILED {
				mentions(t, attempt.Error, "unproven") // a crash never spends a retry
			}
		}
	}
	equal(t, "surviving processes", fmt.Sprint(u.jobProcesses()), "[]")
}

func TestACrashAtEachBoundaryOfLandingLandsEachTaskOnce(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"dispatched", "session-ended", "collected", "verified", "recorded", "ref-moved", "planner-told", "published"} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, crashProject)
			plan, needs := randomPlan(rand.New(rand.NewPCG(3, 0)), "Crash", 3)
			doomed := *u
			doomed.env = append(slices.Clone(u.env), "HOULE_CRASH_AT="+place)
			doomed.try(u.runArgs(plan, crashAgent, "--detach")...) // it may die before it answers
			u.awaitServerDeath()
			run := u.finish(0)
			u.audit(u.dial(), run, needs)
		})
	}
}

func TestWorkInProgressSurvivesAKillAndTheWatcherRestartsTheServer(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"tracked": "old"})
	u.start("tasks: [{key: a, title: A}]", `if [ $HOULE_ATTEMPT = 1 ]; then
		echo edited > tracked; echo new > untracked; setsid sleep 600 & echo ready; sleep 600; fi`, "--retries", "0")
	watcher := u.command(t.Context(), "runs", "watch")
	progress, err := watcher.StderrPipe()
	testbed.Must(t, err)
	testbed.Must(t, watcher.Start())
	_, err = progress.Read(make([]byte, 1))
	testbed.Must(t, err)
	u.awaitOutput("a", "ready")
	testbed.Must(t, syscall.Kill(int(ask[houlev1.ServerStatus](u, "status").Pid), syscall.SIGKILL))

	_, _ = io.Copy(io.Discard, progress)
	testbed.Must(t, watcher.Wait())
	equal(t, "work", u.onBranch("houle/test", "tracked")+" "+u.onBranch("houle/test", "untracked"), "edited new")
	equal(t, "attempts", u.endings("a"), "interrupted, landed")
	equal(t, "surviving processes", len(u.jobProcesses()), 0)
}

func TestAFullDiskPausesTheRunAndLosesNothing(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{"the workspaces' disk": "workspaces", "Postgres's too": "private"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, nil)
			small := u.onSmallDisk(folder)
			u.start("tasks: [{key: a, title: A}]", `echo $HOULE_ATTEMPT >> a.txt; echo ready; await full
				[ $HOULE_ATTEMPT != 1 ] || head -c 4000000 /dev/urandom > large`, "--retries", "0")
			u.awaitOutput("a", "ready")
			filler := filepath.Join(small, "filler")
			mentions(t, func() string {
				output, _ := exec.Command("dd", "if=/dev/zero", "of="+filler, "bs=64k").CombinedOutput()
				return string(output)
			}(), "No space left")
			u.signal("full")

			var paused *houlev1.Run
			testbed.Eventually(t, "the run pauses", func() bool {
				if result := u.try("runs", "show", "--json"); result.code == 0 {
					paused = decode[houlev1.Run](t, result.stdout)
				}
				return paused.GetState() > houlev1.RunState_RUN_STATE_POST_RUN
			})
			mentions(t, paused.Reason, "The disk is full", "houle gc")
			testbed.Must(t, os.Remove(filler))
			u.houle("runs", "resume")
			mentions(t, u.onBranch(u.finish(0).Branch, "a.txt"), "1")
		})
	}
}

// onSmallDisk starts a server that sees a small disk as its home's workspaces or, for "private", as its whole home.
// It returns where the test sees that disk.
func (u *user) onSmallDisk(folder string) string {
	mount, address := filepath.Join(u.state, "workspaces"), freeAddress(u.t)
	token := ask[houlev1.Token](u, "token").Token
	if folder == "private" {
		mount = u.state
	}
	testbed.Must(u.t, os.MkdirAll(mount, 0o755))
	server := exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", `
		cd "$HOULE_HOME"; $4 -t tmpfs -o size=200m small "$1"; [ -e "$HOULE_HOME/private" ] || cp -r private "$HOULE_HOME"; cd /
		exec "$2" up --foreground --listen "$3"`, "sh", mount, binary, address, "/bin/mount")
	log, err := os.Create(filepath.Join(u.state, "private", "server.log"))
	testbed.Must(u.t, err)
	server.Env, server.Stdout, server.Stderr = u.env, log, log
	testbed.Must(u.t, server.Start())
	u.t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	})
	u.env = append(u.env, "HOULE_URL=http://"+address, "HOULE_TOKEN="+token)
	testbed.Eventually(u.t, "the server answers", func() bool { return u.try("project", "add").code == 0 })
	return filepath.Join(fmt.Sprintf("/proc/%d/root", server.Process.Pid), mount)
}
