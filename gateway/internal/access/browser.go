package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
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

	linkLife    = 10 * time.Minute
	sessionLife = 30 * 24 * time.Hour
)

// Links are the sign-in links that have yet to be used. The zero value is ready.
type Links struct {
	mu    sync.Mutex
	codes map[string]link
}

type link struct {
	caller  *houlev1.Caller
	expires time.Time
}

// Add returns a code that signs one browser in as caller.
func (l *Links) Add(caller *houlev1.Caller) (code string, expires time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.codes == nil {
		l.codes = map[string]link{}
	}
	maps.DeleteFunc(l.codes, func(_ string, old link) bool { return time.Now().After(old.expires) })
	code, expires = rand.Text(), time.Now().Add(linkLife)
	l.codes[code] = link{caller, expires}
	return code, expires
}

func (l *Links) take(code string) (*houlev1.Caller, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := l.codes[code]
	delete(l.codes, code)
	return found.caller, time.Now().Before(found.expires)
}

// ServeSession trades a link's code for a session, or ends one.
func (d Door) ServeSession(w http.ResponseWriter, r *http.Request) error {
	cookie := &http.Cookie{
		Name: cookieName(r), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"), MaxAge: -1,
	}
	if r.Method == http.MethodDelete {
		http.SetCookie(w, cookie)
		return nil
	}
	var body struct{ Code string }
	if r.Method != http.MethodPost || json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10)).Decode(&body) != nil {
		return rpc.Invalid(`To sign in, POST {"code": …} here. The link that "houle ui" opens does so.`)
	}
	caller, ok := d.Links.take(body.Code)
	if !ok {
		return rpc.Unauthenticated("This link has been used, or has expired. `houle ui` opens a new one.")
	}
	token := d.newBrowserToken(caller)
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

// newBrowserToken signs a time with the owner's token, so that a session outlasts the server's restarts.
func (d Door) newBrowserToken(*houlev1.Caller) string {
	return d.sign(fmt.Sprint(time.Now().Add(sessionLife).UnixNano()))
}

func (d Door) sign(expires string) string {
	mac := hmac.New(sha256.New, []byte(d.OwnerToken))
	mac.Write([]byte(expires))
	return fmt.Sprintf("%s.%x", expires, mac.Sum(nil))
}

func (d Door) isOwnersBrowser(token string) bool {
	expires, _, _ := strings.Cut(token, ".")
	until, _ := strconv.ParseInt(expires, 10, 64)
	return rpc.SameToken(token, d.sign(expires)) && time.Now().UnixNano() < until
}
