package events_test

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func start(t *testing.T) (emit func(plan string, then func() error) error, heard chan string, bus *events.Bus) {
	pool, err := postgres.Open(t.Context(), testbed.Database(t), "test", fstest.MapFS{"migrations/1_outbox.sql": {Data: []byte(`-- +goose Up
		CREATE TABLE outbox (position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
			id text NOT NULL, subject text NOT NULL, data bytea NOT NULL, trace text NOT NULL);`)}})
	testbed.Must(t, err)
	t.Cleanup(pool.Close)
	bus = testbed.Bus(t)
	outbox := events.NewOutbox(pool, bus)
	heard = make(chan string, 10)
	go func() { _ = outbox.Relay(t.Context()) }()
	go func() {
		_ = bus.Consume(t.Context(), "test", []string{"plan_edited"}, func(_ context.Context, event *houlev1.Event) error {
			heard <- event.GetPlanEdited().PlanId
			return nil
		})
	}()
	return func(plan string, then func() error) error {
		return outbox.Transact(t.Context(), func(tx *events.Tx) error {
			event := &houlev1.Event{ProjectId: "p", Kind: &houlev1.Event_PlanEdited{PlanEdited: &houlev1.PlanEdited{PlanId: plan}}}
			return errors.Join(tx.Emit(t.Context(), event), then())
		})
	}, heard, bus
}

func commit() error { return nil }

func TestAnEventThatCommitsLateIsStillPublished(t *testing.T) {
	emit, heard, _ := start(t)
	var order []string
	testbed.Must(t, emit("first to begin", func() error {
		err := emit("first to commit", commit)
		order = append(order, <-heard)
		return err
	}))
	if got := strings.Join(append(order, <-heard), ", "); got != "first to commit, first to begin" {
		t.Fatal(got)
	}
}

func TestEventsThatAreRolledBackOrTooLargeAreNeverPublished(t *testing.T) {
	emit, heard, _ := start(t)
	if emit("rolled back", func() error { return errors.New("no") }) == nil || emit(strings.Repeat("x", 2<<20), commit) == nil {
		t.Fatal("both transactions should fail")
	}
	testbed.Must(t, emit("committed", commit))
	if got := <-heard; got != "committed" {
		t.Fatal(got)
	}
}

// A limit on the size of this process's files fails a write as a full disk does. Postgres is a process apart.
func TestEventsFlowAgainAfterAWriteHasFailed(t *testing.T) {
	emit, heard, bus := start(t)
	testbed.Must(t, emit("before", commit))
	<-heard
	var usual syscall.Rlimit
	testbed.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	testbed.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 256 << 10, Max: usual.Max}))
	unanswered, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, refused := bus.Publish(unanswered, "houle.events.p.filler", make([]byte, 512<<10))
	testbed.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if refused == nil {
		t.Fatal("the write should have failed")
	}

	testbed.Must(t, emit("after", commit))
	testbed.Eventually(t, "the next event arrives", func() bool { return len(heard) > 0 && <-heard == "after" })
}
