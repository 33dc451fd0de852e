package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// BenchmarkFeatures times everyday calls through each interface that offers them, in a project that has so many
// tickets, schedules, source files and tasks of one run, and ten times as many notes. The embedding model is off.
func BenchmarkFeatures(b *testing.B) {
	for _, size := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			u, run := busyProject(b, size)
			conn, ctx, project := u.dial(), b.Context(), run.ProjectId
			planner, memory := houlev1.NewPlannerServiceClient(conn), houlev1.NewMemoryServiceClient(conn)
			must := func(_ any, err error) { testbed.Must(b, err) }
			rest, tools, theRun := u.restOf(project), u.tools(u.overStdio(), "", nil), &houlev1.GetRunRequest{ProjectId: project, RunId: run.Id}
			for _, feature := range []struct {
				name            string
				grpc            func()
				rest, tool, cli string
			}{
				{"run", func() { must(houlev1.NewExecutorServiceClient(conn).GetRun(ctx, theRun)) },
					"GET /runs/" + run.Id, `plan {"action": "status", "runId": "` + run.Id + `"}`, "runs show"},
				{"review", func() { must(houlev1.NewReviewServiceClient(conn).GetReview(ctx, theRun)) },
					"GET /runs/" + run.Id + "/review", "", "review"},
				{"tickets", func() { must(planner.ListPlans(ctx, &houlev1.ListPlansRequest{ProjectId: project, Backlog: true})) },
					"GET /plans?backlog=true", `ticket {"action": "list"}`, "ticket list"},
				{"schedules", func() {
					must(houlev1.NewSchedulerServiceClient(conn).ListSchedules(ctx, &houlev1.ListSchedulesRequest{ProjectId: project}))
				}, "GET /schedules", "scheduled_task_list {}", "schedule list"},
				{"symbol", func() {
					must(memory.SearchSymbols(ctx, &houlev1.SearchSymbolsRequest{ProjectId: project, Name: "Handle7"}))
				},
					"GET /code/symbols?name=Handle7", `code {"action": "find", "name": "Handle7"}`, "code search Handle7"},
				{"recall", func() { must(memory.Recall(ctx, &houlev1.RecallRequest{ProjectId: project, Text: "topic7"})) },
					`POST :recall {"text": "topic7"}`, `recall {"text": "topic7"}`, "recall topic7"},
				{"note", func() {
					must(memory.CreateNote(ctx, &houlev1.CreateNoteRequest{ProjectId: project, Note: &houlev1.Note{Title: "More"}}))
				}, `POST /notes {"note": {"title": "More"}}`, `note {"action": "add", "title": "More"}`, "note add More"},
			} {
				measure(b, feature.name+" gRPC", func(int) { feature.grpc() })
				measure(b, feature.name+" REST", func(int) { rest(feature.rest) })
				if tool, arguments, offered := strings.Cut(feature.tool, " "); offered {
					measure(b, feature.name+" MCP", func(int) { tools.ends(false, tool, arguments) })
				}
				measure(b, feature.name+" CLI", func(int) { u.houle(strings.Fields(feature.cli)...) })
			}
		})
	}
}

// busyProject fills a project, and prints what each task of its run cost, in waves of ten.
func busyProject(b *testing.B, size int) (*user, *houlev1.Run) {
	files, plan, notes := testbed.Files{}, "tasks:\n", ""
	for i := range size {
		files[fmt.Sprintf("part%d/file%d.py", i/20, i)] = fmt.Sprintf("def Handle%d():\n    pass\n", i)
		if plan += fmt.Sprintf("- key: t%d\n  title: Task %[1]d\n", i); i >= 10 {
			plan += fmt.Sprintf("  needs: [t%d]\n", i-10)
		}
		for j := range 10 {
			notes += fmt.Sprintf(`{"title": "About topic%d", "text": "Detail%d of part%d", "files": ["part%[3]d"]}`+"\n", i, j, i/20)
		}
	}
	u := newUser(b, files)
	u.houle("note", "import", u.file("notes.jsonl", notes), "--wait")
	began := time.Now()
	if output, err := u.command(b.Context(), u.runArgs(plan, writeOwnFile)...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	fmt.Printf("a run of %d tasks: %d ms a task\n", size, time.Since(began).Milliseconds()/int64(size))
	run := ask[houlev1.Run](u, "runs", "show")
	rest := u.restOf(run.ProjectId)
	for i := range size {
		rest(fmt.Sprintf(`POST /plans {"title": "Ticket %d"}`, i))
		rest(fmt.Sprintf(`POST /schedules {"name": "s%d", "timing": {"every": "86400s"}, "action": {"command": "true"}}`, i))
	}
	return u, run
}
