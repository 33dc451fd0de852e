package control

import (
	"context"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

func (c *Control) RefreshLogin(ctx context.Context, request *houlev1.RefreshLoginRequest) (*houlev1.RefreshLoginResponse, error) {
	job, err := c.db.JobByToken(ctx, hash(request.Lease.Token))
	if err != nil {
		return nil, rpc.OrNotFound(err, "Job %s is no longer this worker's.", request.Lease.JobId)
	}
	spec, err := c.unseal(job.ID, job.Spec)
	if err != nil {
		return nil, err
	}
	return &houlev1.RefreshLoginResponse{}, c.roster.Refresh(ctx, store.Decode[houlev1.JobSpec](spec).EnvironmentId, request)
}

// ownEnvironment returns an earlier environment if it is the caller's, since it also says whose account pays.
func (c *Control) ownEnvironment(ctx context.Context, id string) string {
	if userID, err := c.db.EnvironmentUser(ctx, id); err != nil || userID != rpc.Caller(ctx).UserId {
		return ""
	}
	return id
}
