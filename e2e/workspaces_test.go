package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestSubmodulesAndLFSComeFromTheCheckoutOnceAndEachJobFindsThemClean(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: grep -qx inner lib/deep/file && grep -qx outer lib/file && test ! -e lib/new && grep -q data a.bin"})
	inner, outer := testbed.NewRepo(t, testbed.Files{"file": "inner"}), testbed.NewRepo(t, nil)
	outer.Git("submodule", "add", "--quiet", inner.Dir, "deep")
	outer.Commit("Nest", testbed.Files{"file": "outer"})
	u.withLFS()
	u.repo.Git("submodule", "add", "--quiet", outer.Dir, "lib")
	u.repo.Commit("Add them", testbed.Files{"a.bin": "data"})
	objects := filepath.Join(u.repo.Dir, ".git", "lfs", "objects")
	testbed.Must(t, os.Rename(objects, objects+"-away"))
	const plan = "tasks: [{key: a, title: A}, {key: b, title: B, needs: [a]}]"
	agent := `grep -qx outer lib/file; test ! -e lib/new; ` + writeOwnFile + `
		if [ $HOULE_TASK$HOULE_ATTEMPT = a1 ]; then
			echo mine > lib/new; echo mine > lib/file; git -C lib commit -qam Mine; git commit -qam Bump
		fi`
	mentions(t, u.exits(1, u.runArgs(plan, agent)...).stdout, "lacks the content of 1 of its LFS files", "lib/deep lacks commit", "no agent was started")

	testbed.Must(t, os.RemoveAll(objects))
	testbed.Must(t, os.Rename(objects+"-away", objects))
	u.repo.Git("submodule", "update", "--quiet", "--init", "--recursive")
	for _, origin := range []string{inner.Dir, outer.Dir} {
		testbed.Must(t, os.RemoveAll(origin))
	}
	run := u.run(0, plan, agent)
	equal(t, "a", u.endings("a"), "failed, landed")
	mentions(t, u.evidence("a").Attempts[0].Error, "changed files in the submodule lib")
	equal(t, "the change", u.repo.Git("diff", "--name-only", "main", run.Branch), "a.txt\nb.txt")
	saved := ask[houlev1.RecoveredWork](u, "recover", "a", "--attempt", "1").OtherBranches
	equal(t, "what it wrote there", u.onBranch(saved[0], "new")+u.onBranch(saved[0], "file"), "minemine")

	run = u.run(1, "title: Add\ntasks: [{key: c, title: C}]", "git init -q other; echo kept > other/file; printf '[submodule \"o\"]\n\tpath = other\n' >> .gitmodules", "--retries", "0")
	mentions(t, run.Tasks[0].Reason, "adds or moves a submodule (other)")
	mentions(t, u.houle("diff", "c"), "+kept")
}

func TestAShallowCloneAndALinkedWorktreeAreRepositoriesLikeAnyOther(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: git log -1 && test -e second"})
	u.repo.Git("branch", "old")
	u.repo.Commit("Second", testbed.Files{"second": ""})
	shallow, linked := filepath.Join(u.home, "shallow"), filepath.Join(u.home, "linked")
	u.repo.Git("clone", "--quiet", "--depth=1", "file://"+u.repo.Dir, shallow)
	u.repo.Git("worktree", "add", "--quiet", "-b", "feature", linked)
	for dir, target := range map[string]string{shallow: "main", linked: "feature"} {
		u.repo.Dir = dir
		run := u.run(0, "tasks: [{key: a, title: A}, {key: b, title: B}]", writeOwnFile+"; git add .; git commit -qm Work")
		u.repo.Commit("Third", testbed.Files{"third": ""})
		u.verified(ask[houlev1.Run](u, "runs", "sync"))
		equal(t, "target", run.Target, target)
		equal(t, "the change", u.repo.Git("diff", "--name-only", target, run.Branch), "a.txt\nb.txt")
		u.repo.Git("fsck", "--strict")
	}
	u.repo.Dir = linked
	mentions(t, u.exits(2, u.runArgs("tasks: [{key: a, title: A}]", "", "--base", "old")...).stderr, "goes on from its branch", "--fresh")
	run := u.run(0, "tasks: [{key: a, title: A}]", "touch second", "--base", "old", "--fix-base", "--fresh")
	equal(t, "--base", run.Target+u.repo.Git("rev-parse", run.Branch+"^"), "old"+u.repo.Git("rev-parse", "old"))
}

func TestSixteenTasksStartAtOnceEachWithItsOwnPortsAndTemporaryFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	plan, running := "tasks:\n", []string{}
	for i := range 16 {
		plan, running = plan+fmt.Sprintf("- {key: t%d, title: T}\n", i), append(running, fmt.Sprintf("t%d running", i))
	}
	u.start(plan, `echo "$HOULE_PORT $HOULE_LAST_PORT $TMPDIR" > $HOULE_TASK; echo started; await go`, "--parallel", "16")
	for i := range 16 {
		u.awaitOutput(fmt.Sprint("t", i), "started")
	}
	u.awaitStatuses(strings.Join(running, ", "))
	u.signal("go")
	run, seen := u.finish(0), map[string]bool{}
	for _, task := range run.Tasks {
		fields := strings.Fields(u.onBranch(run.Branch, task.Key))
		first, _ := strconv.Atoi(fields[0])
		last, _ := strconv.Atoi(fields[1])
		for port := first; port <= last; port++ {
			seen[strconv.Itoa(port)] = true
		}
		seen[fields[2]] = true
	}
	equal(t, "distinct ports and folders", len(seen), 16*21)
}

// descendants returns a process and all beneath it, parents first.
func descendants(pid int) []int {
	all := []int{pid}
	lists, _ := filepath.Glob("/proc/[0-9]*/stat")
	parents := map[int]int{}
	for _, list := range lists {
		if stat, err := os.ReadFile(list); err == nil {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(list)))
			parents[child], _ = strconv.Atoi(strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))[2])
		}
	}
	for i := 0; i < len(all); i++ {
		for child, parent := range parents {
			if parent == all[i] {
				all = append(all, child)
			}
		}
	}
	return all
}

func TestARunKeepsTheMachineAwakeAndASuspensionSpendsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: test ! -e b.txt || sh check.sh"})
	u.repo.Commit("Check slowly", testbed.Files{"check.sh": u.script("check", "await go")})
	vigil := filepath.Join(u.home, "vigil")
	u.install("systemd-inhibit", fmt.Sprintf(`echo "$1" > %s; cat; rm %[1]s`, vigil))
	u.start("tasks: [{key: a, title: A}, {key: b, title: B}]", "echo started; [ $HOULE_TASK = b ] || await go; "+writeOwnFile,
		"--timeout", "20s", "--check-timeout", "20s", "--retries", "0")
	u.awaitOutput("a", "started")
	u.awaitStatuses("a running, b verifying")
	testbed.Eventually(t, "the machine is kept awake", func() bool { held, _ := os.ReadFile(vigil); return string(held) == "--what=idle\n" })

	frozen := descendants(int(ask[houlev1.ServerStatus](u, "status").Pid))
	for _, pid := range frozen {
		_ = syscall.Kill(pid, syscall.SIGSTOP) // an agent's sleep may have ended
	}
	time.Sleep(35 * time.Second) // past both deadlines and the leases
	for _, pid := range slices.Backward(frozen) {
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	time.Sleep(time.Second)
	u.signal("go")
	u.finish(0)
	equal(t, "attempts", u.endings("a")+" and "+u.endings("b"), "landed and landed")
	lacks(t, u.houle("review"), "flaky ")
	testbed.Eventually(t, "the machine may sleep", func() bool { _, err := os.Stat(vigil); return err != nil })
}

// install puts a shell script first on the user's PATH.
func (u *user) install(name, body string) {
	testbed.Must(u.t, os.MkdirAll(u.bin(), 0o755))
	u.file("bin/"+name, "#!/bin/sh\n"+body+"\n")
	u.env = append(u.env, "PATH="+u.bin()+":"+toolPath)
}

func TestAnEditableInstallNeverLeadsAPythonCheckToTheUsersOwnFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"pyproject.toml": "", "src/shop/__init__.py": "total = 1", ".gitignore": ".venv"})
	testbed.Must(t, exec.Command("python3", "-m", "venv", "--without-pip", filepath.Join(u.repo.Dir, ".venv")).Run())
	packages, _ := filepath.Glob(u.repo.Dir + "/.venv/lib/*/site-packages")
	testbed.Must(t, os.WriteFile(packages[0]+"/shop.pth", []byte(u.repo.Dir+"/src"), 0o644))
	testbed.Must(t, os.WriteFile(packages[0]+"/dependency.py", nil, 0o644))
	u.repo.Write(testbed.Files{"src/shop/__init__.py": "total = 2"}) // which would pass
	run := u.run(0, `tasks: [{key: a, title: A, steps: [{do: x, check: "python -c 'import dependency, shop; assert shop.total == 2'"}]}]`,
		`echo "total = $((4 - HOULE_ATTEMPT))" > src/shop/__init__.py; python -c 'import shop'`)
	equal(t, "attempts", u.endings("a"), "failed, landed")
	equal(t, "the change", u.repo.Git("diff", "--name-only", "main", run.Branch), "src/shop/__init__.py")
}

func TestWorkspacesUnusedForAWeekAreSavedAndRemoved(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	run := u.run(0, "tasks: [{key: a, title: A}]", writeOwnFile)
	u.houle("down")
	found, _ := filepath.Glob(filepath.Join(u.state, "workspaces", "*", run.ProjectId, "agents", "1"))
	workspace, longAgo := found[0], time.Now().AddDate(0, 0, -8)
	testbed.Must(t, os.Chtimes(filepath.Join(workspace, "git", "HEAD"), longAgo, longAgo))
	testbed.Must(t, os.WriteFile(filepath.Join(workspace, "repo", "by-hand"), []byte("mine"), 0o644))
	u.houle("up")
	hub := testbed.NewRepo(t, nil)
	hub.Dir = filepath.Join(u.state, "private", "executor", "hubs", run.ProjectId+".git")
	testbed.Eventually(t, "the workspace is saved and gone", func() bool {
		_, err := os.Stat(workspace)
		return os.IsNotExist(err) && hub.Git("log", "--all", "--format=%h", "--", "by-hand") != ""
	})
}
