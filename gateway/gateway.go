// Package gateway is Houle's one public address. It authenticates, authorises and translates; every rule lives
// in the services behind it.
package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/houle-dev/houle/gateway/internal/access"
	"github.com/houle-dev/houle/gateway/mcp"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Config is what the gateway needs.
type Config struct {
	Listener net.Listener
	// Owner is the person whom OwnerToken signs in, as an admin.
	Owner, OwnerToken string
	// PublicHost is the name that clients use, if not a loopback address or the listener's own.
	PublicHost string

	Planner, Executor, Memory, SessionRunner, Scheduler grpc.ClientConnInterface
}

// Run serves REST, gRPC and MCP on one port until ctx ends.
func Run(ctx context.Context, config Config) error {
	own := service.Env{Token: ids.Secret("gateway")}
	listener, ownConn, err := rpc.InProcess(own.Token)
	if err != nil {
		return err
	}
	defer ownConn.Close()
	own.Listener = listener

	services := router{
		"GatewayService":       ownConn,
		"PlannerService":       config.Planner,
		"ExecutorService":      config.Executor,
		"ErrandService":        config.Executor,
		"MemoryService":        config.Memory,
		"SessionRunnerService": config.SessionRunner,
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
	door := access.Door{
		Owner: config.Owner, OwnerToken: config.OwnerToken, PublicHost: config.PublicHost,
		Sessions: houlev1.NewSessionRunnerServiceClient(config.SessionRunner),
	}
	server := &http.Server{
		Handler:           front(door, rest, newGRPC(services), mcp.Handler(services)),
		ReadHeaderTimeout: 10 * time.Second,
		Protocols:         &http.Protocols{},
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return own.Serve(ctx, func(registrar grpc.ServiceRegistrar) { houlev1.RegisterGatewayServiceServer(registrar, ownService{}) })
	})
	group.Go(func() error {
		context.AfterFunc(ctx, func() { _ = server.Close() })
		if err := server.Serve(config.Listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}

// front admits a request before anything else looks at it, whatever its path or protocol.
func front(door access.Door, rest restAPI, native, tools http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isGRPC := r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
		caller, err := door.Admit(r)
		r = r.WithContext(rpc.WithCaller(r.Context(), caller))
		switch {
		case err != nil && isGRPC:
			refuseGRPC(w, err)
		case err != nil:
			rest.refuse(w, r, err)
		case isGRPC:
			native.ServeHTTP(w, r)
		case r.URL.Path == "/mcp":
			tools.ServeHTTP(w, r)
		default:
			http.MaxBytesHandler(rest, 2*rpc.MaxMessageBytes).ServeHTTP(w, r)
		}
	})
}

type ownService struct {
	houlev1.UnimplementedGatewayServiceServer
}

func (ownService) GetCaller(ctx context.Context, _ *houlev1.GetCallerRequest) (*houlev1.Caller, error) {
	return rpc.Caller(ctx), nil
}
