// Package planner is the service that stores projects and plans, and alone stores the status of plans, tasks and steps.
package planner

import (
	"context"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/api"
	"github.com/houle-dev/houle/services/planner/internal/store"
)

// Migrations are those of the service's schema.
var Migrations = store.Migrations

// Run serves the planner until ctx ends.
func Run(ctx context.Context, env service.Env) error {
	pool, err := postgres.Open(ctx, env.DatabaseURL, "planner", store.Migrations)
	if err != nil {
		return err
	}
	defer pool.Close()
	outbox := events.NewOutbox(pool, env.Bus)
	server := &api.Server{Store: store.Open(pool, outbox), Bus: env.Bus}
	return env.Serve(ctx, func(registrar grpc.ServiceRegistrar) { houlev1.RegisterPlannerServiceServer(registrar, server) }, outbox.Relay)
}
