package sessionrunner_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestACommandAgentGetsItsBriefAndOnlyAllowedVariables(t *testing.T) {
	r := newRig(t, nil, func(r *rig) {
		maps.Copy(r.shell, map[string]string{"NODE_OPTIONS": "kept", "AWS_SECRET_ACCESS_KEY": "x", "ANTHROPIC_API_KEY": "x", "NODE_AUTH_TOKEN": "x"})
	})
	job := r.command(`cat >stdin; cp "$HOULE_BRIEF" brief; echo "$HOULE_TASK $HOULE_ATTEMPT $HOULE_URL" >facts; test -x "$(command -v houle)" && env`)
	r.wantOutcome(job, succeeded)
	r.wantSaved(job, testbed.Files{"stdin": "Do the task.", "brief": "Do the task.", "facts": "task 1 " + r.config.URL})
	mentions(t, job.Result.Answer, "NODE_OPTIONS=kept", "HOULE_TOKEN=[redacted]")
	lacks(t, job.Result.Answer, "AWS_SECRET", "ANTHROPIC_API_KEY", "NODE_AUTH_TOKEN")
}

func TestASessionsTokenDiesWithItsJob(t *testing.T) {
	r := newRig(t, nil)
	id := r.startCommand(`echo "$HOULE_TOKEN" >token; echo "in $PWD."; sleep 600`)
	token, err := os.ReadFile(filepath.Join(r.workingDir(id), "token"))
	r.must(err)
	request := &houlev1.AuthenticateSessionRequest{Token: strings.TrimSpace(string(token))}
	caller, err := r.AuthenticateSession(t.Context(), request)
	r.must(err)
	equal(t, "the caller", fmt.Sprint(caller.Agent, caller.ProjectId, caller.JobId, caller.RunId, caller.TaskKey), fmt.Sprint(true, project, id, "run_test", "task"))

	r.wantOutcome(r.stopJob(id), stopped)
	_, err = r.AuthenticateSession(t.Context(), request)
	equal(t, "afterwards", status.Code(err), codes.Unauthenticated)
}

// workingDir waits for a command that says `in $PWD.`
func (r *rig) workingDir(id string) string {
	r.Helper()
	_, rest, _ := strings.Cut(r.awaitSaying(id, "/repo."), "in /")
	dir, _, _ := strings.Cut(rest, "/repo.")
	return "/" + dir + "/repo"
}

func TestACheckThatCannotRunHasFailedWithThatCause(t *testing.T) {
	r := newRig(t, nil)
	for script, cause := range map[string]string{
		"no-such-command": "exited with 127 (command not found)",
		"kill -SEGV $$":   "was killed by SIGSEGV",
		"echo no; exit 3": "exited with 3",
	} {
		result := r.check(script)
		equal(t, script, fmt.Sprint(result.Passed, result.Cause), fmt.Sprint(false, cause))
	}
	hang := r.check("trap 'exit 0' TERM; sleep 600 & wait", func(spec *houlev1.JobSpec) { spec.GetChecks().Timeout = durationpb.New(50 * time.Millisecond) })
	equal(t, "a hang that exits 0 when stopped", fmt.Sprint(hang.Passed, hang.ExitCode, hang.Cause), fmt.Sprint(false, -1, "timed out after 50ms"))
	astray := r.check("true", func(spec *houlev1.JobSpec) { spec.GetChecks().Checks[0].Dir = "gone" })
	equal(t, "a missing folder", fmt.Sprint(astray.Passed, astray.Cause), fmt.Sprint(false, "could not run: there is no folder gone"))
}

func TestChecksStopAtTheFirstFailureThatMatters(t *testing.T) {
	r := newRig(t, nil)
	last := r.check("", func(spec *houlev1.JobSpec) {
		spec.GetChecks().Checks = []*houlev1.Check{{Command: "exit 1", MayFail: true}, {Command: "exit 2"}, {Command: "exit 3"}}
	})
	equal(t, "the last to run", last.ExitCode, 2)
	equal(t, "after a failed set-up", r.check("exit 3", withSetup("exit 4")).ExitCode, 4)
}

func TestAFailureNamesFilesAsTheRepositoryDoes(t *testing.T) {
	failed := newRig(t, nil).check(`printf '%s' "$PWD/src/a.py:3 file://$PWD/b.mjs:1 /usr/lib/c.py"; exit 1`)
	equal(t, "output", failed.Output, "src/a.py:3 b.mjs:1 /usr/lib/c.py")
}

func TestAFailedSetUpIsShownToTheAgent(t *testing.T) {
	job := newRig(t, nil).command("cat", withSetup("echo no such package; exit 1"))
	mentions(t, job.Result.Answer, "Do the task.", "Set-up failed", "no such package")
}

func TestAUsageLimitThatExitsZeroIsNoSuccess(t *testing.T) {
	r := newRig(t, nil)
	job := r.command("echo 'Usage limit reached. Try again in 2 hours.'")
	r.wantOutcome(job, usageLimit)
	equal(t, "the wait", job.Result.ResetsAt.AsTime().Sub(job.CreatedAt.AsTime()).Round(time.Hour), 2*time.Hour)
	r.wantOutcome(r.command("echo half >work; echo 'Usage limit reached.'"), usageLimit)
	r.wantOutcome(r.command("echo whole >work; echo 'ok: it waits once the usage limit is reached'"), succeeded)
}

func TestWaitingJobsStartByPriorityThenAgeAndChecksHaveTheirOwnSlots(t *testing.T) {
	r := newRig(t, nil, func(r *rig) { r.config.Sessions = 1 })
	blocker := r.startCommand("echo started; sleep 600")
	r.awaitSaying(blocker, "started")
	var queued []string
	for _, priority := range []houlev1.Priority{houlev1.Priority_PRIORITY_LOW, 0, houlev1.Priority_PRIORITY_NORMAL, houlev1.Priority_PRIORITY_CRITICAL} {
		queued = append(queued, r.startCommand("true", func(spec *houlev1.JobSpec) { spec.Priority = priority }))
	}
	r.wantPass("true")
	equal(t, "a job stopped in the queue started", r.stopJob(r.startCommand("true")).StartedAt != nil, false)
	r.stopJob(blocker)

	order := slices.Clone(queued)
	slices.SortFunc(order, func(a, b string) int { return r.await(a).StartedAt.AsTime().Compare(r.await(b).StartedAt.AsTime()) })
	equal(t, "the order", fmt.Sprint(order), fmt.Sprint([]string{queued[3], queued[1], queued[2], queued[0]}))
}

func TestSixteenJobsStartAtOnce(t *testing.T) {
	r := newRig(t, testbed.Files{"a": "a"})
	var jobs []string
	for i := range 16 {
		jobs = append(jobs, r.startCommand(fmt.Sprintf("echo %d >mine; echo started; sleep 600", i)))
	}
	for _, id := range jobs {
		r.awaitSaying(id, "started")
	}
	for i, id := range jobs {
		r.wantSaved(r.stopJob(id), testbed.Files{"a": "a", "mine": fmt.Sprint(i)})
	}
}

func TestAJobWhoseQueueMessageIsLostStillRuns(t *testing.T) {
	r := newRig(t, nil)
	r.wantPass("true")
	r.must(r.env.Bus.DeleteStream(t.Context(), events.JobStream))
	r.wantPass("true")
}

func TestStartingAJobTwiceRunsItOnceAndAnnouncesIt(t *testing.T) {
	r := newRig(t, nil)
	heard := make(chan string, 10)
	stop, err := r.env.Bus.Listen([]string{"job_changed", "bundle_saved"}, func(event *houlev1.Event) { heard <- houlev1.Word(event.GetJobChanged().GetState()) })
	r.must(err)
	defer stop()
	var spec *houlev1.JobSpec
	job := r.command("touch made", func(made *houlev1.JobSpec) { spec = made })
	again, err := r.StartJob(t.Context(), &houlev1.StartJobRequest{JobId: job.Id, Spec: spec})
	r.must(err)
	equal(t, "the same job", again.Result.GetCommit(), job.Result.Commit)
	mentions(t, <-heard+<-heard+<-heard, "running", "ended")
}

func TestASpecThatReachesOutsideIsRefused(t *testing.T) {
	r := newRig(t, nil)
	for _, workspace := range []*houlev1.WorkspaceSpec{
		{Hub: r.hub.Dir, Commit: "--upload-pack=x"},
		{Hub: r.hub.Dir, Commit: r.commit, Setup: []*houlev1.Check{{Dir: "../.."}}},
		{Hub: r.hub.Dir, Commit: r.commit, Copies: []*houlev1.CopiedFile{{Path: "../state"}}},
		{Hub: r.hub.Dir, Commit: r.commit, Copies: []*houlev1.CopiedFile{{Path: ".git/config"}}},
	} {
		spec := &houlev1.JobSpec{ProjectId: project, Workspace: workspace, Work: &houlev1.JobSpec_Checks{Checks: &houlev1.ChecksSpec{}}}
		_, err := r.StartJob(t.Context(), &houlev1.StartJobRequest{JobId: "job_bad", Spec: spec})
		equal(t, workspace.String(), status.Code(err), codes.InvalidArgument)
	}
}

func TestAMessageToACommandOrToADeadAgentBounces(t *testing.T) {
	r := newRig(t, nil)
	id := r.startCommand("sleep 600")
	r.send(id, "first")
	r.awaitSaying(id, "Not delivered, since a plain command cannot be sent messages: first")
	r.stopJob(id)
	r.send(id, "second")
	transcript := r.transcript(id)
	equal(t, "bounces in "+transcript, strings.Count(transcript, "Not delivered"), 2)
}

func TestAFloodOfOutputIsBoundedAndItsEndIsKept(t *testing.T) {
	r := newRig(t, nil)
	job := r.command(`head -c 100000000 /dev/zero; printf '\377\376\nthe result\n'`)
	r.wantOutcome(job, succeeded)
	transcript := r.transcript(job.Id)
	if !strings.HasSuffix(job.Result.Answer, "the result") || !strings.HasSuffix(transcript, "the result\n\n") || len(transcript) > 16<<20 || len(job.Result.Answer) > 8<<10 {
		t.Errorf("an answer of %d bytes, and a transcript of %d that ends in %q", len(job.Result.Answer), len(transcript), transcript[len(transcript)-30:])
	}
}

func TestFloodingAgentsCanBeStopped(t *testing.T) {
	r := newRig(t, nil)
	var jobs []string
	for range 8 {
		jobs = append(jobs, r.startCommand("yes flood | head -c 20000000; sleep 600"))
	}
	for _, id := range jobs {
		r.awaitSaying(id, "flood")
		r.wantOutcome(r.stopJob(id), stopped)
		if size := len(r.transcript(id)); size > 5<<20 {
			t.Errorf("a transcript of %d bytes", size)
		}
	}
}
