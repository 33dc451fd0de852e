package gateway

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/gateway/internal/accounts"
	"github.com/houle-dev/houle/gateway/internal/inbox"
	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// ownService is the GatewayService.
type ownService struct {
	houlev1.UnimplementedGatewayServiceServer
	accounts *accounts.Accounts
	services router
	bus      *events.Bus
}

func (ownService) GetCaller(ctx context.Context, _ *houlev1.GetCallerRequest) (*houlev1.Caller, error) {
	return rpc.Caller(ctx), nil
}

func (s ownService) CreateSignInLink(ctx context.Context, request *houlev1.CreateSignInLinkRequest) (*houlev1.SignInLink, error) {
	code, expires, err := s.accounts.NewCode(ctx, rpc.Caller(ctx).UserId, "")
	// A fragment reaches no log and no link preview.
	return &houlev1.SignInLink{Url: cmp.Or(request.Path, "/") + "#code=" + code, ExpiresAt: timestamppb.New(expires)}, err
}

func (s ownService) GetPreferences(ctx context.Context, _ *houlev1.GetPreferencesRequest) (*houlev1.Preferences, error) {
	return s.accounts.Preferences(ctx)
}

func (s ownService) SetPreferences(ctx context.Context, preferences *houlev1.Preferences) (*houlev1.Preferences, error) {
	return preferences, s.accounts.SetPreferences(ctx, preferences)
}

func (s ownService) ListInbox(ctx context.Context, request *houlev1.ListInboxRequest) (*houlev1.ListInboxResponse, error) {
	return inbox.List(ctx, s.services, request.ProjectId)
}

func (s ownService) WatchEvents(request *houlev1.WatchEventsRequest, stream grpc.ServerStreamingServer[houlev1.WatchEventsResponse]) error {
	ctx := stream.Context()
	if request.ProjectId != "" {
		if _, err := houlev1.NewPlannerServiceClient(s.services).GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId}); err != nil {
			return err
		}
	}
	return s.bus.Follow(ctx, request, func(reply *houlev1.WatchEventsResponse) error {
		if project := reply.Event.GetProjectId(); project != "" && rpc.Caller(ctx).RoleIn(project) == houlev1.Role_ROLE_UNSPECIFIED {
			return nil
		}
		// Where the hubs lie is the services' own business.
		if synced := reply.Event.GetProjectSynced(); synced != nil {
			synced.Hub = ""
		} else if landed := reply.Event.GetTaskLanded(); landed != nil {
			landed.Hub = ""
		}
		return stream.Send(reply)
	})
}
