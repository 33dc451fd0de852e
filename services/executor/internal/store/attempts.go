package store

import (
	"context"

	"google.golang.org/protobuf/proto"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/store/db"
)

// Begin adds an attempt, with what its session is asked.
func (c *Change) Begin(attempt *houlev1.Attempt, session *houlev1.SessionSpec) {
	c.Attempts = append(c.Attempts, attempt)
	c.later = append(c.later, func(ctx context.Context, queries *db.Queries) error {
		encoded, err := encode(session)
		if err != nil {
			return err
		}
		return queries.BriefInsert(ctx, attempt.Id, encoded)
	})
}

// Session returns what an attempt's session was asked.
func (s *Store) Session(ctx context.Context, attemptID string) (*houlev1.SessionSpec, error) {
	encoded, err := s.queries.BriefGet(ctx, attemptID)
	if err != nil {
		return nil, err
	}
	session := &houlev1.SessionSpec{}
	return session, proto.Unmarshal(encoded, session)
}

// Landed returns the attempt that last landed each task of a plan, in any of its runs.
func (s *Store) Landed(ctx context.Context, planID string) (map[string]*houlev1.Attempt, error) {
	attempts, err := decodeAll[houlev1.Attempt](s.queries.AttemptsLanded(ctx, planID))
	byKey := make(map[string]*houlev1.Attempt, len(attempts))
	for _, attempt := range attempts {
		byKey[attempt.GetTaskKey()] = attempt
	}
	return byKey, err
}

// Recent returns a project's latest attempts.
func (s *Store) Recent(ctx context.Context, projectID string) ([]*houlev1.Attempt, error) {
	return decodeAll[houlev1.Attempt](s.queries.AttemptsRecent(ctx, projectID))
}
