package sessionrunner_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	sessionrunner "github.com/houle-dev/houle/services/session-runner"
)

// escapee leaves its session, its parent, its folder and its environment behind, and ignores TERM.
const escapee = `(cd /; setsid env -i PATH="$PATH" sh -c 'trap "" TERM; echo "pid $$."; : >"$0"; exec sleep 600' "$TMPDIR/away" &)
	until test -e "$TMPDIR/away"; do sleep 0.01; done
	`

// pids waits until a job has said `pid N.` that many times.
func (r *rig) pids(id string, count int) (pids []int) {
	r.Helper()
	form := regexp.MustCompile(`pid (\d+)\.`)
	transcript := r.follow(id, func(transcript string) bool { return len(form.FindAllString(transcript, -1)) >= count })
	for _, found := range form.FindAllStringSubmatch(transcript, -1) {
		pid, _ := strconv.Atoi(found[1])
		pids = append(pids, pid)
	}
	if len(pids) != count {
		r.Fatalf("want %d process ids in:\n%s", count, transcript)
	}
	return pids
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func (r *rig) wantGone(pids []int) {
	r.Helper()
	for _, pid := range pids {
		if alive(pid) {
			r.Errorf("process %d has outlived its job", pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func TestNothingOutlivesItsJobAndStrangersLive(t *testing.T) {
	r := newRig(t, nil)
	neighbour := r.startCommand(escapee + "sleep 600")
	neighbours := r.pids(neighbour, 1)

	ended := r.command(escapee + fmt.Sprintf("kill -9 %d || kill -9 $PPID || echo refused", neighbours[0]))
	r.wantGone(r.pids(ended.Id, 1))
	mentions(t, ended.Result.Answer, "refused")
	equal(t, "another job's process lives", alive(neighbours[0]), true)

	r.wantOutcome(r.stopJob(neighbour), stopped)
	r.wantGone(neighbours)
}

func TestKillingASupervisorLeavesNoSurvivorAndLosesNoWork(t *testing.T) {
	r := newRig(t, nil)
	id := r.startCommand(escapee + `echo saved >work; echo "pid $$. pid $PPID."; sleep 600`)
	pids := r.pids(id, 3)
	r.must(syscall.Kill(pids[2], syscall.SIGKILL))
	job := r.await(id)
	r.wantOutcome(job, interrupted)
	r.wantGone(pids)
	r.wantSaved(job, testbed.Files{"work": "saved"})
}

func TestAShutdownSavesWorkAndQueuedJobsRunAfterwards(t *testing.T) {
	r := newRig(t, nil, func(r *rig) { r.config.Sessions = 1 })
	id := r.startCommand(escapee + "echo saved >work; echo written; sleep 600")
	r.awaitSaying(id, "written")
	pids, queued := r.pids(id, 1), r.startCommand("true")
	r.stop()
	r.wantGone(pids)
	r.start()
	r.wantOutcome(r.job(id), interrupted)
	r.wantSaved(r.job(id), testbed.Files{"work": "saved"})
	r.wantOutcome(r.await(queued), succeeded)
}

func TestAfterKill9SurvivorsAreEndedAndEveryByteIsSaved(t *testing.T) {
	r := prepareRig(t, testbed.Files{"edited": "old"}, func(r *rig) { r.config.Lease = time.Hour })
	server := r.startProcess()
	id := r.startCommand(escapee + `echo new >edited; echo u >untracked; echo "pid $$. pid $PPID."; sleep 600`)
	check := r.queue(&houlev1.JobSpec{Work: &houlev1.JobSpec_Checks{Checks: &houlev1.ChecksSpec{Checks: []*houlev1.Check{{Command: escapee + "sleep 600"}}}}})
	pids, checkPids := r.pids(id, 3), r.pids(check, 1)

	// The session's supervisor dies with the server. The check's sees it go.
	r.must(syscall.Kill(pids[2], syscall.SIGSTOP))
	r.stop()
	r.must(syscall.Kill(pids[2], syscall.SIGKILL))
	testbed.Eventually(t, "the check's processes end by themselves", func() bool { return !alive(checkPids[0]) })
	equal(t, "the server, and the session's process", fmt.Sprint(alive(server), alive(pids[0])), "false true")

	r.start()
	job := r.await(id)
	r.wantGone(pids)
	r.wantOutcome(job, interrupted)
	r.wantSaved(job, testbed.Files{"edited": "new", "untracked": "u"})
	r.wantOutcome(r.await(check), interrupted)
}

func TestASuspensionSpendsNoLeaseAndNoDeadline(t *testing.T) {
	r := prepareRig(t, nil, func(r *rig) { r.config.Lease = 6 * time.Second })
	server := r.startProcess()
	id := r.startCommand(`echo "in $PWD."; until test -e go; do sleep 0.02; done`, func(spec *houlev1.JobSpec) {
		spec.GetSession().Timeout = durationpb.New(8 * time.Second)
	})
	dir := r.workingDir(id)
	r.must(syscall.Kill(server, syscall.SIGSTOP))
	time.Sleep(8500 * time.Millisecond)
	r.must(syscall.Kill(server, syscall.SIGCONT))
	time.Sleep(500 * time.Millisecond) // for whatever fell due to act
	r.must(os.WriteFile(dir+"/go", nil, 0o644))
	r.wantOutcome(r.await(id), succeeded)
}

func TestAJobSurvivesTheLossOfItsDatabase(t *testing.T) {
	r := newRig(t, nil)
	id := r.startCommand(`echo "in $PWD."; until test -e go; do sleep 0.02; done; echo meanwhile; echo saved >go`)
	dir := r.workingDir(id)

	config, err := pgx.ParseConfig(r.env.DatabaseURL)
	r.must(err)
	name := config.Database
	config.Database = "postgres"
	admin, err := pgx.ConnectConfig(t.Context(), config)
	r.must(err)
	defer admin.Close(t.Context())
	r.must(os.WriteFile(dir+"/go", nil, 0o644))
	for until := time.Now().Add(500 * time.Millisecond); time.Now().Before(until); {
		_, err := admin.Exec(t.Context(), "SELECT pg_terminate_backend(pid), pg_sleep(0.001) FROM pg_stat_activity WHERE datname = $1", name)
		r.must(err)
	}

	testbed.Eventually(t, "the job ends", func() bool {
		live, err := r.ListJobs(t.Context(), &houlev1.ListJobsRequest{Live: true})
		return err == nil && len(live.Jobs) == 0
	})
	time.Sleep(1100 * time.Millisecond) // the pool checks a connection only once it has been idle for a second
	r.wantOutcome(r.job(id), succeeded)
	r.wantSaved(r.job(id), testbed.Files{"go": "saved"})
	equal(t, "the output, stored once", strings.Count(r.transcript(id), "meanwhile"), 1)
}

func TestASilentWorkerLosesItsLeaseAndItsLateResultIsRefused(t *testing.T) {
	r := newRig(t, nil, func(r *rig) { r.config.Sessions, r.config.Lease = -1, 300*time.Millisecond })
	id, remote := r.startCommand("true"), houlev1.NewWorkerServiceClient(r.conn)
	claim := &houlev1.ClaimJobRequest{WorkerId: "remote", Lane: houlev1.Lane_LANE_SESSIONS, Token: ids.Secret("session")}
	assignment, err := remote.ClaimJob(t.Context(), claim)
	r.must(err)
	equal(t, "the job claimed", assignment.JobId, id)
	r.wantOutcome(r.await(id), interrupted)

	late := &houlev1.Progress{Lease: &houlev1.Lease{JobId: id, Token: claim.Token}, Sequence: 1}
	_, err = remote.ReportProgress(t.Context(), late)
	equal(t, "late progress", status.Code(err), codes.FailedPrecondition)
	stream, err := remote.FinishJob(t.Context())
	r.must(err)
	r.must(stream.Send(&houlev1.FinishJobRequest{Progress: late, Result: &houlev1.JobResult{Outcome: succeeded}, BundleId: "bundle_late"}))
	r.must(stream.Send(&houlev1.FinishJobRequest{Bundle: []byte("work")}))
	_, err = stream.CloseAndRecv()
	r.must(err)
	r.wantOutcome(r.job(id), interrupted)
	bundles, err := r.ListBundles(t.Context(), &houlev1.ListBundlesRequest{JobId: id})
	r.must(err)
	equal(t, "its work is kept all the same", len(bundles.Bundles), 1)
}

// The executor takes the news of a bundle for a background task's end.
func TestACheckpointIsAnnouncedOnlyOnceItIsALostJobsWork(t *testing.T) {
	r := newRig(t, nil, func(r *rig) { r.config.Sessions, r.config.Lease = -1, time.Hour })
	announced, err := r.env.Bus.Conn().SubscribeSync("houle.events." + project + ".*")
	r.must(err)
	id, remote := r.startCommand("true"), houlev1.NewWorkerServiceClient(r.conn)
	claim := &houlev1.ClaimJobRequest{WorkerId: "remote", Lane: houlev1.Lane_LANE_SESSIONS, Token: ids.Secret("session")}
	_, err = remote.ClaimJob(t.Context(), claim)
	r.must(err)
	progress := &houlev1.Progress{Lease: &houlev1.Lease{JobId: id, Token: claim.Token}, Sequence: 1, Waiting: true}
	stream, err := remote.FinishJob(t.Context())
	r.must(err)
	r.must(stream.Send(&houlev1.FinishJobRequest{Progress: progress, BundleId: "bundle_early", Checkpoint: r.commit}))
	r.must(stream.Send(&houlev1.FinishJobRequest{Bundle: []byte("work")}))
	_, err = stream.CloseAndRecv()
	r.must(err)
	_, err = remote.ReportProgress(t.Context(), progress)
	r.must(err)
	_, err = remote.AbandonJobs(t.Context(), &houlev1.AbandonJobsRequest{WorkerId: "remote"})
	r.must(err)

	var kinds []string
	for len(kinds) < 4 {
		message, err := announced.NextMsg(time.Minute)
		r.must(err)
		if kind := strings.Split(message.Subject, ".")[3]; kind != "touched" {
			kinds = append(kinds, kind)
		}
	}
	equal(t, "events", strings.Join(kinds, " "), "job_changed job_changed bundle_saved job_changed")
	equal(t, "its work", r.job(id).Result.Commit, r.commit)
}

// separateServer is what a session-runner in a process of its own needs, so that a test can kill it.
type separateServer struct {
	DatabaseURL, Dir, Token, NATS string
	Config                        sessionrunner.Config
}

func (r *rig) startProcess() (pid int) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	r.must(err)
	defer listener.Close()
	socket, err := listener.File()
	r.must(err)
	defer socket.Close()
	settings, err := json.Marshal(separateServer{r.env.DatabaseURL, r.env.Dir, r.env.Token, r.TempDir(), r.config})
	r.must(err)
	server := exec.Command(os.Args[0], "serve", string(settings))
	server.ExtraFiles, server.Stderr, server.Env = []*os.File{socket}, os.Stderr, append(os.Environ(), "TMPDIR="+r.TempDir())
	r.must(server.Start())
	kill := func() { _, _ = server.Process.Kill(), server.Wait() }
	r.Cleanup(kill)
	conn, err := rpc.Dial(listener.Addr().String(), r.env.Token)
	r.must(err)
	r.Cleanup(func() { _ = conn.Close() })
	r.connect(conn, kill)
	return server.Process.Pid
}

func serveIfAsked() {
	var settings separateServer
	if len(os.Args) != 3 || os.Args[1] != "serve" || json.Unmarshal([]byte(os.Args[2]), &settings) != nil {
		return
	}
	env := service.Env{DatabaseURL: settings.DatabaseURL, Dir: settings.Dir, Token: settings.Token}
	var err error
	if env.Listener, err = net.FileListener(os.NewFile(3, "listener")); err != nil {
		panic(err)
	}
	if env.Bus, err = events.Embed(context.Background(), settings.NATS); err != nil {
		panic(err)
	}
	panic(sessionrunner.Run(context.Background(), env, settings.Config))
}
