package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// race starts the tasks "first" and "second" from the same commit, and lets the second end only once the first has landed.
func (u *user) race(plan, agent string, flags ...string) {
	u.t.Helper()
	u.start(plan, "[ $HOULE_TASK = first ] || await landed\n"+agent, flags...)
	u.awaitStatuses("first done, second running")
	u.signal("landed")
}

func TestAConflictGoesBackForFreeWithTheTipMergedIn(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"list": "start\n"})
	u.race("tasks: [{key: first, title: Add apples}, {key: second, title: Add pears}]", `case $HOULE_TASK.$HOULE_ATTEMPT in
		first.1) echo apples >> list; echo "I appended apples";;
		second.1) echo pears >> list;;
		second.2) grep -q '^<<<<<<<' list; sed -i '/^[<=>]\{7\}/d' list;; esac`, "--retries", "0")
	run := u.finish(0)
	equal(t, "attempts", u.endings("second"), "sent back, landed")
	equal(t, "both sides", u.onBranch(run.Branch, "list"), "start\napples\npears")
	mentions(t, u.houle("brief", "second"), "in conflict", "list", "Add apples", "I appended apples")
	equal(t, "merge commits", u.repo.Git("rev-list", "--merges", run.Branch), "")
}

func TestConflictMarkersNeverLand(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"list": "start\n"})
	u.race("tasks: [{key: first, title: F}, {key: second, title: S}]", "echo $HOULE_TASK >> list", "--retries", "0")
	run := u.finish(1)
	mentions(t, run.Tasks[1].Reason, "list:2: conflict marker")
	equal(t, "the branch", u.onBranch(run.Branch, "list"), "start\nfirst")
}

func TestAResolverThatDropsWhatLandedMeetsTheEarlierTasksChecks(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"list": "start\n"})
	u.race("tasks: [{key: first, title: F, steps: [{do: x, check: grep -q first list}]}, {key: second, title: S}]",
		`printf "start\n$HOULE_TASK\n" > list`, "--retries", "0")
	run := u.finish(1)
	equal(t, "attempts", u.endings("second"), "sent back, failed")
	mentions(t, run.Tasks[1].Reason, "It breaks a check of first")
	mentions(t, flagsOf(run.Tasks[1].Flags), "one sided merge: list")
	equal(t, "the branch", u.onBranch(run.Branch, "list"), "start\nfirst")
}

func TestACleanMergeThatBreaksTheBuildIsSentBack(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"lib.sh": "greet() { :; }", "houle.yaml": "build: sh build.sh",
		"build.sh": `set -e; . ./lib.sh; if [ -f caller.sh ]; then . ./caller.sh; fi`})
	u.race("tasks: [{key: first, title: Rename greet}, {key: second, title: Add a caller}]", `case $HOULE_TASK in
		first) echo 'welcome() { :; }' > lib.sh;;
		second) cut -d'(' -f1 lib.sh > caller.sh;; esac`, "--retries", "0")
	run := u.finish(0)
	equal(t, "attempts", u.endings("second"), "sent back, landed")
	mentions(t, u.houle("brief", "second"), "passes alone", "greet: not found", "Rename greet")
	equal(t, "every caller that the branch has held", u.repo.Git("log", "--format=%s", run.Branch, "--", "caller.sh"), "Add a caller")
	equal(t, "the caller", u.onBranch(run.Branch, "caller.sh"), "welcome")
}

func TestABatchIsVerifiedOnceAndAFailingOneIsBisected(t *testing.T) {
	t.Parallel()
	for _, bad := range [][]string{nil, {"t2", "t5"}} {
		t.Run(fmt.Sprint("bad ", bad), func(t *testing.T) {
			t.Parallel()
			u := newUser(t, testbed.Files{"houle.yaml": "build: '! grep -s bad *.txt'"})
			plan := "tasks:\n"
			for i := range 8 {
				plan += fmt.Sprintf("  - {key: t%d, title: T}\n", i)
			}
			u.start(plan, "await go; "+writeOwnFile+"; case ' "+strings.Join(bad, " ")+` ' in *" $HOULE_TASK "*) echo bad > $HOULE_TASK.txt;; esac`,
				"--parallel", "8", "--retries", "0")
			// While the run is paused, all eight come to wait together.
			u.await("all run", func(run *houlev1.Run) bool { return strings.Count(statuses(run), "running") == 8 })
			u.houle("runs", "pause")
			u.signal("go")
			u.await("all wait", func(run *houlev1.Run) bool { return strings.Count(statuses(run), "verifying") == 8 })
			u.houle("runs", "resume")

			run := u.finish(min(len(bad), 1))
			builds := map[string]bool{}
			for key, report := range reports(t, u.dial(), run) {
				equal(t, key+" failed", report.Task.Status == houlev1.TaskStatus_TASK_STATUS_FAILED, slices.Contains(bad, key))
				equal(t, key+"'s attempts", len(report.Attempts), 1)
				builds[report.Attempts[0].Evidence[0].Id] = true
			}
			equal(t, "landed", len(u.landed(run)), 8-len(bad))
			lacks(t, u.repo.Git("log", "--patch", "main.."+run.Branch), "+bad")
			if len(bad) == 0 {
				equal(t, "builds", len(builds), 1)
			}
		})
	}
}

func TestWorkSurvivesAnAgentThatRewritesHistory(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"kept": "x"})
	u.race("tasks: [{key: first, title: F}, {key: second, title: S}]",
		writeOwnFile+"; git checkout -q --orphan fresh-$HOULE_TASK; git add -A; git commit -qm 'From nothing'")
	run := u.finish(0)
	equal(t, "files", u.repo.Git("ls-tree", "--name-only", run.Branch), "first.txt\nkept\nsecond.txt")
	equal(t, "commits", u.repo.Git("rev-list", "--count", run.Branch), "3")
}
