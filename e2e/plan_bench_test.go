package e2e

import (
	"fmt"
	"math/rand/v2"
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

// BenchmarkLargePlan times calls through the gateway, and whole CLI processes. It reports medians.
func BenchmarkLargePlan(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			u := newUser(b, nil)
			project := ask[houlev1.Plan](u, "plan", "import", u.file("plan.yaml", largePlan(size, "yaml"))).ProjectId
			planner, ctx, serial := houlev1.NewPlannerServiceClient(u.dial()), b.Context(), 0
			measure := func(name string, call func() error) {
				b.Run(name, func(b *testing.B) {
					var times []time.Duration
					for b.Loop() {
						serial++
						start := time.Now()
						testbed.Must(b, call())
						times = append(times, time.Since(start))
					}
					slices.Sort(times)
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms")
				})
			}
			cli := func(args ...string) error { return u.command(ctx, append(args, "--json")...).Run() }

			measure("API ready", func() error {
				_, err := planner.ListReadyTasks(ctx, &houlev1.ListReadyTasksRequest{ProjectId: project, PlanId: "1"})
				return err
			})
			measure("API add", func() error {
				_, err := planner.AddTask(ctx, &houlev1.AddTaskRequest{ProjectId: project, PlanId: "1", Task: &houlev1.Task{Title: "More", Needs: []string{"1", "2"}}})
				return err
			})
			measure("API update", func() error {
				_, err := planner.UpdateTask(ctx, &houlev1.UpdateTaskRequest{ProjectId: project, PlanId: "1", TaskKey: "500", Title: new(fmt.Sprint(serial))})
				return err
			})
			measure("API add a dependency", func() error {
				edit := &houlev1.ListEdit{Clear: true, Add: []string{fmt.Sprint(size/2 + serial%1000)}}
				_, err := planner.UpdateTask(ctx, &houlev1.UpdateTaskRequest{ProjectId: project, PlanId: "1", TaskKey: fmt.Sprint(size - 1), Needs: edit})
				return err
			})
			measure("CLI ready", func() error { return cli("plan", "ready", "1") })
			measure("CLI add", func() error { return cli("task", "add", "1", "More", "--needs", "1,2") })
			measure("CLI update", func() error { return cli("task", "edit", "1", "500", "--title", fmt.Sprint(serial)) })
			measure("CLI show", func() error { return cli("plan", "show", "1") })
			for _, format := range []string{"yaml", "json"} {
				content := largePlan(size, format)
				measure("CLI import "+format, func() error { return cli("plan", "import", u.file(fmt.Sprint(serial, ".", format), content)) })
			}
		})
	}
}
