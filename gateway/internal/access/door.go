// Package access decides who a request is from, and what they may call.
package access

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/gateway/internal/accounts"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// recheck is how long a stream may outlast its token.
const recheck = 5 * time.Second

// Door knows whose each token is.
type Door struct {
	Accounts    *accounts.Accounts
	Sessions    houlev1.SessionRunnerServiceClient
	PublicHosts []string
	Limits      Limits
}

// CheckAddress refuses a request that was meant for another host, or that a foreign page sent.
func (d Door) CheckAddress(r *http.Request) error {
	if !d.isOwnHost(r) {
		return rpc.Forbidden("This server does not answer to that host name. To use one, set it in HOULE_PUBLIC_HOST.")
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host {
		return rpc.Forbidden("Pages from another origin may not call Houle.")
	}
	return nil
}

// Admit returns a request with its caller in its context, which ends if they lose a right before leave is called.
// Coming from loopback proves nothing: any page in a browser can do that.
func (d Door) Admit(r *http.Request) (admitted *http.Request, leave func(), err error) {
	token := cmp.Or(rpc.Bearer(r.Header.Get("Authorization")), browserToken(r))
	caller, err := d.identify(r.Context(), token)
	if status.Code(err) == codes.Unauthenticated {
		err = cmp.Or(d.SpendAnonymously(r), err)
	} else if err == nil && caller.UserId != houlev1.OwnerID {
		err = d.Limits.Spend(caller.UserId + caller.JobId)
	}
	if err != nil {
		return r, func() {}, err
	}
	ctx, stop := context.WithCancelCause(rpc.WithCaller(r.Context(), caller))
	watch := time.AfterFunc(recheck, func() { stop(d.awaitLoss(ctx, token, caller)) })
	return r.WithContext(ctx), func() { watch.Stop(); stop(nil) }, nil
}

// SpendAnonymously counts a request that has no token against its address.
func (d Door) SpendAnonymously(r *http.Request) error {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	return d.Limits.Spend(address)
}

func (d Door) identify(ctx context.Context, token string) (*houlev1.Caller, error) {
	if token == "" {
		return nil, rpc.Unauthenticated("This request has no token. Send the one that `houle token` prints, as Authorization: Bearer TOKEN.")
	}
	if caller, err := d.Accounts.Holder(ctx, token); caller != nil || err != nil {
		return caller, err
	}
	if strings.HasPrefix(token, "houle_session_") {
		caller, err := d.Sessions.AuthenticateSession(ctx, &houlev1.AuthenticateSessionRequest{Token: strings.ToValidUTF8(token, "?")})
		if err == nil {
			caller.Agent = true
		}
		if err == nil || status.Code(err) == codes.Unavailable || ctx.Err() != nil {
			return caller, err
		}
	}
	return nil, rpc.Unauthenticated("This token is wrong, has expired or was revoked, or its session has ended. `houle token` prints yours, and `houle login` gets a new one.")
}

// awaitLoss returns once a token no longer has all the rights that it had, or ctx has ended.
func (d Door) awaitLoss(ctx context.Context, token string, had *houlev1.Caller) error {
	for {
		now, err := d.identify(ctx, token)
		if status.Code(err) == codes.Unauthenticated {
			return err
		}
		for _, project := range append(slices.Collect(maps.Keys(had.Projects)), "") {
			if err == nil && now.RoleIn(project) < had.RoleIn(project) {
				return rpc.Unavailable("Your roles have changed. Ask again.")
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(recheck):
		}
	}
}

// isOwnHost refuses names that someone else's DNS could point here.
func (d Door) isOwnHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	if slices.ContainsFunc(d.PublicHosts, func(public string) bool { return strings.EqualFold(host, public) }) {
		return true
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(host, "localhost")
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return address.IsLoopback() || ok && local.AddrPort().Addr().Unmap() == address
}
