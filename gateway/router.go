package gateway

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/gateway/internal/access"
	"github.com/houle-dev/houle/gateway/internal/audit"
	"github.com/houle-dev/houle/gateway/internal/replay"
	"github.com/houle-dev/houle/gateway/mcp"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// router is a connection to all the services at once, by their names, that lets through only what the caller may
// do, and records what they change. Every public protocol calls through it.
type router struct {
	backends map[protoreflect.Name]grpc.ClientConnInterface
	audit    audit.Log
	replays  replay.Records
	// changing counts the changes under way, which a gateway that stops waits for.
	changing *atomic.Int32
}

func (r router) Invoke(ctx context.Context, name string, request, reply any, options ...grpc.CallOption) error {
	key := idempotencyKey(ctx)
	ctx, method, err := route(ctx, name)
	if err != nil {
		return err
	}
	refusal, changes := check(ctx, method, request), access.Changes(method)
	call := func(ctx context.Context, more ...grpc.CallOption) error {
		if refusal != nil {
			return refusal
		} else if err := r.permitTool(ctx, method, request.(proto.Message)); err != nil {
			return err
		}
		return r.backends[method.Parent().Name()].Invoke(ctx, name, request, reply, slices.Concat(options, more)...)
	}
	if !changes || access.Declared(method).Unaudited {
		return call(ctx)
	}
	r.changing.Add(1)
	defer r.changing.Add(-1)
	audited := func(ctx context.Context, more ...grpc.CallOption) error {
		end, err := r.audit.Begin(ctx, string(method.Name()), access.ProjectOf(request), request.(proto.Message))
		if err != nil {
			return err
		}
		err = call(ctx, more...)
		end(reply, err)
		return err
	}
	// A service that keeps keys with its own records answers a repeat even after a crash.
	if own := method.Input().Fields().ByName("idempotency_key"); key != "" && own != nil {
		request.(proto.Message).ProtoReflect().Set(own, protoreflect.ValueOfString(key))
	} else if key != "" && refusal == nil {
		return rpc.Translate(ctx, name, r.replays.Once(ctx, key, name, request.(proto.Message), reply.(proto.Message), audited))
	}
	return rpc.Translate(ctx, name, audited(ctx))
}

func (r router) NewStream(ctx context.Context, desc *grpc.StreamDesc, name string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx, method, err := route(ctx, name)
	if err == nil {
		err = access.CheckMethod(rpc.Caller(ctx), method)
	}
	if err != nil {
		return nil, err
	}
	return &checkedStream{ctx: ctx, method: method, opened: make(chan struct{}), open: func() (grpc.ClientStream, error) {
		return r.backends[method.Parent().Name()].NewStream(ctx, desc, name, options...)
	}}, nil
}

func route(ctx context.Context, name string) (context.Context, protoreflect.MethodDescriptor, error) {
	method, err := access.Method(name)
	// A client's own headers stop here, or it could name any caller.
	return metadata.NewOutgoingContext(access.Lower(ctx), nil), method, err
}

func check(ctx context.Context, method protoreflect.MethodDescriptor, request any) error {
	access.DropShell(rpc.Caller(ctx), request.(proto.Message))
	return access.Check(rpc.Caller(ctx), method, request.(proto.Message))
}

// permitTool holds a session's call to its permissions for Houle's tools, which may mean waiting for a person.
func (r router) permitTool(ctx context.Context, method protoreflect.MethodDescriptor, request proto.Message) error {
	if rpc.Caller(ctx).JobId == "" {
		return nil
	}
	permit := mcp.Governing(ctx, method)
	if permit == nil {
		return nil
	}
	shown := proto.Clone(request).ProtoReflect()
	for _, name := range []protoreflect.Name{"project_id", "environment"} {
		if field := method.Input().Fields().ByName(name); field != nil {
			shown.Clear(field)
		}
	}
	permit.JobId, permit.Detail = rpc.Caller(ctx).JobId, string(method.Name())+" "+protojson.Format(shown.Interface())
	_, err := houlev1.NewConversationServiceClient(r.backends["ConversationService"]).PermitTool(ctx, permit)
	return err
}

// idempotencyKey reads the header, which REST passes on as outgoing metadata.
func idempotencyKey(ctx context.Context) string {
	outgoing, _ := metadata.FromOutgoingContext(ctx)
	return strings.Join(slices.Concat(outgoing.Get(replay.Header), metadata.ValueFromIncomingContext(ctx, replay.Header)), ",")
}

// checkedStream reaches its service only once its first request has passed.
type checkedStream struct {
	grpc.ClientStream
	ctx    context.Context
	method protoreflect.MethodDescriptor
	open   func() (grpc.ClientStream, error)
	opened chan struct{}
}

func (s *checkedStream) SendMsg(request any) error {
	if err := check(s.ctx, s.method, request); err != nil {
		return err
	}
	if s.ClientStream == nil {
		stream, err := s.open()
		if err != nil {
			return err
		}
		s.ClientStream = stream
		close(s.opened)
	}
	return s.ClientStream.SendMsg(request)
}

func (s *checkedStream) CloseSend() error {
	if s.ClientStream == nil {
		return rpc.Invalid("%s needs a request.", s.method.Name())
	}
	return s.ClientStream.CloseSend()
}

func (s *checkedStream) RecvMsg(reply any) error {
	select {
	case <-s.opened:
		return s.ClientStream.RecvMsg(reply)
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}
