package api

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/scheduler/internal/store"
	"github.com/houle-dev/houle/services/scheduler/internal/timing"
)

func (s *Server) UpdateSchedule(ctx context.Context, request *houlev1.UpdateScheduleRequest) (*houlev1.Schedule, error) {
	if request.Action != nil {
		if err := s.checkAction(ctx, request.ProjectId, request.Action); err != nil {
			return nil, err
		}
	}
	return s.change(ctx, request, request.Revision, func(schedule *draft) (err error) {
		before := proto.CloneOf(schedule.Schedule)
		schedule.Name = cmp.Or(text.Line(request.Name), schedule.Name)
		schedule.Timing, schedule.Action = cmp.Or(request.Timing, schedule.Timing), cmp.Or(request.Action, schedule.Action)
		switch same := proto.Equal(before.Timing, schedule.Timing) && proto.Equal(before.Action, schedule.Action); {
		case rpc.Caller(ctx).Agent && !same:
			schedule.Status = pending
		case schedule.Action.GetPlanId() != before.Action.GetPlanId():
			_, err = s.approve(ctx, request.ProjectId, schedule.Action, nil)
		}
		return err
	})
}

func (s *Server) ApproveSchedule(ctx context.Context, request *houlev1.ReviewScheduleRequest) (*houlev1.Schedule, error) {
	return s.review(ctx, request, func(schedule *draft) error {
		environment, err := s.approve(ctx, request.ProjectId, schedule.Action, request.Environment)
		schedule.Status, schedule.environment = active, cmp.Or(environment, schedule.environment)
		return err
	})
}

func (s *Server) RefuseSchedule(ctx context.Context, request *houlev1.ReviewScheduleRequest) (*houlev1.Schedule, error) {
	return s.review(ctx, request, func(schedule *draft) error {
		schedule.Status = refused
		return nil
	})
}

func (s *Server) SetScheduleEnabled(ctx context.Context, request *houlev1.SetScheduleEnabledRequest) (*houlev1.Schedule, error) {
	return s.change(ctx, request, 0, func(schedule *draft) error {
		if err := checkApproved(schedule.Name, schedule.Status); err != nil {
			return err
		}
		if schedule.Status = suspended; request.Enabled {
			schedule.Status = active
		}
		return nil
	})
}

func (s *Server) review(ctx context.Context, request *houlev1.ReviewScheduleRequest, decide func(*draft) error) (*houlev1.Schedule, error) {
	if rpc.Caller(ctx).Agent {
		return nil, rpc.Forbidden("An agent cannot approve or refuse a schedule. Ask a person to: houle schedule approve %s", request.ScheduleId)
	}
	return s.change(ctx, request, request.Revision, decide)
}

// draft is a schedule that is being changed.
type draft struct {
	*houlev1.Schedule
	environment string
}

type scheduleRequest interface {
	GetProjectId() string
	GetScheduleId() string
}

// change edits a schedule under its lock, and works out its next time if that has to move.
func (s *Server) change(ctx context.Context, request scheduleRequest, revision int32, edit func(*draft) error) (*houlev1.Schedule, error) {
	var row store.Schedule
	name := request.GetScheduleId()
	defer s.Clock.Changed.Ring()
	defer s.Clock.Touch(request.GetProjectId())
	err := pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) (err error) {
		if row, err = store.New(tx).ScheduleLock(ctx, request.GetProjectId(), name); err != nil {
			return err
		}
		if revision != 0 && revision != row.Revision {
			return rpc.Raced("%s has changed schedule %q since revision %d. Read it again, then repeat this.", row.UpdatedBy, row.Name, revision)
		}
		before, err := row.Message()
		if err != nil {
			return err
		}
		schedule := &draft{proto.CloneOf(before), row.EnvironmentID}
		if err := edit(schedule); err != nil {
			return err
		}
		rule, err := timing.Parse(schedule.Timing)
		if err != nil {
			return err
		}
		if schedule.Status != active {
			row.NextRunAt = nil
		} else if row.NextRunAt == nil || !proto.Equal(before.Timing, schedule.Timing) {
			row.NextRunAt = new(rule.Next(time.Now(), time.Now()))
		}
		name = schedule.Name
		row, err = store.New(tx).ScheduleUpdate(ctx, store.ScheduleUpdateParams{
			ID: row.ID, Name: name, Status: schedule.Status, Timing: encode(schedule.Timing), Action: encode(schedule.Action),
			EnvironmentID: schedule.environment, NextRunAt: row.NextRunAt, UpdatedBy: rpc.Caller(ctx).Name,
		})
		return err
	})
	return reply(name, row, err)
}

func checkApproved(name string, status houlev1.ScheduleStatus) error {
	if status == pending || status == refused {
		return rpc.Refused("Schedule %q is %s, so it does not fire. A person can start it with `houle schedule approve`.", name, houlev1.Word(status))
	}
	return nil
}

// checkAction refuses what could never fire, and names a plan by its id.
func (s *Server) checkAction(ctx context.Context, projectID string, action *houlev1.ScheduledAction) error {
	if action.Directory = path.Clean(action.Directory); action.Directory == "." {
		action.Directory = ""
	}
	switch {
	case strings.TrimSpace(action.GetPlanId()+action.GetPrompt()+action.GetCommand()) == "":
		return rpc.Invalid("Say what the schedule does: run a plan, give an agent a prompt, or run a command.")
	case action.Directory != "" && !filepath.IsLocal(action.Directory):
		return rpc.Invalid("The directory %q leads outside the project. Write it from the top of the repository.", action.Directory)
	case action.Options.GetUntil() != nil:
		return rpc.Invalid("A schedule cannot have a fixed time to stop at, which its second firing would be past. Use a time-out or a budget.")
	case action.GetPlanId() == "":
		_, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: projectID})
		return err
	case action.Directory != "":
		return rpc.Invalid("A plan runs from the top of the repository. Leave the directory out.")
	}
	plan, err := s.Planner.GetPlan(ctx, &houlev1.GetPlanRequest{ProjectId: projectID, PlanId: action.GetPlanId()})
	action.Kind = &houlev1.ScheduledAction_PlanId{PlanId: plan.GetId()}
	return err
}

// approve passes a person's approval on to the action's plan, and keeps their environment, whose id it returns.
func (s *Server) approve(ctx context.Context, projectID string, action *houlev1.ScheduledAction, variables map[string]string) (string, error) {
	if action.GetPlanId() != "" {
		if _, err := s.Planner.ApprovePlan(ctx, &houlev1.ApprovePlanRequest{ProjectId: projectID, PlanId: action.GetPlanId()}); err != nil {
			return "", err
		}
	}
	environment, err := s.Sessions.CreateEnvironment(ctx, &houlev1.CreateEnvironmentRequest{ProjectId: projectID, Variables: variables})
	return environment.GetId(), err
}
