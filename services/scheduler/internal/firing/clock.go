// Package firing fires the schedules that are due, and follows each firing to its end. Any number of replicas may
// do so at once.
package firing

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/ids"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/scheduler/internal/store"
	"github.com/houle-dev/houle/services/scheduler/internal/timing"
)

// Bell wakes a loop before its time.
type Bell chan struct{}

// NewBell returns a bell that remembers one ring.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// repeat calls work until ctx ends, each time after the seconds that it returned or when the bell rings. They are a
// minute at most, which covers a machine that slept and a change made through a replica that then died.
func repeat(ctx context.Context, bell Bell, work func(context.Context) (float64, error)) error {
	for ctx.Err() == nil {
		seconds, err := work(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("the scheduler cannot go on; trying again", "error", err)
			seconds = 1
		}
		select {
		case <-ctx.Done():
		case <-bell:
		case <-time.After(max(time.Duration(seconds*float64(time.Second)), 2*time.Millisecond)): // another replica may hold what is due
		}
	}
	return nil
}

// Clock turns schedules that are due into firings.
type Clock struct {
	Pool *pgxpool.Pool
	// Changed is rung when a schedule's time has changed, and Fired when there are firings to start.
	Changed, Fired Bell
	// Touch tells screens that a project's schedules or firings have changed.
	Touch func(projectID string)
}

// Run fires schedules until ctx ends.
func (c Clock) Run(ctx context.Context) error {
	return repeat(ctx, c.Changed, func(ctx context.Context) (float64, error) {
		var projects map[string]bool
		err := pgx.BeginFunc(ctx, c.Pool, func(tx pgx.Tx) (err error) {
			projects, err = fireDue(ctx, store.New(tx))
			return err
		})
		if err != nil {
			return 0, err
		}
		for project := range projects {
			c.Fired.Ring()
			c.Touch(project)
		}
		return store.New(c.Pool).SecondsUntilDue(ctx)
	})
}

// fireDue fires each schedule once, however many of its times have passed. It returns their projects.
func fireDue(ctx context.Context, queries *store.Queries) (map[string]bool, error) {
	due, err := queries.ScheduleLockDue(ctx)
	if err != nil || len(due) == 0 {
		return nil, err
	}
	now, err := queries.Now(ctx)
	if err != nil {
		return nil, err
	}
	var schedules []string
	var nextTimes []time.Time
	projects := map[string]bool{}
	for _, schedule := range due {
		next, err := nextTime(schedule, now)
		if err != nil { // it must not hold up the others
			slog.Warn("cannot read a schedule's timing; it fires again in a day", "schedule", schedule.ID, "error", err)
			next = now.AddDate(0, 0, 1)
		}
		schedules, nextTimes = append(schedules, schedule.ID), append(nextTimes, next)
		projects[schedule.ProjectID] = true
	}
	if _, err := Start(ctx, queries, false, schedules...); err != nil {
		return nil, err
	}
	return projects, queries.ScheduleAdvance(ctx, schedules, nextTimes)
}

func nextTime(schedule store.ScheduleLockDueRow, now time.Time) (time.Time, error) {
	stored := &houlev1.Timing{}
	if err := proto.Unmarshal(schedule.Timing, stored); err != nil {
		return now, err
	}
	rule, err := timing.Parse(stored)
	if err != nil {
		return now, err
	}
	return rule.Next(*schedule.NextRunAt, now), nil
}

// Start records a firing of each schedule, which the transaction has locked, and returns their ids.
func Start(ctx context.Context, queries *store.Queries, manual bool, schedules ...string) ([]string, error) {
	firings := make([]string, len(schedules))
	for i := range firings {
		firings[i] = ids.New("task")
	}
	if err := queries.FiringStart(ctx, manual, schedules, firings); err != nil {
		return nil, err
	}
	return firings, queries.FiringForget(ctx, schedules)
}
