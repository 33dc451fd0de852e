package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc/metadata"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// sql runs a query that gives one text on the user's own database.
func (u *user) sql(query string) (result string) {
	u.t.Helper()
	address, err := postgres.RunningURL(filepath.Join(u.state, "private", "postgres"), "postgres")
	testbed.Must(u.t, err)
	conn, err := pgx.Connect(u.t.Context(), address)
	testbed.Must(u.t, err)
	defer conn.Close(u.t.Context())
	testbed.Must(u.t, conn.QueryRow(u.t.Context(), query).Scan(&result))
	return result
}

func TestAMembersWorkIsTheirsAndOnRecord(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	url, token := ask[houlev1.ServerStatus](u, "up").Url, u.enrol("first", "member")
	member := u.with("HOULE_HOME="+t.TempDir(), "GOFLAGS=-from-the-members-shell")
	login := member.command(t.Context(), "login", url+"/")
	login.Stdin = strings.NewReader(token + "\r\n")
	output, _ := login.CombinedOutput()
	mentions(t, string(output), "You are first on "+url+".")

	member.houle("user", "edit", "me", "--git-name", "First Member", "--git-email", "first@example.com")
	run := member.run(0, "tasks: [{key: a, title: A}]", `echo "private words $GOFLAGS" > a.txt`)
	equal(t, "the author", u.repo.Git("log", "-1", "--format=%an <%ae>", run.Branch), "First Member <first@example.com>")
	equal(t, "the member's variables", u.onBranch(run.Branch, "a.txt"), "private words ")
	mentions(t, member.tools(member.overStdio(), "", nil).call("note", `{"action": "add", "title": "Seen"}`), "helper for first")
	equal(t, "a server of their own", ask[houlev1.ServerStatus](member, "status").Running, false)

	mentions(t, member.exits(2, "member", "add", "first", "--role", "admin").stderr, "needs the admin role")
	mentions(t, member.exits(2, "user", "edit", "me", "--admin").stderr, "Only a server admin may set serverAdmin")
	mentions(t, member.exits(2, "token", "create", "theirs", "--user", "owner").stderr, "Only a server admin")
	mentions(t, u.exits(2, "user", "edit", "owner", "--disabled").stderr, "always a server admin")
	mentions(t, u.exits(2, "user", "add", "FIRST").stderr, "already a user")

	u.houle("member", "add", "first", "--role", "admin")
	member.houle("config", "--parallel", "2")
	mentions(t, member.exits(2, "config", "--notify-command", "true").stderr, "Only a server admin")
	mentions(t, member.in(testbed.NewRepo(t, nil)).exits(2, "project", "add").stderr, "server admin")
	for _, permissions := range []string{`{"unconfined": true}`, `{"writePaths": ["/srv"]}`, `{"sockets": ["/run/x"]}`} {
		code, answer := request(t, "PUT", url+"/v1/projects/"+run.ProjectId+"/permissions", `{"permissions": `+permissions+`}`, "Authorization", "Bearer "+token)
		mentions(t, fmt.Sprint(code, answer), "403", "Only a server admin may set")
	}

	var log strings.Builder
	for _, entry := range ask[houlev1.ListAuditEntriesResponse](member, "audit", "--user", "first").Entries {
		fmt.Fprintln(&log, entry.Actor, entry.Action, entry.Outcome, entry.ResultId, entry.Detail, len(entry.TraceId))
	}
	mentions(t, log.String(), "first ImportPlan OK "+run.PlanId, "first StartRun OK "+run.Id+` planId="`+run.PlanId+`" options.agentCommand`,
		"helper for first CreateNote OK", `first SetMember PermissionDenied  user="first" role=ROLE_ADMIN 32`, "settings.run.parallel=2")
	lacks(t, log.String(), "agent.sh")
	lacks(t, log.String(), "UpdateUser")
	mentions(t, u.houle("audit", "--all"), "UpdateUser", "CreateToken")
	mentions(t, member.exits(2, "audit", "--all").stderr, "server admin")

	member.houle("logout")
	lacks(t, member.houle("token"), token)
}

func TestATokenEndsWhenRevokedExpiredOrDisabledAndItsStreamsWithIt(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	url, token := ask[houlev1.ServerStatus](u, "up").Url, u.enrol("first", "viewer")
	answer := func(token string) int {
		code, _ := request(t, "GET", url+"/v1/projects", "", "Authorization", "Bearer "+token)
		return code
	}
	equal(t, "a new token", answer(token), 200)
	lacks(t, u.sql("SELECT string_agg(tokens::text || encode(hash, 'escape'), '') FROM gateway.tokens"), token[len(token)-20:])

	u.houle("user", "edit", "first", "--disabled")
	equal(t, "a disabled user's", answer(token), 401)
	u.houle("user", "edit", "first", "--disabled=false")

	_, made := request(t, "POST", url+"/v1/users/me/tokens", `{"name": "brief", "lifetime": "0.001s"}`, "Authorization", "Bearer "+token)
	testbed.Eventually(t, "a token expires", func() bool { return answer(decode[houlev1.ApiToken](t, made).Token) == 401 })

	stream, err := houlev1.NewGatewayServiceClient(u.caller(url, token).conn).WatchEvents(t.Context(), &houlev1.WatchEventsRequest{})
	testbed.Must(t, err)
	_, err = stream.Recv()
	testbed.Must(t, err)
	listed := ask[houlev1.ListTokensResponse](u, "token", "list", "--user", "first").Tokens
	equal(t, "tokens listed", fmt.Sprint(len(listed), listed[0].Token == "", listed[0].UsedAt != nil), "1 true true")
	u.houle("token", "revoke", listed[0].Id, "--user", "first")
	equal(t, "a revoked token", answer(token), 401)
	for heartbeats := 0; err == nil; heartbeats++ {
		if _, err = stream.Recv(); heartbeats > 6 {
			t.Fatal("the stream outlives its token")
		}
	}
}

func TestTheAPIServesItsClients(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil).with("HOULE_RATE_LIMIT=1")
	url, owner := ask[houlev1.ServerStatus](u, "up").Url, ask[houlev1.Token](u, "token").Token
	project := ask[houlev1.Project](u, "project", "add").Id
	post := func(path, body, key string) (int, string) {
		return request(t, "POST", url+path, body, "Authorization", "Bearer "+owner, "Idempotency-Key", key)
	}
	plans := "/v1/projects/" + project + "/plans"

	t.Run("a key makes a call happen once", func(t *testing.T) {
		var racing sync.WaitGroup
		for range 8 {
			racing.Go(func() {
				if code, answer := post(plans, `{"title": "Once"}`, "k"); code != 200 && code != http.StatusConflict {
					t.Error(code, answer)
				}
			})
		}
		racing.Wait()
		_, again := post(plans, `{"title": "Once"}`, "k")
		native, err := houlev1.NewPlannerServiceClient(u.dial()).CreatePlan(metadata.AppendToOutgoingContext(t.Context(), "idempotency-key", "k"),
			&houlev1.CreatePlanRequest{ProjectId: project, Title: "Once"})
		testbed.Must(t, err)
		equal(t, "the repeat over gRPC", native.Id, decode[houlev1.Plan](t, again).Id)
		equal(t, "plans", len(ask[houlev1.ListPlansResponse](u, "ticket", "list").Plans), 1)
		code, answer := post(plans, `{"title": "Another"}`, "k")
		mentions(t, fmt.Sprint(code, answer), "400", "different request")

		_, answer = post(plans, `{"title": "Another"}`, "é")
		mentions(t, answer, "printable ASCII")

		refusal, _ := post(plans, `{}`, "mended")
		mended, _ := post(plans, `{"title": "Mended"}`, "mended")
		equal(t, "a refused call frees its key", fmt.Sprint(refusal, mended), "400 200")
		_, first := post("/v1/users/me/tokens", `{"name": "n"}`, "token")
		_, second := post("/v1/users/me/tokens", `{"name": "n"}`, "token")
		mentions(t, first, "houle_user_")
		lacks(t, second, "houle_user_")
	})

	t.Run("REST, gRPC, the socket, MCP and the CLI give the same JSON", func(t *testing.T) {
		plan := ask[houlev1.Plan](u, "plan", "import", u.file("plan.yaml", "title: Été <b>\ntasks: [{key: a, title: A, steps: [{do: x, check: y}]}, {key: b, title: B, needs: [a]}]"))
		note := ask[houlev1.Note](u, "note", "add", "Kept", "--importance", "critical", "--file", "a.go")
		schedule := ask[houlev1.Schedule](u, "schedule", "add", "--name", "s", "--every", "24h", "--command", "true")
		fields := map[string]string{"project_id": project, "plan_id": plan.Id, "task_key": "a", "note_id": note.Id, "schedule_id": schedule.Id}
		c, b := u.caller(url, owner), u.tools(u.overHTTP(owner), "", nil)
		others := map[string][]string{
			"GetPlan":     {b.call("plan", `{"action": "show", "planId": "`+plan.Id+`"}`), u.houle("plan", "show", plan.Id, "--json")},
			"GetTask":     {b.call("task", `{"action": "show", "planId": "`+plan.Id+`", "taskKey": "a"}`), u.houle("task", "show", plan.Id, "a", "--json")},
			"GetNote":     {b.call("note", `{"action": "show", "noteId": "`+note.Id+`"}`), u.houle("note", "show", note.Id, "--json")},
			"GetSchedule": {b.call("scheduled_task_read", `{"scheduleId": "s"}`), u.houle("schedule", "show", "s", "--json")},
		}
		for _, method := range everyRPC() {
			if answers := others[string(method.Name())]; answers != nil {
				rest, err := c.overREST(t.Context(), method, fields)
				testbed.Must(t, err)
				native, _ := c.overGRPC(t.Context(), method, fields)
				socket, _ := c.overSocket(t.Context(), method, fields)
				for _, answer := range append(answers, native, socket) {
					var got, want any
					if json.Unmarshal([]byte(answer), &got) != nil || json.Unmarshal([]byte(rest), &want) != nil || !reflect.DeepEqual(got, want) {
						t.Errorf("%s gives %s on REST, and elsewhere %s", method.Name(), rest, answer)
					}
				}
			}
		}
	})

	t.Run("the reference has every route", func(t *testing.T) {
		_, document := request(t, "GET", url+"/openapi.json", "")
		_, page := request(t, "GET", url+"/reference", "")
		for _, method := range everyRPC() {
			if verb, _ := routeOf(method); verb != "" {
				operation := fmt.Sprint(method.Parent().Name(), "_", method.Name())
				if !strings.Contains(document, `"`+operation+`"`) || !strings.Contains(page, ">"+operation+"<") {
					t.Errorf("%s is missing", operation)
				}
			}
		}
		mentions(t, page, "For a project&#39;s member, or an agent.", `<a href="#Plan">Plan</a>`, "stream of", "</main>")
	})

	t.Run("size and rate are limited", func(t *testing.T) {
		large, err := http.NewRequestWithContext(t.Context(), "POST", url+"/v1/projects/"+project+"/notes", bytes.NewReader(make([]byte, 5<<20)))
		testbed.Must(t, err)
		large.Header.Set("Expect", "100-continue")
		response, err := bearer(owner).RoundTrip(large)
		testbed.Must(t, err)
		defer response.Body.Close()
		equal(t, "a body of 5 MiB", response.StatusCode, http.StatusRequestEntityTooLarge)

		eager, calm := u.enrol("eager", ""), u.enrol("calm", "")
		answer := func(token string) int {
			code, _ := request(t, "GET", url+"/v1/caller", "", "Authorization", "Bearer "+token)
			return code
		}
		for _, token := range []string{eager, "wrong"} {
			testbed.Eventually(t, "calls are refused", func() bool { return answer(token) == http.StatusTooManyRequests })
		}
		equal(t, "the others", fmt.Sprint(answer(calm), answer(owner)), "200 200")
	})
}
