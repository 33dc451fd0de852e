package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// toolbox is an MCP client.
type toolbox struct {
	*sdk.ClientSession
	t testing.TB
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

func (u *user) overHTTP(token string) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: ask[houlev1.ServerStatus](u, "up").Url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}
}

func (u *user) overStdio() sdk.Transport {
	return &sdk.CommandTransport{Command: u.command(context.Background(), "mcp")}
}

// tools connects with a version of the protocol, or "" for the latest. person answers what the server asks them.
func (u *user) tools(transport sdk.Transport, version string, person func(question string) bool) toolbox {
	u.t.Helper()
	options := &sdk.ClientOptions{}
	if person != nil {
		options.ElicitationHandler = func(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"run": person(request.Params.Message)}}, nil
		}
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "helper"}, options).Connect(u.t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	testbed.Must(u.t, err)
	u.t.Cleanup(func() { _ = session.Close() })
	return toolbox{session, u.t}
}

// ends calls a tool, which must fail or succeed, and returns the parts of its answer.
func (b toolbox) ends(fails bool, tool, arguments string) (parts []string) {
	b.t.Helper()
	result, err := b.CallTool(b.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	testbed.Must(b.t, err)
	for _, part := range result.Content {
		parts = append(parts, part.(*sdk.TextContent).Text)
	}
	if result.IsError != fails {
		b.t.Fatalf("%s %s: %v", tool, arguments, parts)
	}
	return parts
}

func (b toolbox) call(tool, arguments string) string {
	b.t.Helper()
	return b.ends(false, tool, arguments)[0]
}

func (b toolbox) refused(tool, arguments, phrase string) {
	b.t.Helper()
	mentions(b.t, b.ends(true, tool, arguments)[0], phrase)
}

// listing returns the tools' names, with a star for those that only read, if their list fits in that many bytes.
func (b toolbox) listing(most int) string {
	b.t.Helper()
	list, err := b.ListTools(b.t.Context(), nil)
	testbed.Must(b.t, err)
	encoded, _ := json.Marshal(list)
	if b.t.Logf("tools/list takes %d bytes", len(encoded)); len(encoded) > most {
		b.t.Errorf("that is more than %d", most)
	}
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name+map[bool]string{true: "*"}[tool.Annotations.ReadOnlyHint])
	}
	return strings.Join(names, " ")
}

const createGreeting = `{"action": "create", "title": "Greet", "priority": "high", "tasks": [{"key": "hello", "title": "Say hello", "steps": [{"do": "Write it", "check": "test -f hello.txt"}]}]}`

func TestToolsWorkOnPlansTicketsAndMemory(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"order.go": "package shop\nfunc Total() {}"})
	b := u.tools(u.overStdio(), "", nil)
	mentions(t, b.listing(16_000), "ask_agent background_task code* decision list_agents* note plan project_context recall* scheduled_task_create scheduled_task_delete scheduled_task_list* scheduled_task_read*")
	mentions(t, b.InitializeResult().Instructions, "recall")
	for _, call := range [][3]string{
		{"plan", createGreeting, `"createdBy":"helper for `},
		{"task", `{"action": "add", "planId": 1, "title": "Say bye", "needs": "hello", "description": ""}`, `"needs":["hello"]`},
		{"step", `{"action": "add", "planId": "1", "taskKey": 2, "do": "Wave", "check": "true"}`, `"do":"Wave"`},
		{"task", `{"action": "edit", "planId": "1", "taskKey": "2", "addFiles": ["order.go"]}`, `"files":["order.go"]`},
		{"plan", `{"action": "check", "planId": "1"}`, "cannot-fail/2/1"},
		{"task", `{"action": "claim", "planId": "1"}`, "TASK_STATUS_RUNNING"},
		{"task", `{"action": "done", "planId": "1", "taskKey": "hello"}`, "exited with 1"},
		{"ticket", `{"action": "add", "title": "Later", "description": "Some day"}`, `"goal":"Some day"`},
		{"ticket", `{"action": "list"}`, "Some day"},
		{"note", `{"action": "add", "kind": "gotcha", "title": "Totals are in cents"}`, "NOTE_KIND_GOTCHA"},
		{"decision", `{"action": "add", "title": "No floats", "rationale": "They round"}`, "NOTE_KIND_DECISION"},
		{"decision", `{"action": "list"}`, "They round"},
		{"recall", `{"text": "cents"}`, "Totals are in cents"},
		{"project_context", `{"action": "edit", "text": "A shop"}`, "A shop"},
		{"project_context", `{"action": "read"}`, "A shop"},
	} {
		mentions(t, b.call(call[0], call[1]), call[2])
	}
	b.refused("task", `{"action": "edit", "planId": "1", "taskKey": "hello", "addNeeds": ["2"]}`, "hello → 2 → hello")
	b.refused("task", `{"action": "edit", "planId": "1", "needs": ["2"]}`, `"needs" is not an argument here`)
	b.refused("plan", `{"action": "approve"}`, "is one of: list, show")
	b.refused("recall", `{"limit": "many"}`, "limit")
	u.houle("down")
	mentions(t, b.call("plan", `{"action": "list"}`), "Greet")
}

func TestLongRepliesAreCutAndSayHowToGoOn(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.houle("plan", "import", u.file("plan.yaml", largePlan(300, "yaml")))
	u.houle("ticket", "add", "Wordy", "-d", strings.Repeat("é", 50_000))
	b := u.tools(u.overStdio(), "", nil)
	tasks := 0
	for token := ""; tasks == 0 || token != ""; {
		parts := b.ends(false, "plan", fmt.Sprintf(`{"action": "show", "planId": "1", "pageToken": %q}`, token))
		page := decode[houlev1.Plan](t, parts[0])
		if tasks, token = tasks+len(page.Tasks), page.NextPageToken; len(parts[0]) > 32_000 || (token != "") != (len(parts) == 2) {
			t.Fatalf("a page of %d bytes ends with %v", len(parts[0]), parts[1:])
		}
	}
	equal(t, "tasks", tasks, 300)
	parts := b.ends(false, "ticket", `{"action": "show", "planId": "2"}`)
	mentions(t, decode[houlev1.Plan](t, parts[0]).Goal+parts[1], "é…", "its goal is cut")

	for i := range 8 {
		b.call("note", fmt.Sprintf(`{"action": "add", "title": "Note %d", "tags": "long", "text": %q}`, i, strings.Repeat(fmt.Sprint("word", i, " "), 1500)))
	}
	notes := 0
	for token := ""; notes == 0 || token != ""; {
		page := decode[houlev1.ListNotesResponse](t, b.call("note", fmt.Sprintf(`{"action": "list", "tag": "long", "pageToken": %q}`, token)))
		notes, token = notes+len(page.Notes), page.NextPageToken
	}
	equal(t, "notes, of which a page would not fit", notes, 8)
}

func TestPlanRunsFromAToolOnlyOnceAPersonApproves(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.houle("config", "--agent-cmd", writeOwnFile)
	token := ask[houlev1.Token](u, "token").Token
	for i, version := range []string{"", "2025-06-18", "", "2025-06-18"} {
		transport, run := u.overHTTP(token), fmt.Sprintf(`{"action": "run", "planId": "%d"}`, i+1)
		if i >= 2 {
			transport = u.overStdio()
		}
		var person func() bool
		b := u.tools(transport, version, func(question string) bool {
			mentions(t, question, "$ test -f hello.txt")
			return person()
		})
		b.call("plan", createGreeting)
		person = func() bool { return false }
		b.refused("plan", run, "did not approve")
		person = func() bool { return u.houle("task", "edit", fmt.Sprint(i+1), "hello", "--title", "Unseen") != "" }
		b.refused("plan", run, "has been edited since")
		person = func() bool { return true }
		b.call("plan", run)
		equal(t, "run", statuses(u.finish(0)), "hello done")
	}

	b := u.tools(u.overHTTP(token), "", nil) // a client that cannot ask
	b.call("plan", createGreeting)
	b.refused("plan", `{"action": "run", "planId": "5"}`, "houle plan approve 5")
	waiting := ask[houlev1.Plan](u, "plan", "show", "5")
	b.refused("plan", `{"action": "run", "planId": "5"}`, ask[houlev1.ServerStatus](u, "status").Url+"/p/"+waiting.ProjectId+"/plans/"+waiting.Id)
	u.houle("plan", "approve", "5")
	b.call("plan", `{"action": "run", "planId": "5"}`)
	u.finish(0)
	b.refused("plan", `{"action": "run", "planId": "5"}`, "only once")
}

func TestScheduleFromAToolWaitsForApprovalAndMatchesREST(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.houle("project", "add")
	b, name := u.tools(u.overHTTP(ask[houlev1.Token](u, "token").Token), "", nil), `{"scheduleId": "audit"}`
	mentions(t, b.call("scheduled_task_create", `{"name": "audit", "timing": {"every": "3600s"}, "action": {"command": "true"}}`), "PENDING_APPROVAL")
	b.refused("scheduled_task_run_now", name, "pending approval")
	b.refused("scheduled_task_set_enabled", `{"scheduleId": "audit", "enabled": true}`, "pending approval")
	u.houle("schedule", "approve", "audit")
	b.call("scheduled_task_run_now", name)
	var read, served any
	testbed.Must(t, json.Unmarshal([]byte(b.call("scheduled_task_read", name)), &read))
	testbed.Must(t, json.Unmarshal([]byte(u.rest("/schedules/audit")), &served))
	equal(t, "schedule", fmt.Sprintf("%#v", read), fmt.Sprintf("%#v", served))
	mentions(t, b.call("scheduled_task_update", `{"scheduleId": "audit", "timing": {"daily": "09:00"}}`), "PENDING_APPROVAL")
	b.call("scheduled_task_delete", name)
	mentions(t, b.call("scheduled_task_list", `{}`), `"schedules":[]`)
}

func TestTasksAgentSeesOnlyItsOwnTools(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	call := func(id int, method, params string) string {
		return fmt.Sprintf(`{"jsonrpc": "2.0", "id": %d, "method": %q, "params": %s}`, id, method, params)
	}
	calls := u.file("calls", strings.Join([]string{
		call(1, "initialize", `{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "sh", "version": "1"}}`),
		`{"jsonrpc": "2.0", "method": "notifications/initialized"}`,
		call(2, "tools/list", `{}`),
		call(3, "tools/call", `{"name": "step", "arguments": {"action": "skip", "number": 1, "why": "Already there"}}`),
		call(4, "tools/call", `{"name": "task", "arguments": {"action": "propose", "title": "Translate it"}}`),
		call(5, "tools/call", `{"name": "task", "arguments": {"action": "edit", "title": "Easier"}}`),
		call(6, "tools/call", `{"name": "task", "arguments": {"action": "show"}}`),
	}, "\n")+"\n")
	run := u.run(0, "tasks: [{key: a, title: Mine, steps: [Mention it]}]", `: > replies
{ cat `+calls+`; until [ $(wc -l < replies) = 6 ]; do sleep 0.05; done; } | houle mcp > replies`)

	replies := map[int]string{}
	for line := range strings.Lines(u.onBranch(run.Branch, "replies")) {
		var reply struct{ ID int }
		testbed.Must(t, json.Unmarshal([]byte(line), &reply))
		replies[reply.ID] = line
	}
	if t.Logf("tools/list takes %d bytes", len(replies[2])); len(replies[2]) > 6000 || strings.Contains(replies[2], `"name":"plan"`) {
		t.Errorf("a task is offered %s", replies[2])
	}
	equal(t, "step", run.Tasks[0].Steps[0].Note, "Already there")
	mentions(t, u.houle("ticket", "list"), "Translate it")
	mentions(t, replies[5], "is one of: show, propose")
	mentions(t, replies[6], "Mine")
}
