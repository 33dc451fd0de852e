package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// traces is an OpenTelemetry collector that keeps "service scope span" for each span, by trace.
type traces struct {
	mu    sync.Mutex
	spans map[string]string
}

func (c *traces) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	batch := &collector.ExportTraceServiceRequest{}
	_ = proto.Unmarshal(body, batch)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range batch.ResourceSpans {
		service := ""
		for _, attribute := range resource.Resource.Attributes {
			if attribute.Key == "service.name" {
				service = attribute.Value.GetStringValue()
			}
		}
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				c.spans[string(span.TraceId)] += fmt.Sprintln(service, scope.Scope.Name, span.Name)
			}
		}
	}
}

// with returns the spans of the trace that holds a phrase.
func (c *traces) with(phrase string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, spans := range c.spans {
		if strings.Contains(spans, phrase) {
			return spans
		}
	}
	return ""
}

func TestSeparateServicesRunAPlanUnderOneTrace(t *testing.T) {
	t.Parallel()
	collected := &traces{spans: map[string]string{}}
	endpoint := httptest.NewServer(collected)
	t.Cleanup(endpoint.Close)
	u := newUser(t, testbed.Files{"houle.yaml": "test: ls"})
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint.URL, "OTEL_BSP_SCHEDULE_DELAY=50")
	d := u.deploy()

	run := u.run(0, "tasks: [{key: a, title: A, steps: [{do: x}]}, {key: b, title: B, needs: [a]}]", writeOwnFile+"; [ $HOULE_TASK = b ] || houle step done 1")
	equal(t, "landed", fmt.Sprint(u.landed(run)), "[a b]")

	for _, span := range []string{
		"houle-gateway go.opentelemetry.io/contrib", "houle-executor houle land", "houle-planner github.com/exaring/otelpgx",
		"houle-session-runner houle publish houle.jobs", "houle-session-runner houle run job", "houle-memory houle receive houle.events",
	} {
		testbed.Eventually(t, "the run's trace has "+span, func() bool { return strings.Contains(collected.with("ExecutorService/StartRun"), span) })
	}

	for _, token := range []string{"", "wrong", ask[houlev1.Token](u, "token").Token} {
		conn, err := rpc.Dial(d.addresses["planner"], token)
		testbed.Must(t, err)
		_, err = houlev1.NewPlannerServiceClient(conn).ListProjects(t.Context(), &houlev1.ListProjectsRequest{})
		equal(t, "a service called without the service token", status.Code(err), codes.Unauthenticated)
		testbed.Must(t, conn.Close())
	}

	second := u.command(t.Context(), "serve", "executor", "--listen", "127.0.0.1:0")
	second.Env = append(slices.Clone(d.env), "HOULE_HUB_ADDR=127.0.0.1:0")
	refusal, _ := second.CombinedOutput()
	mentions(t, string(refusal), "Another executor is already running")
}

func TestRESTStartsAndStreamsARunAndKeepsInternalCallsOut(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	plan := ask[houlev1.Plan](u, "plan", "import", u.file("plan.yaml", "title: T\ntasks: [{key: '3.1', title: A}]"))
	url := ask[houlev1.ServerStatus](u, "status").Url + "/v1/projects/" + plan.ProjectId + "/runs"
	bearer := "Bearer " + ask[houlev1.Token](u, "token").Token
	call := func(want int, method, path, body string) string {
		t.Helper()
		code, answer := request(t, method, url+path, body, "Authorization", bearer)
		equal(t, method+" "+path+" "+answer, code, want)
		return answer
	}
	call(400, "POST", "", `{"planId": "`+plan.Id+`", "options": {"budget": 5}}`)
	start := `{"planId": "` + plan.Id + `", "idempotencyKey": "once", "options": {"agentCommand": "touch a"}}`
	run := decode[houlev1.Run](t, call(200, "POST", "", start))
	mentions(t, call(200, "GET", "/"+run.Id+":watch", ""), "RUN_STATE_COMPLETED")
	equal(t, "the same call again", decode[houlev1.Run](t, call(200, "POST", "", start)).Id, run.Id)
	mentions(t, call(200, "GET", "/"+run.Id+"/tasks/3.1/diff", ""), "new file")
	if rest := decode[houlev1.Run](t, call(200, "GET", "/"+run.Id, "")); !proto.Equal(rest, ask[houlev1.Run](u, "runs", "show")) {
		t.Errorf("REST and the CLI differ: %v", rest)
	}
	call(404, "GET", "/run_none", "")

	_, err := houlev1.NewPlannerServiceClient(u.dial()).RecordProgress(t.Context(), &houlev1.RecordProgressRequest{ProjectId: plan.ProjectId, PlanId: plan.Id})
	equal(t, "the owner marking tasks done", status.Code(err), codes.PermissionDenied)
}
