package accounts

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/houle-dev/houle/gateway/internal/store"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Identity is someone whom an identity provider vouches for.
type Identity struct {
	Subject string
	// Email is empty unless the provider has verified it.
	Email string
}

// Recognise returns the user that an identity is: the one that it was before, else the one with its address, else,
// if that address is in one of domains, a new one with no role.
func (a *Accounts) Recognise(ctx context.Context, who Identity, domains []string) (*houlev1.User, error) {
	row, err := a.Store.UserOfSubject(ctx, who.Subject)
	if errors.Is(err, pgx.ErrNoRows) {
		row, err = a.Store.UserAdopt(ctx, who.Subject, who.Email)
	}
	domain := strings.ToLower(who.Email[strings.LastIndex(who.Email, "@")+1:])
	if errors.Is(err, pgx.ErrNoRows) && strings.Contains(who.Email, "@") && slices.Contains(domains, domain) {
		row, err = a.Store.UserCreate(ctx, store.UserCreateParams{ID: ids.New("user"), Name: who.Email, Email: who.Email, Subject: &who.Subject})
	}
	switch {
	case errors.Is(err, pgx.ErrNoRows) && who.Email == "":
		return nil, rpc.Forbidden("Your identity provider gave no verified e-mail address, which a first sign-in needs.")
	case errors.Is(err, pgx.ErrNoRows):
		return nil, rpc.Forbidden("No user is waiting for %s. Ask a server admin to add one: houle user add NAME --email %[1]s", who.Email)
	case err == nil && row.Disabled:
		return nil, rpc.Forbidden("The user %s is disabled. Ask a server admin.", row.Name)
	}
	return userMessage(row, err)
}
