package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	// noProject stands in the subject of an event that concerns every project.
	noProject = "_"
	quiet     = 15 * time.Second
)

// Touch tells those who follow events that something is worth reading again. Call it once the write has committed,
// with no project for what serves them all. It waits for nothing.
func (b *Bus) Touch(projectID string, topic houlev1.Topic, id string) {
	if !isToken(projectID) {
		return
	}
	subject, data, err := stamp(&houlev1.Event{ProjectId: projectID, Kind: &houlev1.Event_Touched{Touched: &houlev1.Touched{Topic: topic, Id: id}}})
	if err == nil {
		err = b.Conn().Publish(subject, data)
	}
	if err != nil {
		slog.Warn("cannot announce a change", "topic", topic, "error", err)
	}
}

// isToken says whether a name can be one part of a subject.
func isToken(name string) bool {
	return len(name) < 100 && !strings.ContainsAny(name, ".*> \t\r\n")
}

// Follow sends the events after a request's cursor, in order and once each. It ends when ctx does, or when NATS is
// lost; the last cursor that it sent then resumes it.
func (b *Bus) Follow(ctx context.Context, request *houlev1.WatchEventsRequest, send func(*houlev1.WatchEventsResponse) error) error {
	if !isToken(request.ProjectId) {
		return rpc.Invalid("That is not a project's id. `houle project list` shows them.")
	}
	stream, err := b.Stream(ctx, eventStream)
	if err != nil {
		return lost(err)
	}
	at, missed, err := resume(request.Cursor, stream.CachedInfo())
	if err != nil {
		return err
	}
	config := jetstream.ConsumerConfig{
		Name: ids.New("follower"), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: at.sequence + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, InactiveThreshold: time.Minute,
	}
	if request.ProjectId != "" {
		config.FilterSubjects = []string{subject(request.ProjectId, "*"), subject(noProject, "*")}
	}
	consumer, err := stream.CreateConsumer(ctx, config)
	if err != nil {
		return lost(err)
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(256), jetstream.PullHeartbeat(2*time.Second))
	if err != nil {
		return lost(err)
	}
	defer messages.Stop()

	reply, delivered := &houlev1.WatchEventsResponse{Missed: missed}, uint64(0)
	for {
		reply.Cursor = at.String()
		if err := send(reply); err != nil {
			return err
		}
		reply = &houlev1.WatchEventsResponse{}
		wait, cancel := context.WithTimeout(ctx, quiet)
		message, err := messages.Next(jetstream.NextContext(wait))
		cancel()
		if ctx.Err() != nil {
			return ctx.Err()
		} else if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) {
			continue
		} else if err != nil {
			return lost(err)
		}
		place, err := message.Metadata()
		if delivered++; err != nil || place.Sequence.Consumer != delivered {
			return lost(errors.New("a message went missing"))
		}
		at.sequence, reply.Event = place.Sequence.Stream, &houlev1.Event{}
		if err := proto.Unmarshal(message.Data(), reply.Event); err != nil {
			return err
		}
	}
}

func lost(err error) error {
	return rpc.Unavailable("The event stream was cut (%v). Ask again from the last cursor.", err)
}

// cursor is a place in one life of the stream: wiped, it numbers its events from 1 again.
type cursor struct {
	life     int64
	sequence uint64
}

func (c cursor) String() string { return fmt.Sprintf("%x-%d", c.life, c.sequence) }

func resume(given string, stream *jetstream.StreamInfo) (at cursor, missed bool, err error) {
	now := cursor{stream.Created.UnixMicro(), stream.State.LastSeq}
	if given == "" {
		return now, false, nil
	}
	if _, err := fmt.Sscanf(given, "%x-%d", &at.life, &at.sequence); err != nil {
		return at, false, rpc.Invalid("That cursor is not one that this stream gave.")
	}
	if at.life != now.life || at.sequence > now.sequence || at.sequence+1 < stream.State.FirstSeq {
		return now, true, nil
	}
	return at, false, nil
}
