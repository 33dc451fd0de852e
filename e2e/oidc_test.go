package e2e

import (
	"bufio"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

type claims = map[string]any

// provider is an identity provider on loopback, that vouches at once for whoever is next.
type provider struct {
	*httptest.Server
	next atomic.Pointer[claims]
}

func newProvider(t *testing.T) *provider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testbed.Must(t, err)
	forged, err := rsa.GenerateKey(rand.Reader, 2048)
	testbed.Must(t, err)
	p, routes, asked := &provider{}, http.NewServeMux(), sync.Map{}
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: "RS256"}}}
	routes.Handle("/", discovery)
	routes.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		code := rand.Text()
		asked.Store(code, r.URL.Query())
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code="+code+"&state="+r.FormValue("state"), http.StatusFound)
	})
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		stored, _ := asked.LoadAndDelete(r.FormValue("code"))
		query, _ := stored.(url.Values)
		if _, secret, _ := r.BasicAuth(); secret != "made-up" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != query.Get("code_challenge") {
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		said, signer := claims{"iss": p.URL, "aud": "houle", "exp": time.Now().Add(time.Hour).Unix(), "nonce": query.Get("nonce"), "email_verified": true}, key
		if maps.Copy(said, *p.next.Load()); said["forged"] == true {
			signer = forged
		}
		encoded, _ := json.Marshal(said)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(claims{"access_token": "unused", "id_token": oidctest.SignIDToken(signer, "key", "RS256", string(encoded))})
	})
	p.Server = httptest.NewServer(routes)
	discovery.SetIssuer(p.URL)
	t.Cleanup(p.Close)
	return p
}

// browse follows a link as a new browser would, and returns where it ends and what it reads there.
func browse(t *testing.T, link string) (*url.URL, string) {
	jar, _ := cookiejar.New(nil)
	response, err := (&http.Client{Jar: jar}).Get(link)
	testbed.Must(t, err)
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return response.Request.URL, string(page)
}

func TestPeopleSignInThroughAnIdentityProvider(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	u := newUser(t, nil).with("HOULE_OIDC_ISSUER="+p.URL, "HOULE_OIDC_CLIENT_ID=houle", "HOULE_OIDC_CLIENT_SECRET=made-up", "HOULE_OIDC_DOMAINS=Team.example")
	server := ask[houlev1.ServerStatus](u, "up").Url
	u.houle("user", "add", "invited", "--email", "invited@other.example")
	u.houle("user", "add", "gone", "--email", "gone@other.example")
	u.houle("user", "edit", "gone", "--disabled")

	// signIn returns the caller that the browser becomes, or why it does not.
	signIn := func(who claims) string {
		p.next.Store(&who)
		end, page := browse(t, server+"/auth/oidc?path=//other.example/")
		code, found := strings.CutPrefix(end.String(), server+"/#code=")
		if !found {
			return page
		}
		response, err := http.Post(server+"/auth/session", "application/json", strings.NewReader(`{"code": "`+code+`"}`))
		testbed.Must(t, err)
		defer response.Body.Close()
		var session struct{ Key string }
		testbed.Must(t, json.NewDecoder(response.Body).Decode(&session))
		halves := []string{"Cookie", response.Cookies()[0].String(), "Houle-Key", session.Key}
		_, answer := request(t, "GET", server+"/v1/caller", "", halves...)
		request(t, "DELETE", server+"/auth/session", "", halves...)
		after, _ := request(t, "GET", server+"/v1/caller", "", halves...)
		equal(t, "a session that was kept after signing out", after, 401)
		caller := decode[houlev1.Caller](t, answer)
		return fmt.Sprint("is ", caller.Name, " with ", caller.Role)
	}
	for _, c := range []struct {
		who  claims
		want string
	}{
		{claims{"sub": "1", "email": "invited@other.example", "email_verified": false}, "no verified e-mail"},
		{claims{"sub": "1", "email": "Invited@other.example"}, "is invited with ROLE_UNSPECIFIED"},
		{claims{"sub": "1", "email": "renamed@other.example"}, "is invited with"},
		{claims{"sub": "2", "email": "invited@other.example"}, "No user is waiting"},
		{claims{"sub": "3", "email": "new@team.example"}, "is new@team.example with ROLE_UNSPECIFIED"},
		{claims{"sub": "4", "email": "new@notteam.example"}, "No user is waiting"},
		{claims{"sub": "5", "email": "gone@other.example"}, "is disabled"},
		{claims{"sub": "1", "aud": "another"}, "audience"},
		{claims{"sub": "1", "exp": 1}, "expired"},
		{claims{"sub": "1", "nonce": "replayed"}, "not for this sign-in"},
		{claims{"sub": "1", "forged": true}, "signature"},
	} {
		mentions(t, signIn(c.who), c.want)
	}
	_, page := browse(t, server+"/auth/oidc/callback?code=x&state=")
	mentions(t, page, "did not start this sign-in")
	mentions(t, u.houle("audit", "--all", "--action", "SignIn"), "invited", "PermissionDenied")

	p.next.Store(&claims{"sub": "1"})
	member := u.with("HOULE_HOME=" + t.TempDir())
	login := member.command(t.Context(), "login", server)
	progress, err := login.StderrPipe()
	testbed.Must(t, err)
	testbed.Must(t, login.Start())
	lines := bufio.NewScanner(progress)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), server) {
	}
	listening, _, _ := strings.Cut(lines.Text(), "challenge=")
	_, page = browse(t, listening+"challenge="+oauth2.S256ChallengeFromVerifier("someone else's"))
	mentions(t, page, "not the sign-in")
	_, page = browse(t, lines.Text())
	mentions(t, page, "You are signed in")
	testbed.Must(t, login.Wait())
	equal(t, "the CLI's user", ask[houlev1.User](member, "user", "show").Name, "invited")
}
