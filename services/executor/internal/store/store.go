// Package store keeps runs, attempts and evidence in Postgres.
package store

import (
	"context"
	"embed"

	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/postgres"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/signals"
	"github.com/houle-dev/houle/services/executor/internal/store/db"
)

//go:embed migrations
var Migrations embed.FS

// Store is the executor's schema.
type Store struct {
	// Signals is raised with a run's id after each change to it.
	Signals signals.Board
	Outbox  *events.Outbox
	pool    *pgxpool.Pool
	queries *db.Queries
}

// Open brings the schema up to date.
func Open(ctx context.Context, url string, bus *events.Bus) (*Store, error) {
	pool, err := postgres.Open(ctx, url, "executor", Migrations)
	if err != nil {
		return nil, err
	}
	return &Store{Outbox: events.NewOutbox(pool, bus), pool: pool, queries: db.New(pool)}, nil
}

// Close waits for the queries under way.
func (s *Store) Close() { s.pool.Close() }

// Announce publishes an event that belongs to no run.
func (s *Store) Announce(ctx context.Context, event *houlev1.Event) error {
	return s.Outbox.Transact(ctx, func(tx *events.Tx) error { return tx.Emit(ctx, event) })
}

// encode gives equal messages equal bytes, so that a change can be seen by comparing them.
func encode(message proto.Message) ([]byte, error) {
	return proto.MarshalOptions{Deterministic: true}.Marshal(message)
}

// decodeAll takes a query's results as they come.
func decodeAll[M any, P interface {
	*M
	proto.Message
}](records [][]byte, err error) ([]P, error) {
	messages := make([]P, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		messages[i] = new(M)
		err = proto.Unmarshal(records[i], messages[i])
	}
	return messages, err
}
