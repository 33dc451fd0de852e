// Package control keeps the record of jobs and agents, and hands jobs to workers. It runs no project's code.
package control

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/events"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
	"github.com/houle-dev/houle/services/session-runner/internal/vault"
)

// Control serves the session-runner's RPCs. One runs at a time.
type Control struct {
	houlev1.UnimplementedSessionRunnerServiceServer
	houlev1.UnimplementedWorkerServiceServer
	houlev1.UnimplementedFleetServiceServer

	db     *store.Queries
	outbox *events.Outbox
	bus    *events.Bus
	vault  *vault.Vault
	// jobs and workers say who has been heard from lately.
	jobs, workers roll
	rollPeriod    time.Duration
	// changes rings when a job or its transcript changes, and orders when there is something for its worker.
	changes, orders bells
}

// New returns a control over a schema. A worker that is silent for lease loses its jobs.
func New(pool *pgxpool.Pool, outbox *events.Outbox, bus *events.Bus, vault *vault.Vault, lease time.Duration) *Control {
	return &Control{db: store.New(pool), outbox: outbox, bus: bus, vault: vault, rollPeriod: lease / leaseCalls}
}

// Register offers the control's services.
func (c *Control) Register(server grpc.ServiceRegistrar) {
	houlev1.RegisterSessionRunnerServiceServer(server, c)
	houlev1.RegisterWorkerServiceServer(server, c)
	houlev1.RegisterFleetServiceServer(server, c)
}

// tx is a transaction with its queries.
type tx struct {
	*events.Tx
	*store.Queries
}

func (c *Control) transact(ctx context.Context, change func(tx) error) error {
	return c.outbox.Transact(ctx, func(inner *events.Tx) error { return change(tx{inner, store.New(inner)}) })
}

// changeJob runs change under a job's lock, then wakes whoever watches the job.
func (c *Control) changeJob(ctx context.Context, id string, change func(tx, store.Job) error) error {
	defer c.changes.ring(id)
	return c.transact(ctx, func(tx tx) error {
		job, err := tx.JobLock(ctx, id)
		if err != nil {
			return jobNotFound(err, id)
		}
		return change(tx, job)
	})
}

func encode(message proto.Message) []byte {
	data, _ := proto.Marshal(message) // fails only on invalid UTF-8, which gRPC has refused already
	return data
}

// decode returns nil for a NULL.
func decode[M any, P interface {
	*M
	proto.Message
}](data []byte) P {
	if data == nil {
		return nil
	}
	message := P(new(M))
	_ = proto.Unmarshal(data, message) // it was written by encode
	return message
}

func timestamp(at *time.Time) *timestamppb.Timestamp {
	if at == nil {
		return nil
	}
	return timestamppb.New(*at)
}

func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// bells wake the calls that wait on a key.
type bells struct {
	mu        sync.Mutex
	listeners map[string]map[chan struct{}]bool
}

func (b *bells) ring(key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for listener := range b.listeners[key] {
		select {
		case listener <- struct{}{}:
		default:
		}
	}
}

// await calls look now and at each ring, until it is satisfied, fails, or patience runs out.
func (b *bells) await(ctx context.Context, key string, patience time.Duration, look func() (satisfied bool, err error)) error {
	rung, overdue := make(chan struct{}, 1), time.After(patience)
	b.mu.Lock()
	if b.listeners == nil {
		b.listeners = map[string]map[chan struct{}]bool{}
	}
	if b.listeners[key] == nil {
		b.listeners[key] = map[chan struct{}]bool{}
	}
	b.listeners[key][rung] = true
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if delete(b.listeners[key], rung); len(b.listeners[key]) == 0 {
			delete(b.listeners, key)
		}
	}()
	for {
		if satisfied, err := look(); satisfied || err != nil {
			return err
		}
		select {
		case <-rung:
		case <-overdue:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
