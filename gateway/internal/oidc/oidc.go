// Package oidc signs people in through an OpenID Connect provider, with the authorization code flow and PKCE.
package oidc

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/houle-dev/houle/gateway/internal/accounts"
	"github.com/houle-dev/houle/gateway/internal/audit"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	cookieName   = "houle-oidc"
	callbackPath = "/auth/oidc/callback"
)

// Config names the provider. With no Issuer, nobody signs in this way.
type Config struct {
	Issuer, ClientID, ClientSecret string
	// Domains are those whose people become users at their first sign-in, in lower case.
	Domains []string
}

// SignIn serves the two pages of a sign-in, and the exchange by which the CLI ends one.
type SignIn struct {
	Config
	Accounts *accounts.Accounts
	Audit    audit.Log
}

// attempt is what the browser keeps between leaving for the provider and coming back.
type attempt struct {
	State, Nonce, Verifier string
	// Path is the app's page to end on. For the CLI, Port is where it listens, and Challenge what it must later prove.
	Path, Challenge string
	Port            uint64
}

// Methods tells a client whether there is a provider.
func (s SignIn) Methods(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(map[string]bool{"oidc": s.Issuer != ""})
}

// discover asks anew each time, so that the gateway starts, and recovers, whatever the provider is doing.
func (s SignIn) discover(ctx context.Context, r *http.Request) (*oidc.Provider, *oauth2.Config, error) {
	if s.Issuer == "" {
		return nil, nil, rpc.Refused("This server has no identity provider. Sign in with a token from a server admin.")
	}
	provider, err := oidc.NewProvider(ctx, s.Issuer)
	if err != nil {
		return nil, nil, rpc.Unavailable("The identity provider does not answer as one: %s", text.Head(text.Line(err.Error()), 300))
	}
	own := url.URL{Scheme: "http", Host: r.Host, Path: callbackPath}
	if IsSecure(r) {
		own.Scheme = "https"
	}
	return provider, &oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: own.String(), Scopes: []string{oidc.ScopeOpenID, "email"},
	}, nil
}

// IsSecure says whether the browser's own connection has TLS, to the gateway or to a proxy in front of it.
func IsSecure(r *http.Request) bool {
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
}

func bounded(r *http.Request) context.Context {
	return oidc.ClientContext(r.Context(), &http.Client{Timeout: 15 * time.Second})
}

// Begin sends the browser to the provider.
func (s SignIn) Begin(w http.ResponseWriter, r *http.Request) error {
	_, client, err := s.discover(bounded(r), r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	a := attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Path: query.Get("path"), Challenge: query.Get("challenge")}
	if query.Has("port") {
		if a.Port, err = strconv.ParseUint(query.Get("port"), 10, 16); err != nil || len(a.Challenge) != 43 {
			return rpc.Invalid("This sign-in link is not whole. Run `houle login` again.")
		}
	}
	kept, _ := json.Marshal(a)
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: base64.RawURLEncoding.EncodeToString(kept), Path: callbackPath, MaxAge: 600,
		HttpOnly: true, Secure: IsSecure(r), SameSite: http.SameSiteLaxMode,
	})
	http.Redirect(w, r, client.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), http.StatusFound)
	return nil
}

// End takes the browser back from the provider, and sends it on with a code: to the app, or to the CLI on loopback.
func (s SignIn) End(w http.ResponseWriter, r *http.Request) error {
	var a attempt
	if cookie, err := r.Cookie(cookieName); err == nil {
		kept, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
		_ = json.Unmarshal(kept, &a) // with no state it matches nothing
	}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Path: callbackPath, MaxAge: -1})
	if !rpc.SameToken(r.URL.Query().Get("state"), a.State) {
		return rpc.Unauthenticated("This browser did not start this sign-in, or took over ten minutes. Start again.")
	}
	who, err := s.identify(r, a)
	if err != nil {
		return err
	}
	user, err := s.Accounts.Recognise(r.Context(), who, s.Domains)
	s.Audit.Record(rpc.WithCaller(r.Context(), &houlev1.Caller{Name: cmp.Or(user.GetName(), who.Email), UserId: user.GetId()}), "SignIn", "provider="+s.Issuer, err)
	if err != nil {
		return err
	}
	code, _, err := s.Accounts.NewCode(r.Context(), user.Id, a.Challenge)
	if err != nil {
		return err
	}
	next := fmt.Sprintf("http://127.0.0.1:%d/?code=%s", a.Port, code)
	if a.Port == 0 {
		// Only a page of this server: "//host" would be another's.
		next = cmp.Or(regexp.MustCompile(`^(/[\w.-]+)+$`).FindString(a.Path), "/") + "#code=" + code
	}
	w.Header().Set("Location", next)
	w.WriteHeader(http.StatusFound)
	return nil
}

func (s SignIn) identify(r *http.Request, a attempt) (who accounts.Identity, err error) {
	ctx, query := bounded(r), r.URL.Query()
	refused := func(cause any) error {
		return rpc.Unauthenticated("The identity provider did not sign you in: %s", text.Head(text.Line(fmt.Sprint(cause)), 300))
	}
	if query.Has("error") {
		return who, refused(cmp.Or(query.Get("error_description"), query.Get("error")))
	}
	provider, client, err := s.discover(ctx, r)
	if err != nil {
		return who, err
	}
	granted, err := client.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return who, refused(err)
	}
	raw, _ := granted.Extra("id_token").(string)
	token, err := provider.VerifierContext(ctx, &oidc.Config{ClientID: s.ClientID}).Verify(ctx, raw)
	if err != nil {
		return who, refused(err)
	}
	var claims struct {
		Email string
		// Some providers write it as a string.
		Verified any `json:"email_verified"`
	}
	if err := token.Claims(&claims); err != nil || token.Subject == "" || !rpc.SameToken(token.Nonce, a.Nonce) {
		return who, refused("its token is not for this sign-in")
	}
	if who.Subject = token.Issuer + " " + token.Subject; fmt.Sprint(claims.Verified) == "true" {
		who.Email = claims.Email
	}
	return who, nil
}

// Exchange gives the CLI a token for its code, if it is the one that began the sign-in.
func (s SignIn) Exchange(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<10)
	name := text.Head(text.Line(cmp.Or(r.PostFormValue("name"), "CLI")), 100)
	token, err := s.Accounts.Redeem(r.Context(), r.PostFormValue("code"), oauth2.S256ChallengeFromVerifier(r.PostFormValue("verifier")), name, accounts.TokenLife)
	if err != nil {
		return err
	}
	encoded, err := rpc.JSON.Marshal(token)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(encoded)
	return err
}
