package events

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// restartPause keeps a disk that stays full from costing more than a restart now and then.
const restartPause = 5 * time.Second

// embedded is a NATS server in this process. After one failed write, as on a full disk, a stream ignores every
// message for as long as its server lives, so the server is then replaced.
type embedded struct {
	dir     string
	current atomic.Pointer[server.Server]
	broken  chan struct{}
	stop    func()
}

// Embed runs a NATS server inside this process, on no port, with its files in dir.
func Embed(ctx context.Context, dir string) (*Bus, error) {
	e := &embedded{dir: dir, broken: make(chan struct{})}
	if err := e.start(); err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var keeping sync.WaitGroup
	keeping.Go(func() { e.keep(life) })
	e.stop = func() { end(); keeping.Wait() }

	bus, err := Connect(ctx, "", nats.InProcessServer(e))
	if err != nil {
		e.stop()
		return nil, err
	}
	bus.embedded = e
	return bus, nil
}

func (e *embedded) InProcessConn() (net.Conn, error) { return e.current.Load().InProcessConn() }

func (e *embedded) start() error {
	started, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, JetStream: true, StoreDir: e.dir,
		SyncAlways: true, // or an acknowledged message waits two minutes for the disk
		// Left to itself it takes a share of the free space, and refuses the streams on a disk that is nearly full.
		JetStreamMaxStore: 1 << 40,
	})
	if err != nil {
		return err
	}
	started.Start()
	if !started.JetStreamEnabled() || !started.ReadyForConnections(30*time.Second) {
		started.Shutdown()
		return fmt.Errorf("the embedded NATS server did not start in %s", e.dir)
	}
	e.current.Store(started)
	return nil
}

// keep replaces the server whenever it is broken, and shuts it down when ctx ends.
func (e *embedded) keep(ctx context.Context) {
	for ; ; pause(ctx, restartPause) {
		select {
		case <-ctx.Done():
		case <-e.broken:
		}
		e.current.Load().Shutdown()
		e.current.Load().WaitForShutdown()
		for ctx.Err() == nil {
			slog.Warn("NATS cannot store events; starting it again")
			if e.start() == nil {
				break
			}
			pause(ctx, restartPause)
		}
		if ctx.Err() != nil {
			e.current.Load().Shutdown()
			return
		}
	}
}

// checkHealth has an embedded server replaced if it can store nothing more. One that is only slow stays.
func (b *Bus) checkHealth() {
	if b.embedded != nil && strings.Contains(b.embedded.current.Load().Healthz(nil).Error, "JetStream") {
		select {
		case b.embedded.broken <- struct{}{}:
		default: // it is being replaced
		}
	}
}
