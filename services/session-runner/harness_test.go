package sessionrunner_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/service"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	sessionrunner "github.com/houle-dev/houle/services/session-runner"
	"github.com/houle-dev/houle/services/session-runner/internal/workspace"
)

const (
	project = "project_test"

	succeeded   = houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED
	failed      = houlev1.JobOutcome_JOB_OUTCOME_FAILED
	stopped     = houlev1.JobOutcome_JOB_OUTCOME_STOPPED
	interrupted = houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED
	usageLimit  = houlev1.JobOutcome_JOB_OUTCOME_USAGE_LIMIT
)

func TestMain(m *testing.M) {
	sessionrunner.SuperviseIfAsked()
	serveIfAsked()
	testbed.Main(m)
}

// rig is a session-runner with a project: the user's checkout, its hub and their shell.
type rig struct {
	testing.TB
	houlev1.SessionRunnerServiceClient
	conn   *grpc.ClientConn
	env    service.Env
	config sessionrunner.Config
	stop   func()

	repo   testbed.Repo
	hub    git.Repo
	commit string
	// shell has an empty home, and on its PATH only the tools in bin: no coding agent that this machine may have.
	shell     map[string]string
	home, bin string
	// environment is the shell, as the session-runner has kept it.
	environment string
}

func newRig(t testing.TB, files testbed.Files, options ...func(*rig)) *rig {
	t.Helper()
	r := prepareRig(t, files, options...)
	r.start()
	return r
}

func prepareRig(t testing.TB, files testbed.Files, options ...func(*rig)) *rig {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	r := &rig{TB: t, env: testbed.Env(t), repo: testbed.NewRepo(t, files), hub: git.Repo{Dir: t.TempDir()}, home: t.TempDir(), bin: t.TempDir()}
	r.config = sessionrunner.Config{URL: "http://127.0.0.1:1", Workspaces: t.TempDir(), Private: []string{r.hub.Dir}}
	t.Cleanup(func() { _ = workspace.RemoveAll(r.config.Workspaces) })
	r.shell = map[string]string{"HOME": r.home, "PATH": r.bin}
	r.provide("sh bash env git cat chmod cp dd dirname find grep head ln ls mkdir mkfifo mv rm sed setsid sleep sort touch tr uname wc yes")
	r.inHub("init", "--quiet", "--bare")
	r.inHub("config", "uploadpack.allowAnySHA1InWant", "true")
	r.publish()
	for _, option := range options {
		option(r)
	}
	return r
}

// provide puts tools on the shell's PATH.
func (r *rig) provide(tools string) {
	for tool := range strings.FieldsSeq(tools) {
		path, err := exec.LookPath(tool)
		r.must(err)
		r.must(os.Symlink(path, filepath.Join(r.bin, tool)))
	}
}

func (r *rig) start() {
	conn, stop := testbed.Start(r, r.env, func(ctx context.Context, env service.Env) error { return sessionrunner.Run(ctx, env, r.config) })
	r.connect(conn, stop)
}

func (r *rig) connect(conn *grpc.ClientConn, stop func()) {
	r.conn, r.stop, r.SessionRunnerServiceClient = conn, stop, houlev1.NewSessionRunnerServiceClient(conn)
	r.openShell()
}

func (r *rig) openShell() {
	environment, err := r.CreateEnvironment(r.Context(), &houlev1.CreateEnvironmentRequest{ProjectId: project, Variables: r.shell}, grpc.WaitForReady(true))
	r.must(err)
	r.environment = environment.Id
}

func (r *rig) must(err error) {
	r.Helper()
	testbed.Must(r, err)
}

func (r *rig) inHub(args ...string) string {
	r.Helper()
	output, err := r.hub.Run(r.Context(), args...)
	r.must(err)
	return output
}

// publish makes the checkout's commit the one that jobs start from.
func (r *rig) publish() {
	r.commit = r.repo.Git("rev-parse", "HEAD")
	r.inHub("fetch", "--quiet", "--update-shallow", r.repo.Dir, "+HEAD:refs/houle/commits/"+r.commit)
}

type edit = func(*houlev1.JobSpec)

func (r *rig) queue(spec *houlev1.JobSpec, edits ...edit) string {
	r.Helper()
	spec.ProjectId, spec.RunId, spec.TaskKey, spec.EnvironmentId = project, "run_test", "task", r.environment
	spec.Workspace = &houlev1.WorkspaceSpec{Hub: r.hub.Dir, Commit: r.commit, Checkout: r.repo.Dir}
	for _, edit := range edits {
		edit(spec)
	}
	job, err := r.StartJob(r.Context(), &houlev1.StartJobRequest{JobId: ids.New("job"), Spec: spec})
	r.must(err)
	return job.Id
}

func (r *rig) startSession(agent *houlev1.AgentChoice, edits ...edit) string {
	r.Helper()
	return r.queue(&houlev1.JobSpec{Work: &houlev1.JobSpec_Session{Session: &houlev1.SessionSpec{Agent: agent, Brief: "Do the task.", Attempt: 1}}}, edits...)
}

func (r *rig) startCommand(script string, edits ...edit) string {
	r.Helper()
	return r.startSession(&houlev1.AgentChoice{Choice: &houlev1.AgentChoice_Command{Command: script}}, edits...)
}

// command runs a command agent to its end.
func (r *rig) command(script string, edits ...edit) *houlev1.Job {
	r.Helper()
	return r.await(r.startCommand(script, edits...))
}

// check runs one check to its end, and returns its result.
func (r *rig) check(script string, edits ...edit) *houlev1.CheckResult {
	r.Helper()
	job := r.await(r.queue(&houlev1.JobSpec{Work: &houlev1.JobSpec_Checks{Checks: &houlev1.ChecksSpec{Checks: []*houlev1.Check{{Command: script}}}}}, edits...))
	r.wantOutcome(job, succeeded)
	return job.Result.Checks[len(job.Result.Checks)-1]
}

func (r *rig) wantPass(script string, edits ...edit) string {
	r.Helper()
	result := r.check(script, edits...)
	if !result.Passed {
		r.Fatalf("%s\n%s:\n%s", script, result.Cause, result.Output)
	}
	return result.Output
}

func withSetup(command string) edit {
	return func(spec *houlev1.JobSpec) {
		spec.Workspace.Setup = []*houlev1.Check{{Kind: houlev1.CheckKind_CHECK_KIND_SETUP, Command: command}}
	}
}

func (r *rig) job(id string) *houlev1.Job {
	r.Helper()
	listed, err := r.ListJobs(r.Context(), &houlev1.ListJobsRequest{JobIds: []string{id}})
	r.must(err)
	return listed.Jobs[0]
}

// follow reads a transcript until it is complete or satisfies enough.
func (r *rig) follow(id string, enough func(transcript string) bool) string {
	r.Helper()
	var transcript strings.Builder
	request := &houlev1.ListTranscriptRequest{ProjectId: project, JobId: id, Wait: true}
	testbed.Eventually(r, "the transcript has what is awaited", func() bool {
		for {
			page, err := r.ListTranscript(r.Context(), request)
			r.must(err)
			for _, entry := range page.Entries {
				fmt.Fprintf(&transcript, "%s: %s\n", houlev1.Word(entry.Kind), entry.Text)
				request.After = entry.Number
			}
			if done := page.Complete || enough(transcript.String()); done || len(page.Entries) == 0 {
				return done
			}
		}
	})
	return transcript.String()
}

func (r *rig) transcript(id string) string {
	r.Helper()
	return r.follow(id, func(string) bool { return false })
}

func (r *rig) await(id string) *houlev1.Job {
	r.Helper()
	r.transcript(id)
	return r.job(id)
}

// awaitSaying waits until a job's transcript holds a phrase.
func (r *rig) awaitSaying(id, phrase string) string {
	r.Helper()
	transcript := r.follow(id, func(transcript string) bool { return strings.Contains(transcript, phrase) })
	if !strings.Contains(transcript, phrase) {
		r.Fatalf("the job ended without saying %q:\n%s", phrase, transcript)
	}
	return transcript
}

func (r *rig) stopJob(id string) *houlev1.Job {
	r.Helper()
	_, err := r.StopJob(r.Context(), &houlev1.StopJobRequest{JobId: id})
	r.must(err)
	return r.await(id)
}

func (r *rig) send(id, text string) {
	r.Helper()
	_, err := r.SendMessage(r.Context(), &houlev1.SendMessageRequest{JobId: id, Text: text})
	r.must(err)
}

func (r *rig) wantOutcome(job *houlev1.Job, want houlev1.JobOutcome) {
	r.Helper()
	if got := job.Result.GetOutcome(); got != want {
		r.Fatalf("the job ended as %v, not %v: %s\n%s", got, want, job.Result.GetError(), r.transcript(job.Id))
	}
}

// take brings a job's bundles into the hub as the executor would, and returns their refs.
func (r *rig) take(job *houlev1.Job) (refs []string) {
	r.Helper()
	listed, err := r.ListBundles(r.Context(), &houlev1.ListBundlesRequest{JobId: job.Id})
	r.must(err)
	for _, bundle := range listed.Bundles {
		stream, err := r.ReadBundle(r.Context(), &houlev1.ReadBundleRequest{BundleId: bundle.Id})
		var content bytes.Buffer
		for err == nil {
			var chunk *houlev1.BundleChunk
			chunk, err = stream.Recv()
			content.Write(chunk.GetData())
		}
		if !errors.Is(err, io.EOF) {
			r.Fatal(err)
		}
		file, prefix := filepath.Join(r.TempDir(), "bundle"), "refs/houle/"+bundle.Id
		r.must(os.WriteFile(file, content.Bytes(), 0o600))
		r.inHub("-c", "fetch.fsckObjects=true", "fetch", "--quiet", file, "refs/houle/*:"+prefix+"/*")
		refs = append(refs, strings.Fields(r.inHub("for-each-ref", "--format=%(refname)", prefix))...)
		_, err = r.ReleaseBundle(r.Context(), &houlev1.ReleaseBundleRequest{BundleId: bundle.Id})
		r.must(err)
	}
	return refs
}

// files returns what a commit in the hub holds.
func (r *rig) files(commit string) testbed.Files {
	r.Helper()
	files := testbed.Files{}
	for _, name := range git.Fields(r.inHub("ls-tree", "-r", "-z", "--name-only", commit)) {
		files[name] = r.inHub("cat-file", "blob", commit+":"+name)
	}
	return files
}

// wantSaved fails the test unless a job's commit holds exactly these files, less their last line feed.
func (r *rig) wantSaved(job *houlev1.Job, want testbed.Files) (refs []string) {
	r.Helper()
	if job.Result.Commit == "" {
		r.Fatalf("nothing was saved: %v\n%s", job.Result, r.transcript(job.Id))
	}
	refs = r.take(job)
	equal(r, "the saved files", fmt.Sprintf("%q", r.files(job.Result.Commit)), fmt.Sprintf("%q", want))
	return refs
}

func mentions(t testing.TB, got string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, got)
		}
	}
}

func lacks(t testing.TB, got string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(got, phrase) {
			t.Errorf("%q should not be in:\n%s", phrase, got)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
