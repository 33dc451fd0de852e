// Package replay makes a call happen at most once for each idempotency key, and answers its repeats from the record.
package replay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/houle-dev/houle/gateway/internal/store"
	"github.com/houle-dev/houle/internal/rpc"
)

// Header carries the key, on REST and gRPC alike.
const Header = "idempotency-key"

// patience is how long a call goes on once its client has gone, so that the repeat finds its reply.
const patience = time.Hour

// Records keep each key for a day.
type Records struct{ Store *store.Queries }

// Once makes a call unless the caller has made it with that key.
func (r Records) Once(ctx context.Context, key, method string, request, reply proto.Message, call func(context.Context, ...grpc.CallOption) error) error {
	if len(key) > 200 {
		return rpc.Invalid("An idempotency key has at most 200 characters.")
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte(method), request)
	if err != nil {
		return err
	}
	caller := rpc.Caller(ctx)
	name, fingerprint := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", caller.UserId, caller.JobId, key)), sha256.Sum256(encoded)
	claimed, err := r.Store.ReplayClaim(ctx, name[:], fingerprint[:])
	if err != nil {
		return err
	} else if claimed == 0 {
		return r.repeat(ctx, name[:], fingerprint[:], reply)
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	var reached peer.Peer
	err = call(ctx, grpc.Peer(&reached))
	switch code := status.Code(err); {
	case err == nil:
		stored, _ := proto.Marshal(withoutSecrets(reply))
		_ = r.Store.ReplayFinish(ctx, stored, name[:]) // without it a repeat is refused, which is safe
	case reached.Addr == nil || code != codes.Unavailable && code != codes.Internal && code != codes.Unknown && code != codes.DeadlineExceeded:
		_ = r.Store.ReplayRelease(ctx, name[:]) // it surely did nothing, so it may be tried again
	}
	return err
}

func (r Records) repeat(ctx context.Context, name, fingerprint []byte, reply proto.Message) error {
	first, err := r.Store.ReplayGet(ctx, name)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return rpc.Raced("The first call with this idempotency key has just failed. Repeat it.")
	case err != nil:
		return err
	case !bytes.Equal(first.Request, fingerprint):
		return rpc.Invalid("This idempotency key was used for a different request. Use a new key for each.")
	case !first.Done:
		return rpc.Raced("The first call with this idempotency key is still running, or was cut off. Wait and repeat it; if this lasts, look whether it took effect, and use a new key if not.")
	}
	return proto.Unmarshal(first.Reply, reply)
}

func withoutSecrets(reply proto.Message) proto.Message {
	kept := proto.Clone(reply).ProtoReflect()
	kept.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if options, _ := field.Options().(*descriptorpb.FieldOptions); options.GetDebugRedact() {
			kept.Clear(field)
		}
		return true
	})
	return kept.Interface()
}
