package gateway

import (
	"context"
	"errors"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// restAPI serves the routes that the protos declare.
type restAPI struct {
	*runtime.ServeMux
}

// An unknown field is refused: ignored, a misspelt budget would run without one.
var restJSON = &runtime.JSONPb{MarshalOptions: rpc.JSON}

func newREST(ctx context.Context, services router) (restAPI, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, restJSON),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
	)
	return restAPI{mux}, errors.Join(
		houlev1.RegisterGatewayServiceHandlerClient(ctx, mux, houlev1.NewGatewayServiceClient(services)),
		houlev1.RegisterPlannerServiceHandlerClient(ctx, mux, houlev1.NewPlannerServiceClient(services)),
		houlev1.RegisterExecutorServiceHandlerClient(ctx, mux, houlev1.NewExecutorServiceClient(services)),
		houlev1.RegisterMemoryServiceHandlerClient(ctx, mux, houlev1.NewMemoryServiceClient(services)),
		houlev1.RegisterErrandServiceHandlerClient(ctx, mux, houlev1.NewErrandServiceClient(services)),
		houlev1.RegisterAgentServiceHandlerClient(ctx, mux, houlev1.NewAgentServiceClient(services)),
		houlev1.RegisterConversationServiceHandlerClient(ctx, mux, houlev1.NewConversationServiceClient(services)),
		houlev1.RegisterSideJobServiceHandlerClient(ctx, mux, houlev1.NewSideJobServiceClient(services)),
		houlev1.RegisterTeamServiceHandlerClient(ctx, mux, houlev1.NewTeamServiceClient(services)),
		houlev1.RegisterSchedulerServiceHandlerClient(ctx, mux, houlev1.NewSchedulerServiceClient(services)),
		houlev1.RegisterSessionRunnerServiceHandlerClient(ctx, mux, houlev1.NewSessionRunnerServiceClient(services)),
	)
}

func (api restAPI) refuse(w http.ResponseWriter, r *http.Request, err error) {
	runtime.HTTPError(r.Context(), api.ServeMux, restJSON, w, r, err)
}
