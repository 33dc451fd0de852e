package store

import (
	"context"
	"time"

	"github.com/houle-dev/houle/services/executor/internal/store/db"
)

// Limit is a profile that its provider turns away for now.
type Limit = db.Limit

// Limits returns the limits that were met and not since found lifted, by profile.
func (s *Store) Limits(ctx context.Context) (map[string]Limit, error) {
	rows, err := s.queries.LimitsAll(ctx)
	limits := make(map[string]Limit, len(rows))
	for _, row := range rows {
		limits[row.Profile] = row
	}
	return limits, err
}

// HitLimit pauses a profile until resetsAt or, if that is not in the future, until the next probe.
func (c *Change) HitLimit(profile string, resetsAt time.Time, reason string) {
	c.later = append(c.later, func(ctx context.Context, queries *db.Queries) error {
		return queries.LimitHit(ctx, profile, resetsAt, reason)
	})
}

// LiftLimit forgets a profile's limit once its wait is over.
func (c *Change) LiftLimit(profile string) {
	c.later = append(c.later, func(ctx context.Context, queries *db.Queries) error {
		return queries.LimitLift(ctx, profile)
	})
}
