// Package control keeps the record of jobs and agents, and hands jobs to workers. It runs no project's code.
package control

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/keyed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/roster"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
	"github.com/houle-dev/houle/services/session-runner/internal/vault"
)

// Control serves the session-runner's RPCs. One runs at a time.
type Control struct {
	houlev1.UnimplementedSessionRunnerServiceServer
	houlev1.UnimplementedWorkerServiceServer
	houlev1.UnimplementedFleetServiceServer
	houlev1.UnimplementedConversationServiceServer
	houlev1.UnimplementedSideJobServiceServer

	db     *store.Queries
	outbox *events.Outbox
	bus    *events.Bus
	vault  *vault.Vault
	roster *roster.Roster
	// askTimeout is how long one agent waits for another's answer.
	askTimeout time.Duration
	// jobs and workers say who has been heard from lately.
	jobs, workers roll
	// workerAgents has, for each worker's id, the agents whose programs it has.
	workerAgents sync.Map
	rollPeriod   time.Duration
	// changes rings under a job's id or transcript when either changes, and under its project's id when it starts, ends
	// or answers. orders rings when there is something for a job's worker.
	changes, orders bells
	live            liveJobs
	// conversations keeps each to one session. asking orders requests between agents.
	conversations keyed.Mutex
	asking        sync.Mutex
}

// New returns a control over a schema. A worker that is silent for lease loses its jobs.
func New(pool *pgxpool.Pool, outbox *events.Outbox, bus *events.Bus, vault *vault.Vault, roster *roster.Roster, lease, askTimeout time.Duration) *Control {
	c := &Control{db: store.New(pool), outbox: outbox, bus: bus, vault: vault, roster: roster, rollPeriod: lease / leaseCalls, askTimeout: askTimeout}
	roster.Dismiss = c.dismiss
	return c
}

// Register offers the control's services.
func (c *Control) Register(server grpc.ServiceRegistrar) {
	houlev1.RegisterSessionRunnerServiceServer(server, c)
	houlev1.RegisterPluginServiceServer(server, pluginService{Control: c})
	houlev1.RegisterWorkerServiceServer(server, c)
	houlev1.RegisterFleetServiceServer(server, c)
	houlev1.RegisterAccountServiceServer(server, c.roster)
	houlev1.RegisterConversationServiceServer(server, c)
	houlev1.RegisterSideJobServiceServer(server, c)
	houlev1.RegisterAgentServiceServer(server, c.roster)
}

// Recover gives up what the calls of the control's last life were waiting for.
func (c *Control) Recover(ctx context.Context) error {
	open, err := c.db.DelegationsOpen(ctx, "")
	for _, delegation := range open {
		err = errors.Join(err, c.giveUp(ctx, delegation.ProjectID, delegation.JobID, "Houle was restarted."))
	}
	return errors.Join(err, c.db.QuestionsWithdrawAll(ctx))
}

// tx is a transaction with its queries.
type tx struct {
	*events.Tx
	*store.Queries
	c *Control
	// committed is what to do once it has.
	committed *[]func()
}

func (c *Control) transact(ctx context.Context, change func(tx) error) error {
	var committed []func()
	if err := c.outbox.Transact(ctx, func(inner *events.Tx) error { return change(tx{inner, store.New(inner), c, &committed}) }); err != nil {
		return err
	}
	for _, do := range committed {
		do()
	}
	return nil
}

func (tx tx) then(do func()) { *tx.committed = append(*tx.committed, do) }

// ring wakes those who wait on some keys, once the transaction has committed.
func (tx tx) ring(keys ...string) {
	tx.then(func() {
		for _, key := range keys {
			tx.c.changes.ring(key)
		}
	})
}

// touch tells the screens that show something to read it again.
func (tx tx) touch(projectID string, topic houlev1.Topic, id string) {
	tx.then(func() { tx.c.bus.Touch(projectID, topic, id) })
}

// changeJob runs change under a job's lock, then wakes whoever watches the job.
func (c *Control) changeJob(ctx context.Context, id string, change func(tx, store.Job) error) error {
	return c.transact(ctx, func(tx tx) error {
		job, err := tx.JobLock(ctx, id)
		if err != nil {
			return jobNotFound(err, id)
		}
		tx.ring(id, job.Transcript)
		return change(tx, job)
	})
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
