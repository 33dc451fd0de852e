//go:build full && linux

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestGrpcurlFindsItsWayByReflection(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	project, token := ask[houlev1.Project](u, "project", "add"), ask[houlev1.Token](u, "token").Token
	address := strings.TrimPrefix(ask[houlev1.ServerStatus](u, "status").Url, "http://")
	grpcurl := func(token, data, what string) string {
		output, _ := exec.Command(installed("grpcurl"), "-plaintext", "-H", "Authorization: Bearer "+token, "-d", data, address, what).CombinedOutput()
		return string(output)
	}
	listed := grpcurl(token, "", "list")
	mentions(t, listed, "houle.v1.PlannerService", "houle.v1.AccessService", "grpc.health.v1.Health")
	lacks(t, listed, "WorkerService")
	mentions(t, grpcurl(token, `{"projectId": "`+project.Id+`", "title": "By hand"}`, "houle.v1.PlannerService/CreatePlan"), `"title": "By hand"`)
	for _, service := range []string{"", "houle.v1.MemoryService"} {
		mentions(t, grpcurl(token, `{"service": "`+service+`"}`, "grpc.health.v1.Health/Check"), `"SERVING"`)
	}
	mentions(t, grpcurl("wrong", "", "list"), "Unauthenticated")
}

// The server has only loopback, and no worker: nothing that the generated requests say is run or reached.
// HOULE_FUZZ_EXAMPLES asks for more of them.
func TestSchemathesisGetsNoServerError(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"a.go": "package a"}).with("HOULE_RATE_LIMIT=0", "HOULE_MAX_SESSIONS=0", "HOULE_MAX_CHECKS=0")
	e := &engine{u: u}
	alone := e.hold(exec.Command("unshare", "--user", "--map-root-user", "--net"))
	e.ip(alone, "link set lo up")
	u.launcher = within(alone).Args
	t.Cleanup(func() { u.try("down") })
	run := u.start("tasks: [{key: a, title: A, steps: [x]}]", "true")
	u.houle("runs", "cancel")
	u.enrol("other", "viewer")
	known := map[string]string{
		"project_id": run.ProjectId, "plan_id": run.PlanId, "run_id": run.Id, "task_key": "a", "user": "other",
		"note_id": ask[houlev1.Note](u, "note", "add", "A note").Id, "schedule_id": ask[houlev1.Schedule](u, "schedule", "add", "--name", "s", "--every", "24h", "--command", "true").Id,
	}
	config := "[parameters]\n"
	for name, value := range known {
		config += fmt.Sprintf("\"path.%s\" = %q\n", strings.NewReplacer("_id", "Id", "_key", "Key").Replace(name), value)
	}
	args := []string{installed("schemathesis"), "--config-file", u.file("schemathesis.toml", config), "run", ask[houlev1.ServerStatus](u, "status").Url + "/openapi.json",
		"--checks", "not_a_server_error", "--phases", "fuzzing",
		"--max-examples", cmp.Or(os.Getenv("HOULE_FUZZ_EXAMPLES"), "5"), "--seed", "1", "--suppress-health-check", "all", "--request-timeout", "60", "--no-shrink"}
	for _, method := range everyRPC() {
		// These answer only when something happens, or a worker has done something.
		waits := method.IsStreamingServer() || strings.Contains(" CollectGarbage ReviewPlan FinishTask AskAgent ", " "+string(method.Name())+" ")
		if name := fmt.Sprint(method.Parent().Name(), "_", method.Name()); waits {
			args = append(args, "--exclude-operation-id", name, "--exclude-operation-id", name+"2")
		}
	}
	// A server admin's other calls name programs and paths of this machine.
	for token, operations := range map[string]string{u.enrol("fuzzer", "admin"): ".", ask[houlev1.Token](u, "token").Token: "^(Access|Fleet)Service"} {
		fuzz := within(alone, append(args, "--header", "Authorization: Bearer "+token, "--include-operation-id-regex", operations)...)
		fuzz.Dir, fuzz.Env = u.home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + u.home, "COLUMNS=200"}
		output, err := fuzz.CombinedOutput()
		if _, summary, _ := strings.Cut(string(output), "SUMMARY"); err != nil {
			t.Errorf("%v:\n%s", err, output)
		} else {
			t.Log(summary)
		}
	}
	log, _ := os.ReadFile(filepath.Join(u.state, "private", "server.log"))
	lacks(t, string(log), "call failed")
}
