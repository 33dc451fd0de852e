package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// MoveProject gives a project another path. Any command in a repository that has moved registers it anew, so a project
// that is there and has never had a plan takes the old path in exchange.
func (s *Store) MoveProject(ctx context.Context, id, path string) (moved Project, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		queries := s.WithTx(tx)
		before, err := queries.ProjectLock(ctx, id)
		if err != nil {
			return err
		}
		displaced, err := queries.ProjectMakeWay(ctx, path, id)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		if moved, err = queries.ProjectMove(ctx, path, id); err == nil && displaced != "" {
			_, err = queries.ProjectMove(ctx, before.Path, displaced)
		}
		return err
	})
	return moved, err
}
