// Package worker runs jobs. It has no database: the work queue wakes it, and the control gives it the rest.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/localmodel"
	"github.com/houle-dev/houle/services/session-runner/internal/login"
	"github.com/houle-dev/houle/services/session-runner/internal/queue"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/workspace"
)

const (
	// reconcilePeriod is how long a job waits if its message on the queue was lost.
	reconcilePeriod = 5 * time.Second
	// shutdownGrace is how long a worker that must stop keeps trying to hand its work over.
	shutdownGrace = 20 * time.Second
	attendedSlots = 64
)

// Config is a worker's settings.
type Config struct {
	// URL is the gateway's address, as agents reach it.
	URL string
	// Workspaces is the worker's own folder.
	Workspaces string
	// Private are folders that no job may read.
	Private []string
	// Sessions and Checks are how many of each run at once.
	Sessions, Checks int
	// Checkpoints is how often a session's files are sent to the control, or 0 for never.
	Checkpoints time.Duration
	// Local says that it shares the control's machine, and so sees the users' checkouts.
	Local bool
}

type worker struct {
	Config
	*folders
	name        string
	control     houlev1.WorkerServiceClient
	bus         *events.Bus
	supervisors *supervisor.Pool
	pools       *workspace.Pools
	logins      login.Keeper
	models      localmodel.Host
	// lasting ends a while after the worker is told to stop, so that it can save and report first.
	lasting      context.Context
	running      sync.WaitGroup
	agents       []houlev1.Adapter
	storingLogin sync.Mutex
}

// Run works until ctx ends, then ends its jobs as interrupted, with their work saved.
func Run(ctx context.Context, config Config, control houlev1.WorkerServiceClient, bus *events.Bus) (err error) {
	w := &worker{Config: config, control: control, bus: bus, agents: installed()}
	if w.folders, err = openFolders(ctx, config.Workspaces); err != nil {
		return fmt.Errorf("open the workspaces in %s: %w", config.Workspaces, err)
	}
	defer w.close()
	w.name, _ = os.Hostname()
	w.logins.Dir = filepath.Join(w.root, "logins")
	w.Private = append([]string{w.root, w.temp}, config.Private...)
	w.supervisors = supervisor.NewPool(w.root)
	defer w.supervisors.Close()
	lasting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, giveUp) })
	w.lasting = lasting

	var unsaved []*workspace.Workspace
	w.pools, unsaved = workspace.Open(w.projects(), w.supervisors, w.Private)
	w.recover(ctx, unsaved)
	cleaning, err := bus.Conn().Subscribe(queue.CleanSubject, w.answerClean)
	if err != nil {
		return err
	}
	defer cleaning.Unsubscribe() //nolint:errcheck // fails only on a closed connection

	for lane, limit := range map[houlev1.Lane]int{
		houlev1.Lane_LANE_SESSIONS: config.Sessions, houlev1.Lane_LANE_CHECKS: config.Checks, houlev1.Lane_LANE_ATTENDED: attendedSlots,
	} {
		if lane != houlev1.Lane_LANE_ATTENDED || config.Local {
			w.running.Go(func() { w.serve(ctx, lane, newSlots(limit)) })
		}
	}
	w.running.Go(func() { w.sweep(ctx) })
	w.running.Wait()
	ctx, cancel := context.WithTimeout(lasting, 2*time.Second)
	defer cancel()
	w.abandon(ctx) // a claim may have crossed the shutdown
	return nil
}

// serve fills a lane's slots. A job's id on the queue wakes one worker, which is given whichever job is most urgent.
func (w *worker) serve(ctx context.Context, lane houlev1.Lane, slots *slots) {
	var tickets jetstream.Consumer
	for slots.awaitFree(ctx) {
		request := &houlev1.ClaimJobRequest{WorkerId: w.id, WorkerName: w.name, Lane: lane, Token: ids.Secret("session"), Agents: w.agents, Slots: int32(max(w.Sessions, 0) + max(w.Checks, 0))}
		var assignment *houlev1.Assignment
		err := persist(ctx, func() (err error) {
			assignment, err = w.control.ClaimJob(ctx, request)
			return err
		})
		if assignment.GetJobId() != "" {
			slots.add(1)
			w.running.Go(func() {
				defer slots.add(-1)
				w.run(ctx, assignment, request.Token, slots, nil)
			})
			continue
		}
		if assignment.GetDraining() {
			awake.Sleep(ctx, time.Second)
			continue
		}
		if err == nil && tickets == nil {
			tickets, err = w.bus.CreateOrUpdateConsumer(ctx, events.JobStream, jetstream.ConsumerConfig{Durable: queue.Name(lane), FilterSubject: queue.Subject(lane)})
		}
		if err == nil {
			err = awaitTicket(ctx, tickets)
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot take jobs; trying again", "lane", queue.Name(lane), "error", err)
			tickets = nil
			awake.Sleep(ctx, time.Second)
		}
	}
}

// awaitTicket returns when a job has been queued, or after a while regardless.
func awaitTicket(ctx context.Context, tickets jetstream.Consumer) error {
	ctx, cancel := context.WithTimeout(ctx, reconcilePeriod)
	defer cancel()
	batch, err := tickets.Fetch(1, jetstream.FetchContext(ctx))
	if err != nil {
		return err
	}
	for ticket := range batch.Messages() {
		_ = ticket.Ack() // unanswered, it only wakes a worker again
	}
	if errors.Is(batch.Error(), context.DeadlineExceeded) {
		return nil
	}
	return batch.Error()
}

// persist repeats a call to the control for as long as the control, its database or its disk cannot take it.
func persist(ctx context.Context, call func() error) error {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := call(); !rpc.IsTransient(err) && !rpc.IsDiskFull(err) || !awake.Sleep(ctx, pause) {
			return err
		}
	}
}

// slots count a lane's jobs. One that comes back from a wait goes on at once, so the count may pass the limit.
type slots struct {
	mu    sync.Mutex
	free  int
	freed chan struct{}
}

func newSlots(limit int) *slots { return &slots{free: limit, freed: make(chan struct{}, 1)} }

// add changes the number in use, and returns the number free.
func (s *slots) add(used int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free -= used; used < 0 && len(s.freed) == 0 {
		s.freed <- struct{}{}
	}
	return s.free
}

func (s *slots) awaitFree(ctx context.Context) bool {
	for s.add(0) <= 0 && ctx.Err() == nil {
		select {
		case <-s.freed:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
