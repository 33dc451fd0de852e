// Package postgres opens a service's schema, and supervises a private server for one workstation.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net"
	"strings"

	"github.com/exaring/otelpgx"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Open returns a pool whose queries see only one schema, which it brings up to date with the goose files in the
// "migrations" folder of files.
func Open(ctx context.Context, url, schema string, files fs.FS) (*pgxpool.Pool, error) {
	return open(ctx, url, schema, files, Latest(files))
}

// MigrateTo brings a schema up to one version, and no further.
func MigrateTo(ctx context.Context, url, schema string, files fs.FS, version int64) error {
	pool, err := open(ctx, url, schema, files, version)
	if err == nil {
		pool.Close()
	}
	return err
}

// Latest returns the version of the last migration.
func Latest(files fs.FS) (latest int64) {
	names, _ := fs.Glob(files, "migrations/*.sql")
	for _, name := range names {
		version, _ := goose.NumericComponent(name)
		latest = max(latest, version)
	}
	return latest
}

func open(ctx context.Context, url, schema string, files fs.FS, version int64) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = max(config.MaxConns, 10)
	config.MinConns = max(config.MinConns, 1) // by which a restore sees that the service runs
	config.ConnConfig.RuntimeParams["search_path"] = schema
	config.ConnConfig.RuntimeParams["application_name"] = "houle " + schema
	config.ConnConfig.Tracer = otelpgx.NewTracer()
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, pool, schema, files, version); err != nil {
		pool.Close()
		return nil, fmt.Errorf("open the %s schema: %w", schema, err)
	}
	return pool, nil
}

func migrate(ctx context.Context, pool *pgxpool.Pool, schema string, files fs.FS, version int64) error {
	// Replicas may start together, and IF NOT EXISTS does not guard against that.
	lockID := LockID("migrate " + schema)
	_, err := pool.Exec(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d); CREATE SCHEMA IF NOT EXISTS %s",
		lockID, pgx.Identifier{schema}.Sanitize()))
	if err != nil {
		return err
	}
	migrations, err := fs.Sub(files, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(lockID), lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), migrations, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	defer provider.Close()
	if _, err := provider.UpTo(ctx, version); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("a newer Houle wrote it (version %d; this one knows %d): upgrade Houle", stored, known)
	}
	return err
}

// LockID names an advisory lock.
func LockID(name string) int64 {
	return int64(crc32.ChecksumIEEE([]byte("houle " + name)))
}

// IsUnavailable says whether the server could not be reached, was restarting or was too busy, so that the call is worth repeating.
func IsUnavailable(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		const tooManyConnections, deadlock = "53300", "40P01"
		return strings.HasPrefix(failure.Code, "08") || strings.HasPrefix(failure.Code, "57P") || failure.Code == tooManyConnections || failure.Code == deadlock
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return connecting || network || errors.Is(err, io.ErrUnexpectedEOF) || pgconn.SafeToRetry(err)
}

// Violates says whether err breaks the named constraint or unique index.
func Violates(err error, constraint string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.ConstraintName == constraint
}
