package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/ids"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

var errHostEnded = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_STOPPED, "The session that asked for it has ended.")

// guests are the jobs that work among a session's files: its background tasks, and the agents that it asks.
type guests struct {
	mu     sync.Mutex
	places policy.Places
	dir    string
	// stay is nil until the session starts, and ends with it.
	stay    context.Context
	leave   context.CancelCauseFunc
	running sync.WaitGroup
}

func (g *guests) open(places policy.Places, dir string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.places, g.dir = places, dir
	g.stay, g.leave = context.WithCancelCause(context.Background())
}

// receive claims a guest and runs it. One that comes too late is ended by the control, with its host.
func (j *job) receive(working context.Context, id string) {
	j.guests.mu.Lock()
	defer j.guests.mu.Unlock()
	if j.guests.stay == nil || j.guests.stay.Err() != nil {
		return
	}
	j.guests.running.Go(func() {
		request := &houlev1.ClaimJobRequest{WorkerId: j.id, WorkerName: j.name, Lane: houlev1.Lane_LANE_GUESTS, JobId: id, Token: ids.Secret("session")}
		var assignment *houlev1.Assignment
		err := persist(j.lasting, func() (err error) {
			assignment, err = j.control.ClaimJob(j.lasting, request)
			return err
		})
		if err != nil {
			slog.Warn("cannot claim a session's guest", "job", id, "error", err)
		} else if assignment.JobId != "" {
			j.run(working, assignment, request.Token, newSlots(1), j)
		}
	})
}

// dismissGuests returns once they have all gone, so that the session's files can be saved.
func (j *job) dismissGuests(ending error) {
	why := errHostEnded
	if failure, _ := errors.AsType[*agent.Failure](ending); failure != nil && failure.Outcome == houlev1.JobOutcome_JOB_OUTCOME_INTERRUPTED {
		why = failure
	}
	j.guests.mu.Lock()
	if j.guests.leave != nil {
		j.guests.leave(why)
	}
	j.guests.mu.Unlock()
	j.guests.running.Wait()
	j.wait(func(w *waits) { w.over = true })
}

// costs are what a session and each of its guests have used, by job.
type costs struct {
	mu   sync.Mutex
	used map[string]*houlev1.Usage
}

func (j *job) Spend(usage *houlev1.Usage) { j.charge(j.JobId, usage) }

// charge counts a job's usage toward this one's budget, and its host's.
func (j *job) charge(id string, usage *houlev1.Usage) {
	j.costs.mu.Lock()
	defer j.costs.mu.Unlock()
	if j.costs.used == nil {
		j.costs.used = map[string]*houlev1.Usage{}
	}
	j.costs.used[id] = usage
	total, session := houlev1.Sum(slices.Collect(maps.Values(j.costs.used))...), j.Spec.GetSession()
	j.recorder.Update(func(progress *houlev1.Progress) { progress.Usage = total })
	j.holdTo(session.MaxCostUsd, total.GetCostUsd())
	j.holdTo(session.MaxBilledUsd, total.Billed())
	if j.host != nil {
		j.host.charge(j.JobId, total)
	}
}

func (j *job) holdTo(budget *float64, spent float64) {
	if budget != nil && spent > 0 && spent >= *budget {
		j.stop(agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_OVER_BUDGET, "The session cost $%.2f, and its budget was $%.2f.", spent, *budget))
	}
}

// takeFingerprint reports a digest of the files that a delegated session finds, for the control's breaker.
func (j *job) takeFingerprint(ctx context.Context, launch *agent.Launch) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	digest := sha256.New()
	_, _ = launch.Run(ctx, supervisor.Command{ // whatever it prints will do
		Args: supervisor.Shell(`git rev-parse HEAD; git diff --no-ext-diff HEAD; git ls-files --others --exclude-standard --full-name :/ | git hash-object --no-filters --stdin-paths`),
		Env:  launch.Env.With(environ.Variables{"GIT_OPTIONAL_LOCKS": "0"}).List(), Stdout: digest,
	})
	j.recorder.Update(func(progress *houlev1.Progress) { progress.Fingerprint = fmt.Sprintf("%x", digest.Sum(nil)[:12]) })
}
