package gateway

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/gateway/internal/replay"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// restAPI serves the routes that the protos declare.
type restAPI struct {
	mux *runtime.ServeMux
}

// smallBytes is the most that a body may hold, unless it may carry a file.
const smallBytes = 4 << 20

// An unknown field is refused: ignored, a misspelt budget would run without one.
var restJSON = &runtime.JSONPb{MarshalOptions: rpc.JSON}

func newREST(ctx context.Context, services router) (restAPI, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, restJSON),
		runtime.WithIncomingHeaderMatcher(func(header string) (string, bool) { return replay.Header, strings.EqualFold(header, replay.Header) }),
		runtime.WithMiddlewares(limitBody, checkKey),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
	)
	return restAPI{mux}, errors.Join(
		houlev1.RegisterGatewayServiceHandlerClient(ctx, mux, houlev1.NewGatewayServiceClient(services)),
		houlev1.RegisterAccessServiceHandlerClient(ctx, mux, houlev1.NewAccessServiceClient(services)),
		houlev1.RegisterPlannerServiceHandlerClient(ctx, mux, houlev1.NewPlannerServiceClient(services)),
		houlev1.RegisterExecutorServiceHandlerClient(ctx, mux, houlev1.NewExecutorServiceClient(services)),
		houlev1.RegisterMemoryServiceHandlerClient(ctx, mux, houlev1.NewMemoryServiceClient(services)),
		houlev1.RegisterReviewServiceHandlerClient(ctx, mux, houlev1.NewReviewServiceClient(services)),
		houlev1.RegisterPluginServiceHandlerClient(ctx, mux, houlev1.NewPluginServiceClient(services)),
		houlev1.RegisterErrandServiceHandlerClient(ctx, mux, houlev1.NewErrandServiceClient(services)),
		houlev1.RegisterAccountServiceHandlerClient(ctx, mux, houlev1.NewAccountServiceClient(services)),
		houlev1.RegisterFleetServiceHandlerClient(ctx, mux, houlev1.NewFleetServiceClient(services)),
		houlev1.RegisterAgentServiceHandlerClient(ctx, mux, houlev1.NewAgentServiceClient(services)),
		houlev1.RegisterConversationServiceHandlerClient(ctx, mux, houlev1.NewConversationServiceClient(services)),
		houlev1.RegisterSideJobServiceHandlerClient(ctx, mux, houlev1.NewSideJobServiceClient(services)),
		houlev1.RegisterTeamServiceHandlerClient(ctx, mux, houlev1.NewTeamServiceClient(services)),
		houlev1.RegisterSchedulerServiceHandlerClient(ctx, mux, houlev1.NewSchedulerServiceClient(services)),
		houlev1.RegisterSessionRunnerServiceHandlerClient(ctx, mux, houlev1.NewSessionRunnerServiceClient(services)),
	)
}

// limitBody gives plans, notes, plugins and images the room of a whole gRPC message in base64, and the rest far less.
func limitBody(next runtime.HandlerFunc) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, parameters map[string]string) {
		limit := int64(smallBytes)
		for _, roomy := range []string{"/plans", "/drafts", ":import", "/images", "/v1/plugins"} {
			if strings.Contains(r.URL.Path, roomy) {
				limit = rpc.MaxMessageBytes * 4 / 3
			}
		}
		if r.ContentLength > limit {
			refuseWith(w, http.StatusRequestEntityTooLarge, rpc.Invalid("This request takes at most %d MiB.", limit>>20))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		next(w, r, parameters)
	}
}

// checkKey refuses an idempotency key that gRPC cannot carry, and that would be dropped without a word.
func checkKey(next runtime.HandlerFunc) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, parameters map[string]string) {
		if strings.ContainsFunc(r.Header.Get(replay.Header), func(r rune) bool { return r < ' ' || r > '~' }) {
			refuseWith(w, http.StatusBadRequest, rpc.Invalid("An idempotency key takes only printable ASCII."))
			return
		}
		next(w, r, parameters)
	}
}

func refuseWith(w http.ResponseWriter, code int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = restJSON.NewEncoder(w).Encode(status.Convert(err).Proto())
}

func (api restAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) { api.mux.ServeHTTP(w, r) }

func (api restAPI) refuse(w http.ResponseWriter, r *http.Request, err error) {
	runtime.HTTPError(r.Context(), api.mux, restJSON, w, r, err)
}
