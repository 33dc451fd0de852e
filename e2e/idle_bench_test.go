package e2e

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

var soakFor = flag.Duration("soak", 20*time.Minute, "how long BenchmarkSoak runs")

// numberAfter returns the number that follows a label at the start of a line.
func numberAfter(label, lines string) float64 {
	found := regexp.MustCompile(`(?m)^` + label + `\s+(\S+)`).FindStringSubmatch(lines)
	if found == nil {
		return 0
	}
	number, _ := strconv.ParseFloat(found[1], 64)
	return number
}

// footprint adds up the server and all beneath it, Postgres included. Pages that they share count once.
func footprint(server int) (megabytes float64, busy time.Duration) {
	for _, pid := range descendants(server) {
		memory, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		megabytes += numberAfter("Pss:", string(memory)) / 1000
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, thread := range threads {
			var nanoseconds time.Duration
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread.Name()))
			_, _ = fmt.Sscan(string(stat), &nanoseconds)
			busy += nanoseconds
		}
	}
	return megabytes, busy
}

// BenchmarkIdle measures half a minute of a server that finished a run a minute before, without the embedding model.
func BenchmarkIdle(b *testing.B) {
	const window = 30 * time.Second
	for b.Loop() {
		u := newUser(b, nil)
		u.run(0, "tasks: [{key: a, title: A}, {key: b, title: B}]", writeOwnFile)
		server := int(ask[houlev1.ServerStatus](u, "status").Pid)
		time.Sleep(time.Minute)
		_, before := footprint(server)
		time.Sleep(window)
		megabytes, after := footprint(server)
		b.ReportMetric(megabytes, "MB")
		b.ReportMetric(100*float64(after-before)/float64(window), "%-of-a-core")
	}
}

// BenchmarkSoak keeps runs, chats and recall going together, and prints what the server holds at each tenth of the time.
func BenchmarkSoak(b *testing.B) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(b, err)
	testbed.Must(b, listener.Close())
	u := newAgentUser(b, testbed.Files{"houle.yaml": "test: 'true'"}, "HOULE_METRICS_ADDR="+listener.Addr().String())
	u.hire("talker", builtIn, func(*scripted.Request) reply { return reply{Text: "Noted."} })
	run := u.runArgs("tasks: [{key: a, title: Export orders}, {key: b, title: B}, {key: c, title: C, needs: [a, b]}]", writeOwnFile, "--fresh")
	for b.Loop() {
		end := time.Now().Add(*soakFor)
		var loops sync.WaitGroup
		for name, commands := range map[string][][]string{
			"runs":    {run},
			"chats":   {{"chat", "talker", "Hello", "--fresh"}, {"chat", "talker", "Again"}},
			"recalls": {{"recall", "export orders", "--file", "a.txt"}},
		} {
			loops.Go(func() {
				count := 0
				for ; time.Now().Before(end); count++ {
					if result := u.try(commands[count%len(commands)]...); result.code != 0 {
						b.Errorf("%s: %s", name, result)
					}
					time.Sleep(time.Second)
				}
				b.ReportMetric(float64(count), name)
			})
		}
		for tenth := 1; tenth <= 10; tenth++ {
			time.Sleep(*soakFor / 10)
			reply, err := http.Get("http://" + listener.Addr().String() + "/metrics")
			testbed.Must(b, err)
			body, _ := io.ReadAll(reply.Body)
			testbed.Must(b, reply.Body.Close())
			disk, _ := exec.Command("du", "-sm", u.state+"/workspaces", u.state+"/private/postgres/data/pg_wal", u.state+"/private").Output()
			metrics, sizes := string(body), strings.Fields(string(disk))
			fmt.Printf("%3d%%: %.0f MB resident, %.0f MB of heap allowed, %.0f goroutines, %.0f descriptors; on disk %s MB of workspaces, %s of Postgres's log and %s of records\n",
				10*tenth, numberAfter("process_resident_memory_bytes", metrics)/1e6, numberAfter("go_memstats_next_gc_bytes", metrics)/1e6,
				numberAfter("go_goroutines", metrics), numberAfter("process_open_fds", metrics), sizes[0], sizes[2], sizes[4])
		}
		loops.Wait()
	}
}
