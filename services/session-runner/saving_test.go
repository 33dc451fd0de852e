package sessionrunner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestWhateverAnAgentDoesToGitItsWorkingTreeIsSaved(t *testing.T) {
	r := newRig(t, testbed.Files{"a": "a", "dir/b": "b", ".gitignore": "*.log"})
	with := func(pairs ...string) testbed.Files {
		files := testbed.Files{"a": "a", "dir/b": "b", ".gitignore": "*.log"}
		for i := 0; i < len(pairs); i += 2 {
			if files[pairs[i]] = pairs[i+1]; pairs[i+1] == "" {
				delete(files, pairs[i])
			}
		}
		return files
	}
	for script, want := range map[string]testbed.Files{
		"printf c >a; rm dir/b; echo n >'é 漢\n-x'; echo l >x.log; exit 1":                                       with("a", "c", "dir/b", "", "é 漢\n-x", "n"),
		"rm -r a dir; mkdir a; echo f >a/f; echo d >dir":                                                        with("a", "", "dir/b", "", "a/f", "f", "dir", "d"),
		"rm -rf .git; echo n >new":                                                                              with("new", "n"),
		"rm -rf .git; git init -q; echo n >new; git add .; git -c user.name=a -c user.email=a@b commit -qm all": with("new", "n"),
		"git update-index --assume-unchanged a; echo c >a; echo new >.git/info/exclude; echo n >new":            with("a", "c", "new", "n"),
		"echo n >new; git add .; git commit -qm n; echo '[broken' >.git/config; touch .git/index.lock":          with("new", "n"),
		"echo l >kept.log; git add -f kept.log; git commit -qm forced":                                          with("kept.log", "l"),
		"echo c >a; git commit -qa --amend -m rewritten":                                                        with("a", "c"),
		"git checkout -q --orphan other; echo n >new; git add .; git commit -qm orphan":                         with("new", "n"),
		"mkdir in; echo n >in/new; chmod 000 in/new in":                                                         with("in/new", "n"),
		// Nested repositories: without a commit, with one, within another, committed as a link, and over tracked files.
		"git init -q in; echo n >in/new; echo l >in/x.log":                                                         with("in/new", "n"),
		"git clone -q . in; git init -q in/deep; echo n >in/deep/new; git add in 2>/dev/null; git commit -qm link": with("in/a", "a", "in/dir/b", "b", "in/.gitignore", "*.log", "in/deep/new", "n"),
		"git worktree add -q .helpers/one; git add . 2>/dev/null; git commit -qm link; echo n >new":                with("new", "n"),
		"git init -q dir; echo n >dir/new":                                                                         with("dir/new", "n"),
	} {
		t.Log(script)
		job := r.command(script)
		r.wantSaved(job, want)
		r.inHub("merge-base", "--is-ancestor", r.commit, job.Result.Commit)
		next := r.command("git status --porcelain --ignored; git stash list; find . -name .git; git rev-parse HEAD")
		equal(t, "what the next session sees and leaves", next.Result.Answer+next.Result.Commit, "./.git\n"+r.commit)
	}
}

func TestAFileThatWasCommittedAgainstItsAttributesIsNoChange(t *testing.T) {
	r := newRig(t, testbed.Files{"dos": "a\r\n", ".gitattributes": "dos -text"})
	r.repo.Write(testbed.Files{".gitattributes": "dos text"})
	r.repo.Git("update-index", "--assume-unchanged", "dos")
	r.repo.Git("commit", "--quiet", "--message", "Ask for LF", ".gitattributes")
	r.publish()
	equal(t, "what is saved", r.command("touch dos").Result.Commit, "")
	r.wantSaved(r.command("echo b >>dos"), testbed.Files{"dos": "a\nb", ".gitattributes": "dos text"})
}

func TestAnAgentsOwnCommitsAreKeptAsAncestors(t *testing.T) {
	r := newRig(t, nil)
	job := r.command("echo 1 >one; git add .; git commit -qm 'Add one'; echo 2 >two")
	r.wantSaved(job, testbed.Files{"one": "1", "two": "2"})
	equal(t, "the history", r.inHub("log", "--format=%s", job.Result.Commit), "Save uncommitted work\nAdd one\nStart")

	job = r.command("echo 1 >one; git add .; git commit -qm 'Add one'")
	r.take(job)
	equal(t, "with nothing uncommitted", r.inHub("log", "--format=%s", job.Result.Commit), "Add one\nStart")
}

func TestStashesBranchesWorktreesAndDetachedCommitsAreSavedToo(t *testing.T) {
	r := newRig(t, testbed.Files{"a": "a"})
	job := r.command(`echo older >a; git stash -q; echo newer >a; git stash -q
		git checkout -qb side; echo side >a; git commit -qam side
		git checkout -q --detach work; echo detached >a; git commit -qam detached; git checkout -q work
		git worktree add -q .helpers/one; cd .helpers/one; echo committed >a; git commit -qam helper; echo uncommitted >a`)
	saved := " "
	for _, ref := range r.take(job) {
		saved += r.files(ref)["a"] + " "
	}
	mentions(t, saved, "older", "newer", "side", "detached", " committed", "uncommitted")
	equal(t, "the commit of an unchanged tree", job.Result.Commit, "")
}

func TestATimedOutAgentIsGoneAndItsWorkSaved(t *testing.T) {
	r := newRig(t, nil)
	var job *houlev1.Job
	for limit := 400 * time.Millisecond; job == nil || !strings.Contains(r.transcript(job.Id), "pid "); limit *= 2 { // a busy machine may need longer to begin
		job = r.command(`trap '' TERM; echo early >work; echo "pid $$."; while :; do sleep 1; done`, func(spec *houlev1.JobSpec) {
			spec.GetSession().Timeout = durationpb.New(limit)
		})
		r.wantOutcome(job, houlev1.JobOutcome_JOB_OUTCOME_TIMED_OUT)
	}
	r.wantSaved(job, testbed.Files{"work": "early"})
	r.wantGone(r.pids(job.Id, 1))
}

func TestCopiesAreThereButNeverCommitted(t *testing.T) {
	r := newRig(t, nil)
	copied := func(spec *houlev1.JobSpec) {
		spec.Workspace.Copies = []*houlev1.CopiedFile{{Path: "config/.env [x]", Content: []byte("KEY=1\n")}}
	}
	for _, script := range []string{"", "git add -A; git commit -qm all", "git add -Af; git commit -qm all", "echo '!*' >config/.gitignore; echo .gitignore >>config/.gitignore"} {
		r.wantSaved(r.command("cat config/.env* >seen;"+script, copied), testbed.Files{"seen": "KEY=1"})
	}
	r.wantPass("test -f config/.env*", copied)
	r.wantPass("test ! -e config")
	equal(t, "a later session's commit", r.command("test ! -e config").Result.Commit, "")
}

func TestLeftoversNeverDecideALaterCheck(t *testing.T) {
	r := newRig(t, testbed.Files{"a": "a\n", "dir/b": "b\n", ".gitignore": "ignored\ndeps\n"})
	setup := withSetup("mkdir deps; echo installed >deps/lib")
	const look = "cat a deps/lib; find . -path ./.git -prune -o -print | sort; ls .git/hooks; git config --local -l; git ls-files -v; git status -s"
	clean := r.wantPass(look, setup)
	for _, mess := range []string{
		"touch ignored untracked deps/extra; mkdir -p empty/deep; git init -q nested; git init -q dir; chmod 000 empty",
		"git update-index --skip-worktree a; cp -p a .git/old; echo b >a; touch -r .git/old a; git config core.x y; touch .git/hooks/pre-commit",
		"echo tampered! >deps/lib",
		"rm -rf deps dir; ln -s / dir",
	} {
		r.wantPass(mess, setup)
		equal(t, "after "+mess, r.wantPass(look, setup), clean)
	}
}

func TestSetUpRunsAgainOnlyWhenLockFilesChange(t *testing.T) {
	r := newRig(t, testbed.Files{"package-lock.json": "1"})
	setup := withSetup("mkdir deps && cat package-lock.json /proc/sys/kernel/random/uuid >deps/lib")
	first := r.wantPass("cat deps/lib", setup)
	session := r.command("cat deps/lib", setup)

	r.repo.Commit("Other", testbed.Files{"other": "x"})
	r.publish()
	equal(t, "with the same lock file", r.wantPass("cat deps/lib", setup), first)
	later := r.command("cat deps/lib", setup)
	equal(t, "in a session", later.Result.Answer, session.Result.Answer)
	equal(t, "reported though not run", len(later.Result.Checks) == 1 && later.Result.Checks[0].Passed, true)
	equal(t, "what set-up installed, as the agent's work", session.Result.Commit+later.Result.Commit, "")

	r.repo.Commit("Upgrade", testbed.Files{"package-lock.json": "2"})
	r.publish()
	equal(t, "with another", r.wantPass("cat deps/lib", setup)[:1]+r.command("cat deps/lib", setup).Result.Answer[:1], "22")
}

func TestCleanUpSavesWhatIdleWorkspacesHold(t *testing.T) {
	r := newRig(t, testbed.Files{"a": "a"})
	first, second := r.startCommand(`echo "in $PWD."; sleep 600`), r.startCommand(`echo "in $PWD."; sleep 600`)
	dirty, detached := r.workingDir(first), git.Repo{Dir: r.workingDir(second)}
	r.stopJob(first)
	r.stopJob(second)
	r.wantPass("true")
	r.must(os.WriteFile(filepath.Join(dirty, "by-hand"), []byte("dirty"), 0o644))
	for _, command := range []string{"checkout -q --detach", "commit -q --allow-empty -m detached", "checkout -q work"} {
		_, err := detached.Run(t.Context(), strings.Fields(command)...)
		r.must(err)
	}

	cleaned, err := r.CleanWorkspaces(t.Context(), &houlev1.CleanWorkspacesRequest{ProjectId: project})
	r.must(err)
	equal(t, "removed", cleaned.Removed, 3)
	equal(t, "the dirty one's file", r.files(r.take(r.job(first))[0])["by-hand"], "dirty")
	equal(t, "the detached commit", r.inHub("log", "-1", "--format=%s", r.take(r.job(second))[0]), "detached")
	if _, err := os.Stat(dirty); err == nil || cleaned.FreedBytes == 0 {
		t.Errorf("%s is still there, or nothing was freed: %v", dirty, cleaned)
	}
	r.wantPass("test -f a")
}

func TestAWorkspaceThatCannotBeSavedIsSetAside(t *testing.T) {
	r := newRig(t, nil)
	job := r.command("mkdir .GIT; echo precious >.GIT/file") // a name that git refuses to store
	r.wantOutcome(job, failed)
	r.wantOutcome(r.command("test ! -e .GIT"), succeeded)
	cleaned, err := r.CleanWorkspaces(t.Context(), &houlev1.CleanWorkspacesRequest{ProjectId: project})
	r.must(err)
	mentions(t, job.Result.Error, "could not be saved", cleaned.SetAside[0])
	kept, err := os.ReadFile(filepath.Join(cleaned.SetAside[0], "repo/.GIT/file"))
	r.must(err)
	equal(t, "the file", string(kept), "precious\n")
}

func TestAShallowCloneAndALargeBundleWork(t *testing.T) {
	r := newRig(t, nil, func(r *rig) {
		r.must(os.WriteFile(filepath.Join(r.repo.Dir, ".git/shallow"), []byte(r.repo.Commit("Second", testbed.Files{"a": "a"})+"\n"), 0o644))
		r.hub.Dir = t.TempDir()
		r.inHub("init", "--quiet", "--bare")
		r.publish()
	})
	job := r.command("git log --format=%s; head -c 2500000 /dev/urandom >large")
	r.take(job)
	equal(t, "the history", job.Result.Answer, "Second")
	equal(t, "the size", r.inHub("cat-file", "-s", job.Result.Commit+":large"), "2500000")
}
