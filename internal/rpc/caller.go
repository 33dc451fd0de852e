package rpc

import (
	"context"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const callerHeader = "houle-caller-bin"

type callerKey struct{}

// WithCaller names who is behind the calls made with the returned context.
func WithCaller(ctx context.Context, caller *houlev1.Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// Caller returns who started the request: Houle itself, if no person or agent did.
func Caller(ctx context.Context) *houlev1.Caller {
	if caller, ok := ctx.Value(callerKey{}).(*houlev1.Caller); ok {
		return caller
	}
	return &houlev1.Caller{Name: "houle", Role: houlev1.Role_ROLE_SERVICE}
}

func receiveCaller(ctx context.Context) (context.Context, error) {
	sent := metadata.ValueFromIncomingContext(ctx, callerHeader)
	if len(sent) == 0 {
		return ctx, nil
	}
	caller := &houlev1.Caller{}
	return WithCaller(ctx, caller), proto.Unmarshal([]byte(sent[0]), caller)
}

// credentials sends a bearer token and the caller with each call.
type credentials string

func (token credentials) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	caller, err := proto.Marshal(Caller(ctx))
	if token == "" {
		return nil, err
	}
	return map[string]string{"authorization": "Bearer " + string(token), callerHeader: string(caller)}, err
}

func (credentials) RequireTransportSecurity() bool { return false }
