package control

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/queue"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

// storeBundle takes the rest of a worker's stream as a bundle.
func (tx tx) storeBundle(ctx context.Context, bundle *houlev1.Bundle, stream houlev1.WorkerService_FinishJobServer) error {
	if created, err := tx.BundleCreate(ctx, bundle.Id, bundle.ProjectId, bundle.JobId); err != nil || created == 0 {
		return err
	}
	for number := int32(0); ; number++ {
		piece, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := tx.BundlePieceAdd(ctx, bundle.Id, number, piece.Bundle); err != nil {
			return err
		}
	}
}

// announceBundle is for one that holds a job's work. A checkpoint does not, unless its job is lost.
func (tx tx) announceBundle(ctx context.Context, bundle *houlev1.Bundle) error {
	return tx.Emit(ctx, &houlev1.Event{ProjectId: bundle.ProjectId, Kind: &houlev1.Event_BundleSaved{BundleSaved: bundle}})
}

func (c *Control) ListBundles(ctx context.Context, request *houlev1.ListBundlesRequest) (*houlev1.ListBundlesResponse, error) {
	rows, err := c.db.BundlesList(ctx, request.JobId)
	response := &houlev1.ListBundlesResponse{}
	for _, row := range rows {
		response.Bundles = append(response.Bundles, &houlev1.Bundle{Id: row.ID, ProjectId: row.ProjectID, JobId: row.JobID})
	}
	return response, err
}

func (c *Control) ReadBundle(request *houlev1.ReadBundleRequest, stream grpc.ServerStreamingServer[houlev1.BundleChunk]) error {
	for number := int32(0); ; number++ {
		piece, err := c.db.BundlePieceGet(stream.Context(), request.BundleId, number)
		if err != nil {
			return rpc.OrNotFound(err, "There is no bundle %s.", request.BundleId)
		}
		if err := stream.Send(&houlev1.BundleChunk{Data: piece.Data}); err != nil || piece.Last {
			return err
		}
	}
}

func (c *Control) ReleaseBundle(ctx context.Context, request *houlev1.ReleaseBundleRequest) (*houlev1.ReleaseBundleResponse, error) {
	return &houlev1.ReleaseBundleResponse{}, c.db.BundleDelete(ctx, request.BundleId)
}

// CleanWorkspaces asks every worker, and adds up the answers of those heard from lately.
func (c *Control) CleanWorkspaces(ctx context.Context, request *houlev1.CleanWorkspacesRequest) (*houlev1.CleanWorkspacesResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	if err := c.changes.await(ctx, "", 10*time.Second, func() (bool, error) { return c.workers.count() > 0, nil }); err != nil {
		return nil, err
	}
	conn := c.bus.Conn()
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer replies.Unsubscribe() //nolint:errcheck // fails only on a closed connection
	if err := conn.PublishRequest(queue.CleanSubject, replies.Subject, []byte(request.ProjectId)); err != nil {
		return nil, err
	}
	total := &houlev1.CleanWorkspacesResponse{}
	for answered := 0; answered < c.workers.count() && ctx.Err() == nil; {
		if reply, err := replies.NextMsg(time.Second); err == nil { // else count again: a worker may have died
			part := store.Decode[houlev1.CleanWorkspacesResponse](reply.Data)
			total.Removed, total.FreedBytes = total.Removed+part.GetRemoved(), total.FreedBytes+part.GetFreedBytes()
			total.SetAside = append(total.SetAside, part.GetSetAside()...)
			answered++
		}
	}
	return total, ctx.Err()
}
