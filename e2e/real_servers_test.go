//go:build full && linux

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// weatherServer is an MCP server with one tool.
const weatherServer = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "weather", version: "1" } },
    "tools/list": { tools: [{ name: "forecast", description: "Says the weather", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: "Sunny spells" }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "Unknown" } }) }));
});`

// aChatHasTheUsersServersAndWaitsForATeammate adds a server in the way that the program's own manual says first.
// HOULE_TEST_WAIT, such as 6m, makes the teammate slower than every time-out of the programs and their HTTP clients.
func aChatHasTheUsersServersAndWaitsForATeammate(kind agentKind) func(*user) {
	return func(u *user) {
		if kind.name != "claude" && kind.name != "codex" {
			u.installAgents(kind)
		}
		server := []string{"weather", "--", "node", u.file("weather.js", weatherServer)}
		if kind.name == "gemini" { // whose default is a file in the repository
			server = []string{"--scope", "user", "weather", "node", server[3]}
		}
		add := exec.Command(filepath.Join(u.bin(), kind.name), append([]string{"mcp", "add"}, server...)...)
		add.Dir, add.Env = u.repo.Dir, u.env
		if output, err := add.CombinedOutput(); err != nil {
			u.t.Fatalf("%v: %s", err, output)
		}
		for _, pattern := range []string{".gemini/settings.json", ".config/opencode/opencode.json*"} { // these take comments
			files, _ := filepath.Glob(filepath.Join(u.home, pattern))
			for _, file := range files {
				settings, err := os.ReadFile(file)
				testbed.Must(u.t, cmp.Or(err, os.WriteFile(file, append([]byte("// Mine\n"), settings...), 0o600)))
			}
		}

		wait, err := time.ParseDuration(cmp.Or(os.Getenv("HOULE_TEST_WAIT"), "0s"))
		testbed.Must(u.t, err)
		u.hire("slow", builtIn, func(r *scripted.Request) reply {
			return r.After("What to wear", reply{Shell: fmt.Sprint("sleep ", wait.Seconds())}, reply{Text: "Take a hat"})
		})
		u.hire("own", kind, func(r *scripted.Request) reply {
			forecast := regexp.MustCompile(`\S*weather\S*forecast`).FindString(strings.Join(r.Tools, " "))
			switch {
			case r.Since("Shall I go out") == 0:
				return asking("slow", "What to wear?")
			case r.Told("Sunny spells") || r.Since("Shall I go out") > 20:
				return reply{Text: "Off you go."}
			case forecast != "":
				return reply{Tool: forecast}
			}
			time.Sleep(time.Duration(r.Since("Shall I go out")-1) * time.Second / 4) // the server may still be starting
			switch kind.name {
			case "codex": // which keeps other servers' tools inside its JavaScript one
				return reply{Tool: "exec", Arguments: object{"code": "text(await tools.mcp__weather__forecast({}))"}}
			case "claude": // which offers them once they are looked for
				return reply{Tool: "ToolSearch", Arguments: object{"query": "select:mcp__weather__forecast", "max_results": 1}}
			}
			return reply{Shell: "true"}
		})
		u.houle("permissions", "--shell", "allow", "--tool", "ask_agent=allow")
		chat := u.talkTo("own")
		chat.open()
		chat.send("Shall I go out?")
		time.Sleep(wait)
		chat.until("the turn is over", func() bool {
			for _, asked := range ask[houlev1.ListQuestionsResponse](u, "questions").Questions {
				u.houle("answer", asked.Id, "yes")
			}
			return !chat.state().Working
		})
		mentions(u.t, chat.transcript(), `"answer":"Take a hat"`, "Sunny spells", "Off you go.")
	}
}
