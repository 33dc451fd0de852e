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
	"github.com/houle-dev/houle/gateway/web"
	"github.com/houle-dev/houle/internal/events"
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
	Bus        *events.Bus

	Planner, Executor, Memory, SessionRunner, Scheduler grpc.ClientConnInterface
}

// Run serves the app, REST, gRPC and MCP on one port until ctx ends.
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
		Owner: config.Owner, OwnerToken: config.OwnerToken, PublicHost: config.PublicHost, Links: &access.Links{},
		Sessions: houlev1.NewSessionRunnerServiceClient(config.SessionRunner),
	}
	server := &http.Server{
		Handler:           front(door, services, rest),
		ReadHeaderTimeout: 10 * time.Second,
		Protocols:         &http.Protocols{},
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return own.Serve(ctx, func(registrar grpc.ServiceRegistrar) {
			houlev1.RegisterGatewayServiceServer(registrar, ownService{door: door, services: services, bus: config.Bus})
		})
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

// front admits a request before anything else looks at it, whatever its path or protocol. Only the app's own files
// and signing in need no token.
func front(door access.Door, services router, rest restAPI) http.Handler {
	native, tools, app := newGRPC(services), mcp.Handler(services), web.New()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isGRPC := r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
		if isFile := app.Has(r); isFile || r.URL.Path == access.SessionPath {
			err := door.CheckAddress(r)
			if err == nil && isFile {
				app.ServeHTTP(w, r)
			} else if err == nil {
				err = door.ServeSession(w, r)
			}
			if err != nil {
				rest.refuse(w, r, err)
			}
			return
		}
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
		case strings.HasPrefix(r.URL.Path, socketPath):
			serveSocket(w, r, services)
		default:
			w.Header().Set("Cache-Control", "no-store")
			http.MaxBytesHandler(rest, 2*rpc.MaxMessageBytes).ServeHTTP(w, r)
		}
	})
}
