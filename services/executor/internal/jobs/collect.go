package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"google.golang.org/grpc"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// BundleSaved is the signal that a worker has saved a bundle.
const BundleSaved = "bundle saved"

// Collect moves a job's bundles into the hub, or with "" every job's. A bundle is released only once it is there.
func (j *Jobs) Collect(ctx context.Context, jobID string) error {
	j.collecting.Lock()
	defer j.collecting.Unlock()
	listed, err := j.ListBundles(ctx, &houlev1.ListBundlesRequest{JobId: jobID})
	for _, bundle := range listed.GetBundles() {
		if failure := j.take(ctx, bundle); failure != nil {
			err = errors.Join(err, fmt.Errorf("take the work of %s into the hub: %w", bundle.JobId, failure))
		}
	}
	return err
}

func (j *Jobs) take(ctx context.Context, bundle *houlev1.Bundle) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := j.ReadBundle(ctx, &houlev1.ReadBundleRequest{BundleId: bundle.Id})
	if err != nil {
		return err
	}
	if err := j.Hubs.Of(bundle.ProjectId).Unbundle(ctx, bundle.JobId, bundle.Id, &chunks{stream: stream}); err != nil {
		return err
	}
	_, err = j.ReleaseBundle(ctx, &houlev1.ReleaseBundleRequest{BundleId: bundle.Id})
	return err
}

// CollectAll collects until ctx ends. It is for bundles that no run waits for, such as those that a clean-up saves.
func (j *Jobs) CollectAll(ctx context.Context) error {
	saved, stop := j.Signals.Watch(BundleSaved)
	defer stop()
	for {
		if err := j.Collect(ctx, ""); err != nil && ctx.Err() == nil {
			slog.Warn("saved work is not in the hub yet", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-saved:
		case <-time.After(5 * time.Minute):
		}
	}
}

type chunks struct {
	stream grpc.ServerStreamingClient[houlev1.BundleChunk]
	unread []byte
}

func (c *chunks) Read(buffer []byte) (int, error) {
	for len(c.unread) == 0 {
		chunk, err := c.stream.Recv()
		if err != nil {
			return 0, err
		}
		c.unread = chunk.Data
	}
	n := copy(buffer, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
