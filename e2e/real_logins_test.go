//go:build full && linux

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// issuer is a made-up provider of logins. As real ones do, it takes each refresh token once.
type issuer struct {
	mu             sync.Mutex
	issued, reused int
}

func refreshToken(number int) string { return fmt.Sprint("made-up-refresh-", number) }

func accessToken(expires time.Time) string {
	claims, _ := json.Marshal(object{
		"exp": expires.Unix(), "email": "user@example.com", "https://api.openai.com/auth": object{"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"},
	})
	return "e30." + base64.RawURLEncoding.EncodeToString(claims) + ".c2ln"
}

var (
	expiredToken = accessToken(time.Unix(1_700_000_000, 0))
	freshToken   = accessToken(time.Unix(4_000_000_000, 0))
)

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if !strings.HasSuffix(r.URL.Path, "/token") {
		http.NotFound(w, r)
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if !strings.Contains(string(body), refreshToken(i.issued)) {
		i.reused++
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = io.WriteString(w, `{"error": {"code": "refresh_token_reused", "message": "invalid_grant"}}`)
		return
	}
	time.Sleep(time.Second) // a window in which another session could present the same token
	i.issued++
	_ = json.NewEncoder(w).Encode(object{
		"access_token": freshToken, "id_token": freshToken, "refresh_token": refreshToken(i.issued), "expires_in": 28800, "scope": "user:inference user:profile",
	})
}

// impersonate has the user's HTTPS requests for a host go to a handler instead, through a proxy on loopback.
func (u *user) impersonate(host string, handler http.Handler) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testbed.Must(u.t, err)
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = host
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	testbed.Must(u.t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	server.StartTLS()
	u.t.Cleanup(server.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != host+":443" {
			http.NotFound(w, r)
			return
		}
		inner, err := net.Dial("tcp", server.Listener.Addr().String())
		outer, _, unhijacked := http.NewResponseController(w).Hijack()
		if err != nil || unhijacked != nil {
			return
		}
		defer inner.Close()
		_, _ = io.WriteString(outer, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(outer, inner); _ = outer.Close() }()
		_, _ = io.Copy(inner, outer)
	}))
	u.t.Cleanup(proxy.Close)
	u.env = append(u.env, "HTTPS_PROXY="+proxy.URL, "NODE_EXTRA_CA_CERTS="+u.file("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))))
}

// fourSessionsShareALogin starts them at once on a login that has expired.
func fourSessionsShareALogin(kind agentKind) func(*user) {
	return func(u *user) {
		provider, folder := &issuer{}, filepath.Join(u.home, "."+kind.name)
		testbed.Must(u.t, os.Mkdir(folder, 0o700))
		name, instructions, login := ".credentials.json", "CLAUDE.md", object{"claudeAiOauth": object{
			"accessToken": expiredToken, "refreshToken": refreshToken(0), "expiresAt": 1_700_000_000_000, "scopes": []string{"user:inference", "user:profile"}, "subscriptionType": "max",
		}}
		model := scripted.Start(u.t, func(r *scripted.Request) reply {
			if r.Key != freshToken {
				return reply{Status: 401, Text: "The token has expired"}
			} else if !r.Told("tried-2") {
				return reply{Shell: fmt.Sprintf("cat %s/%s; cat $CODEX_HOME/auth.json $CLAUDE_SECURESTORAGE_CONFIG_DIR/.cred*; echo tried-$((1+1))", folder, name)}
			}
			return writesItsFile(r)
		})
		if kind.name == "claude" {
			u.impersonate("platform.claude.com", provider)
		} else {
			server := httptest.NewServer(provider)
			u.t.Cleanup(server.Close)
			u.env = append(u.env, "CODEX_REFRESH_TOKEN_URL_OVERRIDE="+server.URL+"/token")
			name, instructions, login = "auth.json", "AGENTS.md", object{"last_refresh": "2024-01-01T00:00:00Z", "tokens": object{
				"id_token": expiredToken, "access_token": expiredToken, "refresh_token": refreshToken(0), "account_id": "account",
			}}
		}
		encoded, _ := json.Marshal(login)
		file := u.file("."+kind.name+"/"+name, string(encoded))
		u.file("."+kind.name+"/"+instructions, "The user's own rule.")
		u.env = append(u.env, "ANTHROPIC_BASE_URL="+model.URL, "OPENAI_BASE_URL="+model.URL+"/v1", "ANTHROPIC_API_KEY="+madeUpKey, "OPENAI_API_KEY="+madeUpKey)

		run := u.runWith(0, kind.name, "tasks: [{key: a, title: Write}, {key: b, title: Write}, {key: c, title: Write}, {key: d, title: Write}]", "--retries", "0")
		equal(u.t, "attempts", u.endings("a")+u.endings("b")+u.endings("c")+u.endings("d"), strings.Repeat("landed", 4))
		equal(u.t, "refreshes, and tokens presented twice", fmt.Sprint(provider.issued, provider.reused), "1 0")
		kept, err := os.ReadFile(file)
		testbed.Must(u.t, err)
		mentions(u.t, string(kept), refreshToken(1), freshToken)
		entries, err := os.ReadDir(folder)
		testbed.Must(u.t, err)
		equal(u.t, "files in the user's own folder", len(entries), 2)
		mentions(u.t, u.logs("a"), name+": Permission denied", "[redacted]")
		lacks(u.t, u.logs("a"), refreshToken(1))
		equal(u.t, "the user's instructions apply", model.Requests()[0].Told("The user's own rule."), true)
		equal(u.t, "on a subscription", ask[houlev1.TaskReport](u, "evidence", "a").Attempts[0].Agent.Subscription && (run.Usage.Estimate || run.Usage.CostUsd == nil), true)
	}
}
