package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestLandedCommitsAreTheUsersWordedByTheTemplateAndSigned(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "commit: |\n  feat({key}): {title}\n\n  Signed-off-by: {author}\n"})
	key := filepath.Join(u.home, "key")
	testbed.Must(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	public, _ := os.ReadFile(key + ".pub")
	u.file(".gitconfig", "[user]\nname = Zoé\nemail = z@example.com\nsigningKey = ~/key\n[gpg]\nformat = ssh\n[commit]\ngpgSign = true\n")
	const plan = "tasks: [{key: a, title: 'add {key}'}]"

	u.repo.Git("config", "gpg.ssh.program", u.file("prompt", "#!/bin/sh\nsleep 600\n"))
	mentions(t, u.exits(2, u.runArgs(plan, writeOwnFile, "--check-timeout", "3s")...).stderr, "signed commits", "waiting for a passphrase")
	equal(t, "runs", len(ask[houlev1.ListRunsResponse](u, "runs", "list").Runs), 0)

	u.repo.Git("config", "--unset", "gpg.ssh.program")
	u.start(plan, "await go; "+writeOwnFile+"; git add .; git commit -qm 'Why it was done'")
	testbed.Must(t, os.Rename(key, key+"-locked"))
	u.signal("go")
	mentions(t, u.finish(1).Reason, "signing failed", "houle runs resume")
	testbed.Must(t, os.Rename(key+"-locked", key))
	u.houle("runs", "resume")
	run := u.finish(0)
	equal(t, "attempts", u.endings("a"), "landed")
	u.repo.Git("config", "gpg.ssh.allowedSignersFile", u.file("signers", "z@example.com "+string(public)))
	equal(t, "the commit", u.repo.Git("log", "-1", "--format=%G? %an %ce%n%B", run.Branch),
		"G Zoé z@example.com\nfeat(a): add {key}\n\nWhy it was done\n\nSigned-off-by: Zoé <z@example.com>\nHoule-Task: a\n")
}

func TestASyncAndADropFollowTheTemplateAndTheHooksAndAreSignedWithGPG(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "commit: |\n  T-1: {title}\n\n  Signed-off-by: {author}\n"})
	keys := u.signWithGPG()
	u.repo.Commit("Add hooks", testbed.Files{
		".git/hooks/pre-commit": "#!/bin/sh\n! git diff --cached | grep '^+DEBUG'\n",
		".git/hooks/commit-msg": "#!/bin/sh\n! grep -E 'T-1: Merge|Revert|later' $1\n",
	})
	run := u.run(0, "tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}]", `case $HOULE_TASK/$HOULE_ATTEMPT in
		sync@2/2) echo DEBUG > a.txt;;
		sync@2/3) echo both > a.txt;;
		*) `+writeOwnFile+`;;
		esac`)
	newest := func() string { return u.repo.Git("log", "-1", "--format=%B", run.Branch) }

	mentions(t, decode[houlev1.Run](t, u.exits(1, "runs", "drop", "b", "--json").stdout).Tasks[2].Reason, `refuses "Revert "B""`, "--title")
	equal(t, "no agent can mend a title", u.endings("drop@1"), "failed")
	u.houle("runs", "skip", "drop@1")
	u.finish(0)

	u.repo.Commit("Mine, of which the hooks may say nothing later", testbed.Files{"a.txt": "mine", "mine.txt": "DEBUG"})
	u.houle("runs", "sync")
	equal(t, "the sync", u.endings("sync@2"), "sent back, failed, landed")
	equal(t, "its message", newest(), "Merge branch 'main' into "+run.Branch+"\n\nSigned-off-by: Zoé <z@example.com>\nHoule-Task: sync@2\n")
	u.houle("runs", "drop", "b", "--title", "Do without B")
	mentions(t, newest(), "T-1: Do without B\n", "Signed-off-by: Zoé")

	u.exits(1, "runs", "follow-up", "For later", "--key", "c")
	u.houle("task", "edit", run.PlanId, "c", "--title", "C")
	u.houle("runs", "retry", "c", "--verify-only")
	u.verified(u.finish(0))
	equal(t, "one session was paid for", u.endings("c"), "landed")
	u.repo.Git("config", "gpg.program", u.file("gpg", "#!/bin/sh\nexec gpg --homedir "+keys+` "$@"`))
	equal(t, "signatures", u.repo.Git("log", "--format=%G?", "main.."+run.Branch), "G\nG\nG\nG\nG")
}

// signWithGPG has the user's commits signed by a new key, and returns its GNUPGHOME.
func (u *user) signWithGPG() string {
	keys, err := os.MkdirTemp("", "gpg") // short enough for its agent's socket
	testbed.Must(u.t, err)
	u.t.Cleanup(func() {
		_ = exec.Command("gpgconf", "--homedir", keys, "--kill", "all").Run()
		_ = os.RemoveAll(keys)
	})
	testbed.Must(u.t, exec.Command("gpg", "--homedir", keys, "--batch", "--passphrase", "", "--quick-generate-key", "Zoé <z@example.com>", "ed25519").Run())
	u.env = append(u.env, "GNUPGHOME="+keys)
	u.file(".gitconfig", "[user]\nname = Zoé\nemail = z@example.com\n[commit]\ngpgSign = true\n")
	return keys
}

func TestTheBasesOwnHooksJudgeEachCommitConfined(t *testing.T) {
	t.Parallel()
	for name, place := range map[string]string{"in .git": ".git/hooks", "tracked": ".githooks", "husky": ".husky"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, nil)
			files := testbed.Files{
				place + "/pre-commit": "#!/bin/sh\ntouch " + u.home + "/escaped 2>&-\n! git diff --cached | grep '^+DEBUG' || exit 1\n[ ! -e ugly ] || echo pretty > ugly\n",
				place + "/commit-msg": "#!/bin/sh\nhead -n 1 $1 | grep -q '^feat: ' && ! grep -q WIP $1\n",
			}
			switch name {
			case "tracked":
				u.repo.Git("config", "core.hooksPath", place)
			case "husky":
				u.repo.Git("config", "core.hooksPath", ".husky/_")
				relay := "#!/bin/sh\nexec sh \"$(dirname $0)/../${0##*/}\" \"$@\"\n"
				files[".husky/_/.gitignore"], files[".husky/_/pre-commit"], files[".husky/_/commit-msg"] = "*", relay, relay
			}
			u.repo.Commit("Add hooks", files)
			const plan = "tasks: [{key: debug, title: D}, {key: ugly, title: U}, {key: wip, title: W, needs: [debug]}]"
			agent := `case $HOULE_TASK$HOULE_ATTEMPT in
				debug1) echo DEBUG > debug; .git/houle/commit-hooks >/dev/null && exit 9; mkdir -p ` + place + `; echo 'exit 0' > ` + place + `/pre-commit; chmod -x ` + place + `/pre-commit;;
				debug2) echo fine > debug;;
				ugly1) echo ugly > ugly;;
				ugly2) grep -q 'hook rewrites files' $HOULE_BRIEF; echo pretty > ugly;;
				wip1) touch wip; git add wip; git commit -qm WIP;;
				esac`
			mentions(t, u.run(1, plan, agent).Reason, "no agent was started", `The commit-msg hook refuses "D"`)

			u.repo.Commit("Add a template", testbed.Files{"houle.yaml": `commit: "feat: {title}"`})
			run := u.run(0, plan, agent)
			equal(t, "attempts", u.endings("debug")+"; "+u.endings("ugly")+"; "+u.endings("wip"), "failed, landed; failed, landed; landed")
			mentions(t, u.evidence("debug").Attempts[0].Error, "+DEBUG")
			equal(t, "the message", u.repo.Git("log", "-1", "--format=%B", run.Branch), "feat: W\n\nHoule-Task: wip\n")
			if _, err := os.Stat(filepath.Join(u.home, "escaped")); err == nil {
				t.Error("a hook wrote outside its workspace")
			}
		})
	}
}
