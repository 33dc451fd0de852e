// Package store keeps projects and plans in Postgres.
package store

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

// Migrations holds the schema.
//
//go:embed migrations
var Migrations embed.FS

// Store reads and changes plans whole. Changes to one plan take turns under its row's lock, and write only the
// tasks that differ. A read costs one row while the copy in memory is current.
type Store struct {
	*Queries
	pool   *pgxpool.Pool
	outbox *events.Outbox
	recent *recent
}

// Open returns the store of pool's schema.
func Open(pool *pgxpool.Pool, outbox *events.Outbox) *Store {
	return &Store{New(pool), pool, outbox, newRecent()}
}

// Get returns a plan by its id or number.
func (s *Store) Get(ctx context.Context, projectID, name string) (*plan.Plan, error) {
	row, err := s.PlanGet(ctx, projectID, name, number(name))
	if err != nil {
		return nil, orNoPlan(err, name)
	}
	found := s.recent.find(row)
	if found == nil {
		err = pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) (err error) {
			if row, err = New(tx).PlanGet(ctx, projectID, row.ID, 0); err == nil {
				found, err = s.load(ctx, New(tx), row)
			}
			return err
		})
	}
	if err != nil {
		return nil, orNoPlan(err, name)
	}
	return found.Plan, nil
}

// Edit applies change to a draft of a plan, and stores and announces the result unless change fails.
func (s *Store) Edit(ctx context.Context, projectID, name string, change func(*plan.Plan) error) (*plan.Plan, error) {
	return s.locked(ctx, projectID, name, func(tx *events.Tx, before *version, draft *plan.Plan) error {
		if err := change(draft); err != nil {
			return err
		}
		return s.revise(ctx, tx, before, draft)
	})
}

// Approve records a person's approval of a revision, which stays the plan's revision.
func (s *Store) Approve(ctx context.Context, request *houlev1.ApprovePlanRequest) (*plan.Plan, error) {
	return s.locked(ctx, request.ProjectId, request.PlanId, func(tx *events.Tx, before *version, draft *plan.Plan) error {
		if err := draft.Approve(request.Revision); err != nil || before.Head.Approved {
			return err
		}
		return errors.Join(s.save(ctx, tx, before, draft), announce(ctx, tx, draft))
	})
}

// Record stores a run's progress, which is no edit.
func (s *Store) Record(ctx context.Context, request *houlev1.RecordProgressRequest) error {
	defer s.outbox.Bus.Touch(request.ProjectId, houlev1.Topic_TOPIC_PLAN, request.PlanId)
	_, err := s.locked(ctx, request.ProjectId, request.PlanId, func(tx *events.Tx, before *version, draft *plan.Plan) error {
		if draft.Record(request); unchanged(before.Plan, draft) {
			return nil
		}
		return s.save(ctx, tx, before, draft)
	})
	return err
}

// Delete removes a plan if check allows it.
func (s *Store) Delete(ctx context.Context, projectID, name string, check func(*plan.Plan) error) error {
	_, err := s.locked(ctx, projectID, name, func(tx *events.Tx, _ *version, draft *plan.Plan) error {
		if err := check(draft); err != nil {
			return err
		}
		return errors.Join(New(tx).PlanDelete(ctx, draft.Head.Id), announce(ctx, tx, draft))
	})
	return err
}

// Create stores a new plan, and gives it its id and number.
func (s *Store) Create(ctx context.Context, created *plan.Plan) error {
	return s.outbox.Transact(ctx, func(tx *events.Tx) error { return s.create(ctx, tx, created) })
}

// Import stores a file's plan, or updates the plan that came from the same source.
func (s *Store) Import(ctx context.Context, file *plan.Plan) (result *plan.Plan, err error) {
	result = file
	err = s.outbox.Transact(ctx, func(tx *events.Tx) error {
		// Two first imports of one file have no plan to lock, so they take turns on the project.
		if _, err := New(tx).ProjectLock(ctx, file.Head.ProjectId); err != nil {
			return OrNoProject(err, file.Head.ProjectId)
		}
		row, err := New(tx).PlanLockBySource(ctx, file.Head.ProjectId, file.Head.Source)
		if errors.Is(err, pgx.ErrNoRows) {
			return s.create(ctx, tx, file)
		} else if err != nil {
			return err
		}
		before, err := s.load(ctx, New(tx), row)
		if err != nil {
			return err
		}
		draft := before.Draft()
		if before.ReplacedBy(file) {
			draft.Head.Source = ""
			file.Notices = append(file.Notices, "The file now holds another plan than #"+strconv.Itoa(int(row.Number))+", so it is a new one and starts afresh.")
			return errors.Join(s.revise(ctx, tx, before, draft), s.create(ctx, tx, file))
		}
		result, draft.Notices = draft, file.Notices
		if err := draft.Reimport(file); err != nil {
			return err
		}
		return s.revise(ctx, tx, before, draft)
	})
	return result, err
}

func (s *Store) locked(ctx context.Context, projectID, name string, change func(tx *events.Tx, before *version, draft *plan.Plan) error) (draft *plan.Plan, err error) {
	err = s.outbox.Transact(ctx, func(tx *events.Tx) error {
		row, err := New(tx).PlanLock(ctx, projectID, name, number(name))
		if err != nil {
			return orNoPlan(err, name)
		}
		before, err := s.load(ctx, New(tx), row)
		if err != nil {
			return err
		}
		draft = before.Draft()
		return change(tx, before, draft)
	})
	return draft, err
}

func (s *Store) create(ctx context.Context, tx *events.Tx, created *plan.Plan) (err error) {
	head := created.Head
	head.Id, head.CreatedBy = ids.New("plan"), rpc.Caller(ctx).Name
	if head.Number, err = New(tx).ProjectNextPlanNumber(ctx, head.ProjectId); err != nil {
		return OrNoProject(err, head.ProjectId)
	}
	return s.revise(ctx, tx, &version{Plan: plan.Trusted(&houlev1.Plan{}, nil)}, created)
}

func (s *Store) revise(ctx context.Context, tx *events.Tx, before *version, draft *plan.Plan) error {
	if unchanged(before.Plan, draft) {
		return nil
	}
	draft.Settle(before.Plan)
	if err := s.save(ctx, tx, before, draft); err != nil {
		return err
	}
	return announce(ctx, tx, draft)
}

func unchanged(before, after *plan.Plan) bool {
	return slices.Equal(before.Tasks, after.Tasks) && proto.Equal(before.Head, after.Head)
}

func announce(ctx context.Context, tx *events.Tx, edited *plan.Plan) error {
	return tx.Emit(ctx, &houlev1.Event{
		ProjectId: edited.Head.ProjectId,
		Kind:      &houlev1.Event_PlanEdited{PlanEdited: &houlev1.PlanEdited{PlanId: edited.Head.Id}},
	})
}

// number reads "12" or "#12", and gives 0, which no plan has, for anything else.
func number(name string) int32 {
	n, _ := strconv.ParseInt(strings.TrimPrefix(name, "#"), 10, 32)
	return int32(n)
}

func orNoPlan(err error, name string) error {
	return rpc.OrNotFound(err, "This project has no plan %q. `houle plan list` shows those that it has.", text.Head(name, 100))
}

// OrNoProject turns "no rows" into the error for a project that does not exist.
func OrNoProject(err error, id string) error {
	return rpc.OrNotFound(err, "There is no project %q. Any houle command in a repository registers it.", text.Head(id, 100))
}
