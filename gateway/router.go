package gateway

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/gateway/internal/access"
	"github.com/houle-dev/houle/internal/rpc"
)

// router is a connection to all the services at once, by their names, that lets through only what the caller may
// do. Every public protocol calls through it.
type router map[protoreflect.Name]grpc.ClientConnInterface

func (r router) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	ctx, backend, err := r.route(ctx, method)
	if err != nil {
		return err
	}
	if err := access.CheckProject(rpc.Caller(ctx), request); err != nil {
		return err
	}
	return backend.Invoke(ctx, method, request, reply, options...)
}

func (r router) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx, backend, err := r.route(ctx, method)
	if err != nil {
		return nil, err
	}
	stream, err := backend.NewStream(ctx, desc, method, options...)
	return checkedStream{stream, ctx}, err
}

func (r router) route(ctx context.Context, name string) (context.Context, grpc.ClientConnInterface, error) {
	ctx = access.Lower(ctx)
	method, err := access.Method(name)
	if err == nil {
		err = access.CheckRole(rpc.Caller(ctx), method)
	}
	if err != nil {
		return nil, nil, err
	}
	// A client's own headers stop here, or it could name any caller.
	return metadata.NewOutgoingContext(ctx, nil), r[method.Parent().Name()], nil
}

type checkedStream struct {
	grpc.ClientStream
	ctx context.Context
}

func (s checkedStream) SendMsg(request any) error {
	if err := access.CheckProject(rpc.Caller(s.ctx), request); err != nil {
		return err
	}
	return s.ClientStream.SendMsg(request)
}
