//go:build full

package e2e

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// The suite's other scenarios need resources, prompts, logging, or test tools of its own, none of which Houle offers.
func TestMCPConformanceSuitePasses(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	gateway, err := url.Parse(ask[houlev1.ServerStatus](u, "up").Url)
	testbed.Must(t, err)
	// The suite cannot send a token. The proxy adds one, and passes Host and Origin on as they came.
	proxy := httputil.NewSingleHostReverseProxy(gateway)
	proxy.Transport = bearer(ask[houlev1.Token](u, "token").Token)
	front := httptest.NewServer(proxy)
	defer front.Close()

	tools := testbed.Tool("")
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		suite := exec.CommandContext(t.Context(), filepath.Join(tools, "node/bin/node"), filepath.Join(tools, "conformance/node_modules/.bin/conformance"),
			"server", "--url", front.URL+"/mcp", "--scenario", scenario)
		suite.Dir, suite.Env = u.home, u.env
		if output, err := suite.CombinedOutput(); err != nil || !strings.Contains(string(output), " 0 failed") || strings.Contains(string(output), "Passed: 0/") {
			t.Errorf("%s: %v\n%s", scenario, err, output)
		}
	}
}
