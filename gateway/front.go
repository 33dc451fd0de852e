package gateway

import (
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/gateway/internal/access"
	"github.com/houle-dev/houle/gateway/internal/oidc"
	"github.com/houle-dev/houle/gateway/internal/reference"
	"github.com/houle-dev/houle/gateway/mcp"
	"github.com/houle-dev/houle/gateway/web"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/telemetry"
)

// front admits a request before anything else looks at it, whatever its path or protocol. Only signing in, and the
// files that are the same on every server, need no token.
func front(door access.Door, signIn oidc.SignIn, services router, rest restAPI) http.Handler {
	native, tools, app := newGRPC(services), mcp.Handler(services), web.New()
	open := map[string]func(http.ResponseWriter, *http.Request) error{
		"POST " + access.SessionPath: door.ServeSession, "DELETE " + access.SessionPath: door.ServeSession,
		"GET /auth/methods": signIn.Methods, "GET /auth/oidc": signIn.Begin, "GET /auth/oidc/callback": signIn.End, "POST /auth/token": signIn.Exchange,
		"GET /openapi.json": reference.ServeDocument, "GET /reference": reference.ServePage,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isGRPC := r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
		refuse := func(err error) {
			if err = rpc.Translate(r.Context(), r.URL.Path, err); status.Code(err) == codes.ResourceExhausted {
				w.Header().Set("Retry-After", "1")
			}
			if err != nil && isGRPC {
				refuseGRPC(w, err)
			} else if err != nil {
				rest.refuse(w, r, err)
			}
		}
		if err := door.CheckAddress(r); err != nil {
			refuse(err)
			return
		}
		if app.Has(r) {
			app.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if serve := open[r.Method+" "+r.URL.Path]; serve != nil {
			err := door.SpendAnonymously(r)
			if err == nil {
				err = serve(w, r)
			}
			refuse(err)
			return
		}
		r, leave, err := door.Admit(r)
		defer leave()
		switch {
		case err != nil:
			refuse(err)
		case isGRPC:
			native.ServeHTTP(w, r)
		case r.URL.Path == "/mcp":
			http.MaxBytesHandler(tools, smallBytes).ServeHTTP(w, r)
		case strings.HasPrefix(r.URL.Path, socketPath):
			serveSocket(w, r, services)
		default:
			ctx, span := telemetry.Span(telemetry.WithParent(r.Context(), r.Header.Get("Traceparent")), "REST "+r.Method)
			defer span.End()
			rest.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}
