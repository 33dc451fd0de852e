// Package scheduler is the service that fires a project's scheduled tasks.
package scheduler

import (
	"context"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/scheduler/internal/api"
	"github.com/houle-dev/houle/services/scheduler/internal/firing"
	"github.com/houle-dev/houle/services/scheduler/internal/store"
)

// Peers are the services that the scheduler calls.
type Peers struct {
	Planner, Executor, SessionRunner grpc.ClientConnInterface
}

// Migrations are those of the service's schema.
var Migrations = store.Migrations

// Run serves the scheduler until ctx ends.
func Run(ctx context.Context, env service.Env, peers Peers) error {
	pool, err := postgres.Open(ctx, env.DatabaseURL, "scheduler", store.Migrations)
	if err != nil {
		return err
	}
	defer pool.Close()
	touch := func(projectID string) { env.Bus.Touch(projectID, houlev1.Topic_TOPIC_SCHEDULE, "") }
	clock := firing.Clock{Pool: pool, Touch: touch, Changed: firing.NewBell(), Fired: firing.NewBell()}
	follower := firing.Follower{
		Queries: store.New(pool), Fired: clock.Fired, Touch: touch,
		Executor: houlev1.NewExecutorServiceClient(peers.Executor), Errands: houlev1.NewErrandServiceClient(peers.Executor), Tasks: houlev1.NewSideJobServiceClient(peers.SessionRunner),
	}
	server := &api.Server{
		Pool: pool, Clock: clock,
		Planner: houlev1.NewPlannerServiceClient(peers.Planner), Sessions: houlev1.NewSessionRunnerServiceClient(peers.SessionRunner),
	}
	return env.Serve(ctx,
		func(registrar grpc.ServiceRegistrar) { houlev1.RegisterSchedulerServiceServer(registrar, server) },
		clock.Run, follower.Run,
		func(ctx context.Context) error {
			return env.Bus.Consume(ctx, "scheduler", []string{"run_ended", "job_changed"}, follower.Hear)
		},
	)
}
