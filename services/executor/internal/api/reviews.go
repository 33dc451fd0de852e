package api

import (
	"context"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Reviews is the ReviewService.
type Reviews struct {
	houlev1.UnimplementedReviewServiceServer
	*Server
}

func (s *Reviews) GetReview(ctx context.Context, request *houlev1.GetRunRequest) (*houlev1.Review, error) {
	view, err := s.view(ctx, request)
	if err != nil {
		return nil, err
	}
	return s.Review(ctx, view)
}

func (s *Reviews) OpenPullRequest(ctx context.Context, request *houlev1.OpenPullRequestRequest) (*houlev1.PullRequest, error) {
	view, err := s.view(ctx, request)
	if err != nil {
		return nil, err
	}
	if view.Published != view.Tip || view.Active() {
		return nil, rpc.Refused("Run %s is still at work. Wait for it with `houle runs watch`, or pause it.", view.Id)
	}
	if err := s.RefuseIfAhead(ctx, view); err != nil {
		return nil, err
	}
	return s.Propose(ctx, view, trustedShell(ctx, request.Environment, view.Shell))
}

// trustedShell returns a caller's variables if programs may run unconfined under them, and otherwise otherwise.
func trustedShell(ctx context.Context, variables, otherwise map[string]string) map[string]string {
	if caller := rpc.Caller(ctx); len(variables) > 0 && caller.Role == houlev1.Role_ROLE_ADMIN && !caller.Agent {
		return variables
	}
	return otherwise
}
