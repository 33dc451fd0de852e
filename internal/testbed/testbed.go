// Package testbed gives tests the real parts: Postgres, NATS, gRPC and git.
package testbed

import (
	"context"
	"flag"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
)

var (
	stopCluster = func() {}
	cluster     = sync.OnceValues(func() (*postgres.Server, error) {
		dir, err := os.MkdirTemp("", "houle-pg-")
		if err != nil {
			return nil, err
		}
		server, err := postgres.Start(context.Background(), dir, PostgresSettings()...)
		stopCluster = func() {
			if err == nil {
				server.Stop()
			}
			_ = os.RemoveAll(dir)
		}
		return server, err
	})
)

// PostgresSettings save work that only a power cut, or a stopwatch, could miss. So benchmarks get none.
func PostgresSettings() []string {
	if flag.Parse(); flag.Lookup("test.bench").Value.String() != "" {
		return nil
	}
	return []string{"fsync=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0", "autovacuum=off"}
}

// Main is the TestMain of a package that uses Database: it stops the package's Postgres at the end.
func Main(m *testing.M) {
	defer func() { stopCluster() }()
	m.Run()
}

// Database returns the address of a new, empty database.
func Database(t testing.TB) string {
	t.Helper()
	server, err := cluster()
	Must(t, err)
	conn, err := pgx.Connect(t.Context(), server.URL("postgres"))
	Must(t, err)
	defer conn.Close(t.Context())
	name := ids.New("test")
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+name)
	Must(t, err)
	return server.URL(name)
}

// Bus returns a NATS server of the test's own.
func Bus(t testing.TB) *events.Bus {
	t.Helper()
	bus, err := events.Embed(t.Context(), t.TempDir())
	Must(t, err)
	t.Cleanup(bus.Close)
	return bus
}

// Env returns a new database, bus and folder. Starting a service twice in the same Env restarts it.
func Env(t testing.TB) service.Env {
	t.Helper()
	return service.Env{DatabaseURL: Database(t), Bus: Bus(t), Dir: t.TempDir(), Token: ids.Secret("service")}
}

// Start runs a service until stop is called or the test ends.
func Start(t testing.TB, env service.Env, run func(context.Context, service.Env) error) (conn *grpc.ClientConn, stop func()) {
	t.Helper()
	listener, conn, err := rpc.InProcess(env.Token)
	Must(t, err)
	env.Listener = listener
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		defer listener.Close()
		if err := run(ctx, env); err != nil && ctx.Err() == nil {
			t.Errorf("the service stopped: %v", err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
		_ = conn.Close()
	}
	t.Cleanup(stop)
	return conn, stop
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until something holds. Its deadline only ends a test that has already failed.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	pause := 5 * time.Millisecond
	for deadline := time.Now().Add(2 * time.Minute); !holds(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}
