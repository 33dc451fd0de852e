package e2e

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestTheDemoLandsEightTasksWithOneRetry(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	// Most of its time would go to optimising and vetting the standard library.
	u.env = append(u.env, "TMPDIR="+t.TempDir(), "GOFLAGS=-vet=off '-gcflags=all=-N -l -dwarf=false'")
	result := u.exits(0, "demo")
	mentions(t, result.stderr, "agent is a script", "syllables: Attempt 1 failed", "wave 4 is verified")
	mentions(t, result.stdout, "8 of 8 tasks done", "7 proven, 1 reported", "go test ./...  passed", "git log --oneline houle/measure-prose",
		"Attempt 2 landed", "run plan.yaml --agent claude")
}

func TestAPlanBecomesABranchWithOneProvenCommitPerTask(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "build: test -f houle.yaml\ntest: sh test.sh\n", "test.sh": "! grep -qs broken *.txt"})
	u.repo.Git("config", "user.name", "Test User")
	u.repo.Git("config", "user.email", "user@example.com")
	u.houle("note", "add", "--kind", "gotcha", "The encoder must quote commas")
	run := u.run(0, `title: Export orders
goal: Accountants can download orders.
constraints: [No new dependency]
tasks:
  - key: encoder
    title: Write the encoder
    steps: [{do: Quote commas, check: test -f encoder.txt}, {do: Mention it}, {do: Translate it}]
  - {key: endpoint, title: Serve it, needs: [encoder]}
`, writeOwnFile+`
		if [ $HOULE_TASK = encoder ]; then
			houle step skip 1 --why lazy && exit 1
			houle step done 9 && exit 1
			houle step skip 3 --why "no translator"
			git add -A && git commit -qm "Quote fields" -m "Houle-Task: forged"
			echo uncommitted > later.txt
		else
			test -f encoder.txt
		fi
		echo "finished $HOULE_TASK"`)

	equal(t, "state", run.State, houlev1.RunState_RUN_STATE_COMPLETED)
	equal(t, "branch", run.Branch, "houle/export-orders")
	equal(t, "landed", fmt.Sprint(u.landed(run)), "[encoder endpoint]")
	equal(t, "first commit", u.repo.Git("log", "-1", "--format=%an <%ae>%n%B", run.Branch+"^"),
		"Test User <user@example.com>\nWrite the encoder\n\nQuote fields\n\nHoule-Task: encoder\n")
	equal(t, "uncommitted work", u.onBranch(run.Branch, "later.txt"), "uncommitted")
	equal(t, "cost", run.Usage.CostUsd, nil)

	var path []string
	for _, move := range run.Transitions {
		path = append(path, houlev1.Word(move.To))
	}
	equal(t, "lifecycle", strings.Join(path, ", "), "executing, post run, completed")

	plan := ask[houlev1.Plan](u, "plan", "show", run.PlanId)
	equal(t, "plan", plan.Status, houlev1.PlanStatus_PLAN_STATUS_DONE)
	equal(t, "commit", plan.Tasks[1].Commit, u.repo.Git("rev-parse", run.Branch))
	for i, want := range []string{"proven", "reported", "skipped"} {
		equal(t, "basis", houlev1.Word(plan.Tasks[0].Steps[i].Progress.Basis), want)
	}

	var proof []string
	for _, evidence := range u.evidence("encoder").Attempts[0].Evidence {
		if !evidence.BeforeWork && evidence.Result.Passed && evidence.Tree == u.repo.Git("rev-parse", run.Branch+"^^{tree}") {
			proof = append(proof, evidence.Result.Check.Command)
		}
	}
	equal(t, "proof on the landed tree", strings.Join(proof, "; "), "test -f houle.yaml; test -f encoder.txt; sh test.sh")
	mentions(t, u.houle("evidence"), "✓ the base", "✓ wave 1", "✓ wave 2", "✓ the result")
	mentions(t, u.houle("brief", "encoder"), "Accountants can download", "No new dependency", "Check: `test -f encoder.txt`", "must quote commas")
	mentions(t, u.houle("brief", "endpoint"), "What earlier tasks did", "finished encoder")
	mentions(t, u.houle("logs", "encoder"), "cannot be skipped", "There is no step 9")
	mentions(t, u.houle("diff", "endpoint"), "+++ b/endpoint.txt")
	testbed.Eventually(t, "memory has the commit", func() bool { return strings.Contains(u.houle("recall", "Serve it"), "Serve it") })
}

func TestAFailedTaskIsRetriedWithItsErrorThenBlocksOnlyItsDependants(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	const plan = `tasks:
  - {key: learns, title: L, steps: [{do: x, check: 'grep good learns.txt || { echo WANTED GOOD; exit 1; }'}]}
  - {key: stubborn, title: S}
  - {key: behind, title: B, needs: [stubborn]}
  - {key: further, title: F, needs: [behind]}
  - {key: apart, title: A, needs: [learns]}
`
	const agent = `echo "attempt $HOULE_ATTEMPT" >> $HOULE_TASK.txt
		if grep -q "^> WANTED GOOD" "$HOULE_BRIEF"; then echo good >> learns.txt; fi
		if [ $HOULE_TASK = stubborn ] && [ $HOULE_ATTEMPT -lt 3 ]; then seq 100 >&2; echo "cannot cope" >&2; exit 7; fi`
	result := u.exits(1, u.runArgs(plan, agent)...)
	mentions(t, result.stdout+result.stderr, "blocked by a failed task: behind, further", "stubborn failed on attempt 2", "more lines\n    90\n", "cannot cope")
	run := ask[houlev1.Run](u, "runs", "show")
	equal(t, "tasks", statuses(run), "learns done, stubborn failed, behind blocked, further blocked, apart done")
	equal(t, "the retry went on from the saved work", u.onBranch(run.Branch, "learns.txt"), "attempt 1\nattempt 2\ngood")
	mentions(t, run.Tasks[1].Reason, "7", "cannot cope")
	mentions(t, run.Reason, "stubborn", "blocks 2 more", "houle runs resume")
	equal(t, "the planner's row", ask[houlev1.Plan](u, "plan", "show", run.PlanId).Tasks[2].Status, houlev1.TaskStatus_TASK_STATUS_BLOCKED)

	recovered := ask[houlev1.RecoveredWork](u, "recover", "stubborn", "--attempt", "1")
	equal(t, "recovered", u.onBranch(recovered.Branch, "stubborn.txt"), "attempt 1")

	u.houle("runs", "resume")
	resumed := u.finish(0)
	equal(t, "same run", resumed.Id, run.Id)
	equal(t, "attempts", u.endings("stubborn"), "failed, failed, landed")
	equal(t, "landed", fmt.Sprint(u.landed(resumed)), "[learns apart stubborn behind further]")
}

func TestRunningAPlanAgainGoesOnFromItsBranch(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.repo.Git("branch", "houle/test")
	const plan = "tasks:\n  - {key: a, title: A}\n  - {key: b, title: B, needs: [a]}\n"
	first := u.run(1, plan, writeOwnFile+"; [ $HOULE_TASK = a ]", "--retries", "0")
	equal(t, "a taken name is suffixed", first.Branch, "houle/test-2")

	u.repo.Git("switch", "--quiet", first.Branch)
	u.repo.Commit("Help by hand", testbed.Files{"by-hand": "x"})
	u.repo.Git("switch", "--quiet", "main")
	second := u.run(0, plan, "test -f by-hand; "+writeOwnFile)
	equal(t, "branch", second.Branch, first.Branch)
	equal(t, "landed", fmt.Sprint(u.landed(second)), "[a b]")
	equal(t, "waves", fmt.Sprint(second.Tasks[0].Wave, second.Tasks[1].Wave), "0 1")
	equal(t, "the first run, as it ended", statuses(ask[houlev1.Run](u, "runs", "show", first.Id)), "a done, b failed")
	mentions(t, u.exits(2, "runs", "resume", first.Id).stderr, "has been run since")
	mentions(t, u.exits(0, u.runArgs(plan, "false")...).stderr, "Every task is already finished", "--fresh")

	fresh := u.run(0, plan, "test ! -f by-hand; "+writeOwnFile, "--fresh")
	equal(t, "fresh", fmt.Sprint(fresh.Branch, u.landed(fresh)), "houle/test-3[a b]")
	equal(t, "runs", len(ask[houlev1.ListRunsResponse](u, "runs", "list").Runs), 4)
}

// The rules are tried on thousands of graphs in the executor's own tests. Here the real parts must agree with them.
func TestRandomPlansKeepTheirOrderAndTheirParallelism(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		parallel, pace := 1+random.IntN(4), []string{"waves", "flow"}[seed%2]
		plan, needs := randomPlan(random, fmt.Sprint("Seed ", seed), 10)
		// Each agent sees for itself that what it needs has landed.
		run := u.run(0, plan, `for need in $(sed -n 's/^needs://p' "$HOULE_BRIEF"); do test -f $need.txt; done; sleep 0.0$(($$ % 10)); `+writeOwnFile,
			"--parallel", fmt.Sprint(parallel), "--pace", pace, "--retries", "0")
		order, all := u.landed(run), reports(t, u.dial(), run)
		equal(t, "landed", len(order), len(needs))
		for key, report := range all {
			attempt, beside := report.Attempts[0], 0
			for other, theirs := range all {
				if during(attempt.StartedAt.AsTime(), theirs.Attempts[0]) {
					beside++
				}
				if waits := slices.Contains(needs[key], other) || pace == "waves" && theirs.Task.Wave < report.Task.Wave; waits &&
					attempt.StartedAt.AsTime().Before(theirs.Attempts[0].LandedAt.AsTime()) {
					t.Errorf("seed %d: %s started before %s had landed", seed, key, other)
				}
			}
			if beside > parallel {
				t.Errorf("seed %d: %d sessions at once, with --parallel %d", seed, beside, parallel)
			}
		}
	}
}

func during(moment time.Time, attempt *houlev1.Attempt) bool {
	return !moment.Before(attempt.StartedAt.AsTime()) && moment.Before(attempt.EndedAt.AsTime())
}

// randomPlan gives each task a check, and a description that lists what it needs.
func randomPlan(random *rand.Rand, title string, size int) (plan string, needs map[string][]string) {
	plan, needs = "title: "+title+"\ntasks:\n", map[string][]string{}
	for i := range size {
		key := fmt.Sprint("t", i)
		needs[key] = nil
		for _, need := range random.Perm(i)[:min(i, random.IntN(3))] {
			needs[key] = append(needs[key], fmt.Sprint("t", need))
		}
		plan += fmt.Sprintf("  - {key: %s, title: %s %[1]s, needs: [%[3]s], description: 'needs: %s', steps: [{do: Write, check: grep -qx %[1]s %[1]s.txt}]}\n",
			key, title, strings.Join(needs[key], ", "), strings.Join(needs[key], " "))
	}
	return plan, needs
}

func TestFlowDoesNotWaitForTheWave(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.start("tasks: [{key: slow, title: S}, {key: quick, title: Q}, {key: next, title: N, needs: [quick]}]",
		`[ $HOULE_TASK != slow ] || await go; `+writeOwnFile, "--pace", "flow")
	u.awaitStatuses("slow running, quick done, next done")
	u.signal("go")
	u.finish(0)
}

func TestASessionThatOverrunsIsGoneBeforeItsRetryStarts(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	run := u.run(0, "tasks: [{key: a, title: A}]", `
		if [ $HOULE_ATTEMPT = 1 ]; then
			echo $$ > first.pid; trap '' TERM; setsid sleep 600 & echo $! > child.pid; sleep 600
		fi
		test -s first.pid; test ! -e /proc/$(cat first.pid); test ! -e /proc/$(cat child.pid)`, "--timeout", "5s")
	equal(t, "attempts", u.endings("a"), "failed, landed")
	mentions(t, u.evidence("a").Attempts[0].Error, "5s")
	equal(t, "landed", fmt.Sprint(u.landed(run)), "[a]")
}

func TestEveryScriptStaysReadable(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	const name = "données/été 日本語 🌊.txt"
	run := u.run(0, "title: Été 日本語 🌊 -- export\ntasks: [{key: a, title: \"Écrire 日本語 🌊 \\e[31m $(id)\", files: [\""+name+"\"]}]",
		`mkdir données; echo "ça va" > "`+name+`"; printf '\033]0;title\007\377\000done'`)
	equal(t, "branch", run.Branch, "houle/été-日本語-export")
	equal(t, "subject", u.repo.Git("log", "-1", "--format=%s", run.Branch), "Écrire 日本語 🌊 $(id)")
	mentions(t, u.houle("diff", "a"), name, "+ça va")
	mentions(t, u.houle("brief", "a"), "Écrire 日本語 🌊", name)
	lacks(t, u.houle("logs", "a")+u.houle("runs", "show")+u.houle("evidence", "a"), "\x1b")
	testbed.Eventually(t, "search finds it", func() bool { return strings.Contains(u.houle("recall", "ecrire"), "Écrire 日本語") })
}

func TestCtrlCLeavesTheRunGoingAndSaysHowToCancel(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	cmd := u.command(t.Context(), u.runArgs("tasks: [{key: a, title: A}]", "await go; "+writeOwnFile)...)
	pipe, err := cmd.StderrPipe()
	testbed.Must(t, err)
	testbed.Must(t, cmd.Start())
	progress := bufio.NewReader(pipe)
	for line := ""; !strings.Contains(line, "a running"); {
		line, err = progress.ReadString('\n')
		testbed.Must(t, err)
	}
	testbed.Must(t, cmd.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(progress)
	_ = cmd.Wait()
	equal(t, "exit code", cmd.ProcessState.ExitCode(), 130)
	mentions(t, string(rest), "The run goes on", "houle runs cancel run_")
	u.signal("go")
	u.finish(0)
}

func TestWhatCannotRunIsRefusedInOneSentence(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	plan := u.file("good.yaml", "title: T\ntasks: [{key: a, title: A}]")
	refused := func(phrase string, args ...string) {
		t.Helper()
		message := u.exits(2, args...).stderr
		mentions(t, message, phrase)
		equal(t, "lines of "+message, strings.Count(message, "\n"), 1)
	}
	refused("claude", "run", plan, "--agent", "claude")
	refused("--agent-cmd", "run", plan)
	refused("missing.yaml", "run", "missing.yaml", "--agent-cmd", "true")
	refused("parallel", "run", plan, "--agent-cmd", "true", "--parallel", "0")
	refused("not a branch", "run", plan, "--agent-cmd", "true", "--base", "--all")
	refused("no run yet", "runs", "show")

	empty := t.TempDir()
	refused("git init", "-C", empty, "run", plan, "--agent-cmd", "true")
	u.repo.Git("init", "--quiet", empty)
	refused("no commit yet", "-C", empty, "run", plan, "--agent-cmd", "true")

	u.repo.Commit("Misspell", testbed.Files{"houle.yaml": "build: make\ntset: make test\n"})
	refused(`houle.yaml:2: There is no setting "tset" here. Did you mean "test"?`, "run", plan, "--agent-cmd", "true")
	equal(t, "runs stored", len(ask[houlev1.ListRunsResponse](u, "runs", "list").Runs), 0)
}

func TestADryRunShowsTheRisksAndAnEstimateAndStartsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	args := u.runArgs(`title: Second
tasks:
  - {key: a, title: A, files: [src/], steps: [{do: Trust me}]}
  - {key: b, title: B, files: [src/b.go], steps: [{do: Prove it, check: "true"}]}
  - {key: c, title: C, needs: [a]}`, writeOwnFile, "--dry-run")
	mentions(t, u.houle(args...), "Wave 2", "a and b", "a, step 1: Trust me", "c has no steps", "not configured", "no task has landed")
	equal(t, "branches", u.repo.Git("branch", "--list", "houle/*"), "")

	u.houle("run", u.file("first.yaml", "title: First\ntasks: [{key: x, title: X}]"), "--agent-cmd", writeOwnFile)
	preview := ask[houlev1.RunPreview](u, args...)
	if preview.Samples != 1 || preview.EstimatedTime.AsDuration() <= 0 || preview.EstimatedCostUsd != nil {
		t.Errorf("estimate: %v", preview)
	}
}
