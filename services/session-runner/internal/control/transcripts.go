package control

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

const (
	pageEntries = 200
	pageBytes   = 2 << 20
	maxOrders   = 100
)

func (c *Control) ListTranscript(ctx context.Context, request *houlev1.ListTranscriptRequest) (*houlev1.ListTranscriptResponse, error) {
	response := &houlev1.ListTranscriptResponse{}
	return response, c.changes.await(ctx, request.JobId, 20*time.Second, func() (bool, error) {
		job, err := c.db.JobGet(ctx, request.JobId)
		if err == nil && job.ProjectID != request.ProjectId {
			err = pgx.ErrNoRows
		}
		if err != nil {
			return false, jobNotFound(err, request.JobId)
		}
		rows, err := c.db.EntriesAfter(ctx, job.ID, request.After, pageEntries)
		last, size := request.After, 0
		for _, row := range rows {
			if size > pageBytes {
				break
			}
			entry := decode[houlev1.TranscriptEntry](row.Entry)
			entry.Number, last, size = row.Number, row.Number, size+len(row.Entry)
			response.Entries = append(response.Entries, entry)
		}
		response.Complete = job.State == ended && last >= job.Entries
		return len(rows) > 0 || response.Complete || !request.Wait, err
	})
}

func (c *Control) SendMessage(ctx context.Context, request *houlev1.SendMessageRequest) (*houlev1.SendMessageResponse, error) {
	defer c.orders.ring(request.JobId)
	return &houlev1.SendMessageResponse{}, c.changeJob(ctx, request.JobId, func(tx tx, job store.Job) error {
		if job.State == ended {
			return tx.addEntries(ctx, job.ID, bounce(request))
		}
		return tx.order(ctx, job.ID, &houlev1.Order{Kind: &houlev1.Order_Message{Message: request}})
	})
}

func (tx tx) order(ctx context.Context, jobID string, order *houlev1.Order) error {
	if waiting, err := tx.OrdersCount(ctx, jobID); err != nil {
		return err
	} else if waiting >= maxOrders {
		return rpc.Refused("The agent has yet to take in %d messages. Wait for it, or stop it.", waiting)
	}
	return tx.OrderAdd(ctx, jobID, encode(order))
}

func (tx tx) addEntries(ctx context.Context, jobID string, entries ...*houlev1.TranscriptEntry) error {
	if len(entries) == 0 {
		return nil
	}
	var encoded [][]byte
	for _, entry := range entries {
		encoded = append(encoded, encode(entry))
	}
	return tx.EntriesAdd(ctx, encoded, jobID)
}

func entry(kind houlev1.EntryKind, text string) *houlev1.TranscriptEntry {
	return &houlev1.TranscriptEntry{At: timestamppb.Now(), Kind: kind, Text: text}
}

func bounce(message *houlev1.SendMessageRequest) *houlev1.TranscriptEntry {
	return entry(houlev1.EntryKind_ENTRY_KIND_NOTICE, "Not delivered, since the session has ended: "+text.Head(message.Text, 30_000))
}
