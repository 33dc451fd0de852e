package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Each of these has a repository of its own, on one server.
func TestTheLessUsualTurnsOfARun(t *testing.T) {
	t.Parallel()
	owner := newUser(t, nil)
	owner.houle("up")
	for name, turn := range map[string]func(*testing.T, *user){
		"a fallback stands in for an agent at its limit":  fallbackStandsIn,
		"a change to hundreds of files":                   manyFilesLand,
		"a repository of SHA-256":                         sha256Lands,
		"two tasks make the same change":                  twinIsRefused,
		"the task that broke a check is found among many": culpritIsFound,
		"the user has committed since the last run":       newCommitsAreNamed,
		"a test fails long before the output ends":        earlyFailureIsShown,
		"a notification fails":                            failedNoticeIsReported,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := owner.in(testbed.NewRepo(t, nil))
			u.t, u.home = t, t.TempDir()
			turn(t, u)
		})
	}
}

func fallbackStandsIn(t *testing.T, u *user) {
	u.houle("profile", "set", "spare", "--adapter", "command", "--command", writeOwnFile)
	run := u.run(0, oneTask, `echo half > half.txt; echo "Usage limit reached. Try again in 5 hours."`, "--fallback-agent", "spare", "--retries", "0")
	equal(t, "attempts", u.endings("a"), "interrupted, landed")
	equal(t, "who finished", u.evidence("a").Attempts[1].Agent.Name, "spare")
	equal(t, "both agents' work", u.repo.Git("ls-tree", "--name-only", run.Branch), "a.txt\nhalf.txt")
}

func manyFilesLand(t *testing.T, u *user) {
	run := u.run(0, "tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}]", `for i in $(seq 300); do seq $i 999 >> $i; done`)
	equal(t, "files", len(strings.Fields(u.repo.Git("ls-tree", "--name-only", run.Branch))), 300)
	equal(t, "lines", len(strings.Fields(u.onBranch(run.Branch, "300"))), 1400)
	u.repo.Git("fsck", "--strict")
}

func sha256Lands(t *testing.T, u *user) {
	testbed.Must(t, os.RemoveAll(u.repo.Dir+"/.git"))
	u.repo.Git("init", "--quiet", "--initial-branch=main", "--object-format=sha256")
	u.repo.Commit("Start", testbed.Files{"houle.yaml": "test: git cat-file -e HEAD"})
	run := u.run(0, "tasks: [{key: a, title: A}, {key: b, title: B}, {key: c, title: C, needs: [a, b]}]", writeOwnFile+"; git add -A; git commit -qm Own")
	equal(t, "landed", fmt.Sprint(len(u.landed(run)), len(run.Tip)), "3 64")
	ask[houlev1.MemoryStatus](u, "memory", "--wait")
	mentions(t, u.houle("recall", "--file", "houle.yaml"), "Start")
}

func twinIsRefused(t *testing.T, u *user) {
	u.start("tasks: [{key: a, title: A}, {key: b, title: B}]", "[ $HOULE_TASK = a ] || await go; echo same > same", "--retries", "0")
	u.awaitStatuses("a done, b running")
	u.signal("go")
	mentions(t, u.finish(1).Tasks[1].Reason, "another task has already made the same one")
}

func culpritIsFound(t *testing.T, u *user) {
	plan := "tasks:\n  - {key: t0, title: T, steps: [{do: x, check: test ! -e t3.txt}]}\n"
	for i := 1; i < 6; i++ {
		plan += fmt.Sprintf("  - {key: t%d, title: T, needs: [t%d]}\n", i, i-1)
	}
	mentions(t, u.run(1, plan, writeOwnFile).Reason, "A check of task t0 no longer passes: task t3 broke it")
}

func newCommitsAreNamed(t *testing.T, u *user) {
	u.run(0, "tasks: [{key: a, title: A}]", writeOwnFile)
	u.repo.Commit("Go on meanwhile", testbed.Files{"mine": "x"})
	run := u.run(0, "tasks: [{key: a, title: A}, {key: b, title: B}]", writeOwnFile)
	mentions(t, strings.Join(run.Warnings, "\n"), "lacks 1 commit of yours")
	mentions(t, u.houle("review"), "main has moved by 1 commit")
}

func earlyFailureIsShown(t *testing.T, u *user) {
	u.repo.Commit("Test", testbed.Files{"houle.yaml": "test: sh test.sh", "test.sh": `seq 9000
		grep -qs 1 a.txt || exit 0; printf '%s\n' '--- FAIL: TestQuote' '  got a,b'; seq 9000; echo last words; exit 1`})
	mentions(t, u.exits(1, u.runArgs(oneTask, "echo 1$HOULE_ATTEMPT > a.txt")...).stdout, "got a,b", "last words")
	mentions(t, u.houle("brief", "a"), "got a,b", "last words")
}

func failedNoticeIsReported(t *testing.T, u *user) {
	hook := httptest.NewServer(http.NotFoundHandler())
	defer hook.Close()
	u.houle("config", "--notify-command", "echo no display; exit 3", "--notify-webhook", hook.URL+"/secret-part")
	u.run(0, oneTask, writeOwnFile)
	var warnings string
	testbed.Eventually(t, "the failure is in the report", func() bool {
		warnings = strings.Join(ask[houlev1.Run](u, "runs", "show").Warnings, "\n")
		return warnings != ""
	})
	mentions(t, warnings, "no display", "404")
	lacks(t, warnings, "secret-part")
}
