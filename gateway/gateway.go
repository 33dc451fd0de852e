// Package gateway is Houle's one public address. It authenticates, authorises and translates; every rule lives
// in the services behind it.
package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/gateway/internal/access"
	"github.com/houle-dev/houle/gateway/internal/accounts"
	"github.com/houle-dev/houle/gateway/internal/audit"
	"github.com/houle-dev/houle/gateway/internal/oidc"
	"github.com/houle-dev/houle/gateway/internal/replay"
	"github.com/houle-dev/houle/gateway/internal/store"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// stopGrace is how long a gateway that stops waits for the changes under way.
const stopGrace = 5 * time.Second

// Migrations are those of the gateway's schema.
var Migrations = store.Migrations

// OIDC names an identity provider.
type OIDC = oidc.Config

// Config is what the gateway needs.
type Config struct {
	// Owner is the person whom OwnerToken signs in, as a server admin.
	Owner, OwnerToken string
	// PublicHosts are the names that clients use, besides loopback and the listener's own address.
	PublicHosts []string
	// CallsPerSecond limits each user but the owner, each session and each stranger. With 0 there is no limit.
	CallsPerSecond float64
	OIDC           OIDC

	Planner, Executor, Memory, SessionRunner, Scheduler grpc.ClientConnInterface
}

// Run serves the app, REST, gRPC and MCP on one port until ctx ends.
func Run(ctx context.Context, env service.Env, config Config) error {
	pool, err := postgres.Open(ctx, env.DatabaseURL, "gateway", Migrations)
	if err != nil {
		return err
	}
	defer pool.Close()
	own := service.Env{Token: ids.Secret("gateway"), Ready: env.Ready}
	listener, ownConn, err := rpc.InProcess(own.Token)
	if err != nil {
		return err
	}
	defer ownConn.Close()
	own.Listener = listener

	queries := store.New(pool)
	services := router{audit: audit.Log{Store: queries}, replays: replay.Records{Store: queries}, changing: &atomic.Int32{}}
	services.backends = map[protoreflect.Name]grpc.ClientConnInterface{
		"AccessService":        ownConn,
		"GatewayService":       ownConn,
		"PlannerService":       config.Planner,
		"ExecutorService":      config.Executor,
		"ReviewService":        config.Executor,
		"PluginService":        config.SessionRunner,
		"ErrandService":        config.Executor,
		"MemoryService":        config.Memory,
		"SessionRunnerService": config.SessionRunner,
		"AccountService":       config.SessionRunner,
		"FleetService":         config.SessionRunner,
		"AgentService":         config.SessionRunner,
		"ConversationService":  config.SessionRunner,
		"SideJobService":       config.SessionRunner,
		"TeamService":          config.Executor,
		"SchedulerService":     config.Scheduler,
	}
	rest, err := newREST(ctx, services)
	if err != nil {
		return err
	}
	users := &accounts.Accounts{Store: queries, Planner: houlev1.NewPlannerServiceClient(config.Planner), OwnerName: config.Owner, OwnerToken: config.OwnerToken}
	door := access.Door{
		Accounts: users, Sessions: houlev1.NewSessionRunnerServiceClient(config.SessionRunner),
		PublicHosts: config.PublicHosts, Limits: access.NewLimits(config.CallsPerSecond),
	}
	server := &http.Server{
		Handler:           front(door, oidc.SignIn{Config: config.OIDC, Accounts: users, Audit: services.audit}, services, rest),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		Protocols:         &http.Protocols{},
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)

	register := func(registrar grpc.ServiceRegistrar) {
		houlev1.RegisterGatewayServiceServer(registrar, ownService{accounts: users, services: services, bus: env.Bus})
		houlev1.RegisterAccessServiceServer(registrar, users)
	}
	return own.Serve(ctx, register,
		func(ctx context.Context) error { return serve(ctx, server, env.Listener, services.changing) },
		service.Every(time.Hour, "remove expired tokens and idempotency keys", func(ctx context.Context) error {
			return errors.Join(queries.TokensSweep(ctx), queries.ReplaysSweep(ctx))
		}))
}

// serve lets changes finish when ctx ends. Streams and reads are cut, since their clients can ask again.
func serve(ctx context.Context, server *http.Server, listener net.Listener, changing *atomic.Int32) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	go func() { _ = server.Shutdown(grace) }()
	for busy := changing.Load() > 0; busy && grace.Err() == nil; {
		busy = changing.Load() > 0
		time.Sleep(50 * time.Millisecond) // the last time, for the replies to leave
	}
	_ = server.Close()
	return nil
}
