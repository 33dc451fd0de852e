package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/workspace"
)

const (
	pieceBytes = 1 << 20
	// saveTimeout ends a git that a job has made hang, for example on a pipe named .gitignore.
	saveTimeout = 10 * time.Minute
)

// bundle is a session's work, ready to send.
type bundle struct {
	id, commit string
	file       *os.File
	// submodules are those that the session changed.
	submodules []string
}

// discard is safe on a bundle that has no file.
func (b bundle) discard() { _ = b.file.Close() }

// handOver saves what a session left in its workspace, ends its job with that, and frees the workspace. judge hears
// first whether the session changed anything. It returns false if the workspace could not be freed.
func (w *worker) handOver(ctx, working context.Context, held *workspace.Workspace, last *houlev1.Progress, result *houlev1.JobResult, judge func(changed bool)) bool {
	if held == nil || !held.HadSession() {
		if held != nil {
			held.Release()
		}
		w.finish(ctx, last, result, bundle{})
		return true
	}
	saved, err := w.save(ctx, held, last.Lease.JobId)
	defer saved.discard()
	switch {
	case ctx.Err() != nil: // the next start takes it up
	case rpc.IsDiskFull(err):
		full := diskFull(w.root, "The session's work stays in "+held.Dir+", and will be saved when there is room.")
		w.finish(ctx, last, &houlev1.JobResult{Outcome: full.Outcome, Error: full.Message}, bundle{})
		w.running.Go(func() {
			if awake.Sleep(working, reconcilePeriod) {
				w.rescue(working, held)
			}
		})
	case err != nil:
		result.Error = text.Valid(strings.TrimSpace(fmt.Sprintf("%s\nIts work could not be saved (%v), and is kept in %s.", result.Error, err, held.SetAside())))
		result.Outcome = houlev1.JobOutcome_JOB_OUTCOME_FAILED
		w.finish(ctx, last, result, bundle{})
	default:
		result.Commit = saved.commit
		judge(saved.commit != "")
		if len(saved.submodules) > 0 && result.Outcome == houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED {
			result.Outcome, result.Error = houlev1.JobOutcome_JOB_OUTCOME_FAILED, fmt.Sprintf(
				"It changed files in the submodule %s, which cannot land: that is another repository. They are saved, and `houle recover` puts them on a branch.",
				text.Valid(text.List(saved.submodules, 5)))
		}
		held.Returning() // so that the job which this one's end sets off waits for it, rather than make another
		if w.finish(ctx, last, result, saved) {
			held.Saved()
			held.Release()
			return true
		} else if ctx.Err() == nil {
			held.SetAside()
		} else {
			held.Release()
		}
	}
	return false
}

func (w *worker) save(ctx context.Context, held *workspace.Workspace, jobID string) (saved bundle, err error) {
	ctx, cancel := awake.WithTimeout(ctx, saveTimeout, errors.New("git timed out"))
	defer cancel()
	work, err := held.Save(ctx)
	if err == nil && !work.Empty() {
		saved, err = w.pack(ctx, held, jobID, work)
	}
	if errors.Is(err, supervisor.ErrKilled) {
		saved.discard()
		return w.save(ctx, held, jobID)
	}
	return saved, err
}

func (w *worker) pack(ctx context.Context, held *workspace.Workspace, jobID string, work workspace.Work) (saved bundle, err error) {
	sum := sha256.Sum256(fmt.Append(nil, jobID, work))
	saved.id, saved.commit, saved.submodules = fmt.Sprintf("bundle_%x", sum[:8]), work.Commit, work.Submodules
	if saved.file, err = os.CreateTemp(w.root, "bundle"); err == nil {
		err = errors.Join(os.Remove(saved.file.Name()), held.WriteBundle(ctx, work, saved.file))
	}
	return saved, err
}

// send gives the control a request, then its bundle piece by piece.
func (w *worker) send(ctx context.Context, request *houlev1.FinishJobRequest, saved bundle) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := w.control.FinishJob(ctx)
	if err != nil {
		return err
	}
	err = stream.Send(request)
	for offset := int64(0); err == nil && saved.file != nil; offset += pieceBytes {
		piece, readErr := io.ReadAll(io.NewSectionReader(saved.file, offset, pieceBytes))
		if readErr != nil {
			return readErr
		} else if len(piece) == 0 {
			break
		}
		err = stream.Send(&houlev1.FinishJobRequest{Bundle: piece})
	}
	_, err = stream.CloseAndRecv() // which also tells why a send failed
	return err
}

// finish ends a job, and says whether the control has taken its bundle.
func (w *worker) finish(ctx context.Context, last *houlev1.Progress, result *houlev1.JobResult, saved bundle) bool {
	err := persist(ctx, func() error {
		return w.send(ctx, &houlev1.FinishJobRequest{Progress: last, Result: result, BundleId: saved.id}, saved)
	})
	if err != nil {
		slog.Warn("cannot report a job's end", "job", last.Lease.JobId, "error", err)
	}
	return err == nil
}

// rescue hands over whatever a workspace holds, in the name of its last session.
func (w *worker) rescue(working context.Context, held *workspace.Workspace) bool {
	job, token := held.LastSession()
	last := &houlev1.Progress{Lease: &houlev1.Lease{JobId: job, Token: token}}
	return w.handOver(w.lasting, working, held, last, &houlev1.JobResult{Outcome: errShutdown.Outcome, Error: errShutdown.Message}, func(bool) {})
}

// recover ends the jobs of this worker's last life: first those that left work, with it, and then the rest.
func (w *worker) recover(ctx context.Context, unsaved []*workspace.Workspace) {
	var rescues sync.WaitGroup
	for _, held := range unsaved {
		rescues.Go(func() { w.rescue(ctx, held) })
	}
	rescues.Wait()
	w.abandon(ctx)
}

func (w *worker) abandon(ctx context.Context) {
	err := persist(ctx, func() error {
		_, err := w.control.AbandonJobs(ctx, &houlev1.AbandonJobsRequest{WorkerId: w.id})
		return err
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot give up this worker's jobs; their leases will expire", "error", err)
	}
}
