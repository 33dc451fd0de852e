package e2e

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// request calls the REST API. headers are names and values in turn.
func request(t testing.TB, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	call, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	testbed.Must(t, err)
	for i := 0; i < len(headers); i += 2 {
		call.Header.Set(headers[i], headers[i+1])
	}
	call.Host = call.Header.Get("Host")
	response, err := http.DefaultClient.Do(call)
	testbed.Must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	testbed.Must(t, err)
	return response.StatusCode, string(answer)
}

func TestLoopbackIsNotAnIdentity(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	url := ask[houlev1.ServerStatus](u, "up", "--listen", "127.0.0.1:0").Url
	bearer := "Bearer " + ask[houlev1.Token](u, "token").Token
	for name, c := range map[string]struct {
		path    string
		headers []string
		want    int
	}{
		"the owner":              {"/v1/caller", []string{"Authorization", bearer}, 200},
		"the server's own page":  {"/v1/caller", []string{"Authorization", bearer, "Origin", url}, 200},
		"no token":               {"/v1/projects", nil, 401},
		"no token, unknown path": {"/nothing", nil, 401},
		"a wrong token":          {"/v1/projects", []string{"Authorization", bearer + "x"}, 401},
		"a foreign origin":       {"/v1/projects", []string{"Authorization", bearer, "Origin", "http://other.example"}, 403},
		"a null origin":          {"/v1/projects", []string{"Authorization", bearer, "Origin", "null"}, 403},
		"a foreign host":         {"/v1/projects", []string{"Authorization", bearer, "Host", "other.example"}, 403},
		"a foreign WebSocket":    {"/v1/projects", []string{"Authorization", bearer, "Origin", "http://other.example", "Connection", "Upgrade", "Upgrade", "websocket"}, 403},
	} {
		if code, body := request(t, "GET", url+c.path, "", c.headers...); code != c.want {
			t.Errorf("%s: got %d, want %d: %s", name, code, c.want, body)
		}
	}

	// Field 1 of a Caller is its name: "x".
	_, body := request(t, "GET", url+"/v1/caller", "", "Authorization", bearer, "Grpc-Metadata-Houle-Caller-Bin", "CgF4")
	if caller := decode[houlev1.Caller](t, body); caller.Name == "x" || caller.Role != houlev1.Role_ROLE_ADMIN {
		t.Errorf("a header chose the caller: %v", caller)
	}

	u.env = append(u.env, "HOULE_TOKEN=wrong")
	mentions(t, u.exits(2, "project", "list").stderr, "token is wrong")
}

func TestCommandsThatStartTogetherShareOneServer(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	results := make([]outcome, 4)
	var starting sync.WaitGroup
	for i := range results {
		starting.Go(func() { results[i] = u.try("up", "--json") })
	}
	starting.Wait()
	first := ask[houlev1.ServerStatus](u, "status")
	for _, result := range results {
		equal(t, "pid", decode[houlev1.ServerStatus](t, result.stdout).Pid, first.Pid)
	}

	u.houle("down")
	equal(t, "running after down", ask[houlev1.ServerStatus](u, "status").Running, false)
	mentions(t, u.houle("down"), "not running")
}

func TestAPortInUseIsOneSentence(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer taken.Close()
	message := newUser(t, nil).exits(2, "up", "--listen", taken.Addr().String()).stderr
	mentions(t, message, taken.Addr().String(), "already in use", "--listen")
	equal(t, "lines", strings.Count(message, "\n"), 1)
}

func TestBadUsageExitsWith2(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	mentions(t, u.exits(2, "statsu").stderr, "houle status")
	mentions(t, u.exits(2, "up", "--nonsense").stderr, "--nonsense", "houle up --help")
	mentions(t, u.exits(2, "serve", "planner").stderr, "HOULE_SERVICE_TOKEN")
}
