package store

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/ids"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

// load returns the plan of a row that cannot change meanwhile.
func (s *Store) load(ctx context.Context, queries *Queries, row Plan) (*version, error) {
	if found := s.recent.find(row); found != nil {
		return found, nil
	}
	rows, err := queries.TaskList(ctx, row.ID)
	if err != nil {
		return nil, err
	}
	tasks, positions := make([]*houlev1.Task, len(rows)), make([]int32, len(rows))
	for i, stored := range rows {
		tasks[i], positions[i] = &houlev1.Task{}, stored.Position
		if err := proto.Unmarshal(stored.Task, tasks[i]); err != nil {
			return nil, err
		}
	}
	loaded := &version{plan.Trusted(row.Message(), tasks), row.Version, positions}
	s.recent.add(loaded)
	return loaded, nil
}

// save writes what differs between two versions of a plan.
func (s *Store) save(ctx context.Context, tx *events.Tx, before *version, draft *plan.Plan) (err error) {
	head := draft.Head
	head.TaskCount, head.FinishedCount = int32(len(draft.Tasks)), int32(draft.Finished())
	after := &version{id: ids.New("version"), positions: make([]int32, len(draft.Tasks))}
	times, err := New(tx).PlanSave(ctx, PlanSaveParams{
		ID: head.Id, ProjectID: head.ProjectId, Number: head.Number, Title: head.Title, Goal: head.Goal,
		Priority: head.Priority, Constraints: head.Constraints, Labels: head.Labels, Status: head.Status,
		Approved: head.Approved, RunID: head.RunId, Source: head.Source, CopyOf: head.CopyOf, TaskCount: head.TaskCount,
		FinishedCount: head.FinishedCount, Revision: head.Revision, Version: after.id, CreatedBy: head.CreatedBy,
		Answers: head.Answers,
	})
	if err != nil {
		return err
	}
	head.CreatedAt, head.UpdatedAt = timestamppb.New(times.CreatedAt), timestamppb.New(times.UpdatedAt)

	changed := TaskSaveParams{PlanID: head.Id}
	position, remaining := int32(0), 0
	for place, task := range draft.Tasks {
		position++
		was, same := before.Shares(task, place)
		if was >= 0 { // it keeps its position if the order allows, so that a removal rewrites no row
			remaining++
			position = max(position, before.positions[was])
			same = same && position == before.positions[was]
		}
		if after.positions[place] = position; !same {
			encoded, err := proto.Marshal(task)
			if err != nil {
				return err
			}
			changed.Keys, changed.Positions, changed.Tasks = append(changed.Keys, task.Key), append(changed.Positions, position), append(changed.Tasks, encoded)
		}
	}
	if len(changed.Keys) > 0 {
		err = New(tx).TaskSave(ctx, changed)
	}
	if err == nil && remaining < len(before.Tasks) {
		err = New(tx).TaskDelete(ctx, head.Id, removed(before.Plan, draft))
	}
	after.Plan = draft
	s.recent.add(after)
	return err
}

func removed(before, after *plan.Plan) (keys []string) {
	for _, task := range before.Tasks {
		if _, found := after.Place(task.Key); !found {
			keys = append(keys, task.Key)
		}
	}
	return keys
}

// Message returns the plan without its tasks.
func (row Plan) Message() *houlev1.Plan {
	return &houlev1.Plan{
		Id: row.ID, ProjectId: row.ProjectID, Number: row.Number, Title: row.Title, Goal: row.Goal, Priority: row.Priority,
		Constraints: row.Constraints, Labels: row.Labels, Status: row.Status, Approved: row.Approved, RunId: row.RunID,
		Source: row.Source, CopyOf: row.CopyOf, TaskCount: row.TaskCount, FinishedCount: row.FinishedCount,
		Revision: row.Revision, CreatedBy: row.CreatedBy, Answers: row.Answers,
		CreatedAt: timestamppb.New(row.CreatedAt), UpdatedAt: timestamppb.New(row.UpdatedAt),
	}
}

// Message returns the project.
func (row Project) Message() (*houlev1.Project, error) {
	project := &houlev1.Project{
		Id: row.ID, Name: row.Name, Path: row.Path, Settings: &houlev1.ProjectSettings{}, Revision: row.Revision,
		CreatedAt: timestamppb.New(row.CreatedAt),
	}
	return project, proto.Unmarshal(row.Settings, project.Settings)
}
