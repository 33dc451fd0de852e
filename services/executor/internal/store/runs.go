package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store/db"
)

// Create stores a new run.
func (s *Store) Create(ctx context.Context, record *runs.Record, idempotencyKey string) error {
	public, private, err := encodeRun(record)
	if err != nil {
		return err
	}
	defer s.Outbox.Bus.Touch(record.ProjectId, houlev1.Topic_TOPIC_RUN, record.Id)
	return explainSecondRun(record, s.queries.RunInsert(ctx, db.RunInsertParams{
		ID: record.Id, ProjectID: record.ProjectId, PlanID: record.PlanId, Branch: record.Branch,
		State: houlev1.Word(record.State), IdempotencyKey: idempotencyKey, Record: public, Private: private,
	}))
}

func explainSecondRun(record *runs.Record, err error) error {
	if postgres.Violates(err, "one_live_run_per_plan") {
		return rpc.Refused("Plan %s already has a live run. See it with `houle runs list`.", record.PlanId)
	}
	return err
}

func encodeRun(record *runs.Record) (public, private []byte, err error) {
	if public, err = encode(record.Run); err == nil {
		private, err = json.Marshal(record.Private)
	}
	return public, private, err
}

// Load returns a run.
func (s *Store) Load(ctx context.Context, id string) (*runs.Record, error) {
	record, _, err := load(ctx, s.queries, id)
	return record, err
}

func load(ctx context.Context, queries *db.Queries, id string) (*runs.Record, db.RunGetRow, error) {
	row, err := queries.RunGet(ctx, id)
	if err != nil {
		return nil, row, rpc.OrNotFound(err, "There is no run %q. `houle runs list` shows them.", id)
	}
	record := &runs.Record{Run: &houlev1.Run{}}
	record.Attempts, err = decodeAll[houlev1.Attempt](row.Attempts, nil)
	return record, row, errors.Join(err, proto.Unmarshal(row.Record, record.Run), json.Unmarshal(row.Private, &record.Private))
}

// Change is a run as it stands, locked, for a function to edit.
type Change struct {
	*runs.Record
	later []func(context.Context, *db.Queries) error
}

// Change stores what edit does to a run, with the events that it announces, or nothing if edit fails.
func (s *Store) Change(ctx context.Context, id string, edit func(*Change) error) (*runs.Record, error) {
	change := &Change{}
	changed := false
	err := s.Outbox.Transact(ctx, func(tx *events.Tx) (err error) {
		queries := s.queries.WithTx(tx)
		if err := queries.RunLock(ctx, id); err != nil {
			return err
		}
		var stored db.RunGetRow
		if change.Record, stored, err = load(ctx, queries, id); err != nil {
			return err
		}
		was := statesOf(change.Record)
		if err := edit(change); err != nil {
			return err
		}
		if changed, err = save(ctx, queries, change.Record, stored, was); err != nil {
			return explainSecondRun(change.Record, err)
		}
		for _, write := range change.later {
			if err := write(ctx, queries); err != nil {
				return err
			}
		}
		for _, event := range change.Events {
			if err := tx.Emit(ctx, event); err != nil {
				return err
			}
		}
		return nil
	})
	if changed {
		s.Signals.Raise(id)
		s.Outbox.Bus.Touch(change.ProjectId, houlev1.Topic_TOPIC_RUN, id)
	}
	return change.Record, err
}

// statesOf returns the state of a run and of each of its attempts, by id.
func statesOf(record *runs.Record) map[string]string {
	states := map[string]string{record.Id: houlev1.Word(record.State)}
	for _, attempt := range record.Attempts {
		states[attempt.Id] = houlev1.Word(attempt.State)
	}
	return states
}

// save writes the rows that differ from stored, each only if it is still in the state that it was read in.
func save(ctx context.Context, queries *db.Queries, record *runs.Record, stored db.RunGetRow, was map[string]string) (changed bool, err error) {
	public, private, err := encodeRun(record)
	if err == nil && (!bytes.Equal(public, stored.Record) || !bytes.Equal(private, stored.Private)) {
		changed = true
		err = oneRow(queries.RunUpdate(ctx, db.RunUpdateParams{
			ID: record.Id, Was: was[record.Id], State: houlev1.Word(record.State), Ended: record.EndedAt != nil,
			Branch: record.Branch, Record: public, Private: private,
		}))
	}
	for i := 0; i < len(record.Attempts) && err == nil; i++ {
		attempt := record.Attempts[i]
		var encoded []byte
		if encoded, err = encode(attempt); err != nil || i < len(stored.Attempts) && bytes.Equal(encoded, stored.Attempts[i]) {
			continue
		}
		changed = true
		if state := houlev1.Word(attempt.State); i < len(stored.Attempts) {
			err = oneRow(queries.AttemptUpdate(ctx, db.AttemptUpdateParams{ID: attempt.Id, Was: was[attempt.Id], State: state, Record: encoded}))
		} else {
			err = queries.AttemptInsert(ctx, db.AttemptInsertParams{
				ID: attempt.Id, RunID: record.Id, TaskKey: attempt.TaskKey, Number: attempt.Number, State: state, Record: encoded,
			})
		}
	}
	return changed, err
}

func oneRow(rows int64, err error) error {
	if err == nil && rows != 1 {
		return rpc.Raced("The run changed meanwhile. Try again.")
	}
	return err
}

// List returns a page of runs, newest first, and the token of the next.
func (s *Store) List(ctx context.Context, request *houlev1.ListRunsRequest) (records []*runs.Record, next string, err error) {
	before, size := int64(math.MaxInt64), rpc.PageSize(request.PageSize)
	if request.PageToken != "" {
		if before, err = strconv.ParseInt(request.PageToken, 10, 64); err != nil {
			return nil, "", rpc.Invalid("pageToken is not one that this list gave.")
		}
	}
	rows, err := s.queries.RunList(ctx, db.RunListParams{
		ProjectID: request.ProjectId, PlanID: request.PlanId, TaskKey: request.TaskKey, Before: before, Size: size + 1,
	})
	if len(rows) > int(size) {
		rows, next = rows[:size], strconv.FormatInt(rows[size-1].Position, 10)
	}
	records = make([]*runs.Record, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		records[i], err = s.Load(ctx, rows[i].ID)
	}
	return records, next, err
}

// Latest returns a plan's latest run, or nil.
func (s *Store) Latest(ctx context.Context, projectID, planID string) (*runs.Record, error) {
	records, _, err := s.List(ctx, &houlev1.ListRunsRequest{ProjectId: projectID, PlanId: planID, PageSize: 1})
	return runs.Last(records), err
}

// History returns a plan's runs, oldest first.
func (s *Store) History(ctx context.Context, projectID, planID string) ([]*runs.Record, error) {
	records, _, err := s.List(ctx, &houlev1.ListRunsRequest{ProjectId: projectID, PlanId: planID, PageSize: 1000})
	slices.Reverse(records)
	return records, err
}

// StartedWith returns the id of the run that an idempotency key started, or "".
func (s *Store) StartedWith(ctx context.Context, projectID, key string) (string, error) {
	id, err := s.queries.RunByKey(ctx, projectID, key)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	return id, err
}

// Live returns the runs that have not ended, in every project.
func (s *Store) Live(ctx context.Context) ([]db.RunsLiveRow, error) {
	return s.queries.RunsLive(ctx)
}

// BranchesHeld returns the branches of the other plans' live runs, which may not have been published yet.
func (s *Store) BranchesHeld(ctx context.Context, projectID, planID string) ([]string, error) {
	return s.queries.BranchesHeld(ctx, projectID, planID)
}
