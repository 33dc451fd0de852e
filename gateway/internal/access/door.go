// Package access decides who a request is from, and what they may call.
package access

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Door knows whose each token is.
type Door struct {
	Owner, OwnerToken string
	PublicHost        string
	Sessions          houlev1.SessionRunnerServiceClient
	Links             *Links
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

// Admit returns who sent a request. Coming from loopback proves nothing: any page in a browser can do that.
func (d Door) Admit(r *http.Request) (*houlev1.Caller, error) {
	if err := d.CheckAddress(r); err != nil {
		return nil, err
	}
	token := cmp.Or(rpc.Bearer(r.Header.Get("Authorization")), browserToken(r))
	if token == "" {
		return nil, rpc.Unauthenticated("This request has no token. Send the one that `houle token` prints, as Authorization: Bearer TOKEN.")
	}
	if rpc.SameToken(token, d.OwnerToken) || d.isOwnersBrowser(token) {
		return &houlev1.Caller{Name: d.Owner, Role: houlev1.Role_ROLE_ADMIN}, nil
	}
	caller, err := d.Sessions.AuthenticateSession(r.Context(), &houlev1.AuthenticateSessionRequest{Token: strings.ToValidUTF8(token, "?")})
	if status.Code(err) == codes.Unavailable {
		return nil, err
	} else if err != nil {
		return nil, rpc.Unauthenticated("This token is wrong, or its session has ended. `houle token` prints yours.")
	}
	caller.Agent = true
	return caller, nil
}

// isOwnHost refuses names that someone else's DNS could point here.
func (d Door) isOwnHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	address, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, d.PublicHost)
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return address.IsLoopback() || host == d.PublicHost || ok && local.AddrPort().Addr().Unmap() == address
}
