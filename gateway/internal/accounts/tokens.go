package accounts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/gateway/internal/store"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	// TokenLife is how long a token works unless its maker says otherwise.
	TokenLife = 90 * 24 * time.Hour
	codeLife  = 10 * time.Minute
	userKind  = "user"
)

// A token is too random to guess, so a quick hash with no salt is enough.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func tokenMessage(row store.Token) *houlev1.ApiToken {
	token := &houlev1.ApiToken{Id: row.ID, Name: row.Name, CreatedAt: timestamppb.New(row.CreatedAt), ExpiresAt: timestamppb.New(row.ExpiresAt)}
	if row.UsedAt != nil {
		token.UsedAt = timestamppb.New(*row.UsedAt)
	}
	return token
}

// Holder returns the user whose token this is, with their roles as they stand, or nil if it is nobody's.
func (a *Accounts) Holder(ctx context.Context, token string) (*houlev1.Caller, error) {
	if rpc.SameToken(token, a.OwnerToken) { // it needs no database, so that it works when nothing else does
		return &houlev1.Caller{Name: a.OwnerName, Role: houlev1.Role_ROLE_ADMIN, UserId: houlev1.OwnerID}, nil
	}
	if !strings.HasPrefix(token, "houle_"+userKind+"_") {
		return nil, nil
	}
	row, err := a.Store.TokenHolder(ctx, hash(token))
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if row.Unnoted {
		_ = a.Store.TokenNoteUse(ctx, hash(token)) // a full disk must not lock everyone out
	}
	caller := &houlev1.Caller{Name: row.User.Name, UserId: row.User.ID, GitName: row.User.GitName, GitEmail: row.User.GitEmail}
	if row.User.ID == houlev1.OwnerID {
		caller.Name = a.OwnerName
	}
	if row.User.ServerAdmin {
		caller.Role = houlev1.Role_ROLE_ADMIN
	}
	return caller, json.Unmarshal(row.Projects, &caller.Projects)
}

func (a *Accounts) issue(ctx context.Context, userID, name string, life time.Duration) (*houlev1.ApiToken, error) {
	secret := ids.Secret(userKind)
	row, err := a.Store.TokenCreate(ctx, store.TokenCreateParams{ID: ids.New("token"), UserID: userID, Name: name, Hash: hash(secret), Seconds: life.Seconds()})
	token := tokenMessage(row)
	token.Token = secret
	return token, err
}

// NewCode returns a code that Redeem trades for a token, once and within minutes, if it is given the same proof.
func (a *Accounts) NewCode(ctx context.Context, userID, proof string) (code string, expires time.Time, err error) {
	code = ids.Secret("code")
	row, err := a.Store.TokenCreate(ctx, store.TokenCreateParams{ID: ids.New("code"), UserID: userID, Hash: hash(code + proof), Code: true, Seconds: codeLife.Seconds()})
	return code, row.ExpiresAt, err
}

// Redeem spends a code.
func (a *Accounts) Redeem(ctx context.Context, code, proof, name string, life time.Duration) (*houlev1.ApiToken, error) {
	spent, err := a.Store.TokenSpend(ctx, hash(code+proof), true)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, rpc.Unauthenticated("This link has been used, or has expired. `houle ui` opens a new one.")
	} else if err != nil {
		return nil, err
	}
	return a.issue(ctx, spent.UserID, name, life)
}

// SignOut ends a token, if it is a user's.
func (a *Accounts) SignOut(ctx context.Context, token string) error {
	if _, err := a.Store.TokenSpend(ctx, hash(token), false); !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	return nil
}

func (a *Accounts) CreateToken(ctx context.Context, request *houlev1.CreateTokenRequest) (*houlev1.ApiToken, error) {
	user, err := a.findOwn(ctx, request.User)
	if err != nil {
		return nil, err
	}
	return a.issue(ctx, user.ID, request.Name, cmp.Or(request.Lifetime.AsDuration(), TokenLife))
}

func (a *Accounts) ListTokens(ctx context.Context, request *houlev1.ListTokensRequest) (*houlev1.ListTokensResponse, error) {
	user, err := a.findOwn(ctx, request.User)
	if err != nil {
		return nil, err
	}
	rows, err := a.Store.TokenList(ctx, user.ID)
	reply := &houlev1.ListTokensResponse{}
	for _, row := range rows {
		reply.Tokens = append(reply.Tokens, tokenMessage(row))
	}
	return reply, err
}

func (a *Accounts) RevokeToken(ctx context.Context, request *houlev1.RevokeTokenRequest) (*houlev1.ApiToken, error) {
	user, err := a.findOwn(ctx, request.User)
	if err != nil {
		return nil, err
	}
	row, err := a.Store.TokenRevoke(ctx, user.ID, request.TokenId)
	return tokenMessage(row), rpc.OrNotFound(err, "%s has no token %q. `houle token list` shows their ids.", user.Name, request.TokenId)
}
