package gateway

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/gateway/internal/access"
)

// healthOf answers for the gateway itself, and passes a check that names a service on to it.
type healthOf struct {
	*health.Server
	services router
}

func (h healthOf) Check(ctx context.Context, request *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	backend := h.services.backends[protoreflect.Name(strings.TrimPrefix(request.Service, "houle.v1."))]
	if backend == nil {
		return h.Server.Check(ctx, request)
	}
	if reply, err := grpc_health_v1.NewHealthClient(backend).Check(ctx, &grpc_health_v1.HealthCheckRequest{}); err == nil {
		return reply, nil
	}
	return &grpc_health_v1.HealthCheckResponse{Status: grpc_health_v1.HealthCheckResponse_NOT_SERVING}, nil
}

// publicServices are what reflection lists.
type publicServices struct{}

func (publicServices) GetServiceInfo() map[string]grpc.ServiceInfo {
	listed := map[string]grpc.ServiceInfo{grpc_health_v1.Health_ServiceDesc.ServiceName: {}}
	for _, method := range access.Methods() {
		if access.IsPublic(method) {
			listed[string(method.Parent().FullName())] = grpc.ServiceInfo{}
		}
	}
	return listed
}
