package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/houle-dev/houle/gateway/internal/access"
	"github.com/houle-dev/houle/internal/rpc"
)

// newGRPC serves every public RPC by relaying it.
func newGRPC(services router) *grpc.Server {
	server := grpc.NewServer(
		grpc.MaxRecvMsgSize(rpc.MaxMessageBytes),
		grpc.StatsHandler(otelgrpc.NewServerHandler()),
		grpc.UnknownServiceHandler(func(_ any, client grpc.ServerStream) error { return relay(services, client) }),
	)
	grpc_health_v1.RegisterHealthServer(server, healthOf{health.NewServer(), services})
	described := reflection.ServerOptions{Services: publicServices{}}
	grpc_reflection_v1.RegisterServerReflectionServer(server, reflection.NewServerV1(described))
	grpc_reflection_v1alpha.RegisterServerReflectionServer(server, reflection.NewServer(described))
	return server
}

func relay(services router, client grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(client)
	method, err := access.Method(name)
	if err != nil {
		return err
	}
	if !method.IsStreamingClient() && !method.IsStreamingServer() {
		return relayCall(services, name, method, client)
	}
	ctx, stop := context.WithCancelCause(client.Context())
	defer stop(nil)
	backend, err := services.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, name)
	if err != nil {
		return err
	}
	go func() {
		if err := relayRequests(method.Input(), client, backend); err != nil {
			stop(err)
		}
	}()
	for {
		reply := &emptypb.Empty{}
		if err := backend.RecvMsg(reply); errors.Is(err, io.EOF) {
			return nil
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
		if err := client.SendMsg(reply); err != nil {
			return err
		}
	}
}

func relayCall(services router, name string, method protoreflect.MethodDescriptor, client grpc.ServerStream) error {
	// An empty message keeps the fields that it doesn't know, so replies pass through undecoded unless they are recorded.
	request, reply := newMessage(method.Input()), proto.Message(&emptypb.Empty{})
	if access.Changes(method) {
		reply = newMessage(method.Output())
	}
	if err := client.RecvMsg(request); err != nil {
		return err
	}
	if err := services.Invoke(client.Context(), name, request, reply); err != nil {
		return err
	}
	return client.SendMsg(reply)
}

func relayRequests(input protoreflect.MessageDescriptor, client grpc.ServerStream, backend grpc.ClientStream) error {
	var err error
	for err == nil {
		request := newMessage(input)
		if err = client.RecvMsg(request); err == nil {
			err = backend.SendMsg(request)
		}
	}
	if errors.Is(err, io.EOF) {
		return backend.CloseSend()
	}
	return err
}

// newMessage returns a message of its generated type, whose project the router can read.
func newMessage(descriptor protoreflect.MessageDescriptor) proto.Message {
	generated, _ := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName()) // its descriptor came from there
	return generated.New().Interface()
}

func refuseGRPC(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", "application/grpc")
	w.Header().Set("Grpc-Status", strconv.Itoa(int(status.Code(err))))
	w.Header().Set("Grpc-Message", url.PathEscape(rpc.Message(err)))
}
