package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// add starts one more process, with the deployment's variables and its own, until the test ends.
func (d *deployment) add(name string, variables []string, args ...string) {
	cmd := exec.Command(binary, args...)
	cmd.Env = slices.Concat(d.env, []string{"HOULE_HOME=" + d.u.t.TempDir()}, variables)
	d.launch(name, cmd)
	d.u.t.Cleanup(func() { d.end(name) })
}

func (d *deployment) end(name string) {
	_ = d.processes[name].Process.Signal(syscall.SIGTERM)
	_ = d.processes[name].Wait()
}

func TestPartsSpeakTLSAndAWorkersTokenOpensNothingElse(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"a.go": "package a\nfunc Indexed() {}\n"}).with("HOULE_MAX_SESSIONS=0", "HOULE_MAX_CHECKS=0", "HOULE_LOG_FORMAT=json")
	d := u.deploy("--tls", "127.0.0.1")
	d.add("worker", []string{"HOULE_ENV_FILE=" + d.secret("worker", "houle.env"), "HOULE_MAX_SESSIONS=2", "HOULE_MAX_CHECKS=2", "HOULE_TLS_CERT=", "HOULE_TLS_KEY="}, "worker")
	run := u.run(0, "tasks: [{key: a, title: A}]", "houle code search Indexed > a.txt")
	mentions(t, u.onBranch(run.Branch, "a.txt"), "a.go")

	for _, name := range append([]string{"hub"}, separateServices...) {
		if response, err := http.Get("http://" + d.addresses[name] + "/v1/caller"); err == nil {
			equal(t, name+" without TLS", response.StatusCode, http.StatusBadRequest)
			testbed.Must(t, response.Body.Close())
		}
	}
	mentions(t, u.with("HOULE_TLS_CA=").exits(1, "project", "list").stderr, "certificate")

	secrets, err := os.ReadFile(d.secret("worker", "houle.env"))
	testbed.Must(t, err)
	token, _, _ := strings.Cut(strings.TrimPrefix(string(secrets), "HOULE_WORKER_TOKEN="), "\n")
	conn, err := rpc.Dial(d.addresses["session-runner"], token, rpc.WithTLS(d.trust()))
	testbed.Must(t, err)
	defer conn.Close()
	_, err = houlev1.NewSessionRunnerServiceClient(conn).ListJobs(t.Context(), &houlev1.ListJobsRequest{})
	equal(t, "listing jobs as a worker", status.Code(err), codes.Unauthenticated)
	for _, wrong := range []string{"", token} {
		fetch := exec.Command("git", "-c", "http.sslCAInfo="+d.secret("worker", "ca.pem"), "-c", "http.extraHeader=Authorization: Bearer "+wrong,
			"ls-remote", "https://"+d.addresses["hub"]+"/"+run.ProjectId+".git")
		fetch.Env = u.env
		output, _ := fetch.CombinedOutput()
		mentions(t, string(output), "403")
	}

	for _, name := range append([]string{"worker"}, separateServices...) {
		d.end(name)
		equal(t, name+"'s exit when asked to stop", d.processes[name].ProcessState.ExitCode(), 0)
	}
	log, _ := os.ReadFile(filepath.Join(u.state, "private", "server.log"))
	mentions(t, string(log), `"msg":"listening","service":"houle-planner"`, `"tls":true`)
}

func TestReplicasTakeOverAndWipingNATSLosesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"a.go": "package a\nfunc Indexed() {}\n"})
	d := u.deploy()
	replicated, second := []string{"planner", "memory", "scheduler", "gateway"}, map[string]string{}
	for _, name := range replicated {
		second[name] = freeAddress(t)
		if name != "gateway" {
			d.env = append(d.env, fmt.Sprint("HOULE_", strings.ToUpper(name), "_ADDR=", d.addresses[name], ",", second[name]))
		}
	}
	for _, name := range replicated {
		d.add("second "+name, nil, "serve", name, "--listen", second[name])
	}
	d.crash("executor") // to learn of the replicas
	token := u.enrol("first", "member")
	u.houle("schedule", "add", "--name", "once", "--every", "24h", "--command", "true")
	u.start("tasks: [{key: a, title: First lesson}, {key: b, title: Second lesson, needs: [a]}]", "[ $HOULE_TASK = a ] || await go; "+writeOwnFile)
	u.awaitStatuses("a done, b running")

	for _, name := range replicated {
		_ = d.processes[name].Process.Kill()
		_ = d.processes[name].Wait()
	}
	member := u.with("HOULE_URL=http://"+second["gateway"], "HOULE_TOKEN="+token)
	mentions(t, member.houle("code", "search", "Indexed"), "a.go")
	mentions(t, member.houle("schedule", "list"), "once")

	// With memory down, only NATS knows what it has yet to learn.
	d.end("second memory")
	u.signal("go")
	run := member.finish(0)
	equal(t, "landed", fmt.Sprint(u.landed(run)), "[a b]")
	_ = d.processes["nats"].Process.Kill()
	_ = d.processes["nats"].Wait()
	testbed.Must(t, os.RemoveAll(filepath.Join(u.state, "private", "nats")))
	d.start("nats")
	d.add("third memory", nil, "serve", "memory", "--listen", second["memory"])
	testbed.Eventually(t, "memory has the last task and the run", func() bool {
		return strings.Contains(member.try("note", "list").stdout, "Second lesson") && strings.Contains(member.try("episode", "list").stdout, "Test")
	})
	member.run(0, "title: Next\ntasks: [{key: c, title: C}]", writeOwnFile)
	testbed.Eventually(t, "the outbox lets go of what was handled", func() bool { return u.sql("SELECT count(*)::text FROM executor.outbox") == "0" })
}

func TestMetricsRetentionAndANewerSchema(t *testing.T) {
	t.Parallel()
	var pushed atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		pushed.CompareAndSwap(false, r.URL.Path == "/v1/metrics")
	}))
	defer collector.Close()
	u, metrics := newUser(t, nil), freeAddress(t)
	u.with("HOULE_METRICS_ADDR="+metrics, "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT="+collector.URL+"/v1/metrics").houle("up")
	run := u.run(0, "tasks: [{key: old, title: A, steps: [{check: test -e old.txt}]}, {key: new, title: B}]", "echo spoken by $HOULE_TASK; "+writeOwnFile)
	testbed.Eventually(t, "two landings are counted", func() bool {
		_, page := request(t, "GET", "http://"+metrics+"/metrics", "")
		return slices.ContainsFunc(strings.Split(page, "\n"), func(line string) bool {
			return strings.HasPrefix(line, `houle_messages_total{kind="task_landed"`) && strings.HasSuffix(line, " 2")
		})
	})
	u.hire("echo", builtIn, puppet, "--secret", "")
	u.chat(0, "echo", "say Long ago", "--image", u.picture())
	u.sql("WITH entries AS (UPDATE session_runner.entries SET added_at = '2000-01-01'), images AS (UPDATE session_runner.images SET added_at = '2000-01-01') SELECT ''")
	u.chat(0, "echo", "say Lately")
	u.sql("WITH aged AS (UPDATE session_runner.jobs SET ended_at = now() - interval '40 days' WHERE task_key = 'old') SELECT ''")
	u.sql(`INSERT INTO session_runner.delegations (job_id, project_id, thread, asker, asker_job_id, occupies, agent, message, answer, asked_at)
		VALUES ('old', '', '', '', '', false, '', '', 'Yes', '2000-01-01'), ('new', '', '', '', '', false, '', '', 'Yes', now()) RETURNING ''`)
	checkJobs := fmt.Sprintf("lane = %d", houlev1.Lane_LANE_CHECKS)
	u.sql("WITH aged AS (UPDATE session_runner.jobs SET ended_at = now() - interval '2 days' WHERE " + checkJobs + ") SELECT ''")
	equal(t, "jobs that ran checks", u.sql("SELECT (count(*) > 0)::text FROM session_runner.jobs WHERE "+checkJobs), "true")
	equal(t, "environments of a run and two chats", u.sql("SELECT count(*)::text FROM session_runner.environments"), "1")
	u.houle("down")
	equal(t, "metrics were pushed", pushed.Load(), true)

	u.with("HOULE_TRANSCRIPT_DAYS=7").houle("up")
	equal(t, "an old transcript", strings.Contains(u.houle("logs", run.Id, "old"), "spoken by"), false)
	mentions(t, u.houle("logs", run.Id, "old"), "removed after 7 days")
	mentions(t, u.houle("logs", run.Id, "new"), "spoken by new")
	chat := u.talkTo("echo").transcript()
	mentions(t, chat, "What was said before this was removed after 7 days", "text: Lately")
	lacks(t, chat, "Long ago")
	equal(t, "images", u.sql("SELECT count(*)::text FROM session_runner.images"), "0")
	equal(t, "requests between agents", u.sql("SELECT string_agg(job_id, ' ') FROM session_runner.delegations"), "new")
	equal(t, "jobs that ran checks", u.sql("SELECT count(*)::text FROM session_runner.jobs WHERE "+checkJobs), "0")
	u.houle("down")
	u.with("HOULE_TRANSCRIPT_DAYS=7").houle("up")
	mentions(t, u.exits(2, "logs", run.Id, "old").stderr, "HOULE_TRANSCRIPT_DAYS")
	mentions(t, u.houle("logs", run.Id, "new")+u.houle("review"), "spoken by new", "old")

	u.sql("INSERT INTO planner.goose_db_version (version_id, is_applied) VALUES (999, true) RETURNING ''")
	u.houle("backup", filepath.Join(u.home, "newer.zip"))
	u.houle("down")
	mentions(t, u.exits(1, "up").stderr, "a newer Houle wrote it", "upgrade Houle")
	mentions(t, u.exits(2, "restore", "--replace", filepath.Join(u.home, "newer.zip")).stderr, "a newer Houle wrote its planner schema")
}
