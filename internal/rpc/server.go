// Package rpc is how Houle's parts call each other: gRPC with a token, the original caller, checked inputs,
// traces, and errors that people can read.
package rpc

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"runtime/debug"
	"strings"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
)

// MaxMessageBytes is above the largest file that any RPC imports.
const MaxMessageBytes = 80 << 20

// With fixed windows, gRPC sends no ping after each message to measure the link.
const streamWindow, connectionWindow = 1 << 20, 16 << 20

// NewServer returns a server for calls between services, which must carry the service token. The worker's token
// that goes with it opens the WorkerService alone.
func NewServer(token string) *grpc.Server {
	workerToken := WorkerToken(token)
	handle := func(ctx context.Context, method string, handler func(context.Context) error) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			err = Translate(ctx, method, err)
		}()
		header := metadata.ValueFromIncomingContext(ctx, "authorization")
		given := Bearer(strings.Join(header, ""))
		if forWorkers := strings.HasPrefix(method, "/houle.v1.WorkerService/"); !SameToken(given, token) && (!forWorkers || !SameToken(given, workerToken)) {
			return Unauthenticated("The token is missing or wrong: give every service the same HOULE_SERVICE_TOKEN, and each worker the HOULE_WORKER_TOKEN that `houle provision` made from it.")
		}
		callerCtx, err := receiveCaller(ctx)
		if err != nil {
			return err
		}
		return handler(callerCtx)
	}
	return grpc.NewServer(
		grpc.MaxRecvMsgSize(MaxMessageBytes),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connectionWindow),
		grpc.NumStreamWorkers(4), // they keep their grown stacks; further calls get a goroutine each
		grpc.WaitForHandlers(true),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: heartbeat / 2}),
		// A peer that is cut off in the middle of a stream may hold a lock.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 2 * heartbeat, Timeout: heartbeat}),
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

// DeriveToken returns a secret for one purpose, from which token cannot be found.
func DeriveToken(token, purpose string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose))
	return fmt.Sprintf("houle_%s_%x", purpose, mac.Sum(nil)[:20])
}

// WorkerToken returns the token that lets a worker take jobs.
func WorkerToken(serviceToken string) string { return DeriveToken(serviceToken, "worker") }

// HubToken returns the token that reads one project's hub.
func HubToken(serviceToken, projectID string) string {
	return DeriveToken(DeriveToken(serviceToken, projectID), "hub")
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
