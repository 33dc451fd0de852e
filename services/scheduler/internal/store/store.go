// Package store keeps schedules and their firings in Postgres.
package store

import (
	"embed"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/scheduler/internal/timing"
)

// Migrations holds the schema.
//
//go:embed migrations
var Migrations embed.FS

// Message returns the schedule.
func (row Schedule) Message() (*houlev1.Schedule, error) {
	schedule := &houlev1.Schedule{
		Id: row.ID, ProjectId: row.ProjectID, Name: row.Name, Status: row.Status, Timing: &houlev1.Timing{}, Action: &houlev1.ScheduledAction{},
		NextRunAtMs: milliseconds(row.NextRunAt), LastRunAtMs: milliseconds(row.LastRunAt), LastTaskId: row.LastTaskID,
		CreatedBy: row.CreatedBy, UpdatedBy: row.UpdatedBy, Revision: row.Revision,
		CreatedAt: timestamppb.New(row.CreatedAt), UpdatedAt: timestamppb.New(row.UpdatedAt),
	}
	err := errors.Join(proto.Unmarshal(row.Timing, schedule.Timing), proto.Unmarshal(row.Action, schedule.Action))
	if rule, err := timing.Parse(schedule.Timing); err == nil { // a zone that has gone must not hide the schedule
		schedule.When = rule.String()
	}
	return schedule, err
}

// Message returns the firing.
func (row Firing) Message() *houlev1.Firing {
	firing := &houlev1.Firing{
		Id: row.ID, ScheduleId: row.ScheduleID, Manual: row.Manual, State: row.State, Outcome: row.Outcome, RunId: row.RunID,
		JobId: row.JobID, Branch: row.Branch, DueAt: timestamppb.New(row.DueAt), StartedAt: timestamppb.New(row.StartedAt),
	}
	if row.EndedAt != nil {
		firing.EndedAt = timestamppb.New(*row.EndedAt)
	}
	return firing
}

func milliseconds(at *time.Time) float64 {
	if at == nil {
		return 0
	}
	return float64(at.UnixMilli())
}
