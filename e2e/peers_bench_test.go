//go:build full

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/houle-dev/houle/internal/testbed"
)

// peer prepares a shell command of another tool's, which scripts/bench installs. It has only loopback, and nothing
// of it outlives the command.
func (u *user) peer(command string) *exec.Cmd {
	cmd := exec.Command("unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc", "sh", "-c", `ip link set lo up && `+command)
	cmd.Dir, cmd.Env = u.repo.Dir, []string{
		"HOME=" + u.home, "DO_NOT_TRACK=1", "OPENAI_API_KEY=made-up", "TASKMASTER_SKIP_AUTO_UPDATE=1", "TASK_MASTER_TOOLS=all",
		"PATH=" + strings.Join([]string{u.home + "/bin", testbed.Tool("peers/node_modules/.bin"), testbed.Tool("bernstein/bin"), toolPath}, ":"),
	}
	return cmd
}

func (u *user) runPeer(command string) {
	if output, err := u.peer(command).CombinedOutput(); err != nil {
		u.t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// BenchmarkPeerPlans times Task Master and Backlog.md on the graphs of BenchmarkLargePlan.
func BenchmarkPeerPlans(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			u := newUser(b, nil)
			var graph struct {
				Tasks []map[string]any `json:"tasks"`
			}
			testbed.Must(b, json.Unmarshal([]byte(largePlan(size, "json")), &graph))
			files := testbed.Files{"backlog/config.yml": "project_name: P\nremote_operations: false\ncheck_active_branches: false\n"}
			for i, task := range graph.Tasks { // both count from 1
				var numbers []int
				var names []string
				for _, need := range task["dependencies"].([]any) {
					numbers, names = append(numbers, int(need.(float64))+1), append(names, fmt.Sprint("TASK-", int(need.(float64))+1))
				}
				task["id"], task["dependencies"], task["priority"] = i+1, append([]int{}, numbers...), "medium"
				files[fmt.Sprintf("backlog/tasks/task-%d - T.md", i+1)] = fmt.Sprintf(
					"---\nid: TASK-%d\ntitle: %s\nstatus: To Do\ndependencies: [%s]\n---\n\n%s\n", i+1, task["title"], strings.Join(names, ", "), task["description"])
			}
			encoded, _ := json.Marshal(map[string]any{"master": graph})
			files[".taskmaster/tasks/tasks.json"], files[".taskmaster/config.json"] = string(encoded), `{"global": {"anonymousTelemetry": false}}`
			u.repo.Write(files)

			status := func(n int) string { return []string{"pending", "deferred"}[n%2] }
			measure(b, "Task Master CLI ready", func(int) { u.runPeer("task-master next --format json") })
			measure(b, "Task Master CLI add", func(int) { u.runPeer("task-master add-task --title More --description More --dependencies 1,2") })
			measure(b, "Task Master CLI update", func(n int) { u.runPeer("task-master set-status --id 500 --status " + status(n)) })
			measure(b, "Backlog CLI ready", func(int) { u.runPeer("backlog task list --ready --json") })
			measure(b, "Backlog CLI add", func(int) { u.runPeer("backlog task create More --dep 1,2") })
			measure(b, "Backlog CLI update", func(n int) { u.runPeer(fmt.Sprint("backlog task edit 500 --title T", n)) })

			master := u.tools(&sdk.CommandTransport{Command: u.peer("task-master-mcp | grep --line-buffered '^{'")}, "2025-06-18", nil) // it prints a banner too
			call := func(tool, more string) {
				master.ends(false, tool, fmt.Sprintf(`{"projectRoot": %q%s}`, u.repo.Dir, more))
			}
			measure(b, "Task Master MCP ready", func(int) { call("next_task", "") })
			measure(b, "Task Master MCP add", func(int) { call("add_task", `, "title": "More", "description": "More", "dependencies": "1,2"`) })
			measure(b, "Task Master MCP update", func(n int) { call("set_task_status", `, "id": "500", "status": "`+status(n)+`"`) })
			backlog := u.tools(&sdk.CommandTransport{Command: u.peer("backlog mcp start")}, "2025-06-18", nil)
			measure(b, "Backlog MCP ready", func(int) { backlog.ends(false, "task_list", `{"ready": true, "limit": 100}`) })
			measure(b, "Backlog MCP add", func(int) {
				backlog.ends(false, "task_create", `{"title": "More", "dependencies": ["TASK-1", "TASK-2"]}`)
			})
			measure(b, "Backlog MCP update", func(n int) { backlog.ends(false, "task_edit", fmt.Sprintf(`{"id": "TASK-500", "title": "T%d"}`, n)) })
		})
	}
}

// BenchmarkPeerRun gives Houle and Bernstein the same 30 tasks, in ten waves of three, and an agent that only writes
// a file: all of the time is overhead. Houle's includes starting its server.
func BenchmarkPeerRun(b *testing.B) {
	const waves, width = 10, 3
	ours, theirs := "tasks:\n", "name: Test\nstages:\n"
	for wave := range waves {
		needs, stage := "", ""
		if wave > 0 {
			needs, stage = fmt.Sprintf("t%d0, t%[1]d1, t%[1]d2", wave-1), fmt.Sprint("s", wave-1)
		}
		theirs += fmt.Sprintf("- name: s%d\n  depends_on: [%s]\n  steps:\n", wave, stage)
		for i := range width {
			ours += fmt.Sprintf("- {key: t%d%d, title: T, needs: [%s]}\n", wave, i, needs)
			theirs += fmt.Sprintf("  - {title: Write file %d%d, role: backend}\n", wave, i)
		}
	}
	timed := func(name string, run func(u *user) (branch string)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				u := newUser(b, nil)
				began := time.Now()
				branch := run(u)
				b.ReportMetric(time.Since(began).Seconds(), "s")
				b.ReportMetric(float64(strings.Count(u.repo.Git("ls-tree", "--name-only", branch), ".txt")), "tasks-landed")
			}
		})
	}
	timed("Houle", func(u *user) string { return u.run(0, ours, writeOwnFile).Branch })
	timed("Bernstein", func(u *user) string {
		u.file(".gitconfig", "[user]\nname = User\nemail = user@example.com\n")
		u.repo.Git("switch", "--quiet", "--create", "work")
		// Its adapter for Aider passes the prompt as an argument, and the prompt says how to report each task.
		u.install("aider", `[ "$1" != --version ] || exec echo aider 0.86.1
			tasks=$(echo "$*" | sed -n 's/^bernstein task complete \([0-9a-f]*\) .*/\1/p' | sort -u)
			for task in $tasks; do echo $task > $task.txt; git add $task.txt; done; git commit -qm Task
			for task in $tasks; do bernstein task complete $task --summary Done; done`)
		output, err := u.peer("bernstein run " + u.file("plan.yaml", theirs) + " --cli aider --model gpt-4o --auto-approve --quiet --wait 1200").CombinedOutput()
		if err != nil {
			b.Logf("%v: %s", err, output)
		}
		return "work"
	})
}
