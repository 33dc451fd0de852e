package events_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// follow returns the first message of a stream and the count that follow it, then cuts the stream.
func follow(t *testing.T, bus *events.Bus, cursor string, count int) (got []*houlev1.WatchEventsResponse) {
	t.Helper()
	enough := errors.New("enough")
	err := bus.Follow(t.Context(), &houlev1.WatchEventsRequest{ProjectId: "mine", Cursor: cursor}, func(reply *houlev1.WatchEventsResponse) error {
		if len(got) == 0 || reply.Event != nil {
			got = append(got, reply)
		}
		if len(got) > count {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
	return got
}

func TestAStreamCutAnywhereResumesWithNoGapOrRepeat(t *testing.T) {
	bus, random := testbed.Bus(t), rand.New(rand.NewPCG(9, 9))
	cursor := follow(t, bus, "", 0)[0].Cursor
	var want, got []string
	for len(got) < 200 {
		for range random.IntN(20) {
			project, id := []string{"mine", "theirs", ""}[random.IntN(3)], fmt.Sprint(random.Uint64())
			if bus.Touch(project, houlev1.Topic_TOPIC_RUN, id); project != "theirs" {
				want = append(want, id)
			}
		}
		for _, reply := range follow(t, bus, cursor, random.IntN(len(want)-len(got)+1)) {
			if cursor = reply.Cursor; reply.Missed {
				t.Fatal("it says that events were missed")
			} else if reply.Event != nil {
				got = append(got, reply.Event.GetTouched().Id)
			}
		}
	}
	if !slices.Equal(got, want[:len(got)]) {
		t.Fatalf("got %v\nwant %v", got, want)
	}
}

func TestACursorThatCannotBeResumedSaysSo(t *testing.T) {
	bus := testbed.Bus(t)
	cursor := follow(t, bus, "", 0)[0].Cursor
	if !follow(t, testbed.Bus(t), cursor, 0)[0].Missed {
		t.Error("a wiped stream took an old cursor")
	}
	bus.Touch("mine", houlev1.Topic_TOPIC_RUN, "expires")
	follow(t, bus, cursor, 1)
	stream, err := bus.Stream(t.Context(), "HOULE_EVENTS")
	testbed.Must(t, errors.Join(err, stream.Purge(t.Context())))
	if !follow(t, bus, cursor, 0)[0].Missed {
		t.Error("an event expired unnoticed")
	}
}
