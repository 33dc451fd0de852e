// Package events carries events and job ids over NATS JetStream. Postgres is the record: messages leave through
// an outbox, may arrive twice, and only shorten the wait for what a reconcile pass would find.
package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	eventStream = "HOULE_EVENTS"
	// JobStream is the work queue, on the subjects beneath JobSubject.
	JobStream  = "HOULE_JOBS"
	JobSubject = "houle.jobs"
)

// Bus is a connection to NATS that outlasts the server's restarts.
type Bus struct {
	jetstream.JetStream
	embedded *server.Server
}

// ConnectWorker joins a NATS server with no more rights than it takes to pull jobs, once the server is there.
func ConnectWorker(url string, options ...nats.Option) (*Bus, error) {
	return dial(url, append(options, nats.CustomInboxPrefix("_WORKER"), nats.RetryOnFailedConnect(true)))
}

func dial(url string, options []nats.Option) (*Bus, error) {
	conn, err := nats.Connect(url, append(options, nats.MaxReconnects(-1), nats.ReconnectWait(200*time.Millisecond), nats.PingInterval(10*time.Second))...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	stream, err := jetstream.New(conn)
	return &Bus{JetStream: stream}, err
}

// Connect joins a NATS server, and makes the streams that it lacks.
func Connect(ctx context.Context, url string, options ...nats.Option) (*Bus, error) {
	bus, err := dial(url, options)
	if err != nil {
		return nil, err
	}
	conn := bus.Conn()
	if err := bus.createStreams(ctx); err != nil {
		conn.Close()
		return nil, fmt.Errorf("set up JetStream: %w", err)
	}
	// The server may have come back with its storage wiped.
	conn.SetReconnectHandler(func(*nats.Conn) {
		if err := bus.createStreams(context.Background()); err != nil {
			slog.Warn("cannot set up JetStream again", "error", err)
		}
	})
	return bus, nil
}

// Embed runs a NATS server inside this process, on no port, with its files in dir.
func Embed(ctx context.Context, dir string) (*Bus, error) {
	embedded, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir,
		SyncAlways: true, // or an acknowledged message waits two minutes for the disk
		// Left to itself it takes a share of the free space, and refuses the streams on a disk that is nearly full.
		JetStreamMaxStore: 1 << 40,
	})
	if err != nil {
		return nil, err
	}
	embedded.Start()
	if !embedded.ReadyForConnections(30 * time.Second) {
		embedded.Shutdown()
		return nil, fmt.Errorf("the embedded NATS server did not start in %s", dir)
	}
	bus, err := Connect(ctx, "", nats.InProcessServer(embedded))
	if err != nil {
		embedded.Shutdown()
		return nil, err
	}
	bus.embedded = embedded
	return bus, nil
}

// Close ends the connection, and the server if it is embedded.
func (b *Bus) Close() {
	b.Conn().Close()
	if b.embedded != nil {
		b.embedded.Shutdown()
		b.embedded.WaitForShutdown()
	}
}

func (b *Bus) createStreams(ctx context.Context) error {
	_, eventsErr := b.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: eventStream, Subjects: []string{"houle.events.>"}, MaxAge: 7 * 24 * time.Hour, MaxBytes: 1 << 30,
		Duplicates: 7 * 24 * time.Hour, // an outbox repeats what it still held when it stopped
	})
	_, jobsErr := b.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: JobStream, Subjects: []string{JobSubject + ".>"}, Retention: jetstream.WorkQueuePolicy,
	})
	return errors.Join(eventsErr, jobsErr)
}
