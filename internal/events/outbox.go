package events

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/telemetry"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	traceHeader = "traceparent"
	// maxEventBytes is below the limit of NATS, past which a message would block the outbox for good.
	maxEventBytes = 900 << 10
	relayBatch    = 256
	releasePeriod = time.Second
)

// Outbox publishes messages if, and only if, the transaction that causes them commits. Its table is in the
// service's own migrations:
//
//	CREATE TABLE outbox (
//	    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
//	    id text NOT NULL, subject text NOT NULL, data bytea NOT NULL, trace text NOT NULL
//	);
type Outbox struct {
	Bus  *Bus
	pool *pgxpool.Pool
	wake chan struct{}
	held held
}

// NewOutbox returns the outbox of pool's schema. Nothing leaves it until Relay runs.
func NewOutbox(pool *pgxpool.Pool, bus *Bus) *Outbox {
	return &Outbox{Bus: bus, pool: pool, wake: make(chan struct{}, 1)}
}

// Tx is a transaction that can also send messages.
type Tx struct {
	pgx.Tx
	sent bool
}

// Transact runs change in a transaction, which commits unless it returns an error.
func (o *Outbox) Transact(ctx context.Context, change func(*Tx) error) error {
	tx := &Tx{}
	err := pgx.BeginFunc(ctx, o.pool, func(inner pgx.Tx) error {
		tx.Tx = inner
		return change(tx)
	})
	if tx.sent {
		select {
		case o.wake <- struct{}{}:
		default:
		}
	}
	return err
}

// Emit announces an event, to which it gives an id and a time.
func (tx *Tx) Emit(ctx context.Context, event *houlev1.Event) error {
	subject, data, err := stamp(event)
	if err != nil {
		return err
	}
	return tx.Send(ctx, subject, data)
}

func stamp(event *houlev1.Event) (string, []byte, error) {
	event.Id, event.At = ids.New("event"), timestamppb.Now()
	data, err := proto.Marshal(event)
	message := event.ProtoReflect()
	kind := message.WhichOneof(message.Descriptor().Oneofs().ByName("kind")).Name()
	return subject(cmp.Or(event.ProjectId, noProject), string(kind)), data, err
}

// Send publishes data on a subject of any stream.
func (tx *Tx) Send(ctx context.Context, subject string, data []byte) error {
	if len(data) > maxEventBytes {
		return fmt.Errorf("a message for %s has %d bytes, above the limit of %d", subject, len(data), maxEventBytes)
	}
	tx.sent = true
	_, err := tx.Exec(ctx, "INSERT INTO outbox (id, subject, data, trace) VALUES ($1, $2, $3, $4)",
		ids.New("message"), subject, data, telemetry.Parent(ctx))
	return err
}

// Relay publishes what transactions have sent, until ctx ends. It also looks now and then for what a replica that
// died has left.
func (o *Outbox) Relay(ctx context.Context) error {
	for released := time.Now(); ctx.Err() == nil; {
		if len(o.held.positions) > 0 && time.Since(released) >= releasePeriod {
			_ = o.release(ctx) // they stay held
			released = time.Now()
		}
		wait := 30 * time.Second
		count, err := o.relayBatch(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot relay events; trying again", "error", err)
			wait = 500 * time.Millisecond
		} else if count == relayBatch {
			continue
		} else if len(o.held.positions) > 0 {
			wait = releasePeriod
		}
		select {
		case <-ctx.Done():
		case <-o.wake:
		case <-time.After(wait):
		}
	}
	return nil
}

type outgoing struct {
	Position           int64
	ID, Subject, Trace string
	Data               []byte
}

// relayBatch takes whatever rows are there rather than follow a cursor, which would miss one that commits late.
func (o *Outbox) relayBatch(ctx context.Context) (int, error) {
	rows, _ := o.pool.Query(ctx, `SELECT position, id, subject, trace, data FROM outbox
		WHERE position NOT IN (SELECT unnest($2::bigint[])) ORDER BY position LIMIT $1`, relayBatch, o.held.positions)
	batch, err := pgx.CollectRows(rows, pgx.RowToStructByPos[outgoing])
	if err != nil || len(batch) == 0 {
		return 0, err
	}
	if o.held.consumers != nil && len(o.held.positions) == 0 {
		if o.held.stream, err = o.streamCreated(ctx); err != nil {
			return 0, err
		}
	}
	var published []int64
	for _, message := range batch {
		if err := o.publish(ctx, message); err != nil {
			return 0, err
		}
		published = append(published, message.Position)
	}
	if o.held.consumers != nil {
		o.held.positions = append(o.held.positions, published...)
		return len(batch), nil
	}
	return len(batch), o.delete(ctx, published)
}

func (o *Outbox) delete(ctx context.Context, positions []int64) error {
	// Losing this deletion in a crash only repeats messages, so it needn't wait for the disk.
	_, err := o.pool.Exec(ctx, `WITH relaxed AS (SELECT set_config('synchronous_commit', 'off', true))
		DELETE FROM outbox USING relaxed WHERE position = ANY($1)`, positions)
	return err
}

func (o *Outbox) publish(ctx context.Context, message outgoing) error {
	telemetry.Count(ctx, "houle.messages", attribute.String("kind", message.Subject[strings.LastIndex(message.Subject, ".")+1:]))
	ctx, span := telemetry.Span(telemetry.WithParent(ctx, message.Trace), "publish "+message.Subject, trace.WithSpanKind(trace.SpanKindProducer))
	defer span.End()
	_, err := o.Bus.PublishMsg(ctx, &nats.Msg{
		Subject: message.Subject,
		Data:    message.Data,
		Header:  nats.Header{nats.MsgIdHdr: {message.ID}, traceHeader: {telemetry.Parent(ctx)}},
	})
	if err != nil && ctx.Err() == nil {
		o.Bus.checkHealth()
	}
	return err
}
