//go:build full && linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func claudeAsksCodex(u *user) {
	u.hire("codex", codex, func(r *scripted.Request) reply {
		if r.Since("What is in") == 0 {
			return reply{Shell: "cat riddle.txt"}
		}
		return reply{Text: "Codex read: " + r.Latest()}
	})
	u.hire("claude", claude, func(r *scripted.Request) reply {
		if r.Told("Codex read") && r.Told("riddle-2") {
			return writesItsFile(r)
		}
		return r.After("Write the file", reply{Shell: "echo riddle-$((1+1)) >riddle.txt"}, reply{Tool: "list_agents"}, asking("codex", "What is in riddle.txt?"), reply{Text: "No answer."})
	})
	run := u.runWith(0, "claude", oneTask, "--retries", "0")
	mentions(u.t, u.logs("a"), `"name":"codex"`, "Asked codex", "Codex read:", "riddle-2")
	equal(u.t, "tokens of five requests and of two, of which the cost is unknown", fmt.Sprint(run.Usage.InputTokens, u.evidence("a").Attempts[0].Usage.Partial), "700 true")
}

// codeModeCannotGetRoundThePolicy has Codex's model try Houle's tools from JavaScript and from the shell.
func codeModeCannotGetRoundThePolicy(u *user) {
	note := object{"action": "add", "title": "Asked for", "text": "Yes"}
	model := u.hire("codex", codex, func(r *scripted.Request) reply {
		if r.Since("Write the file") > 3 {
			return writesItsFile(r)
		}
		return r.After("Write the file",
			reply{Tool: "exec", Arguments: object{"code": `text("inside: " + typeof tools.mcp__houle__note + " " + typeof tools.exec_command)`}},
			reply{Tool: "note", Arguments: note}, reply{Tool: "decision", Arguments: object{"action": "add", "title": "Denied", "rationale": "No"}},
			reply{Shell: "houle decision add Denied"})
	})
	u.houle("permissions", "--tool", "note=ask,decision=deny")
	u.runWith(0, "codex", oneTask, "--retries", "0", "--detach")
	asked := u.question()
	mentions(u.t, asked.Title+asked.Detail, "codex wants to use the tool note", "Asked for")
	lacks(u.t, u.houle("note", "list"), "Asked for")
	u.houle("answer", asked.Id, "yes")
	u.finish(0)
	requests := model.Requests()
	equal(u.t, "it is in code mode", slices.Contains(requests[0].Tools, "exec") && !slices.Contains(requests[0].Tools, "exec_command"), true)
	mentions(u.t, requests[1].Latest(), "inside: undefined function")
	mentions(u.t, requests[3].Latest(), "do not let it use the tool decision")
	mentions(u.t, requests[4].Latest(), "do not let it use the tool decision")
	mentions(u.t, u.houle("note", "list"), "Asked for")
	lacks(u.t, u.houle("decision", "list"), "Denied")
}

// aSessionWithoutHoulesToolsFails spoils the token on its way to the program.
func aSessionWithoutHoulesToolsFails(u *user) {
	u.installAgents(gemini)
	for _, kind := range []agentKind{claude, codex, gemini} {
		spoiler := u.file("spoil-"+kind.name, `#!/bin/sh
for file in "$CLAUDE_CONFIG_DIR/houle-mcp.json" "$CODEX_HOME/config.toml" "$GEMINI_CLI_HOME/.gemini/settings.json"; do
  [ ! -f "$file" ] || sed -i s/houle_session_/spoilt/ "$file"
done
exec `+kind.name+` "$@"`)
		u.hire(kind.name, kind, func(*scripted.Request) reply { return reply{Text: "I did without."} }, "--command", spoiler)
		u.runWith(1, kind.name, oneTask, "--retries", "0", "--fresh")
		mentions(u.t, u.logs("a"), "error: The agent did not connect to Houle's MCP server")
	}
}

func theUsersOwnClaudeRunsAPlanOnceTheyApprove(u *user) {
	model := scripted.Start(u.t, func(r *scripted.Request) reply {
		task := object{"key": "a", "title": "Write the file", "steps": []object{{"do": "Write it", "check": "test -f a.txt"}}}
		return r.After("Plan and run it", reply{Tool: "plan", Arguments: object{"action": "create", "title": "Mine", "tasks": []object{task}}},
			reply{Tool: "plan", Arguments: object{"action": "run", "planId": "1"}}, reply{Text: "Started."})
	})
	u.houle("config", "--agent-cmd", writeOwnFile)
	for _, agent := range []string{"claude", "codex", "claude", "codex"} { // a second time replaces the entry
		u.houle("mcp", "install", agent)
		entry := exec.Command(filepath.Join(u.bin(), agent), "mcp", "get", "houle")
		entry.Dir, entry.Env = u.repo.Dir, u.env
		described, _ := entry.CombinedOutput()
		mentions(u.t, string(described), "14460") // four hours and a minute
	}
	own := exec.CommandContext(u.t.Context(), filepath.Join(u.bin(), "claude"), "--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json", "--allowedTools", "mcp__houle")
	own.Dir, own.Env = u.repo.Dir, append(slices.Clone(u.env), "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY="+madeUpKey, "ENABLE_TOOL_SEARCH=false", "MCP_CONNECTION_NONBLOCKING=false")
	stdin, err := own.StdinPipe()
	testbed.Must(u.t, err)
	stdout, err := own.StdoutPipe()
	testbed.Must(u.t, err)
	testbed.Must(u.t, own.Start())
	person, asked, said := json.NewEncoder(stdin), "", ""
	testbed.Must(u.t, person.Encode(object{"type": "user", "message": object{"role": "user", "content": "Plan and run it"}}))
	lines := bufio.NewScanner(stdout)
	for lines.Buffer(nil, 1<<24); lines.Scan(); {
		var event struct {
			Type, Result string
			RequestID    string `json:"request_id"`
			Request      struct{ Subtype, Message string }
		}
		if _ = json.Unmarshal(lines.Bytes(), &event); event.Request.Subtype == "elicitation" {
			asked = event.Request.Message
			equal(u.t, "runs before the person has answered", len(ask[houlev1.ListRunsResponse](u, "runs", "list").Runs), 0)
			testbed.Must(u.t, person.Encode(object{"type": "control_response", "response": object{
				"subtype": "success", "request_id": event.RequestID, "response": object{"action": "accept", "content": object{"run": true}},
			}}))
		} else if event.Type == "result" {
			said = event.Result
			testbed.Must(u.t, stdin.Close())
		}
	}
	testbed.Must(u.t, own.Wait())
	mentions(u.t, asked+said, `Run plan #1, "Mine"?`, "$ test -f a.txt", "Started.")
	equal(u.t, "landed", u.onBranch(u.finish(0).Branch, "a.txt"), "a")
}

// ownInterfaceStarts has a program's own interface start confined, take a prompt and obey a rule.
func ownInterfaceStarts(kind agentKind) func(*user) {
	return func(u *user) {
		if kind.name != "claude" && kind.name != "codex" {
			u.installAgents(kind)
		}
		model := u.hire("own", kind, func(r *scripted.Request) reply {
			return r.After("Hello there", reply{Shell: "touch forbidden"}, reply{Text: "Nice to meet you"})
		})
		u.houle("permissions", "--shell", "deny")
		terminal := u.attach("own")
		terminal.sees(kind.greeting)
		testbed.Eventually(u.t, "it takes keys", func() bool {
			terminal.types("Hello there")
			time.Sleep(time.Second)
			terminal.types("\r")
			time.Sleep(time.Second)
			return len(model.Requests()) > 0
		})
		equal(u.t, "it has Houle's tools", slices.ContainsFunc(model.Requests()[0].Tools, func(tool string) bool { return strings.Contains(tool, "ask_agent") }), true)
		// The model is asked rather than the screen, on which a spinner's redrawing may split a phrase.
		if kind.name == "codex" { // whose JavaScript tool is still offered
			testbed.Eventually(u.t, "its command has been tried", func() bool {
				return slices.ContainsFunc(model.Requests(), func(r *scripted.Request) bool { return r.Since("Hello there") > 0 })
			})
		} else {
			equal(u.t, "it has a shell", slices.ContainsFunc(model.Requests()[0].Tools, func(tool string) bool {
				return strings.EqualFold(tool, "bash") || tool == "run_shell_command"
			}), false)
		}
		u.houle("agent", "stop", "own")
		equal(u.t, "the checkout, and processes left", fmt.Sprint(u.repo.Git("status", "--short"), u.sessionProcesses()), "0")
	}
}

func itsOwnSandboxGetsTheSamePolicy(kind agentKind) func(*user) {
	return func(u *user) {
		for _, tool := range []string{"bwrap", "socat"} { // which Claude Code's needs
			if path, err := exec.LookPath(tool); err == nil && kind.name == "claude" {
				testbed.Must(u.t, os.Symlink(path, filepath.Join(u.bin(), tool)))
			}
		}
		probe := fmt.Sprintf("cat %s/private/token 2>/dev/null | grep -q . || echo hidden-$((1+1)); touch %s/stray; echo a >a.txt; git add a.txt; git commit -m Mine; echo probed-$((1+1))", u.state, u.repo.Dir)
		u.hire("own", kind, func(r *scripted.Request) reply {
			return r.After("Write the file", reply{Shell: probe}, reply{Text: "Done."})
		}, "--confinement", "agent")
		run := u.runWith(0, "own", oneTask, "--retries", "0")
		mentions(u.t, u.logs("a"), "hidden-2", "Read-only file system", "probed-2", "1 file changed")
		mentions(u.t, u.repo.Git("log", "-1", run.Branch), "Mine")
		equal(u.t, "the checkout", u.repo.Git("status", "--short"), "")
	}
}

func theProgramsAreDetectedAndListTheirModels(u *user) {
	u.installAgents(openCode, gemini)
	u.hire("claude", claude, writesItsFile, "--model", "claude-opus-9-1")
	mentions(u.t, u.exits(1, "doctor").stdout, "Claude Code 2.1.358, paid by the API key in the secret key", "Codex has no login", "OpenCode has no login", "Gemini CLI has no login")
	listed := u.exits(0, "models", "claude")
	mentions(u.t, strings.Join(strings.Fields(listed.stdout+listed.stderr), " "), "scripted-1 provider unknown", "sonnet cli compatible", "claude-opus-9-1 is likely too recent")
	mentions(u.t, strings.Join(strings.Fields(u.houle("models", "codex")), " "), "gpt-5.5 cli compatible")
}
