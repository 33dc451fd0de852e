package hub

import (
	"context"
)

// Keep names a commit, so that workers can fetch it.
func (h Hub) Keep(ctx context.Context, name, commit string) error {
	_, err := h.Run(ctx, "update-ref", "refs/houle/"+name, commit)
	return err
}

// Kept returns the commit that has a name, or "".
func (h Hub) Kept(ctx context.Context, name string) (string, error) {
	return h.Run(ctx, "for-each-ref", "--format=%(objectname)", "refs/houle/"+name)
}

// PlanTip returns the commit that a plan's branch is at, or "".
func (h Hub) PlanTip(ctx context.Context, planID string) (string, error) {
	return h.Kept(ctx, "plans/"+planID)
}

// MovePlan moves a plan's branch, only if it is still at from.
func (h Hub) MovePlan(ctx context.Context, planID, from, to string) error {
	_, err := h.Run(ctx, "update-ref", "refs/houle/plans/"+planID, to, from)
	return err
}
