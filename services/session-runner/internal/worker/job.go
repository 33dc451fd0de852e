package worker

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"
	"syscall"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/telemetry"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
	"github.com/houle-dev/houle/services/session-runner/internal/workspace"
)

// firstReport lets a quick job send all that it has to say with its result, in one transaction.
const firstReport = 100 * time.Millisecond

var (
	errStopped   = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_STOPPED, "It was stopped.")
	errShutdown  = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED, "Its worker stopped.")
	errLeaseLost = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED, "Its worker lost the lease.")
)

// job is one job on this worker.
type job struct {
	*worker
	*houlev1.Assignment
	lease    *houlev1.Lease
	slots    *slots
	recorder *transcript.Recorder
	orders   chan *houlev1.Order
	// shell is the environment of whoever started the work.
	shell environ.Variables
	// scratch is the job's temporary folder.
	scratch string
	// ports name the range that is the job's alone.
	ports     environ.Variables
	workspace *workspace.Workspace
	result    *houlev1.JobResult
	stop      context.CancelCauseFunc
	// host is the session among whose files it works, if it is a guest.
	host   *job
	guests guests
	waits  waits
	costs  costs
}

func (w *worker) run(working context.Context, assignment *houlev1.Assignment, token string, slots *slots, host *job) {
	lasting, span := telemetry.Span(telemetry.WithParent(w.lasting, assignment.Trace), "run job", trace.WithAttributes(attribute.String("job", assignment.JobId)))
	defer span.End()
	lasting, done := context.WithCancel(lasting)
	defer done()
	ctx, stop := context.WithCancelCause(lasting)
	defer stop(nil)
	defer context.AfterFunc(working, func() { stop(errShutdown) })()

	lease := &houlev1.Lease{JobId: assignment.JobId, Token: token}
	j := &job{
		worker: w, Assignment: assignment, lease: lease, slots: slots, recorder: transcript.NewRecorder(lease),
		orders: make(chan *houlev1.Order, 256), shell: assignment.Variables, result: &houlev1.JobResult{}, stop: stop, host: host,
	}
	if host != nil {
		defer context.AfterFunc(host.guests.stay, func() { stop(context.Cause(host.guests.stay)) })()
	}
	if len(j.shell) == 0 {
		j.shell = environ.Own()
	}
	go j.follow(lasting, working)
	stopReporting := j.report(lasting)

	err := j.work(ctx)
	j.dismissGuests(err)
	if j.scratch != "" {
		_ = workspace.RemoveAll(j.scratch) // what stays goes when the worker stops
	}
	j.conclude(err)
	stopReporting()
	w.handOver(lasting, working, j.workspace, j.recorder.Rest(), j.result, j.noticeLimit)
}

func (j *job) work(ctx context.Context) (err error) {
	if j.Failure != "" {
		return errors.New(j.Failure)
	}
	if j.scratch, err = os.MkdirTemp(j.temp, ""); os.IsNotExist(err) && os.Mkdir(j.temp, 0o700) == nil { // the system tidies its temporary folders
		j.scratch, err = os.MkdirTemp(j.temp, "")
	}
	if err != nil {
		return err
	}
	first, last, reservation, err := reservePorts()
	if err != nil {
		return err
	}
	defer reservation.Close()
	j.ports = environ.Variables{"HOULE_PORT": strconv.Itoa(first), "HOULE_LAST_PORT": strconv.Itoa(last)}
	if j.host != nil || j.Spec.Workspace.InCheckout {
		return j.runSession(ctx)
	}
	kind, work := workspace.Agents, j.runSession
	if j.Spec.GetChecks() != nil {
		kind, work = workspace.Checks, j.runChecks
	}
	j.workspace = j.pools.Take(j.Spec.ProjectId, kind, j.Continues.GetDir())
	if err := j.workspace.Reset(ctx, j.Spec.Workspace); err != nil {
		return err
	}
	return work(ctx)
}

// conclude turns how the work ended into the result's outcome.
func (j *job) conclude(err error) {
	failure, classed := errors.AsType[*agent.Failure](err)
	switch {
	case err == nil:
		failure = &agent.Failure{Outcome: houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED}
	case errors.Is(err, supervisor.ErrKilled):
		failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED, "Its supervisor was killed.")
	case git.ExitedWith(err, -1):
		failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED, "Houle's git was killed.")
	case !classed && rpc.IsDiskFull(err), (!classed || failure.Outcome == houlev1.JobOutcome_JOB_OUTCOME_FAILED) && j.ranOutOfSpace(err.Error()):
		failure = diskFull(j.root, err.Error())
	case !classed:
		failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "%s", rpc.Message(err))
	}
	j.fail(failure)
	j.result.Answer = text.Tail(j.recorder.Clean(j.result.Answer), agent.MaxAnswerBytes)
}

func (j *job) fail(failure *agent.Failure) {
	j.result.Outcome, j.result.Error = failure.Outcome, text.Head(j.recorder.Clean(failure.Message), 16<<10)
	if reset := failure.Reset(); !reset.IsZero() {
		j.result.ResetsAt = timestamppb.New(reset)
	}
}

// noticeLimit looks again at how a session ended: some agents report a usage limit as an answer.
func (j *job) noticeLimit(changed bool) {
	if outcome := j.result.Outcome; outcome != houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED && outcome != houlev1.JobOutcome_JOB_OUTCOME_FAILED {
		return
	}
	// Work may well be about limits, and so may a model's own long answer.
	if changed && !agent.EndsWithLimit(j.result.Answer) {
		return
	}
	if limit := agent.LimitIn(j.result.Answer); limit != nil && (j.Profile.Adapter == houlev1.Adapter_ADAPTER_COMMAND || len(j.result.Answer) < 200) {
		j.fail(limit)
	}
}

func diskFull(where, detail string) *agent.Failure {
	return agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_DISK_FULL, "No space left on device, under %s. Free some, for example with `houle gc`.\n%s", where, text.Tail(detail, 2000))
}

// ranOutOfSpace says whether a full disk explains a failure. Output alone does not: a test may print anything.
func (j *job) ranOutOfSpace(output string) bool {
	least := uint64(1 << 20)
	if rpc.IsDiskFull(errors.New(output)) {
		least = 1 << 30 // a tool that fails often removes what it wrote
	}
	for _, dir := range []string{j.root, j.temp} {
		var disk syscall.Statfs_t
		if syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < least {
			return true
		}
	}
	return false
}

// follow takes the job's orders, which also keeps its lease, until ctx ends.
func (j *job) follow(ctx, working context.Context) {
	request := &houlev1.AwaitOrdersRequest{Lease: j.lease}
	for ctx.Err() == nil {
		reply, err := j.control.AwaitOrders(ctx, request)
		if code := status.Code(err); code == codes.FailedPrecondition || code == codes.NotFound {
			j.stop(errLeaseLost)
			return
		} else if err != nil {
			awake.Sleep(ctx, 200*time.Millisecond)
			continue
		}
		if reply.Stop {
			request.Stopping = true
			j.stop(errStopped)
		}
		request.Held = reply.Held
		j.wait(func(w *waits) { w.held = reply.Held })
		for _, order := range reply.Orders {
			j.orders <- order // it has room for more than the control lets wait
			if request.After = order.Number; order.GetGuest() != nil {
				j.receive(working, order.GetGuest().JobId)
			}
		}
	}
}

// report sends the job's progress as it comes, until stop is called.
func (j *job) report(ctx context.Context) (stop func()) {
	wanted, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if !j.Spec.GetSession().IsConversation() {
			awake.Sleep(wanted, firstReport)
		}
		for wanted.Err() == nil {
			progress := j.recorder.Take()
			if progress == nil {
				select {
				case <-j.recorder.Changed:
				case <-wanted.Done():
				}
				continue
			}
			err := persist(ctx, func() error {
				_, err := j.control.ReportProgress(ctx, progress)
				return err
			})
			if err != nil && status.Code(err) != codes.FailedPrecondition {
				slog.Warn("lost some of a job's transcript", "job", j.JobId, "error", err)
			}
		}
	}()
	return func() { cancel(); <-stopped }
}
