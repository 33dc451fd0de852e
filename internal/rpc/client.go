package rpc

import (
	"context"
	"crypto/tls"
	"math"
	"net"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	transport "google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/test/bufconn"
)

// restartGrace is how long a call waits for a server that is starting or restarting.
const restartGrace = 5 * time.Second

// heartbeat is how soon a silent peer is probed during a call. One that is cut off fails its calls after twice this.
const heartbeat = 10 * time.Second

// Dial returns a connection whose calls carry token, if there is one. Its address is host:port, or several with
// commas between them, which are then called in turn. It speaks no TLS unless an option says so.
func Dial(address, token string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	target := "passthrough:///" + address
	if replicas := strings.Split(address, ","); len(replicas) > 1 {
		listed, state := manual.NewBuilderWithScheme("replicas"), resolver.State{}
		for _, replica := range replicas {
			state.Addresses = append(state.Addresses, resolver.Address{Addr: replica, ServerName: replica})
		}
		listed.InitialState(state)
		target = "replicas:///"
		options = append(options, grpc.WithResolvers(listed), grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`))
	}
	return grpc.NewClient(target, append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: heartbeat, Timeout: heartbeat}),
		grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithPerRPCCredentials(credentials(token)),
		grpc.WithStatsHandler(otelgrpc.NewClientHandler()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessageBytes)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 20 * time.Second,
		}),
		grpc.WithUnaryInterceptor(func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
			awaitReady(ctx, conn)
			return invoke(ctx, method, request, reply, conn, options...)
		}),
		grpc.WithStreamInterceptor(func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			awaitReady(ctx, conn)
			return open(ctx, desc, conn, method, options...)
		}),
	}, options...)...)
}

// WithTLS makes a connection speak TLS.
func WithTLS(config *tls.Config) grpc.DialOption {
	return grpc.WithTransportCredentials(transport.NewTLS(config))
}

// InProcess returns the two ends of a gRPC connection that never leaves this process.
func InProcess(token string) (net.Listener, *grpc.ClientConn, error) {
	listener := bufconn.Listen(256 << 10)
	conn, err := Dial("in-process", token, grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: math.MaxInt64}), grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		return listener.DialContext(ctx)
	}))
	return listener, conn, err
}

func awaitReady(ctx context.Context, conn *grpc.ClientConn) {
	state := conn.GetState()
	if state == connectivity.Ready {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, restartGrace)
	defer cancel()
	for state != connectivity.Ready && state != connectivity.Shutdown {
		conn.Connect()
		if !conn.WaitForStateChange(ctx, state) {
			return
		}
		state = conn.GetState()
	}
}
