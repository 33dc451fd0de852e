package accounts

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Preferences returns the caller's.
func (a *Accounts) Preferences(ctx context.Context) (*houlev1.Preferences, error) {
	user, err := a.findOwn(ctx, "me")
	if err != nil {
		return nil, err
	}
	preferences := &houlev1.Preferences{}
	return preferences, proto.Unmarshal(user.Preferences, preferences)
}

// SetPreferences replaces the caller's.
func (a *Accounts) SetPreferences(ctx context.Context, preferences *houlev1.Preferences) error {
	encoded, err := proto.Marshal(preferences)
	if err != nil {
		return err
	}
	return a.Store.UserSetPreferences(ctx, encoded, rpc.Caller(ctx).UserId)
}
