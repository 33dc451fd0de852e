package control

import (
	"cmp"
	"context"
	"math"
	"slices"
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
	// followEntries is larger, since a reader who starts at the first entry may have 50,000 to catch up on.
	followEntries = 2000
	pageBytes     = 2 << 20
	maxOrders     = 100
)

func (c *Control) ListTranscript(ctx context.Context, request *houlev1.ListTranscriptRequest) (*houlev1.ListTranscriptResponse, error) {
	response := &houlev1.ListTranscriptResponse{}
	return response, c.changes.await(ctx, request.JobId, 20*time.Second, func() (bool, error) {
		job, err := c.db.JobGet(ctx, request.JobId)
		if err == nil && job.ProjectID != request.ProjectId {
			err = pgx.ErrNoRows
		}
		if err != nil {
			return false, rpc.OrNotFound(err, "Job %s has no transcript: it never started, or HOULE_TRANSCRIPT_DAYS has had it removed.", text.Head(request.JobId, 100))
		}
		var more bool
		response.Entries, more, err = c.entriesAfter(ctx, job.Transcript, request.After)
		response.Complete = job.State == ended && !more
		return len(response.Entries) > 0 || response.Complete || !request.Wait, err
	})
}

// entriesAfter returns a page of a transcript, and whether there is more.
func (c *Control) entriesAfter(ctx context.Context, transcript string, after int32) (entries []*houlev1.TranscriptEntry, more bool, err error) {
	rows, err := c.db.EntriesAfter(ctx, transcript, after, followEntries+1)
	for size := 0; len(entries) < min(len(rows), followEntries) && size <= pageBytes; {
		row := rows[len(entries)]
		entries, size = append(entries, numbered(row.Entry, row.Number)), size+len(row.Entry)
	}
	return entries, len(entries) < len(rows), err
}

// entriesBefore returns at most a page of the entries that come just before one, oldest first.
func entriesBefore(ctx context.Context, db *store.Queries, transcript string, before, most int32) (entries []*houlev1.TranscriptEntry, err error) {
	rows, err := db.EntriesBefore(ctx, transcript, cmp.Or(before, math.MaxInt32), min(most, pageEntries))
	for size := 0; len(entries) < len(rows) && size <= pageBytes; {
		row := rows[len(entries)]
		entries, size = append(entries, numbered(row.Entry, row.Number)), size+len(row.Entry)
	}
	slices.Reverse(entries)
	return entries, err
}

func numbered(stored []byte, number int32) *houlev1.TranscriptEntry {
	entry := store.Decode[houlev1.TranscriptEntry](stored)
	entry.Number = number
	return entry
}

func (c *Control) SendMessage(ctx context.Context, request *houlev1.SendMessageRequest) (*houlev1.SendMessageResponse, error) {
	return &houlev1.SendMessageResponse{}, c.changeJob(ctx, request.JobId, func(tx tx, job store.Job) error {
		if job.State == ended {
			return tx.addEntries(ctx, job.Transcript, bounce(request))
		}
		return tx.order(ctx, job.ID, &houlev1.Order{Kind: &houlev1.Order_Message{Message: request}})
	})
}

func (tx tx) order(ctx context.Context, jobID string, order *houlev1.Order) error {
	if waiting, err := tx.OrdersCount(ctx, jobID); err != nil {
		return err
	} else if waiting >= maxOrders && order.EndedTask == "" { // of which there are few, and none may be lost
		return rpc.Refused("The agent has yet to take in %d messages. Wait for it, or stop it.", waiting)
	}
	tx.then(func() { tx.c.orders.ring(jobID) })
	return tx.OrderAdd(ctx, jobID, store.Encode(order))
}

func (tx tx) addEntries(ctx context.Context, transcript string, entries ...*houlev1.TranscriptEntry) error {
	if len(entries) == 0 {
		return nil
	}
	var encoded [][]byte
	for _, entry := range entries {
		encoded = append(encoded, store.Encode(entry))
	}
	return tx.EntriesAdd(ctx, transcript, encoded)
}

func entry(kind houlev1.EntryKind, text string) *houlev1.TranscriptEntry {
	return &houlev1.TranscriptEntry{At: timestamppb.Now(), Kind: kind, Text: text}
}

func bounce(message *houlev1.SendMessageRequest) *houlev1.TranscriptEntry {
	return entry(houlev1.EntryKind_ENTRY_KIND_NOTICE, "Not delivered, since the session has ended: "+text.Head(message.Text, 30_000))
}
