package events

import (
	"context"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/telemetry"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Handler reacts to an event. It may see the same one twice.
type Handler func(context.Context, *houlev1.Event) error

// Consume hands each event of the given kinds ("task_landed") to one of the processes that share a name, until ctx
// ends. That includes events published while none ran. One whose handler fails comes back, later each time.
func (b *Bus) Consume(ctx context.Context, name string, kinds []string, handle Handler) error {
	config := jetstream.ConsumerConfig{Durable: name, AckWait: time.Minute, MaxDeliver: 200}
	for _, kind := range kinds {
		config.FilterSubjects = append(config.FilterSubjects, subject("*", kind))
	}
	for ctx.Err() == nil {
		if err := b.consume(ctx, config, handle); ctx.Err() == nil {
			slog.Warn("lost the event stream; joining it again", "consumer", name, "error", err)
			pause(ctx, time.Second)
		}
	}
	return nil
}

func (b *Bus) consume(ctx context.Context, config jetstream.ConsumerConfig, handle Handler) error {
	consumer, err := b.CreateOrUpdateConsumer(ctx, eventStream, config)
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(1))
	if err != nil {
		return err
	}
	defer messages.Stop()
	// A server that comes back may have lost the consumer, which would otherwise take half a minute to show.
	reconnected := b.Conn().StatusChanged(nats.CONNECTED)
	defer b.Conn().RemoveStatusListener(reconnected)
	go func() { <-reconnected; messages.Stop() }()
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		if err := deliver(ctx, message.Subject(), message.Headers(), message.Data(), handle); err != nil {
			slog.Warn("event not handled; it will come back", "consumer", config.Durable, "error", err)
			_ = message.NakWithDelay(retryDelay(message)) // unanswered, it comes back all the same
		} else {
			_ = message.Ack()
		}
	}
}

// retryDelay grows to five minutes, so that an event's deliveries outlast a database that is down all night.
func retryDelay(message jetstream.Msg) time.Duration {
	deliveries := uint64(1)
	if known, err := message.Metadata(); err == nil {
		deliveries = min(known.NumDelivered, 100)
	}
	return time.Duration(deliveries) * 3 * time.Second
}

// Listen hands this process each event of the given kinds as it is published, until stop is called. It misses
// those published while it is disconnected, so it suits waking something that also reconciles. It must not block.
func (b *Bus) Listen(kinds []string, hear func(*houlev1.Event)) (stop func(), err error) {
	var subscriptions []*nats.Subscription
	stop = func() {
		for _, subscription := range subscriptions {
			_ = subscription.Unsubscribe() // fails only on a closed connection
		}
	}
	for _, kind := range kinds {
		subscription, err := b.Conn().Subscribe(subject("*", kind), func(message *nats.Msg) {
			_ = deliver(context.Background(), message.Subject, message.Header, message.Data, func(_ context.Context, event *houlev1.Event) error {
				hear(event)
				return nil
			})
		})
		if err != nil {
			stop()
			return nil, err
		}
		subscriptions = append(subscriptions, subscription)
	}
	return stop, nil
}

// Continue starts the span of receiving a message, in the trace that sent it.
func Continue(ctx context.Context, subject string, header nats.Header) (context.Context, trace.Span) {
	return telemetry.Span(telemetry.WithParent(ctx, header.Get(traceHeader)), "receive "+subject, trace.WithSpanKind(trace.SpanKindConsumer))
}

func deliver(ctx context.Context, subject string, header nats.Header, data []byte, handle Handler) error {
	ctx, span := Continue(ctx, subject, header)
	defer span.End()
	event := &houlev1.Event{}
	if err := proto.Unmarshal(data, event); err != nil {
		return err
	}
	return handle(ctx, event)
}

func subject(project, kind string) string {
	return "houle.events." + project + "." + kind
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
