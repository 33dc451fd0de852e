package access

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
)

// A browser holds its token in two halves. One is an HttpOnly cookie, which no script can read. The other is a key
// that the app keeps and adds to each request, which no other page can do. The cookie alone would not be enough:
// a browser also sends it to every other port of the same host, where an agent's dev server may listen.
const (
	// SessionPath is where a browser signs in with POST, and out with DELETE.
	SessionPath = "/auth/session"
	keyHeader   = "Houle-Key"
	// A WebSocket can carry no header, so it offers its key as a protocol.
	keyProtocol = "key."
	keyLength   = 16

	sessionLife = 30 * 24 * time.Hour
)

// ServeSession trades a link's code for a session, or ends one.
func (d Door) ServeSession(w http.ResponseWriter, r *http.Request) error {
	cookie := &http.Cookie{
		Name: cookieName(r), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"), MaxAge: -1,
	}
	if r.Method == http.MethodDelete {
		http.SetCookie(w, cookie)
		return d.Accounts.SignOut(r.Context(), browserToken(r))
	}
	var body struct{ Code string }
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10)).Decode(&body) != nil {
		return rpc.Invalid(`To sign in, POST {"code": …} here. The link that "houle ui" opens does so.`)
	}
	session, err := d.Accounts.Redeem(r.Context(), body.Code, "", "Browser", sessionLife)
	if err != nil {
		return err
	}
	token := session.Token
	split := len(token) - keyLength
	cookie.Value, cookie.MaxAge = token[:split], int(sessionLife.Seconds())
	http.SetCookie(w, cookie)
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(map[string]string{"key": token[split:]})
}

// cookieName holds the port, so that instances on one host don't sign each other out.
func cookieName(r *http.Request) string {
	return "houle" + (&url.URL{Host: r.Host}).Port()
}

// browserToken puts the two halves together, or returns "".
func browserToken(r *http.Request) string {
	key := r.Header.Get(keyHeader)
	if _, offered, ok := strings.Cut(r.Header.Get("Sec-WebSocket-Protocol"), keyProtocol); ok {
		key = offered
	}
	cookie, err := r.Cookie(cookieName(r))
	if err != nil || len(key) != keyLength {
		return ""
	}
	return cookie.Value + key
}
