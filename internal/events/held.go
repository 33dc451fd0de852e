package events

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// held are messages that NATS has taken, and that the outbox keeps until their consumers have handled them.
type held struct {
	consumers []string
	positions []int64
	// stream is when the stream that took them was created. It changes if NATS loses its storage.
	stream time.Time
}

// HoldFor makes the outbox keep each message until those consumers have handled it, and publish it again if NATS
// loses it first. It is for events that no reconcile pass could make up for. It must come before Relay.
func (o *Outbox) HoldFor(consumers ...string) { o.held.consumers = consumers }

// release forgets the held messages once they are handled. If they are lost, it lets them be published again.
func (o *Outbox) release(ctx context.Context) error {
	handled := true
	for _, name := range o.held.consumers {
		consumer, err := o.Bus.Consumer(ctx, eventStream, name)
		if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return err
		}
		handled = handled && err == nil && consumer.CachedInfo().NumPending == 0 && consumer.CachedInfo().NumAckPending == 0
	}
	// Read last, so that the consumers above were this stream's.
	created, err := o.streamCreated(ctx)
	switch {
	case err != nil:
		return err
	case created.Equal(o.held.stream) && !handled:
		return nil
	case created.Equal(o.held.stream):
		if err := o.delete(ctx, o.held.positions); err != nil {
			return err
		}
	}
	o.held.positions = nil
	return nil
}

func (o *Outbox) streamCreated(ctx context.Context) (time.Time, error) {
	stream, err := o.Bus.Stream(ctx, eventStream)
	if err != nil {
		return time.Time{}, err
	}
	return stream.CachedInfo().Created, nil
}
