package git

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/houle-dev/houle/internal/certs"
)

// outage is how long a hub may be unreachable, as during its restart, before a fetch fails.
const outage = 2 * time.Minute

// IsURL tells a repository's address, in any of git's forms, from a path.
func IsURL(location string) bool {
	return !strings.HasPrefix(location, "/") && strings.Contains(location, ":")
}

var urlParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\w+://(?:[^/]*@)?([^/:]*)(?::\d+)?|(?:[^/:]*@)?([^/:]+):)/*(.*?)(?:\.git)?/*$`)
})

// Canonical returns what is the same in all the addresses of one repository: "host/owner/name".
func Canonical(url string) string {
	return strings.ToLower(urlParts().ReplaceAllString(url, "$1$2/$3"))
}

// NetworkEnv lets git reach other machines as this process's user would, and give up on a connection that has died.
func NetworkEnv() []string {
	env := []string{"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60"}
	for name := range strings.FieldsSeq("SSH_AUTH_SOCK GIT_SSL_CAINFO SSL_CERT_FILE SSL_CERT_DIR http_proxy https_proxy no_proxy HTTPS_PROXY NO_PROXY") {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// FetchFromHub fetches from a hub: by its path, or over HTTP with its token.
func (r Repo) FetchFromHub(ctx context.Context, hub, token string, refspecs ...string) error {
	if IsURL(hub) {
		r.Env = append(r.Env, "GIT_CONFIG_PARAMETERS='http.extraHeader=Authorization: Bearer "+token+"'", "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60")
		if authority := certs.Authority(); authority != "" {
			r.Env = append(r.Env, "GIT_SSL_CAINFO="+authority)
		}
	}
	args := append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules",
		"--update-shallow", "--end-of-options", hub}, refspecs...)
	for deadline := time.Now().Add(outage); ; {
		_, err := r.Run(ctx, args...)
		if !IsURL(hub) || !wasCutOff(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(500 * time.Millisecond):
		}
	}
}

func wasCutOff(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok || strings.Contains(failure.Stderr, "certificate") || strings.Contains(failure.Stderr, "returned error: 4") {
		return false
	}
	return strings.Contains(failure.Stderr, "unable to access") || strings.Contains(failure.Stderr, "RPC failed")
}
