// Package sessionrunner runs everything that executes a project's code: agents' sessions, set-up and checks. Its
// control keeps the record; its workers do the work, each job confined in a workspace of its own.
package sessionrunner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/control"
	"github.com/houle-dev/houle/services/session-runner/internal/probe"
	"github.com/houle-dev/houle/services/session-runner/internal/roster"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/vault"
	"github.com/houle-dev/houle/services/session-runner/internal/worker"
)

// Config is the settings of a worker, embedded or not.
type Config struct {
	// URL is the gateway's address, as agents reach it.
	URL string
	// Workspaces is the worker's own folder, apart from private state.
	Workspaces string
	// Private are folders that no job may read.
	Private []string
	// Sessions and Checks are how many of each run at once: 16, and one for every two cores but at least 4.
	// A negative number is none.
	Sessions, Checks int
	// Lease is how long a worker may be silent before it loses its jobs: 30 seconds.
	Lease time.Duration
	// Checkpoints is how often a session's files are sent to the control, or 0 for never.
	Checkpoints time.Duration
	// Transcripts is how long the control keeps them, or 0 for ever.
	Transcripts time.Duration
	// AskTimeout is how long an agent waits for another's answer: 4 hours.
	AskTimeout time.Duration
}

// DefaultAskTimeout is the AskTimeout of a config that has none.
const DefaultAskTimeout = 4 * time.Hour

// Migrations are those of the service's schema.
var Migrations = store.Migrations

// Run serves the control, with one worker unless that has no slots, until ctx ends.
func Run(ctx context.Context, env service.Env, config Config) error {
	pool, err := postgres.Open(ctx, env.DatabaseURL, "session_runner", store.Migrations)
	if err != nil {
		return err
	}
	defer pool.Close()
	secrets, err := vault.Open(filepath.Join(env.Dir, "key"))
	if err != nil {
		return err
	}
	outbox := events.NewOutbox(pool, env.Bus)
	config.Private = append([]string{env.Dir}, config.Private...)
	prober := &probe.Prober{Supervisors: supervisor.NewPool(env.Dir), Private: append([]string{config.Workspaces}, config.Private...)}
	defer prober.Supervisors.Close()
	agents := &roster.Roster{DB: store.New(pool), Vault: secrets, Bus: env.Bus, Prober: prober, Local: config.Sessions >= 0}
	server := control.New(pool, outbox, env.Bus, secrets, agents, cmp.Or(config.Lease, 30*time.Second), cmp.Or(config.AskTimeout, DefaultAskTimeout))
	agents.Offered = server.Offers
	if err := server.Recover(ctx); err != nil {
		return err
	}

	// The embedded worker has a door of its own, which stays open until it has handed over its work.
	listener, conn, err := rpc.InProcess(env.Token)
	if err != nil {
		return err
	}
	defer conn.Close()
	door := service.Env{Token: env.Token, Listener: listener}
	embedded := func(ctx context.Context) error {
		if config.Sessions < 0 && config.Checks < 0 {
			return nil
		}
		return door.Serve(ctx, server.Register, func(ctx context.Context) error { return runWorker(ctx, conn, env.Bus, config, true) })
	}
	removeOld := func(ctx context.Context) error { return server.RemoveOld(ctx, config.Transcripts) }
	_ = removeOld(ctx) // a workstation's server may not last until its first sweep
	sweep := service.Every(time.Hour, "remove old jobs and transcripts", removeOld)
	return env.Serve(ctx, server.Register, outbox.Relay, server.ExpireLeases, server.Measure, sweep, embedded)
}

// RunWorker runs the jobs of the control at the other end of conn, until ctx ends.
func RunWorker(ctx context.Context, conn grpc.ClientConnInterface, bus *events.Bus, config Config) error {
	return runWorker(ctx, conn, bus, config, false)
}

func runWorker(ctx context.Context, conn grpc.ClientConnInterface, bus *events.Bus, config Config, local bool) error {
	return worker.Run(ctx, worker.Config{
		Local: local, URL: config.URL, Workspaces: config.Workspaces, Private: config.Private, Checkpoints: config.Checkpoints,
		Sessions: cmp.Or(config.Sessions, 16), Checks: cmp.Or(config.Checks, max(4, runtime.NumCPU()/2)),
	}, houlev1.NewWorkerServiceClient(conn), bus)
}

// SuperviseIfAsked must come first in main, and in the TestMain of tests that run a worker. A worker starts copies
// of its own program as supervisors, and in those it never returns.
func SuperviseIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != supervisor.Word {
		return
	}
	if err := supervisor.Main(); err != nil {
		fmt.Fprintln(os.Stderr, "houle:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
