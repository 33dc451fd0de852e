//go:build full

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

var kills = flag.Int("kills", 12, "how many processes the crash campaign kills, in each of its two shapes")

// TestCrashCampaign kills processes at random moments of one plan after another. docs/reliability.md has a long one.
func TestCrashCampaign(t *testing.T) {
	t.Parallel()
	t.Run("one process", func(t *testing.T) {
		t.Parallel()
		u := newUser(t, crashProject)
		server := func() int { return int(ask[houlev1.ServerStatus](u, "up").Pid) }
		u.campaign([]string{"server", "server", "server", "postgres", "supervisor"}, server, func(string) { u.killServer() })
	})
	t.Run("separate services", func(t *testing.T) {
		t.Parallel()
		u := newUser(t, crashProject)
		d := u.deploy()
		runner := func() int { return d.processes["session-runner"].Process.Pid }
		u.campaign([]string{"executor", "executor", "session-runner", "session-runner", "planner", "memory", "gateway", "scheduler", "nats", "postgres", "supervisor"}, runner, d.crash)
	})
}

// campaign kills victims by name. worker returns the process whose children are the supervisors.
func (u *user) campaign(victims []string, worker func() int, crash func(name string)) {
	random, killed, total, plans := rand.New(rand.NewPCG(*seed, uint64(len(victims)))), map[string]int{}, 0, 0
	kill := func(pid int) bool { return pid > 0 && syscall.Kill(pid, syscall.SIGKILL) == nil }
	for ; total < *kills && !u.t.Failed(); plans++ {
		plan, needs := randomPlan(random, fmt.Sprint("Plan ", plans), 10)
		u.houle("run", u.file(fmt.Sprint(plans, ".yaml"), plan), "--agent-cmd", u.script("agent", crashAgent), "--detach", "--pace", []string{"waves", "flow"}[plans%2])
		for total < *kills && u.latestRun().EndedAt == nil {
			time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond)
			victim, hit := victims[random.IntN(len(victims))], true
			switch victim {
			case "postgres":
				hit = kill(u.postmaster())
			case "supervisor":
				hit = kill(u.busySupervisor(worker()))
			default:
				crash(victim)
			}
			if hit {
				killed[victim]++
				total++
			}
		}
		u.latestRun()
		run := u.finish(0)
		u.audit(u.dial(), run, needs)
	}
	u.t.Logf("seed %d: %d kills over %d plans of 10 tasks: %v", *seed, total, plans, killed)
}

// latestRun waits until every service answers again.
func (u *user) latestRun() *houlev1.Run {
	var result outcome
	testbed.Eventually(u.t, "Houle answers", func() bool {
		result = u.try("runs", "show", "--json")
		return result.code == 0 && u.try("logs", "none").code == 2
	})
	return decode[houlev1.Run](u.t, result.stdout)
}

// busySupervisor returns the child of worker that one of the user's jobs runs beneath, or 0.
func (u *user) busySupervisor(worker int) int {
	for _, pid := range u.jobProcesses() {
		for pid > 1 {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			fields := append(strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])), "", "")
			parent, _ := strconv.Atoi(fields[1])
			if parent == worker {
				return pid
			}
			pid = parent
		}
	}
	return 0
}
