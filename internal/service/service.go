// Package service is the frame that every service runs in, whether alone in a process or beside the others.
package service

import (
	"context"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/rpc"
)

// Env is what a process gives each service that it runs.
type Env struct {
	DatabaseURL string
	Bus         *events.Bus
	// Dir is the service's own private folder. It exists.
	Dir string
	// Token is what calls between services must carry.
	Token    string
	Listener net.Listener
	// Ready, if set, is called once the service answers.
	Ready func()
}

// Loop is background work. It runs until its context ends, and an error from it stops the service.
type Loop = func(context.Context) error

// Every makes a loop of housekeeping, done a minute after the start and then at each period. A failure is only logged.
func Every(period time.Duration, what string, do func(context.Context) error) Loop {
	return func(ctx context.Context) error {
		for wait := min(period, time.Minute); ; wait = period {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(wait):
			}
			if err := do(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("cannot "+what, "error", err)
			}
		}
	}
}

// Serve answers calls and runs loops until ctx ends. Calls are answered until the last loop has returned, so that
// a loop may finish its work through them.
func (e Env) Serve(ctx context.Context, register func(grpc.ServiceRegistrar), loops ...Loop) error {
	server := rpc.NewServer(e.Token)
	register(server)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())

	if e.Ready != nil {
		e.Ready()
	}

	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range loops {
		group.Go(func() error { return loop(ctx) })
	}
	group.Go(func() error {
		failed := make(chan error, 1)
		go func() { failed <- server.Serve(e.Listener) }()
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
			return nil
		}
	})
	err := group.Wait()

	// Streams never end by themselves, so the grace is short.
	defer time.AfterFunc(300*time.Millisecond, server.Stop).Stop()
	server.GracefulStop()
	return err
}
