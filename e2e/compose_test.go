//go:build full && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// composeUp starts docker-compose.yml with that many workers, and a git server that has the user's repository. It
// points the user's commands at the gateway's port.
func (u *user) composeUp(workers int, variables ...string) *engine {
	e := newEngine(u, append(variables, "HOULE_EMBEDDINGS=off")...)
	u.repo.Git("clone", "--quiet", "--bare", "--no-hardlinks", ".", filepath.Join(e.dir, "volumes", "forge", "app.git"))
	u.repo.Git("remote", "add", "origin", filepath.Join(e.dir, "volumes", "forge", "app.git"))
	u.repo.Git("remote", "add", "forge", "git://forge/app.git")
	forge := composeService{Command: strings.Fields("git daemon --export-all --enable=receive-pack --base-path=/forge"), User: "1000", Networks: map[string]any{"services": nil}}
	forge.Volumes = append(forge.Volumes, e.services["nats"].Volumes[1])
	forge.Volumes[0].Source, forge.Volumes[0].Target = "forge", "/forge"
	e.create("forge", forge)
	for name, service := range e.services {
		if name != "worker" && service.Profiles == nil {
			e.create(name, service)
		}
	}
	var workerNames []string
	for i := range workers {
		workerNames = append(workerNames, fmt.Sprint("worker", i+1))
		e.create(workerNames[i], e.services["worker"])
	}
	e.start("forge")
	e.exec("secrets", append([]string{"houle"}, e.services["secrets"].Command...)...)
	for _, stage := range [][]string{{"postgres", "nats"}, separateServices, workerNames} {
		for _, name := range stage {
			e.start(name)
		}
		for _, name := range stage {
			e.awaitHealth(name)
		}
	}
	u.launcher = within(e.containers["gateway"].network).Args
	u.typing(0, e.exec("gateway", "houle", "token"), "login", "http://127.0.0.1:7400")
	u.houle("project", "add", "git://forge/app.git")
	return e
}

func (u *user) workers() map[string]*houlev1.Worker {
	named := map[string]*houlev1.Worker{}
	for _, worker := range ask[houlev1.ListWorkersResponse](u, "worker", "list").Workers {
		named[worker.Name] = worker
	}
	return named
}

func TestComposeCompletesARunWhileOneWorkerIsKilledAndOneCutOff(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: '! grep -l torn *.txt'", "a.go": "package a\nfunc Indexed() {}\n"})
	e := u.composeUp(3, "HOULE_MAX_SESSIONS=1", "HOULE_LEASE_SECONDS=8", "HOULE_CHECKPOINT_SECONDS=1")
	mentions(t, e.exec("secrets", append([]string{"houle"}, e.services["secrets"].Command...)...), "Made 0 files")
	mentions(t, u.houle("code", "search", "Indexed"), "a.go")

	// Each session notes where it ran. One that finds another's notes finishes at once.
	u.start("tasks: [{key: a, title: A}, {key: b, title: B}, {key: c, title: C}, {key: d, title: D, needs: [a, b, c]}]", `
		if [ $HOULE_TASK = d ]; then
			{ cat /secrets/worker/houle.env; ls /secrets/services; curl -sS postgres:5432; env | grep HOULE_; houle recall anything; } > d.txt 2>&1 || true
		elif [ -e $HOULE_TASK.txt ]; then
			echo "resumed on $(uname -n)" >> $HOULE_TASK.txt
		else
			echo "begun on $(uname -n)" > $HOULE_TASK.txt; await go; echo "finished on $(uname -n)" >> $HOULE_TASK.txt
		fi`)
	testbed.Eventually(t, "each worker has sent a checkpoint", func() bool {
		all := u.workers()
		return all["worker1"].GetCheckpoints()+all["worker2"].GetCheckpoints()+all["worker3"].GetCheckpoints() == 3
	})
	e.kill("worker1")
	e.plug("worker2", "down")
	u.signal("go")
	run := u.finish(0)

	u.repo.Git("fetch", "--quiet", "origin")
	var stories []string
	cutOff := ""
	for _, task := range []string{"a", "b", "c"} {
		story := strings.ReplaceAll(u.onBranch("origin/"+run.Branch, task+".txt"), "\n", ", ")
		if stories = append(stories, story); strings.HasPrefix(story, "begun on worker2") {
			cutOff = task
		}
	}
	slices.Sort(stories)
	equal(t, "what landed", strings.Join(stories, "; "), "begun on worker1, resumed on worker3; begun on worker2, resumed on worker3; begun on worker3, finished on worker3")
	equal(t, "commits", u.repo.Git("rev-list", "--count", "main..origin/"+run.Branch), "4")
	seen := u.onBranch("origin/"+run.Branch, "d.txt")
	mentions(t, seen, "houle.env: Permission denied", "/secrets/services': No such file", "Could not resolve host: postgres", "Nothing in memory matches")
	lacks(t, seen, "HOULE_WORKER_TOKEN")

	// The worker that was cut off finished too. Its result is refused, and its files are kept.
	e.plug("worker2", "up")
	hub := u.repo
	hub.Dir = filepath.Join(e.dir, "volumes", "state", "private", "executor", "hubs", run.ProjectId+".git")
	testbed.Eventually(t, "the late work is in the hub", func() bool {
		return strings.Contains(hub.Git("log", "--all", "--patch"), "+finished on worker2")
	})
	equal(t, "the attempts of its task", u.endings(cutOff), "interrupted, landed")
	equal(t, "the branch", strings.Fields(u.repo.Git("ls-remote", "origin", run.Branch))[0], run.Tip)

	u.houle("worker", "drain", "worker3", "--wait")
	next := u.run(0, "title: Next\ntasks: [{key: x, title: X}, {key: y, title: Y}]", `uname -n > $HOULE_TASK.txt`)
	equal(t, "who ran the next tasks", hub.Git("show", next.Tip+":x.txt", next.Tip+":y.txt"), "worker2\nworker2")
	u.houle("gc")
	mentions(t, e.exec("executor", "houle", "backup", "/tmp/houle.zip"), "rows and")
	mentions(t, e.exec("session-runner", "curl", "-s", "127.0.0.1:9464/metrics"), "houle_workers{", "rpc_server_", "go_goroutines")
	log, _ := os.ReadFile(filepath.Join(u.state, "private", "server.log"))
	lacks(t, string(log), "ermissions Violation")
}

func TestTheDeploymentFilesAreSound(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	for name, service := range newEngine(u).services {
		if service.User == "" || service.User == "0" || service.User == "root" {
			t.Errorf("%s runs as root", name)
		}
		if lasting := name != "secrets" && service.Profiles == nil; lasting && (service.Restart != "unless-stopped" || service.Healthcheck.Test == nil) {
			t.Errorf("%s has no restart policy, or no health check", name)
		}
		if published := name == "gateway" || name == "traces"; published != (service.Ports != nil) || published && service.Ports[0].HostIP != "127.0.0.1" {
			t.Errorf("%s publishes %v", name, service.Ports)
		}
	}
	passes := func(program string, args ...string) string {
		output, err := exec.Command(program, args...).CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v\n%s", program, err, output)
		}
		return string(output)
	}

	manifests := filepath.Join(t.TempDir(), "kubernetes")
	testbed.Must(t, os.CopyFS(manifests, os.DirFS("../deploy/kubernetes")))
	u.houle("provision", filepath.Join(manifests, "secrets"))
	built := passes(installed("kustomize"), "build", manifests)
	for phrase, want := range map[string]int{"runAsNonRoot: true": 9, "readinessProbe": 9, "image: houle-server:latest": 6, "name: services-": 7, "name: worker-": 2} {
		equal(t, phrase, strings.Count(built, phrase), want)
	}

	for _, unit := range []string{"houle.service", "houle-worker.service"} {
		content, err := os.ReadFile("../deploy/systemd/" + unit)
		testbed.Must(t, err)
		complaints := passes("systemd-analyze", "verify", "--man=no", u.file(unit, strings.ReplaceAll(string(content), "/usr/bin/houle", binary)))
		for line := range strings.Lines(complaints) {
			if strings.Contains(line, unit) && !strings.Contains(line, "marked executable") {
				t.Error(line)
			}
		}
	}
	passes(installed("shellcheck"), "--severity=warning", "--external-sources", "--source-path=SCRIPTDIR", "../scripts/package", "../scripts/install")
}
