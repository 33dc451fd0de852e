// Package api answers the scheduler's calls.
package api

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/scheduler/internal/firing"
	"github.com/houle-dev/houle/services/scheduler/internal/store"
	"github.com/houle-dev/houle/services/scheduler/internal/timing"
)

const (
	pending   = houlev1.ScheduleStatus_SCHEDULE_STATUS_PENDING_APPROVAL
	active    = houlev1.ScheduleStatus_SCHEDULE_STATUS_ACTIVE
	suspended = houlev1.ScheduleStatus_SCHEDULE_STATUS_SUSPENDED
	refused   = houlev1.ScheduleStatus_SCHEDULE_STATUS_REFUSED
)

// Server is the SchedulerService.
type Server struct {
	houlev1.UnimplementedSchedulerServiceServer
	Pool     *pgxpool.Pool
	Planner  houlev1.PlannerServiceClient
	Sessions houlev1.SessionRunnerServiceClient
	Clock    firing.Clock
}

func (s *Server) CreateSchedule(ctx context.Context, request *houlev1.CreateScheduleRequest) (*houlev1.Schedule, error) {
	name := text.Line(request.Name)
	if name == "" {
		return nil, rpc.Invalid("The schedule has no name. Give it one, such as nightly-audit.")
	}
	rule, err := timing.Parse(request.Timing)
	if err = cmp.Or(err, s.checkAction(ctx, request.ProjectId, request.Action)); err != nil {
		return nil, err
	}
	caller := rpc.Caller(ctx)
	created := store.ScheduleCreateParams{
		ID: ids.New("schedule"), ProjectID: request.ProjectId, Name: name, Status: pending,
		Timing: encode(request.Timing), Action: encode(request.Action), Author: caller.Name,
	}
	if !caller.Agent {
		created.Status, created.NextRunAt = active, new(rule.Next(time.Now(), time.Now()))
		if created.EnvironmentID, err = s.approve(ctx, request.ProjectId, request.Action, request.Environment); err != nil {
			return nil, err
		}
	}
	defer s.Clock.Changed.Ring()
	defer s.Clock.Touch(request.ProjectId)
	row, err := store.New(s.Pool).ScheduleCreate(ctx, created)
	return reply(name, row, err)
}

func (s *Server) GetSchedule(ctx context.Context, request *houlev1.ScheduleRequest) (*houlev1.Schedule, error) {
	row, err := store.New(s.Pool).ScheduleGet(ctx, request.ProjectId, request.ScheduleId)
	return reply(request.ScheduleId, row, err)
}

func (s *Server) DeleteSchedule(ctx context.Context, request *houlev1.ScheduleRequest) (*houlev1.Schedule, error) {
	defer s.Clock.Touch(request.ProjectId)
	row, err := store.New(s.Pool).ScheduleDelete(ctx, request.ProjectId, request.ScheduleId)
	if err == nil {
		err = store.New(s.Pool).FiringForgetDeleted(ctx, row.ID)
	}
	return reply(request.ScheduleId, row, err)
}

func (s *Server) ListSchedules(ctx context.Context, request *houlev1.ListSchedulesRequest) (*houlev1.ListSchedulesResponse, error) {
	size := rpc.PageSize(request.PageSize)
	rows, err := store.New(s.Pool).ScheduleList(ctx, store.ScheduleListParams{
		ProjectID: request.ProjectId, Status: int32(request.Status), After: request.PageToken, Size: size + 1,
	})
	list, room := &houlev1.ListSchedulesResponse{}, 2<<20
	for i, row := range rows {
		if room -= len(row.Action); i == int(size) || room < 0 {
			list.NextPageToken = rows[i-1].Name
			break
		}
		schedule, err := row.Message()
		if err != nil {
			return nil, err
		}
		list.Schedules = append(list.Schedules, schedule)
	}
	return list, err
}

func (s *Server) RunScheduleNow(ctx context.Context, request *houlev1.ScheduleRequest) (*houlev1.Firing, error) {
	var fired store.Firing
	defer s.Clock.Fired.Ring()
	defer s.Clock.Touch(request.ProjectId)
	err := pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
		queries := store.New(tx)
		row, err := queries.ScheduleLock(ctx, request.ProjectId, request.ScheduleId)
		if err = cmp.Or(explain(request.ScheduleId, err), checkApproved(row.Name, row.Status)); err != nil {
			return err
		}
		firings, err := firing.Start(ctx, queries, true, row.ID)
		if err != nil {
			return err
		}
		if fired, err = queries.FiringGet(ctx, firings[0]); fired.State == houlev1.FiringState_FIRING_STATE_SKIPPED {
			return rpc.Refused("Schedule %q is still running, and firings never overlap. See `houle schedule history`.", row.Name)
		}
		return err
	})
	return fired.Message(), err
}

func (s *Server) ListFirings(ctx context.Context, request *houlev1.ScheduleRequest) (*houlev1.ListFiringsResponse, error) {
	schedule, err := s.GetSchedule(ctx, request)
	if err != nil {
		return nil, err
	}
	rows, err := store.New(s.Pool).FiringList(ctx, schedule.Id)
	list := &houlev1.ListFiringsResponse{}
	for _, row := range rows {
		list.Firings = append(list.Firings, row.Message())
	}
	return list, err
}

func (s *Server) PreviewSchedule(_ context.Context, request *houlev1.PreviewScheduleRequest) (*houlev1.SchedulePreview, error) {
	rule, err := timing.Parse(request.Timing)
	if err != nil {
		return nil, err
	}
	preview, at := &houlev1.SchedulePreview{When: rule.String()}, time.Now()
	for i := range 5 {
		if at = rule.Next(at, at); i == 0 && request.NextRunAtMs > 0 {
			at = time.UnixMilli(int64(request.NextRunAtMs))
		}
		preview.Times, preview.TimesInWords = append(preview.Times, timestamppb.New(at)), append(preview.TimesInWords, rule.InWords(at))
	}
	return preview, nil
}

func reply(name string, row store.Schedule, err error) (*houlev1.Schedule, error) {
	if err != nil {
		return nil, explain(name, err)
	}
	return row.Message()
}

func explain(name string, err error) error {
	if postgres.Violates(err, "one_schedule_per_name") {
		return rpc.Invalid("This project already has a schedule named %q. Choose another name.", name)
	} else if postgres.Violates(err, "name_is_no_id") { // or approving one schedule by its id might approve another
		return rpc.Invalid("%q would be taken for a schedule's id. Choose another name.", name)
	}
	return rpc.OrNotFound(err, "This project has no schedule %q. `houle schedule list` shows those that it has.", text.Head(name, 200))
}

func encode(message proto.Message) []byte {
	encoded, _ := proto.Marshal(message) // it has just been decoded
	return encoded
}
