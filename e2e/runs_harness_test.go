package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// writeOwnFile is the simplest agent that gets a task done.
const writeOwnFile = `echo "$HOULE_TASK" > "$HOULE_TASK.txt"`

// script returns a command that runs a shell script. In it, `await NAME` waits until the test calls signal(NAME):
// a confined job can read the test's files, but not write them.
func (u *user) script(name, body string) string {
	return "sh " + u.file(name+".sh", fmt.Sprintf("set -e\nawait() { while [ ! -e %s/\"$1\".signal ]; do sleep 0.02; done; }\n%s\n", u.home, body))
}

func (u *user) signal(name string) { u.file(name+".signal", "") }

// runArgs saves a plan, which gets a title if it has none, and returns the arguments that run it with a scripted agent.
func (u *user) runArgs(plan, agent string, flags ...string) []string {
	if !strings.HasPrefix(plan, "title:") {
		plan = "title: Test\n" + plan
	}
	return append([]string{"run", u.file("plan.yaml", plan), "--agent-cmd", u.script("agent", agent)}, flags...)
}

// run runs a plan, which must exit with that code.
func (u *user) run(code int, plan, agent string, flags ...string) *houlev1.Run {
	u.t.Helper()
	return decode[houlev1.Run](u.t, u.exits(code, u.runArgs(plan, agent, append(flags, "--json")...)...).stdout)
}

// start starts a plan and returns at once.
func (u *user) start(plan, agent string, flags ...string) *houlev1.Run {
	u.t.Helper()
	return u.run(0, plan, agent, append(flags, "--detach")...)
}

// finish watches the latest run, which must end with that code.
func (u *user) finish(code int) *houlev1.Run {
	u.t.Helper()
	return decode[houlev1.Run](u.t, u.exits(code, "runs", "watch", "--json").stdout)
}

// await waits until something holds of the latest run.
func (u *user) await(what string, holds func(*houlev1.Run) bool) (run *houlev1.Run) {
	u.t.Helper()
	testbed.Eventually(u.t, what, func() bool {
		if run = ask[houlev1.Run](u, "runs", "show"); holds(run) {
			return true
		} else if run.EndedAt != nil {
			u.t.Fatalf("the run ended before %s:\n%s", what, u.houle("runs", "show"))
		}
		return false
	})
	return run
}

// awaitStatuses waits until the latest run's tasks are as statuses would describe them.
func (u *user) awaitStatuses(want string) *houlev1.Run {
	u.t.Helper()
	return u.await(want, func(run *houlev1.Run) bool { return statuses(run) == want })
}

// awaitOutput waits until a task's latest attempt has printed a phrase.
func (u *user) awaitOutput(task, phrase string) {
	u.t.Helper()
	testbed.Eventually(u.t, task+" prints "+phrase, func() bool {
		transcript := &houlev1.ListTranscriptResponse{}
		if result := u.try("logs", task, "--json"); result.code == 0 {
			transcript = decode[houlev1.ListTranscriptResponse](u.t, result.stdout)
		}
		return slices.ContainsFunc(transcript.Entries, func(entry *houlev1.TranscriptEntry) bool {
			return entry.Kind != houlev1.EntryKind_ENTRY_KIND_MESSAGE && strings.Contains(entry.Text, phrase)
		})
	})
}

// statuses describes a run's tasks: "a done, b failed".
func statuses(run *houlev1.Run) string {
	var all []string
	for _, task := range run.Tasks {
		all = append(all, task.Key+" "+houlev1.Word(task.Status))
	}
	return strings.Join(all, ", ")
}

func (u *user) evidence(task string) *houlev1.TaskReport {
	u.t.Helper()
	return ask[houlev1.TaskReport](u, "evidence", task)
}

// endings describes a task's attempts: "failed, landed".
func (u *user) endings(task string) string {
	u.t.Helper()
	var all []string
	for _, attempt := range u.evidence(task).Attempts {
		all = append(all, houlev1.Word(attempt.State))
	}
	return strings.Join(all, ", ")
}

// landed returns the keys in the trailers of the commits that a run's branch adds to main, oldest first.
func (u *user) landed(run *houlev1.Run) []string {
	u.t.Helper()
	return strings.Fields(u.repo.Git("log", "--reverse", "--format=%(trailers:key=Houle-Task,valueonly)", "main.."+run.Branch))
}

// onBranch returns a file of a branch.
func (u *user) onBranch(branch, path string) string {
	u.t.Helper()
	return u.repo.Git("show", branch+":"+path)
}

// dial returns a gRPC connection to the user's gateway.
func (u *user) dial() *grpc.ClientConn {
	u.t.Helper()
	var url string
	if i := slices.IndexFunc(u.env, func(variable string) bool { return strings.HasPrefix(variable, "HOULE_URL=") }); i >= 0 {
		url = u.env[i]
	} else {
		url = ask[houlev1.ServerStatus](u, "up").Url
	}
	_, address, _ := strings.Cut(url, "http://")
	token := ask[houlev1.Token](u, "token").Token
	for _, variable := range u.env {
		if given, isToken := strings.CutPrefix(variable, "HOULE_TOKEN="); isToken {
			token = given
		}
	}
	conn, err := rpc.Dial(address, token)
	testbed.Must(u.t, err)
	u.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// reports returns the report of each of a run's tasks.
func reports(t testing.TB, conn grpc.ClientConnInterface, run *houlev1.Run) map[string]*houlev1.TaskReport {
	t.Helper()
	all := map[string]*houlev1.TaskReport{}
	for _, task := range run.Tasks {
		report, err := houlev1.NewExecutorServiceClient(conn).GetTaskReport(context.Background(),
			&houlev1.AttemptRequest{ProjectId: run.ProjectId, RunId: run.Id, TaskKey: task.Key})
		testbed.Must(t, err)
		all[task.Key] = report
	}
	return all
}

// killServer ends the user's server as a crash would.
func (u *user) killServer() {
	u.t.Helper()
	server := ask[houlev1.ServerStatus](u, "status")
	if !server.Running {
		u.t.Fatal("there is no server to kill")
	}
	testbed.Must(u.t, syscall.Kill(int(server.Pid), syscall.SIGKILL))
	u.awaitServerDeath()
}

func (u *user) awaitServerDeath() {
	u.t.Helper()
	testbed.Eventually(u.t, "the server is dead", func() bool { return !ask[houlev1.ServerStatus](u, "status").Running })
}

// jobProcesses returns the processes that work in one of the user's workspaces.
func (u *user) jobProcesses() (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if dir, _ := os.Readlink(folder + "/cwd"); strings.HasPrefix(dir, filepath.Join(u.state, "workspaces")) {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			pids = append(pids, pid)
		}
	}
	return pids
}

func flagsOf(flags []*houlev1.Flag) string {
	var all []string
	for _, flag := range flags {
		all = append(all, houlev1.Word(flag.Kind)+": "+flag.Detail)
	}
	return strings.Join(all, "\n")
}

// lacks fails the test if got holds the phrase.
func lacks(t testing.TB, got, phrase string) {
	t.Helper()
	if strings.Contains(got, phrase) {
		t.Errorf("%q should not be in:\n%s", phrase, got)
	}
}
