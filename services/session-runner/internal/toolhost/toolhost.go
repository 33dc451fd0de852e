// Package toolhost runs plugins' MCP servers beside a session, and relays what they offer to its agent over loopback.
// Apart from the agent, each server has its own confinement and storage, can fail alone, and has its tools renamed
// to fit providers' limits.
package toolhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
)

const startPatience = 15 * time.Second

// Host serves one session.
type Host struct {
	routes   *http.ServeMux
	listener net.Listener
	ctx      context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Open returns a host that serves until it is closed.
func Open(ctx context.Context) (*Host, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	h := &Host{routes: http.NewServeMux(), listener: listener}
	h.ctx, h.stop = context.WithCancel(ctx)
	server := &http.Server{Handler: h.routes, ReadHeaderTimeout: 10 * time.Second}
	h.running.Go(func() { _ = server.Serve(listener) })
	context.AfterFunc(h.ctx, func() { _ = server.Close() })
	return h, nil
}

// Close returns once every server's processes have gone.
func (h *Host) Close() {
	h.stop()
	h.running.Wait()
}

// Serve returns an address for handler that nobody can guess, which is all that guards it.
func (h *Host) Serve(handler http.Handler) string {
	path := "/" + ids.Secret("plugin")
	h.routes.Handle(path, handler)
	return "http://" + h.listener.Addr().String() + path
}

// Process runs a server on a pair of pipes until ctx ends, and says how it ended.
type Process func(ctx context.Context, stdin io.Reader, stdout io.Writer) error

// Start runs a server and returns the address at which an agent reaches it, or "". If it fails, now or later, report
// is told why.
func (h *Host) Start(name string, process Process, report func(error)) (url string) {
	theirIn, ourOut, inErr := os.Pipe()
	ourIn, theirOut, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		report(err)
		return ""
	}
	alive, end := context.WithCancelCause(h.ctx)
	h.running.Go(func() {
		end(process(alive, theirIn, theirOut))
		_ = errors.Join(theirIn.Close(), theirOut.Close(), ourIn.Close(), ourOut.Close())
	})
	starting, cancel := awake.WithTimeout(alive, startPatience, fmt.Errorf("it gave no answer in %s", startPatience))
	defer cancel()
	relay, err := connect(starting, name, &mcp.IOTransport{Reader: ourIn, Writer: ourOut})
	if err != nil {
		awake.Sleep(starting, time.Second) // how the process ended says more than a closed pipe does
		report(cmp.Or(context.Cause(starting), err))
		end(err)
		return ""
	}
	context.AfterFunc(alive, func() {
		if h.ctx.Err() == nil {
			report(context.Cause(alive))
		}
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return relay }, &mcp.StreamableHTTPOptions{Stateless: true})
	return h.Serve(handler)
}
