package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/houle-dev/houle/services/executor/internal/store/db"
)

// Drafting is the latest turn of a plan's conversation with an agent.
type Drafting = db.Drafting

// Drafting returns a plan's, which is empty if it has had none.
func (s *Store) Drafting(ctx context.Context, planID string) (Drafting, error) {
	turn, err := s.queries.DraftingGet(ctx, planID)
	if errors.Is(err, pgx.ErrNoRows) {
		return Drafting{}, nil
	}
	return turn, err
}

// KeepDrafting stores a turn in place of the one before.
func (s *Store) KeepDrafting(ctx context.Context, turn Drafting) error {
	return s.queries.DraftingKeep(ctx, db.DraftingKeepParams(turn))
}
