// Package accounts answers the AccessService, and says whose a token is.
package accounts

import (
	"context"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/gateway/internal/store"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Accounts are the server's users.
type Accounts struct {
	houlev1.UnimplementedAccessServiceServer
	Store   *store.Queries
	Planner houlev1.PlannerServiceClient
	// OwnerName is what the owner is called in what they write, and OwnerToken signs them in.
	OwnerName, OwnerToken string
}

func userMessage(row store.User, err error) (*houlev1.User, error) {
	switch {
	case postgres.Violates(err, "users_name"):
		return nil, rpc.Refused("There is already a user of that name. `houle user list` shows them all.")
	case postgres.Violates(err, "users_email"):
		return nil, rpc.Refused("Another user has that e-mail address. `houle user list` shows them all.")
	case postgres.Violates(err, "owner_stays"):
		return nil, rpc.Refused("The owner is always a server admin, so that nobody can lock everyone out.")
	case err != nil:
		return nil, err
	}
	return &houlev1.User{
		Id: row.ID, Name: row.Name, Email: row.Email, ServerAdmin: row.ServerAdmin, Disabled: row.Disabled,
		GitName: row.GitName, GitEmail: row.GitEmail, CreatedAt: timestamppb.New(row.CreatedAt),
	}, nil
}

func (a *Accounts) find(ctx context.Context, name string) (store.User, error) {
	if name == "me" {
		name = rpc.Caller(ctx).UserId
	}
	user, err := a.Store.UserGet(ctx, name)
	return user, rpc.OrNotFound(err, "There is no user %q. A server admin adds one with `houle user add`.", name)
}

// findOwn returns a user whose account the caller may manage. Others are not even told whether it exists.
func (a *Accounts) findOwn(ctx context.Context, name string) (store.User, error) {
	caller := rpc.Caller(ctx)
	if !caller.IsServerAdmin() && name != "me" && name != caller.UserId && !strings.EqualFold(name, caller.Name) {
		return store.User{}, rpc.Forbidden("Only a server admin may manage another user's account.")
	}
	return a.find(ctx, name)
}

func (a *Accounts) CreateUser(ctx context.Context, request *houlev1.CreateUserRequest) (*houlev1.User, error) {
	// Each of these would be taken for someone else.
	if name := strings.ToLower(request.Name); name == "me" || name == "houle" || strings.HasPrefix(name, "user_") || strings.EqualFold(name, a.OwnerName) {
		return nil, rpc.Invalid("The name %q is reserved: choose another.", request.Name)
	}
	return userMessage(a.Store.UserCreate(ctx, store.UserCreateParams{ID: ids.New("user"), Name: request.Name, Email: request.Email, ServerAdmin: request.ServerAdmin}))
}

func (a *Accounts) GetUser(ctx context.Context, request *houlev1.GetUserRequest) (*houlev1.User, error) {
	return userMessage(a.findOwn(ctx, request.User))
}

func (a *Accounts) ListUsers(ctx context.Context, request *houlev1.ListUsersRequest) (*houlev1.ListUsersResponse, error) {
	size, reply := rpc.PageSize(request.PageSize), &houlev1.ListUsersResponse{}
	rows, err := a.Store.UserList(ctx, request.PageToken, size+1)
	rows, reply.NextPageToken = rpc.OnePage(rows, size, func(row store.User) string { return row.Name })
	for _, row := range rows {
		user, _ := userMessage(row, nil)
		reply.Users = append(reply.Users, user)
	}
	return reply, err
}

func (a *Accounts) UpdateUser(ctx context.Context, request *houlev1.UpdateUserRequest) (*houlev1.User, error) {
	user, err := a.findOwn(ctx, request.User)
	if err != nil {
		return nil, err
	}
	return userMessage(a.Store.UserUpdate(ctx, store.UserUpdateParams{
		ID: user.ID, Email: request.Email, ServerAdmin: request.ServerAdmin, Disabled: request.Disabled, GitName: request.GitName, GitEmail: request.GitEmail,
	}))
}
