// Package service is the frame that every service runs in, whether alone in a process or beside the others.
package service

import (
	"context"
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
}

// Loop is background work. It runs until its context ends, and an error from it stops the service.
type Loop = func(context.Context) error

// Serve answers calls and runs loops until ctx ends. Calls are answered until the last loop has returned, so that
// a loop may finish its work through them.
func (e Env) Serve(ctx context.Context, register func(grpc.ServiceRegistrar), loops ...Loop) error {
	server := rpc.NewServer(e.Token)
	register(server)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())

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
