package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// largePlan returns a seeded graph with two dependencies a task, in Houle's YAML or Task Master's JSON.
func largePlan(tasks int, format string) string {
	random := rand.New(rand.NewPCG(1, 2))
	entries := make([]string, tasks)
	for i := range entries {
		needs := ""
		if i >= tasks/100 {
			needs = fmt.Sprintf("%d, %d", random.IntN(i), random.IntN(i))
		}
		layout := "- key: %d\n  title: Task number %[1]d\n  description: What to do, and why, in a sentence.\n  needs: [%s]\n  steps:\n  - do: Do it\n    check: test -f %[1]d"
		if format == "json" {
			layout = `{"id": %d, "title": "Task number %[1]d", "description": "What to do, and why, in a sentence.", "status": "pending", "dependencies": [%s], "subtasks": [{"id": 1, "title": "Do it"}]}`
		}
		entries[i] = fmt.Sprintf(layout, i, needs)
	}
	if format == "json" {
		return `{"tasks": [` + strings.Join(entries, ",\n") + "]}"
	}
	return "title: Large\ntasks:\n" + strings.Join(entries, "\n")
}

// measure reports the median time of a call, which is given a new number each time.
func measure(b *testing.B, name string, call func(serial int)) {
	b.Run(name, func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			serial++
			start := time.Now()
			call(serial)
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms")
	})
}

var serial int

// restOf returns a function that makes a call under a project's address, written as "METHOD PATH [BODY]". It must succeed.
func (u *user) restOf(project string) func(call string) {
	address, client := ask[houlev1.ServerStatus](u, "up").Url+"/v1/projects/"+project, &http.Client{Transport: bearer(ask[houlev1.Token](u, "token").Token)}
	return func(call string) {
		parts := append(strings.SplitN(call, " ", 3), "")
		request, _ := http.NewRequestWithContext(u.t.Context(), parts[0], address+parts[1], strings.NewReader(parts[2]))
		reply, err := client.Do(request)
		testbed.Must(u.t, err)
		defer reply.Body.Close()
		if body, err := io.ReadAll(reply.Body); err != nil || reply.StatusCode != http.StatusOK {
			u.t.Fatalf("%s: %s %s %v", call, reply.Status, body, err)
		}
	}
}

// BenchmarkLargePlan times each interface on a plan. The CLI's times are those of whole processes.
func BenchmarkLargePlan(b *testing.B) {
	for _, size := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			u := newUser(b, nil)
			project := ask[houlev1.Plan](u, "plan", "import", u.file("plan.yaml", largePlan(size, "yaml"))).ProjectId
			planner, ctx := houlev1.NewPlannerServiceClient(u.dial()), b.Context()
			must := func(_ any, err error) { testbed.Must(b, err) }
			measure(b, "gRPC ready", func(int) {
				must(planner.ListReadyTasks(ctx, &houlev1.ListReadyTasksRequest{ProjectId: project, PlanId: "1"}))
			})
			measure(b, "gRPC add", func(int) {
				must(planner.AddTask(ctx, &houlev1.AddTaskRequest{ProjectId: project, PlanId: "1", Task: &houlev1.Task{Title: "More", Needs: []string{"1", "2"}}}))
			})
			measure(b, "gRPC update", func(n int) {
				must(planner.UpdateTask(ctx, &houlev1.UpdateTaskRequest{ProjectId: project, PlanId: "1", TaskKey: "500", Title: new(fmt.Sprint(n))}))
			})
			measure(b, "gRPC add a dependency", func(n int) {
				edit := &houlev1.ListEdit{Clear: true, Add: []string{fmt.Sprint(size/2 + n%400)}}
				must(planner.UpdateTask(ctx, &houlev1.UpdateTaskRequest{ProjectId: project, PlanId: "1", TaskKey: fmt.Sprint(size - 1), Needs: edit}))
			})

			rest := u.restOf(project)
			measure(b, "REST ready", func(int) { rest("GET /plans/1/tasks:ready") })
			measure(b, "REST add", func(int) { rest(`POST /plans/1/tasks {"task": {"title": "More", "needs": ["1", "2"]}}`) })
			measure(b, "REST update", func(n int) { rest(fmt.Sprintf(`PATCH /plans/1/tasks/500 {"title": "%d"}`, n)) })

			tools := u.tools(u.overStdio(), "", nil)
			measure(b, "MCP ready", func(int) { tools.ends(false, "plan", `{"action": "ready", "planId": "1"}`) })
			measure(b, "MCP add", func(int) {
				tools.ends(false, "task", `{"action": "add", "planId": "1", "title": "More", "needs": ["1", "2"]}`)
			})
			measure(b, "MCP update", func(n int) {
				tools.ends(false, "task", fmt.Sprintf(`{"action": "edit", "planId": "1", "taskKey": "500", "title": "%d"}`, n))
			})

			cli := func(args ...string) { testbed.Must(b, u.command(ctx, append(args, "--json")...).Run()) }
			measure(b, "CLI ready", func(int) { cli("plan", "ready", "1") })
			measure(b, "CLI add", func(int) { cli("task", "add", "1", "More", "--needs", "1,2") })
			measure(b, "CLI update", func(n int) { cli("task", "edit", "1", "500", "--title", fmt.Sprint(n)) })
			measure(b, "CLI show", func(int) { cli("plan", "show", "1") })
			for _, format := range []string{"yaml", "json"} {
				content := largePlan(size, format)
				measure(b, "CLI import "+format, func(n int) { cli("plan", "import", u.file(fmt.Sprint(n, ".", format), content)) })
			}
		})
	}
}
