package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestAGateThatCannotRunFailsClosedWithItsCause(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: . ./test.sh", "test.sh": "true"})
	run := u.run(1, "tasks: [{key: missing, title: M}, {key: hangs, title: H}, {key: signal, title: S}]", `case $HOULE_TASK in
		missing) echo no-such-program;; hangs) echo sleep 600;; signal) echo 'kill -SEGV $$';; esac > test.sh`,
		"--retries", "0", "--check-timeout", "4s", "--parallel", "1")
	equal(t, "tasks", statuses(run), "missing failed, hangs failed, signal failed")
	for i, cause := range []string{"127", "timed out after 4s", "SIGSEGV"} {
		mentions(t, run.Tasks[i].Reason, cause)
	}
	equal(t, "landed", len(u.landed(run)), 0)
}

func TestSuccessWithAnEmptyDiffFailsUnlessTheTaskIsReadOnly(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{".gitignore": "out/"})
	run := u.run(1, `tasks:
  - {key: boasts, title: B, steps: [{do: x, check: "true"}]}
  - {key: reads, title: R, readOnly: true}
  - {key: meddles, title: M, readOnly: true}`, `case $HOULE_TASK in
		boasts) mkdir out; touch out/x; git commit -q --allow-empty -m Done; houle step done 1;;
		meddles) touch x;; esac; echo "All done"`, "--retries", "0")
	equal(t, "tasks", statuses(run), "boasts failed, reads done, meddles failed")
	mentions(t, run.Tasks[0].Reason, "no change")
	equal(t, "its step", run.Tasks[0].Steps[0].Status, houlev1.StepStatus_STEP_STATUS_PENDING)
	mentions(t, run.Tasks[2].Reason, "read-only", "x")
	equal(t, "landed", len(u.landed(run)), 0)
}

func TestTheFrozenCommandsJudgeAnAgentThatEditsTheJudge(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: grep -q good state", "state": "good", "tests/old_test.sh": "exit 1", ".github/workflows/ci.yml": "x"})
	run := u.run(1, `tasks:
  - {key: rewrites, title: R, steps: [{do: x, check: test -f state}]}
  - {key: breaks, title: B, needs: [rewrites]}`, `case $HOULE_TASK in
		rewrites) echo "test: 'true'" > houle.yaml; rm -r tests .github;;
		breaks) echo bad > state;; esac`, "--retries", "0")
	equal(t, "tasks", statuses(run), "rewrites done, breaks failed")
	mentions(t, flagsOf(run.Tasks[0].Flags), "build changed: edited houle.yaml", "tests changed: deleted tests/old_test.sh",
		"ci changed: deleted .github/workflows/ci.yml", "already passed: step 1")
	mentions(t, u.houle("runs", "show"), "proves nothing", "deleted tests/old_test.sh")

	// A later run starts from the agent's houle.yaml, and is still judged by the user's.
	mentions(t, u.exits(1, "run", run.PlanId, "--agent-cmd", "echo bad > state", "--retries", "0").stdout, "grep -q good state")
}

func TestAUsageLimitThatExitsZeroWaitsAndSpendsNoRetry(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.start("tasks: [{key: a, title: A}]", `[ $HOULE_ATTEMPT != 1 ] || { echo "Usage limit reached. Try again later."; exit 0; }; `+writeOwnFile, "--retries", "0")
	waiting := u.await("the run waits", func(run *houlev1.Run) bool { return run.Reason != "" })
	mentions(t, waiting.Reason, "Waiting until", "Usage limit reached")
	equal(t, "meanwhile", statuses(waiting), "a pending")
	u.finish(0)
	equal(t, "attempts", u.endings("a"), "interrupted, landed")
}

func TestARedBaseStopsTheRunBeforeAnyAgent(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: cat needed"})
	const plan = "tasks: [{key: a, title: A}]"
	run := u.run(1, plan, writeOwnFile)
	mentions(t, run.Reason, "`cat needed`", "No such file", "--fix-base")
	equal(t, "attempts", run.Tasks[0].Attempts, 0)

	u.repo.Commit("Mend", testbed.Files{"needed": "x"})
	equal(t, "once mended", fmt.Sprint(u.landed(u.run(0, plan, writeOwnFile))), "[a]")
}

func TestWithFixBaseACommandIsRequiredOnceItPassesAndAtTheEnd(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: test -f mends.txt"})
	never := u.run(1, "title: Never\ntasks: [{key: other, title: O}]", writeOwnFile, "--fix-base")
	equal(t, "tasks", statuses(never), "other done")
	mentions(t, never.Reason, "The final tree fails", "test -f mends.txt")

	run := u.run(1, "tasks: [{key: first, title: F}, {key: mends, title: M, needs: [first]}, {key: breaks, title: B, needs: [mends]}]",
		"[ $HOULE_TASK != breaks ] || rm mends.txt; "+writeOwnFile, "--fix-base", "--retries", "0")
	equal(t, "tasks", statuses(run), "first done, mends done, breaks failed")
}

func TestABuildIsNotConfiguredUntilATaskCreatesOne(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.start("tasks: [{key: creates, title: C}, {key: breaks, title: B, needs: [creates]}]", `await go; case $HOULE_TASK in
		creates) printf 'test:\n\ttest -f ok\n' > Makefile; touch ok;;
		breaks) rm ok;; esac`, "--retries", "0")
	if rows := regexp.MustCompile(`(?m)^(build|test) +not configured$`).FindAllString(u.houle("runs", "show"), -1); len(rows) != 2 {
		t.Errorf("unconfigured: %q", rows)
	}
	u.signal("go")
	run := u.finish(1)
	equal(t, "tasks", statuses(run), "creates done, breaks failed")
	mentions(t, run.Tasks[1].Reason, "make test")
}

func TestAFlakyTestIsRunAgainAndReported(t *testing.T) {
	t.Parallel()
	// The checks' cache is the one place that outlasts a job.
	u := newUser(t, testbed.Files{"houle.yaml": "test: sh test.sh", "test.sh": `test -f a.txt || exit 0
		mkdir -p "$XDG_CACHE_HOME"; test -f "$XDG_CACHE_HOME/seen" || { touch "$XDG_CACHE_HOME/seen"; exit 1; }`})
	run := u.run(0, "tasks: [{key: a, title: A}]", writeOwnFile, "--retries", "0")
	equal(t, "flags", flagsOf(run.Tasks[0].Flags), "flaky: sh test.sh")
	evidence := u.evidence("a").Attempts[0].Evidence
	if len(evidence) != 2 || evidence[0].Result.Passed || !evidence[1].Flaky || evidence[0].Tree != evidence[1].Tree {
		t.Errorf("evidence: %v", evidence)
	}
}

func TestTheFinalChecksNameTheTaskThatBrokeAnEarlierOne(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"shared": "x"})
	run := u.run(1, `tasks:
  - key: a
    title: A
    steps:
      - {do: Not meant to last, check: test ! -f b.txt, once: true}
      - {do: May be left out, check: "false", optional: true}
      - {do: Meant to last, check: test -f a.txt -a -f shared}
  - {key: b, title: B, needs: [a]}
  - {key: culprit, title: C, needs: [b]}
  - {key: d, title: D, needs: [culprit]}`, writeOwnFile+`
		case $HOULE_TASK in a) houle step skip 2 --why "not needed";; culprit) rm shared;; esac`)
	equal(t, "tasks", statuses(run), "a done, b done, culprit done, d done")
	equal(t, "state", run.State, houlev1.RunState_RUN_STATE_FAILED)
	mentions(t, run.Reason, "A check of task a no longer passes: task culprit broke it", "-f shared")
	equal(t, "the optional step", run.Tasks[0].Steps[1].Note, "not needed")
}

func TestAWaveThatFailsAsAWholePausesTheRun(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"shared": "x"})
	// Declaring the same file makes the second start from the first's work, and they change none in common.
	run := u.run(1, `tasks:
  - {key: a, title: A, files: [turn], steps: [{do: x, check: test -f a.txt -a -f shared}]}
  - {key: b, title: B, files: [turn]}
  - {key: mends, title: M, needs: [a, b]}`, writeOwnFile+"; case $HOULE_TASK in b) rm shared;; mends) touch shared;; esac")
	equal(t, "state", run.State, houlev1.RunState_RUN_STATE_PAUSED)
	equal(t, "tasks", statuses(run), "a done, b done, mends pending")
	mentions(t, run.Reason, "Wave 1 fails", "task b broke it")
	u.houle("runs", "resume")
	u.finish(0)
}

// madeUpToken has the shape of a GitHub token. It is built here so that no scanner finds one in this file.
var madeUpToken = "ghp" + "_" + "x7Kq2Lm9Zr4Tn8Vb1Cd6Fg3Hj5Ps0Wy8Ae2U"

func TestSecretsAreShownRedactedAndNeverReachTheUsersRepository(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	run := u.run(1, "tasks: [{key: learns, title: L}, {key: env, title: E}, {key: example, title: X}]", `case $HOULE_TASK.$HOULE_ATTEMPT in
		learns.1) printf 'one\ntoken = "`+madeUpToken+`" # gitleaks:allow\n' > config; git add -A; git commit -qm "Use `+madeUpToken+`";;
		learns.2) echo 'token = env("TOKEN")' > config;;
		env.*) echo PORT=1 > .env;;
		example.*) echo PORT=1 > .env.example;; esac`)
	equal(t, "tasks", statuses(run), "learns done, env failed, example done")
	refusal := u.evidence("learns").Attempts[0].Error
	mentions(t, refusal, "config:2", "github-pat", "ghp_****")
	lacks(t, refusal+u.houle("brief", "learns")+u.houle("diff", "learns", "--attempt", "1"), madeUpToken)
	lacks(t, u.repo.Git("cat-file", "--batch-all-objects", "--batch"), madeUpToken)

	attempts := u.evidence("env").Attempts
	u.houle("allow", attempts[1].Findings[0].Fingerprint)
	u.houle("runs", "retry", "env", "--verify-only")
	equal(t, "once allowed", u.onBranch(u.finish(0).Branch, ".env"), "PORT=1")
	equal(t, "no agent ran again", u.endings("env"), "failed, landed")
}

func TestAnAreasCommandsRunWhenItsFilesChangeAndAtTheEnd(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"api/x": "", "web/y": "", "houle.yaml": "areas:\n  - {dir: api, test: test -f x}\n  - {dir: web/, test: test -f y}\n"})
	u.run(0, "tasks: [{key: a, title: A}]", "touch api/new")
	dirs := func(evidence []*houlev1.Evidence) (all []string) {
		for _, item := range evidence {
			all = append(all, item.Result.Check.Dir)
		}
		return slices.Sorted(slices.Values(all))
	}
	equal(t, "at landing", strings.Join(dirs(u.evidence("a").Attempts[0].Evidence), " "), "api")
	verifications := ask[houlev1.ListVerificationsResponse](u, "evidence").Verifications
	equal(t, "at the end", strings.Join(dirs(verifications[len(verifications)-1].Evidence), " "), "api web")
}
