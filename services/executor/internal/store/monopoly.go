package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
)

var errSecondExecutor = rpc.Refused("Another executor is already running on this database, and there can be only one: stop it first.")

// Monopoly is this process's right to be the database's only executor: a lock that dies with its connection.
type Monopoly struct {
	config *pgx.ConnConfig
	conn   *pgx.Conn
}

// Monopolise takes the lock.
func (s *Store) Monopolise(ctx context.Context) (*Monopoly, error) {
	monopoly := &Monopoly{config: s.pool.Config().ConnConfig}
	return monopoly, monopoly.lock(ctx)
}

// Hold takes the lock again after each restart of Postgres, until ctx ends.
func (m *Monopoly) Hold(ctx context.Context) error {
	for ctx.Err() == nil {
		_, _ = m.conn.WaitForNotification(ctx) // none comes: it returns when the connection or ctx ends
		for ctx.Err() == nil {
			m.Release()
			if err := m.lock(ctx); err == nil {
				break
			} else if errors.Is(err, errSecondExecutor) {
				return err
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return nil
}

// Release gives the lock up.
func (m *Monopoly) Release() { _ = m.conn.Close(context.Background()) }

func (m *Monopoly) lock(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, m.config)
	if err != nil {
		return err
	}
	m.conn = conn
	// The wait is for the connection of an executor that was just killed.
	// One whose machine vanished would hold the lock for the two hours that TCP waits by default.
	const settings = "SET lock_timeout = '3s'; SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 6"
	if _, err = conn.Exec(ctx, fmt.Sprintf("%s; SELECT pg_advisory_lock(%d)", settings, postgres.LockID("executor"))); err == nil {
		return nil
	}
	m.Release()
	const lockNotAvailable = "55P03"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == lockNotAvailable {
		return errSecondExecutor
	}
	return err
}
