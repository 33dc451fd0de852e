package roster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

func accountMessage(row store.Account) *houlev1.Account {
	return &houlev1.Account{Profile: row.Profile, Kind: houlev1.AccountKind(row.Kind), UpdatedAt: timestamppb.New(row.UpdatedAt)}
}

func accountName(userID, profile string) string { return "account " + userID + " " + profile }

func (r *Roster) ListAccounts(ctx context.Context, _ *houlev1.ListAccountsRequest) (*houlev1.ListAccountsResponse, error) {
	rows, err := r.DB.AccountsOf(ctx, rpc.Caller(ctx).UserId)
	reply := &houlev1.ListAccountsResponse{}
	for _, row := range rows {
		reply.Accounts = append(reply.Accounts, accountMessage(row))
	}
	return reply, err
}

func (r *Roster) PutAccount(ctx context.Context, account *houlev1.Account) (*houlev1.Account, error) {
	all, err := r.profiles(ctx)
	profile := all.find(account.Profile)
	if err != nil || profile == nil {
		return nil, cmp.Or(err, noProfile(account.Profile))
	}
	if err := suits(account, profile); err != nil {
		return nil, err
	}
	return r.storeAccount(ctx, rpc.Caller(ctx).UserId, account)
}

func (r *Roster) storeAccount(ctx context.Context, userID string, account *houlev1.Account) (*houlev1.Account, error) {
	row, err := r.DB.AccountPut(ctx, store.AccountPutParams{
		UserID: userID, Profile: account.Profile, Kind: int32(account.Kind), Secret: r.Vault.Seal(accountName(userID, account.Profile), []byte(account.Secret)),
	})
	return accountMessage(row), err
}

func suits(account *houlev1.Account, profile *houlev1.Profile) error {
	switch driver := adapters.Of(profile.Adapter); {
	case profile.Adapter == houlev1.Adapter_ADAPTER_COMMAND || profile.ModelFile != "":
		return rpc.Invalid("The profile %s takes no account.", profile.Name)
	case account.Kind == houlev1.AccountKind_ACCOUNT_KIND_KEY:
	case profile.Endpoint != "": // which must never be sent a login
		return rpc.Invalid("The profile %s calls %s, so it takes only a key of that endpoint's.", profile.Name, profile.Endpoint)
	case account.Kind == houlev1.AccountKind_ACCOUNT_KIND_TOKEN && driver.TokenVariable == "", driver.Login == nil:
		return rpc.Invalid("%s takes no %s. Give it a key.", driver.Title, houlev1.Word(account.Kind))
	case account.Kind == houlev1.AccountKind_ACCOUNT_KIND_LOGIN && !json.Valid([]byte(account.Secret)):
		return rpc.Invalid("That is not a login file: %s keeps its own in JSON.", driver.Title)
	}
	return nil
}

func (r *Roster) DeleteAccount(ctx context.Context, request *houlev1.DeleteAccountRequest) (*houlev1.Account, error) {
	row, err := r.DB.AccountDelete(ctx, rpc.Caller(ctx).UserId, request.Profile)
	return accountMessage(row), rpc.OrNotFound(err, "You have no account for %q. `houle account list` shows yours.", request.Profile)
}

// Pay gives a member the account of whoever an environment is from, if they have one for its profile.
func (r *Roster) Pay(ctx context.Context, member *Member, environmentID string) error {
	if environmentID == "" {
		return nil
	}
	payer, account, err := r.account(ctx, environmentID, member.Profile.Name)
	if err != nil || account == nil {
		return err
	}
	member.Payer, member.Account, member.Key = payer, account, ""
	return suits(account, member.Profile) // which may have changed since
}

func (r *Roster) account(ctx context.Context, environmentID, profile string) (userID string, account *houlev1.Account, err error) {
	row, err := r.DB.AccountOfEnvironment(ctx, environmentID, profile)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil, nil
	} else if err != nil {
		return "", nil, err
	}
	secret, err := r.Vault.Unseal(accountName(row.UserID, profile), row.Secret)
	if err != nil {
		return "", nil, rpc.Refused("Your account for %s was stored under another key of the server's. Store it again with `houle account set`.", profile)
	}
	account = accountMessage(row)
	account.Secret = string(secret)
	return row.UserID, account, nil
}

// Refresh keeps a login that a session has renewed, unless its user has stored another meanwhile.
func (r *Roster) Refresh(ctx context.Context, environmentID string, request *houlev1.RefreshLoginRequest) error {
	payer, account, err := r.account(ctx, environmentID, request.Profile)
	if err != nil || account == nil || account.Secret != request.Before {
		return err
	}
	account.Secret = request.After
	_, err = r.storeAccount(ctx, payer, account)
	return err
}
