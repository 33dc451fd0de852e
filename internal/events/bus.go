// Package events carries events and job ids over NATS JetStream. Postgres is the record: messages leave through
// an outbox, may arrive twice, and only shorten the wait for what a reconcile pass would find.
package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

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
	embedded *embedded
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

// Close ends the connection, and the server if it is embedded.
func (b *Bus) Close() {
	b.Conn().Close()
	if b.embedded != nil {
		b.embedded.stop()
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
