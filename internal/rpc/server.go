// Package rpc is how Houle's parts call each other: gRPC with a token, the original caller, checked inputs,
// traces, and errors that people can read.
package rpc

import (
	"context"
	"crypto/subtle"
	"fmt"
	"runtime/debug"
	"strings"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

// MaxMessageBytes is above the largest file that any RPC imports.
const MaxMessageBytes = 80 << 20

// NewServer returns a server for calls between services, which must carry the service token.
func NewServer(token string) *grpc.Server {
	handle := func(ctx context.Context, method string, handler func(context.Context) error) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			err = translate(ctx, method, err)
		}()
		header := metadata.ValueFromIncomingContext(ctx, "authorization")
		if len(header) != 1 || !SameToken(Bearer(header[0]), token) {
			return Unauthenticated("The service token is missing or wrong: give every service the same HOULE_SERVICE_TOKEN.")
		}
		callerCtx, err := receiveCaller(ctx)
		if err != nil {
			return err
		}
		return handler(callerCtx)
	}
	return grpc.NewServer(
		grpc.MaxRecvMsgSize(MaxMessageBytes),
		grpc.WaitForHandlers(true),
		grpc.StatsHandler(otelgrpc.NewServerHandler()),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (reply any, err error) {
			err = handle(ctx, info.FullMethod, func(ctx context.Context) (err error) {
				if err = validate(request); err == nil {
					reply, err = handler(ctx, request)
				}
				return err
			})
			return reply, err
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
			return handle(stream.Context(), info.FullMethod, func(ctx context.Context) error {
				return handler(server, checkedStream{stream, ctx})
			})
		}),
	)
}

// Bearer returns the token in an Authorization header, or "".
func Bearer(header string) string {
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// SameToken compares in constant time. An empty token matches nothing.
func SameToken(given, wanted string) bool {
	return wanted != "" && subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) == 1
}

type checkedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s checkedStream) Context() context.Context { return s.ctx }

func (s checkedStream) RecvMsg(message any) error {
	if err := s.ServerStream.RecvMsg(message); err != nil {
		return err
	}
	return validate(message)
}
