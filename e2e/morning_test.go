package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestAPullRequestIsOpenedOnlyWhenAskedAndUpdatedAfterAFollowUp(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	const plan = `title: "--Export <b>@team</b>"
tasks: [{key: a, title: "Fixes #1 | ![x](http://example.com/x)", steps: [{do: Write it}]}]`
	agent := writeOwnFile + `; [ $HOULE_TASK != a ] || houle decision add "Use tabs" --why "Accountants paste it" --instead-of Commas`
	mentions(t, u.exits(2, u.runArgs(plan, agent, "--pr")...).stderr, "gh is not on PATH")
	u.install("gh", `cd `+u.home+`; [ $1 != repo ] || { echo upstream; exit; }; case "$2" in
		view) [ -e body ] && echo '{"url": "https://example.com/pull/7", "state": "OPEN", "headRefName": "houle/export-b-team-b"}';;
		create|edit) printf '[%s]' "$@" > arguments; cat > body; echo https://example.com/pull/7;;
		esac`)
	mentions(t, u.exits(2, u.runArgs(plan, agent, "--pr")...).stderr, "no remote")
	remote := filepath.Join(u.home, "zoe", "fork.git")
	u.repo.Git("init", "--quiet", "--bare", remote)
	u.repo.Git("remote", "add", "origin", remote)
	u.repo.Git("remote", "add", "upstream", "https://example.com/upstream/app.git")
	gave := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(u.home, name))
		return string(content)
	}

	run := u.run(0, plan, agent)
	equal(t, "pushed unasked", u.repo.Git("ls-remote", "origin"), "")
	mentions(t, u.houle("pr"), "Opened https://example.com/pull/7")
	equal(t, "arguments", gave("arguments"), "[pr][create][--head][zoe:"+run.Branch+"][--title][--Export <b>@team</b>][--base][main][--body-file][-]")
	equal(t, "the body", gave("body"), u.houle("review", "--markdown"))
	mentions(t, gave("body"), `\<b\>@&#8203;team`, `Fixes \#&#8203;1 \| !\[x\]`, "only reported done", "**Use tabs** Accountants paste it Turned down: Commas")
	if body := gave("body"); strings.Index(body, "## Look at first") > strings.Index(body, "## Decisions") {
		t.Errorf("the doubts should come first:\n%s", body)
	}

	run = ask[houlev1.Run](u, "runs", "follow-up", "Add more", "--key", "more", "--check", "test -e more.txt")
	u.verified(run)
	lacks(t, u.repo.Git("ls-remote", "origin"), run.Tip)
	u.houle("task", "add", run.PlanId, "The last", "--key", "last")
	proposed := run.Branch
	u.repo.Git("switch", "--quiet", proposed) // so the result goes on under another name
	run = ask[houlev1.Run](u, "run", run.PlanId, "--agent-cmd", writeOwnFile, "--pr")
	equal(t, "the branch", run.Branch, proposed+"-2")
	equal(t, "the remote", u.repo.Git("ls-remote", "origin"), run.Tip+"\trefs/heads/"+proposed)
	equal(t, "its address", run.PullRequest, "https://example.com/pull/7")
	mentions(t, gave("arguments"), "[pr][edit]")
	mentions(t, gave("body"), "3 of 3 tasks done", "| more | Add more | done |", "only reported done")

	u.repo.Git("remote", "set-url", "origin", "ssh://example.invalid/repo")
	u.install("ssh", "sleep 600")
	u.houle("runs", "follow-up", "Never pushed", "--detach")
	u.houle("runs", "resume", "--check-timeout", "5s")
	mentions(t, strings.Join(u.finish(0).Warnings, "\n"), "waiting for a passphrase", "`houle pr` tries again")
}

func TestASyncOrADropThatBreaksTheResultGoesToAnAgentAndNeverLandsBroken(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: sh -e uses.sh", "old-name": "", "uses.sh": ""})
	u.run(0, `tasks:
- {key: use, title: Use it, steps: [{do: Use, check: grep -q name uses.sh}]}
- {key: base, title: Add a base}
- {key: undeclared, title: Lean on it, needs: [use], steps: [{do: Lean, check: test -e base.txt}]}`, `
		case $HOULE_TASK in
		use) echo 'cat old-name' > uses.sh;;
		sync@*) grep -q 'No such file' $HOULE_BRIEF; sed -i s/old/new/ uses.sh;;
		drop@*) ;;
		*) `+writeOwnFile+`;;
		esac`)
	u.repo.Git("mv", "old-name", "new-name")
	u.repo.Commit("Rename", nil)
	run := ask[houlev1.Run](u, "runs", "sync")
	u.verified(run)
	equal(t, "the sync", u.endings("sync@1")+": "+u.onBranch(run.Branch, "uses.sh"), "sent back, landed: cat new-name")

	refused := decode[houlev1.Run](t, u.exits(1, "runs", "drop", "base", "--json").stdout)
	equal(t, "after a drop that cannot work", statuses(refused)+refused.Tip, "use done, base done, undeclared done, sync@1 done, drop@2 failed"+run.Tip)
	mentions(t, u.houle("review"), "It breaks a check of undeclared")
	u.houle("runs", "skip", "drop@2")
	u.verified(u.finish(0))
	mentions(t, u.exits(2, "runs", "drop", "bsae").stderr, `Did you mean "base"`)
}

func TestTakingOverARunningTaskStopsItsAgentAndACorrectedCheckNeedsNone(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	run := u.start(`tasks:
- {key: slow, title: Slow}
- {key: after, title: After, needs: [slow]}
- {key: typo, title: Typo, steps: [{do: Write, check: test -e tpyo.txt}]}`, writeOwnFile+"; echo written; [ $HOULE_TASK != slow ] || await never", "--retries", "0")
	u.awaitOutput("slow", "written")
	mentions(t, u.exits(2, "takeover", "after", "--dir", u.home+"/after").stderr, "it needs slow")
	mentions(t, u.exits(2, "takeover", "slow", "--dir", u.home).stderr, "is not empty")
	u.houle("takeover", "slow", "--dir", u.home+"/mine")
	equal(t, "meanwhile", statuses(u.finish(1)), "slow failed, after blocked, typo failed")
	u.houle("runs", "retry", "slow")
	mentions(t, u.houle("takeover", "slow"), u.home+"/mine, which is as you left it")
	u.finish(1)

	u.houle("step", "edit", run.PlanId, "typo", "1", "--check", "test -e typo.txt")
	u.houle("runs", "retry", "typo", "--verify-only")
	mentions(t, u.finish(1).Reason, "It waits for slow")
	u.file("mine/by-hand.txt", "")
	u.repo.Commit("Ignore it", testbed.Files{".git/info/exclude": "by-hand.txt", "more": ""})
	u.repo.Git("-C", u.home+"/mine", "add", "--force", "by-hand.txt")
	run = ask[houlev1.Run](u, "takeover", "slow", "--submit")
	u.verified(run)
	mentions(t, u.endings("slow")+"; "+u.endings("typo"), "interrupted, landed; landed")
	equal(t, "files", u.repo.Git("ls-tree", "--name-only", run.Branch), "after.txt\nby-hand.txt\nslow.txt\ntypo.txt")
}

func TestTheMorningSeesWhatTheUserDidToTheBranchAndSteersTheRightRun(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.run(0, "title: Other\ntasks: [{key: b, title: Another plan's}]", writeOwnFile)
	run := ask[houlev1.Run](u, "run", u.file("mine.yaml", "title: Mine\ntasks: [{key: a, title: A}, {key: b, title: B}]"), "--agent-cmd", writeOwnFile)
	u.repo.Git("branch", "-D", run.Branch)
	mentions(t, u.houle("review"), run.Branch+" is not in the repository")
	run = ask[houlev1.Run](u, "run", run.PlanId, "--agent-cmd", "false")

	u.repo.Git("switch", "--quiet", run.Branch)
	u.repo.Commit("Polish", testbed.Files{"polish": ""})
	u.repo.Git("switch", "--quiet", "main")
	mentions(t, u.houle("review"), "holds 1 commit that the checks have not seen")
	for _, args := range [][]string{{"pr"}, {"runs", "sync"}, {"runs", "drop", "b"}, {"runs", "follow-up", "More"}} {
		mentions(t, u.exits(2, args...).stderr, "houle runs sync --from "+run.Branch)
	}
	equal(t, "verdicts on the result", strings.Count(u.exits(0, "runs", "sync", "--from", run.Branch).stderr, "the result is verified"), 1)
	equal(t, "the run that drops b", ask[houlev1.Run](u, "runs", "drop", "b").Id, run.Id)
	equal(t, "files", u.repo.Git("ls-tree", "--name-only", run.Branch), "a.txt\npolish")

	u.repo.Git("merge", "--squash", run.Branch)
	u.repo.Commit("Squash it", nil)
	mentions(t, u.houle("review"), "main already holds")
}
