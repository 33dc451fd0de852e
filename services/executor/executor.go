// Package executor runs plans: it dispatches tasks to agents, verifies their work, and lands only what passes.
package executor

import (
	"context"
	"net"
	"path/filepath"

	"google.golang.org/grpc"

	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/api"
	"github.com/houle-dev/houle/services/executor/internal/disk"
	"github.com/houle-dev/houle/services/executor/internal/driver"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/jobs"
	"github.com/houle-dev/houle/services/executor/internal/notify"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Peers are the services that the executor calls.
type Peers struct {
	Planner, Memory, SessionRunner grpc.ClientConnInterface
	// HubListener, if set, serves the hubs to workers and memory, which reach it at HubURL. Else they read them by path.
	HubListener net.Listener
	HubURL      string
}

// Migrations are those of the service's schema.
var Migrations = store.Migrations

// Run serves until ctx ends. The runs that were live when it last stopped carry on.
func Run(ctx context.Context, env service.Env, peers Peers) error {
	stored, err := store.Open(ctx, env.DatabaseURL, env.Bus)
	if err != nil {
		return err
	}
	defer stored.Close()
	stored.Outbox.HoldFor("memory", "executor-notify")
	monopoly, err := stored.Monopolise(ctx)
	if err != nil {
		return err
	}
	defer monopoly.Release()
	hubs := hub.Hubs{Dir: filepath.Join(env.Dir, "hubs"), URL: peers.HubURL, ServiceToken: env.Token}
	if err := hubs.RemoveLocks(); err != nil {
		return err
	}
	parts := driver.Parts{
		Store: stored, Hubs: hubs, Reserve: disk.Reserve(env.Dir),
		Jobs:    &jobs.Jobs{SessionRunnerServiceClient: houlev1.NewSessionRunnerServiceClient(peers.SessionRunner), Hubs: hubs, Signals: &stored.Signals},
		Planner: houlev1.NewPlannerServiceClient(peers.Planner),
		Memory:  houlev1.NewMemoryServiceClient(peers.Memory),
	}

	stopListening, err := env.Bus.Listen([]string{"job_changed", "plan_edited", "bundle_saved"}, func(event *houlev1.Event) {
		switch kind := event.Kind.(type) {
		case *houlev1.Event_JobChanged:
			stored.Signals.Raise(kind.JobChanged.JobId)
			stored.Signals.Raise(kind.JobChanged.RunId)
		case *houlev1.Event_PlanEdited:
			stored.Signals.Raise(kind.PlanEdited.PlanId)
		case *houlev1.Event_BundleSaved:
			stored.Signals.Raise(jobs.BundleSaved)
		}
	})
	if err != nil {
		return err
	}
	defer stopListening()

	notifier := notify.Notifier{Store: stored, Planner: parts.Planner}
	server := &api.Server{Parts: parts}
	if err := server.AnnounceHubs(ctx); err != nil {
		return err
	}
	team := &api.Team{
		Errands: &api.Errands{Server: server}, Agents: houlev1.NewAgentServiceClient(peers.SessionRunner),
		Conversations: houlev1.NewConversationServiceClient(peers.SessionRunner), SideJobs: houlev1.NewSideJobServiceClient(peers.SessionRunner),
	}
	return env.Serve(ctx,
		func(registrar grpc.ServiceRegistrar) {
			houlev1.RegisterExecutorServiceServer(registrar, server)
			houlev1.RegisterReviewServiceServer(registrar, &api.Reviews{Server: server})
			houlev1.RegisterErrandServiceServer(registrar, team.Errands)
			houlev1.RegisterTeamServiceServer(registrar, team)
		},
		monopoly.Hold, stored.Outbox.Relay, parts.DriveAll, parts.Jobs.CollectAll,
		func(ctx context.Context) error {
			if peers.HubListener == nil {
				return nil
			}
			return hubs.Serve(ctx, peers.HubListener)
		},
		func(ctx context.Context) error {
			return env.Bus.Consume(ctx, "executor-notify", notify.Kinds, notifier.Handle)
		},
		func(ctx context.Context) error {
			return env.Bus.Consume(ctx, "executor-tasks", []string{"bundle_saved"}, team.PublishTask)
		},
	)
}
