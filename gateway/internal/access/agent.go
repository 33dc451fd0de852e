package access

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
)

const agentHeader = "houle-agent-bin"

// AsAgent makes the calls of the returned context count as an agent's, although the token is a person's.
func AsAgent(ctx context.Context, name string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, agentHeader, name)
}

// Lower applies AsAgent, whether it was asked for in this process or by a client. It only ever takes rights away.
func Lower(ctx context.Context) context.Context {
	outgoing, _ := metadata.FromOutgoingContext(ctx)
	names := slices.Concat(outgoing.Get(agentHeader), metadata.ValueFromIncomingContext(ctx, agentHeader))
	if len(names) == 0 || rpc.Caller(ctx).Agent {
		return ctx
	}
	caller := proto.CloneOf(rpc.Caller(ctx))
	caller.Name, caller.Agent = cmp.Or(text.Head(text.Line(names[0]), 60), "agent")+" for "+caller.Name, true
	return rpc.WithCaller(ctx, caller)
}
