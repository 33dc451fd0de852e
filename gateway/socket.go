package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/gateway/internal/access"
	"github.com/houle-dev/houle/internal/rpc"
)

// socketPath is followed by a service and a method: "GatewayService/WatchEvents".
const socketPath = "/v1/socket/"

// serveSocket carries an RPC over a WebSocket, which a browser needs for two reasons: it cannot stream a request,
// and all its windows share six HTTP connections. Requests are JSON; replies are framed as REST frames a stream's.
// Each request to a method that doesn't stream is one call.
func serveSocket(w http.ResponseWriter, r *http.Request, services router) {
	// The door has checked the origin.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"houle"}, InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer conn.CloseNow()
	conn.SetReadLimit(smallBytes)
	s := socket{conn, services, "/houle.v1." + strings.TrimPrefix(r.URL.Path, socketPath)}
	if err := s.relay(r.Context()); err != nil {
		_ = s.write(r.Context(), "error", status.Convert(err).Proto())
	}
	_ = conn.Close(websocket.StatusNormalClosure, "")
}

type socket struct {
	conn     *websocket.Conn
	services router
	name     string
}

func (s socket) relay(outer context.Context) error {
	method, err := access.Method(s.name)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(outer)
	defer stop(nil)
	requests := make(chan proto.Message)
	// Reading goes on during a call, since only a read notices that the other end has gone.
	go func() { stop(s.read(outer, method.Input(), requests, ctx.Done())) }()

	if method.IsStreamingClient() || method.IsStreamingServer() {
		err = s.stream(ctx, stop, method, requests)
	} else {
		err = s.calls(ctx, method, requests)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (s socket) read(ctx context.Context, input protoreflect.MessageDescriptor, requests chan<- proto.Message, done <-chan struct{}) error {
	for {
		_, data, err := s.conn.Read(ctx)
		if err != nil {
			return err
		}
		request := newMessage(input)
		if err := protojson.Unmarshal(data, request); err != nil {
			return rpc.Invalid("This is not a %s: %v", input.Name(), err)
		}
		select {
		case requests <- request:
		case <-done:
			return nil
		}
	}
}

func (s socket) calls(ctx context.Context, method protoreflect.MethodDescriptor, requests <-chan proto.Message) (err error) {
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case request := <-requests:
			reply := newMessage(method.Output())
			if err = s.services.Invoke(ctx, s.name, request, reply); err == nil {
				err = s.write(ctx, "result", reply)
			}
		}
	}
	return err
}

func (s socket) stream(ctx context.Context, stop context.CancelCauseFunc, method protoreflect.MethodDescriptor, requests <-chan proto.Message) error {
	backend, err := s.services.NewStream(ctx, &grpc.StreamDesc{ClientStreams: method.IsStreamingClient(), ServerStreams: true}, s.name)
	if err != nil {
		return err
	}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case request := <-requests:
				if err := backend.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
					stop(err)
				}
			}
		}
	}()
	for err == nil {
		reply := newMessage(method.Output())
		if err = backend.RecvMsg(reply); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = s.write(ctx, "result", reply)
		}
	}
	return err
}

func (s socket) write(ctx context.Context, field string, message proto.Message) error {
	encoded, err := rpc.JSON.MarshalAppend([]byte(`{"`+field+`":`), message)
	if err != nil {
		return err
	}
	return s.conn.Write(ctx, websocket.MessageText, append(encoded, '}'))
}
