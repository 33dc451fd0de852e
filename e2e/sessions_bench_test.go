package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// BenchmarkTwoHundredSessions times status calls while 200 sessions start, work and end. Each prints a line a second
// for as long as any other has yet to start, and then twenty more.
func BenchmarkTwoHundredSessions(b *testing.B) {
	const sessions, lastLines = 200, 20
	u := newUser(b, nil).with(fmt.Sprint("HOULE_MAX_SESSIONS=", sessions))
	plan := "tasks:\n"
	for i := range sessions {
		plan += fmt.Sprintf("- {key: t%d, title: Task %[1]d}\n", i)
	}
	// Reading a pipe that nobody writes is a way to wait that starts no process.
	testbed.Must(b, syscall.Mkfifo(filepath.Join(u.home, "silence"), 0o600))
	silence, err := os.OpenFile(filepath.Join(u.home, "silence"), os.O_RDWR, 0)
	testbed.Must(b, err)
	defer silence.Close()
	agent := u.file("agent", fmt.Sprintf(`n=0 left=%d
		while ((left > 0)); do echo "line $((++n))"; read -t 1 < %[2]s/silence; [ ! -e %[2]s/go.signal ] || ((left--)); done
		echo $n > $HOULE_TASK.txt`, lastLines, u.home))
	started := time.Now()
	run := u.start(plan, "exec bash "+agent, "--parallel", fmt.Sprint(sessions))
	conn := u.dial()
	executor, fleet := houlev1.NewExecutorServiceClient(conn), houlev1.NewFleetServiceClient(conn)

	var times []time.Duration
	for most := int32(0); run.EndedAt == nil; time.Sleep(20 * time.Millisecond) {
		asked := time.Now()
		run, err = executor.GetRun(b.Context(), &houlev1.GetRunRequest{ProjectId: run.ProjectId, RunId: run.Id})
		testbed.Must(b, err)
		if times = append(times, time.Since(asked)); most < sessions {
			workers, err := fleet.ListWorkers(b.Context(), &houlev1.ListWorkersRequest{})
			testbed.Must(b, err)
			if len(workers.Workers) > 0 && workers.Workers[0].Jobs >= sessions && len(u.jobProcesses()) >= sessions {
				most = sessions
				b.ReportMetric(time.Since(started).Seconds(), "s-to-start-all")
				u.signal("go")
			}
		}
	}
	b.ReportMetric(time.Since(started).Seconds(), "s")
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(times)), "calls")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")

	equal(b, "tasks landed", len(u.landed(run)), sessions)
	for key, report := range reports(b, conn, run) {
		transcript, err := houlev1.NewSessionRunnerServiceClient(conn).ListTranscript(b.Context(), &houlev1.ListTranscriptRequest{ProjectId: run.ProjectId, JobId: report.Attempts[0].JobId})
		testbed.Must(b, err)
		lines := 0
		for _, entry := range transcript.Entries {
			if entry.Kind == houlev1.EntryKind_ENTRY_KIND_OUTPUT {
				lines += strings.Count(entry.Text, "line ")
			}
		}
		equal(b, "attempts and lines of "+key, fmt.Sprint(len(report.Attempts), " ", lines), "1 "+u.onBranch(run.Branch, key+".txt"))
	}
}
