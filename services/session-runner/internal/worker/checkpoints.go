package worker

import (
	"context"
	"log/slog"
	"sync"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
)

// keepCheckpoints sends the control the session's files whenever they have changed, until stop is called, so that
// its task can go on elsewhere if this machine is lost.
func (j *job) keepCheckpoints(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() {
		for sent := ""; j.Checkpoints > 0 && awake.Sleep(ctx, j.Checkpoints); {
			if tree, err := j.checkpoint(ctx, sent); err == nil {
				sent = tree
			} else if ctx.Err() == nil {
				slog.WarnContext(ctx, "a session's checkpoint is late", "job", j.JobId, "error", err)
			}
		}
	})
	return func() { cancel(); keeping.Wait() }
}

func (j *job) checkpoint(ctx context.Context, sent string) (tree string, err error) {
	work, tree, err := j.workspace.Snapshot(ctx)
	if err != nil || tree == "" || tree == sent {
		return sent, err
	}
	saved, err := j.pack(ctx, j.workspace, j.JobId, work)
	defer saved.discard()
	if err != nil {
		return sent, err
	}
	return tree, j.send(ctx, &houlev1.FinishJobRequest{Progress: &houlev1.Progress{Lease: j.lease}, BundleId: saved.id + "_checkpoint", Checkpoint: work.Commit}, saved)
}
