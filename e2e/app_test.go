package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestABrowserNeedsBothHalvesOfItsSession(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	page, code, _ := strings.Cut(ask[houlev1.SignInLink](u, "ui").Url, "#code=")
	url, project, _ := strings.Cut(page, "/p/")
	signIn := fmt.Sprintf(`{"code": %q}`, code)

	shell, err := http.Get(page + "/memory")
	testbed.Must(t, err)
	shell.Body.Close()
	mentions(t, fmt.Sprint(shell.StatusCode, shell.Header), "200", "default-src 'none'; script-src 'self';", "frame-ancestors 'none'", "nosniff")
	status, _ := request(t, "GET", page, "", "Host", "other.example")
	equal(t, "the app under a foreign name", status, 403)
	status, _ = request(t, "POST", url+"/auth/session", signIn, "Origin", "http://other.example")
	equal(t, "signing in from a foreign page", status, 403)

	reply, err := http.Post(url+"/auth/session", "application/json", strings.NewReader(signIn))
	testbed.Must(t, err)
	defer reply.Body.Close()
	var session struct{ Key string }
	testbed.Must(t, json.NewDecoder(reply.Body).Decode(&session))
	mentions(t, reply.Header.Get("Set-Cookie"), "HttpOnly", "SameSite=Strict")
	cookie, _, _ := strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	status, _ = request(t, "POST", url+"/auth/session", signIn)
	equal(t, "the link a second time", status, 401)

	u.houle("down")
	u.houle("up", "--listen", strings.TrimPrefix(url, "http://"))
	for name, c := range map[string]struct {
		headers []string
		want    int
	}{
		"both, after a restart": {[]string{"Cookie", cookie, "Houle-Key", session.Key}, 200},
		"the cookie alone":      {[]string{"Cookie", cookie}, 401},
		"the key alone":         {[]string{"Houle-Key", session.Key}, 401},
		"a wrong key":           {[]string{"Cookie", cookie, "Houle-Key", strings.Repeat("0", len(session.Key))}, 401},
		"a foreign page":        {[]string{"Cookie", cookie, "Houle-Key", session.Key, "Origin", "http://other.example"}, 403},
	} {
		status, _ := request(t, "GET", url+"/v1/projects", "", c.headers...)
		equal(t, name, status, c.want)
	}

	overSocket := func(method, request string) string {
		conn, _, err := websocket.Dial(t.Context(), url+"/v1/socket/"+method,
			&websocket.DialOptions{Subprotocols: []string{"houle", "key." + session.Key}, HTTPHeader: http.Header{"Cookie": {cookie}}})
		testbed.Must(t, err)
		defer conn.CloseNow()
		testbed.Must(t, conn.Write(t.Context(), websocket.MessageText, []byte(request)))
		_, answer, err := conn.Read(t.Context())
		testbed.Must(t, err)
		return string(answer)
	}
	mentions(t, overSocket("PlannerService/ListProjects", "{}"), `{"result":`, project)
	mentions(t, overSocket("GatewayService/WatchEvents", "{}"), `{"result":`, "cursor")
	mentions(t, overSocket("GatewayService/WatchEvents", `{"cursor": "x"}`), `{"error":`, "not one that this stream gave")
	mentions(t, overSocket("PlannerService/ListProjects", `{"nonsense": 1}`), `{"error":`, "nonsense")
	mentions(t, overSocket("PlannerService/EnsureProject", "{}"), `{"error":`, "only for Houle's own services")
}

func TestTheInboxAndTheEventStreamFollowTheWork(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"houle.yaml": "test: 'false'\nbuild: test -f houle.yaml"})
	project := ask[houlev1.Project](u, "project", "add")
	url, bearer := ask[houlev1.ServerStatus](u, "status").Url+"/v1/projects/"+project.Id, "Bearer "+ask[houlev1.Token](u, "token").Token
	events := func(cursor string) func() *houlev1.WatchEventsResponse {
		call, _ := http.NewRequestWithContext(t.Context(), "GET", url+"/events?cursor="+cursor, nil)
		call.Header.Set("Authorization", bearer)
		stream, err := http.DefaultClient.Do(call)
		testbed.Must(t, err)
		t.Cleanup(func() { stream.Body.Close() })
		lines := bufio.NewReader(stream.Body)
		return func() *houlev1.WatchEventsResponse {
			line, err := lines.ReadBytes('\n')
			var framed struct{ Result json.RawMessage }
			testbed.Must(t, err)
			testbed.Must(t, json.Unmarshal(line, &framed))
			return decode[houlev1.WatchEventsResponse](t, string(framed.Result))
		}
	}
	inbox := func() string {
		var items []string
		for _, item := range ask[houlev1.ListInboxResponse](u, "inbox").Items {
			items = append(items, houlev1.Word(item.Kind)+": "+item.Title)
		}
		slices.Sort(items)
		return strings.Join(items, ", ")
	}
	cursor := events("")().Cursor
	mentions(t, u.houle("inbox"), "Nothing needs you")

	u.houle("ticket", "add", "A ticket waits for nobody")
	plan := ask[houlev1.Plan](u, "plan", "import", u.file("plan.yaml", greetingPlan))
	equal(t, "inbox", inbox(), "plan: Greet")
	u.exits(1, "run", plan.Id, "--agent-cmd", "true")
	testbed.Eventually(t, "the failed preflight is in the inbox", func() bool { return inbox() == "stopped run: Greet" })

	// A person's commands come before the repository's.
	status, body := request(t, "PUT", url+"/settings", `{"settings": {"commands": {"test": ""}}}`, "Authorization", bearer)
	equal(t, body, status, 200)
	_, body = request(t, "GET", url+"/gates", "", "Authorization", bearer)
	if gates := decode[houlev1.ListGatesResponse](t, body).Gates; len(gates) != 1 || gates[0].Check.Command != "test -f houle.yaml" {
		t.Errorf("gates: %v", gates)
	}
	run := decode[houlev1.Run](t, u.exits(1, "run", plan.Id, "--json", "--agent-cmd", "false").stdout)
	testbed.Eventually(t, "the failed task is in the inbox", func() bool { return inbox() == "failed task: Say hello" })
	mentions(t, u.houle("inbox"), "houle runs show "+run.Id)
	_, body = request(t, "GET", url+"/runs/"+run.Id+"/attempts", "", "Authorization", bearer)
	if attempts := decode[houlev1.ListAttemptsResponse](t, body).Attempts; len(attempts) != 2 || attempts[1].Worker == "" {
		t.Errorf("attempts: %v", attempts)
	}
	u.houle("ticket", "close", plan.Id)
	equal(t, "inbox", inbox(), "")

	u.houle("down")
	u.houle("up", "--listen", strings.Split(url, "/")[2])
	next, seen, story := events(cursor), map[string]bool{}, ""
	for !strings.Contains(story, "task_failed") {
		if reply := next(); reply.Missed || seen[reply.Event.GetId()] && reply.Event != nil {
			t.Fatalf("a gap or a repeat: %v", reply)
		} else {
			seen[reply.Event.GetId()], story = true, story+reply.Event.String()
		}
	}
	mentions(t, story, "plan_edited", "run_moved", "run_ended", "TOPIC_PROJECT", "TOPIC_RUN")
	lacks(t, story, u.state)
}

func TestUIOpensATabOrAWindowOfItsOwn(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	mentions(t, u.houle("ui"), "/p/project_", "#code=") // with no display, it only prints

	opened := func(program string, args ...string) (given []byte) {
		u.file(program, "#!/bin/sh\necho \"$@\" > ~/opening && mv ~/opening ~/"+program+".opened")
		u.houle(args...)
		testbed.Eventually(t, program+" has been started", func() bool {
			given, _ = os.ReadFile(filepath.Join(u.home, program+".opened"))
			return given != nil
		})
		return given
	}
	u.env = append(u.env, "DISPLAY=:none", "PATH="+toolPath+":"+u.home)
	mentions(t, u.exits(0, "ui", "--app").stderr, "needs Chrome")
	mentions(t, string(opened("xdg-open", "ui")), "http://127.0.0.1:", "#code=")
	mentions(t, string(opened("chromium", "ui", "--app")), "--app=http://127.0.0.1:")
}
