package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// confidential is in everything that the walk's project holds.
const confidential = "zebracorn"

// byGateway tells the gateway's refusals from a service's own, such as "only a task's agent reports a step".
var byGateway = regexp.MustCompile(`own services|may not call|another project|server admin may call|not a member of that|role in this project`)

func TestEveryCallIsRefusedUnlessItsCallerHasTheRight(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"a.go": "package " + confidential}).with("HOULE_RATE_LIMIT=0")
	url := ask[houlev1.ServerStatus](u, "up").Url
	session, run := u.sessionToken("title: " + confidential + "\ntasks: [{key: a, title: " + confidential + "}]")
	ours := map[string]string{
		"run_id": run.Id, "plan_id": run.PlanId, "task_key": "a", "job_id": u.evidence("a").Attempts[0].JobId, "text": "note", "name": "kept", "user": "viewer",
		"note_id":     ask[houlev1.Note](u, "note", "add", "A "+confidential+" note").Id,
		"schedule_id": ask[houlev1.Schedule](u, "schedule", "add", "--name", confidential, "--every", "24h", "--command", "true").Id,
	}
	u.houle("skill", "add", "kept", confidential)
	tokens := map[string]string{"nobody": "", "agent": session}
	for _, role := range []string{"viewer", "member", "admin"} {
		tokens[role] = u.enrol(role, role)
	}
	elsewhere := u.in(testbed.NewRepo(t, nil))
	tokens["outsider"] = elsewhere.enrol("outsider", "admin")
	theirProject := ask[houlev1.Project](elsewhere, "project", "add").Id

	type way func(context.Context, protoreflect.MethodDescriptor, map[string]string) (string, error)
	try := func(call way, method protoreflect.MethodDescriptor, fields map[string]string) (string, error) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		return call(ctx, method, fields)
	}
	t.Run("each RPC on each protocol", func(t *testing.T) {
		for who, token := range tokens {
			c := u.caller(url, token)
			for _, method := range everyRPC() {
				for protocol, call := range map[string]way{"gRPC": c.overGRPC, "REST": c.overREST, "WebSocket": c.overSocket} {
					if verb, _ := routeOf(method); verb == "" && protocol == "REST" {
						continue
					}
					_, err := try(call, method, map[string]string{"project_id": run.ProjectId, "user": "owner"})
					got := status.Code(err)
					if got != codes.Unauthenticated && (got != codes.PermissionDenied || !byGateway.MatchString(rpc.Message(err))) {
						got = codes.OK
					}
					if want := verdict(who, method); got != want || status.Code(err) == codes.Internal || status.Code(err) == codes.Unknown {
						t.Errorf("%s over %s, as %s: want %v at the gateway, got %v", method.Name(), protocol, who, want, err)
					}
				}
			}
		}
	})

	t.Run("another project's ids open nothing", func(t *testing.T) {
		shown := func(who, project string, only func(verb string) bool) (methods []string) {
			fields, c := maps.Clone(ours), u.caller(url, tokens[who])
			fields["project_id"] = project
			for _, method := range everyRPC() {
				if verb, _ := routeOf(method); only(verb) {
					if reply, err := try(c.overGRPC, method, fields); strings.Contains(reply+rpc.Message(err), confidential) {
						methods = append(methods, string(method.Name()))
					}
				}
			}
			return methods
		}
		for _, project := range []string{theirProject, run.ProjectId, ""} {
			equal(t, "calls that show the outsider our data", fmt.Sprint(shown("outsider", project, func(string) bool { return true })), "[]")
		}
		// The same requests do reach the data for someone who may see it, so they were well formed, and it is intact.
		mentions(t, fmt.Sprint(shown("viewer", run.ProjectId, func(verb string) bool { return verb == "GET" })),
			"GetPlan", "GetTask", "GetRun", "WatchRun", "GetBrief", "GetNote", "GetSchedule", "GetSkill", "ListTranscript")
		equal(t, "our run", statuses(ask[houlev1.Run](u, "runs", "show")), "a running")
		listed := ask[houlev1.ListProjectsResponse](u.with("HOULE_TOKEN="+tokens["outsider"]), "project", "list").Projects
		equal(t, "the outsider's projects", fmt.Sprint(len(listed), listed[0].Id), fmt.Sprint(1, theirProject))
	})

	t.Run("events stay in their project", func(t *testing.T) {
		stream, err := houlev1.NewGatewayServiceClient(u.caller(url, tokens["outsider"]).conn).WatchEvents(t.Context(), &houlev1.WatchEventsRequest{})
		testbed.Must(t, err)
		_, err = stream.Recv()
		u.houle("ticket", "add", confidential)
		ticket := ask[houlev1.Plan](elsewhere, "ticket", "add", "Theirs")
		for reply := (&houlev1.WatchEventsResponse{}); err == nil && !strings.Contains(reply.String(), ticket.Id); {
			if reply, err = stream.Recv(); reply.GetEvent().GetProjectId() == run.ProjectId {
				t.Errorf("the outsider heard %v", reply)
			}
		}
		testbed.Must(t, err)
	})

	t.Run("each MCP tool", func(t *testing.T) {
		code, _ := request(t, "POST", url+"/mcp", "{}")
		equal(t, "with no token", code, http.StatusUnauthorized)
		for _, who := range []string{"viewer", "member", "admin", "agent", "outsider"} {
			b := u.tools(&sdk.StreamableClientTransport{Endpoint: url + "/mcp?project=" + run.ProjectId, HTTPClient: &http.Client{Transport: bearer(tokens[who])}}, "", nil)
			answers := b.tryEverything()
			refused := slices.DeleteFunc(slices.Sorted(maps.Keys(answers)), func(call string) bool { return !byGateway.MatchString(answers[call]) })
			switch who {
			case "outsider":
				equal(t, "calls refused to the outsider", len(refused), len(answers))
			case "viewer":
				mentions(t, fmt.Sprint(refused), "plan create", "task add", "note add", "project_context edit", "scheduled_task_create", "scheduled_task_run_now")
				lacks(t, fmt.Sprint(refused), "list")
				mentions(t, answers["plan list"], confidential)
			default:
				equal(t, "calls refused to the "+who, fmt.Sprint(refused), "[]")
			}
		}
	})

	u.signal("go")
	u.finish(0)
	code, _ := request(t, "GET", url+"/v1/caller", "", "Authorization", "Bearer "+session)
	equal(t, "a session's token after its end", code, http.StatusUnauthorized)
}

// verdict is what the gateway must say to someone who calls a method in the walk's project.
func verdict(who string, method protoreflect.MethodDescriptor) codes.Code {
	declared := proto.GetExtension(method.Options(), houlev1.E_Access).(*houlev1.Access)
	role := map[string]houlev1.Role{"viewer": houlev1.Role_ROLE_VIEWER, "member": houlev1.Role_ROLE_MEMBER, "agent": houlev1.Role_ROLE_MEMBER, "admin": houlev1.Role_ROLE_ADMIN}[who]
	allowed := declared.AnyUser
	if method.Input().Fields().ByName("project_id") != nil {
		allowed = role >= declared.Role
	}
	switch {
	case who == "nobody":
		return codes.Unauthenticated
	case !allowed || who == "agent" && !declared.Agents:
		return codes.PermissionDenied
	}
	return codes.OK
}

// tryEverything calls each action of each tool with no other argument, and returns the answers by "tool action".
func (b toolbox) tryEverything() map[string]string {
	list, err := b.ListTools(b.t.Context(), nil)
	testbed.Must(b.t, err)
	answers := map[string]string{}
	for _, tool := range list.Tools {
		var schema struct {
			Properties struct{ Action struct{ Enum []string } }
		}
		encoded, _ := json.Marshal(tool.InputSchema)
		testbed.Must(b.t, json.Unmarshal(encoded, &schema))
		calls := map[string]map[string]any{}
		for _, action := range schema.Properties.Action.Enum {
			calls[tool.Name+" "+action] = map[string]any{"action": action}
		}
		if len(calls) == 0 {
			calls[tool.Name] = map[string]any{}
		}
		for name, arguments := range calls {
			result, err := b.CallTool(b.t.Context(), &sdk.CallToolParams{Name: tool.Name, Arguments: arguments})
			testbed.Must(b.t, err)
			answers[name] = result.Content[0].(*sdk.TextContent).Text
		}
	}
	return answers
}
