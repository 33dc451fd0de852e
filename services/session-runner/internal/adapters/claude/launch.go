// Package claude drives Claude Code over its two-way stream of JSON.
package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

type object = agent.Object

// projectName replaces the working folder's in the path of a conversation, which may go on in another workspace.
const projectName = "houle"

// Driver describes Claude Code.
func Driver() agent.Driver {
	return agent.Driver{
		Title: "Claude Code", Program: "claude", Package: "@anthropic-ai/claude-code", Tested: "2.1.358",
		Run: run, Terminal: terminal, Gated: policy.Actions, OwnSandbox: true,
		KeyVariables: []string{"ANTHROPIC_API_KEY"}, TokenVariable: "CLAUDE_CODE_OAUTH_TOKEN", LogIn: "claude auth login",
		Login:   func(shell environ.Variables) string { return filepath.Join(usersFolder(shell), ".credentials.json") },
		Efforts: []string{"low", "medium", "high", "xhigh", "max"},
		Models:  models, Known: []string{"opus", "sonnet", "haiku"}, API: "https://api.anthropic.com",
	}
}

func usersFolder(shell environ.Variables) string { return shell.Folder("CLAUDE_CONFIG_DIR", ".claude") }

// toolsOf names Claude Code's tools for an action.
func toolsOf(action policy.Action) []string {
	return map[policy.Action][]string{
		policy.Read: {"Read", "Glob", "Grep", "LSP"}, policy.Write: {"Write", "Edit", "NotebookEdit"}, policy.Shell: {"Bash", "Monitor", "PowerShell"},
	}[action]
}

// prepare fills the agent's home, and returns what every way of starting it has in common.
func prepare(l *agent.Launch, settings object) (supervisor.Command, error) {
	env := l.Env.With(l.Shell.Pick("ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL", "CLAUDE_CODE_MAX_RETRIES", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY"))
	env = env.With(environ.Variables{
		"CLAUDE_CONFIG_DIR": l.Home.Path(), "CLAUDE_CODE_PROJECT_DIR_NAME": projectName, "CLAUDE_CODE_TMPDIR": l.Env["TMPDIR"],
		"ANTHROPIC_BASE_URL": cmp.Or(l.Profile.Endpoint, env["ANTHROPIC_BASE_URL"]), "DISABLE_AUTOUPDATER": "1",
		"CLAUDE_CODE_NO_MODEL_FALLBACK":     "1", // or a request that is refused goes to an older model, unasked
		"CLAUDE_CODE_DISABLE_CRON":          "1", // Houle's schedules wait for a person's approval; these would not
		"CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": fmt.Sprint(l.ToolTimeout.Milliseconds()), "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
	})
	switch account := l.Account; {
	case account.Login != "":
		env["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = filepath.Dir(account.Login)
	case account.Subscription:
		env["CLAUDE_CODE_OAUTH_TOKEN"] = account.Key
	default:
		env["ANTHROPIC_API_KEY"] = cmp.Or(account.Key, "none")
	}
	if l.Profile.Retries != nil {
		env["CLAUDE_CODE_MAX_RETRIES"] = fmt.Sprint(*l.Profile.Retries)
	}
	if l.Policy.Confinement == houlev1.Confinement_CONFINEMENT_AGENT {
		settings["sandbox"] = ownSandbox(l.Policy)
	} else {
		settings["sandbox"] = object{"enabled": false} // a repository's settings may ask for one, which cannot nest
	}

	own := agent.Settings(filepath.Join(l.Shell.Folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"), json.Unmarshal)
	key := env["ANTHROPIC_API_KEY"]
	state := object{ // these spare a terminal the questions of a first start
		"hasCompletedOnboarding": true, "theme": own["theme"], "oauthAccount": nil, "mcpServers": l.OwnServers(own, "mcpServers"),
		"customApiKeyResponses": object{"approved": []string{key[max(0, len(key)-20):]}},
		"projects":              object{l.Dir: project(l, own)},
	}
	if l.Account.Login != "" {
		state["oauthAccount"] = own["oauthAccount"]
	}
	maps.DeleteFunc(state, func(_ string, value any) bool { return value == nil })
	args := []string{
		l.Program, "--mcp-config", l.Home.Path("houle-mcp.json"), "--settings", l.Home.Path("houle-settings.json"),
		"--permission-mode", "manual", "--system-prompt-snapshot", "off",
	}
	for _, option := range [][]string{{"--model", l.Profile.Model}, {"--effort", l.Profile.Effort}} {
		if option[1] != "" {
			args = append(args, option...)
		}
	}
	if l.Instructions != "" {
		args = append(args, "--append-system-prompt-file", l.Home.Path("houle-instructions.md"))
	}
	if !l.Policy.Attended { // work in another tree would be lost, and nobody is there to leave plan mode
		args = append(args, "--disallowedTools=EnterWorktree,EnterPlanMode,ScheduleWakeup")
	}
	return supervisor.Command{Args: args, Env: env.List()}, errors.Join(
		l.Home.Borrow("", usersFolder(l.Shell), "CLAUDE.md", "rules", "skills", "agents", "commands"),
		l.Home.WriteJSON(".claude.json", state), l.Home.WriteJSON("houle-settings.json", settings),
		l.Home.WriteJSON("houle-mcp.json", object{"mcpServers": servers(l)}), l.Home.Write("houle-instructions.md", []byte(l.Instructions)),
	)
}

// project is the program's record of the folder. `claude mcp add` puts a server there unless it is told otherwise.
func project(l *agent.Launch, own object) object {
	all, _ := own["projects"].(object)
	theirs, _ := all[l.Dir].(object)
	record := object{"hasTrustDialogAccepted": l.Policy.Attended, "mcpServers": l.OwnServers(theirs, "mcpServers")}
	for _, choice := range []string{"enabledMcpjsonServers", "disabledMcpjsonServers", "disabledMcpServers"} {
		if theirs[choice] != nil && l.Policy.Attended {
			record[choice] = theirs[choice]
		}
	}
	return record
}

func servers(l *agent.Launch) object {
	all := object{}
	for _, server := range l.Servers {
		all[server.Name] = object{"type": "http", "url": server.Url, "headers": agent.Table(server.Headers), "timeout": l.ToolTimeout.Milliseconds(), "alwaysLoad": true}
	}
	return all
}

// ownSandbox confines the agent's commands. Its other tools are held to the same paths when they are vetted.
func ownSandbox(p policy.Policy) object {
	return object{
		"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false, "autoAllowBashIfSandboxed": false,
		"network": object{"allowedDomains": []string{"*"}, "allowLocalBinding": true},
		"filesystem": object{
			"denyRead": p.Files.Hidden, "allowRead": slices.Concat(p.Files.Read, p.Files.Write), "allowWrite": p.Files.Write,
			"denyWrite": slices.DeleteFunc(slices.Concat(p.Files.ReadOnly, p.Places.Work), func(path string) bool { return path == "" || p.Files.CanWrite(path) }),
		},
	}
}

func terminal(l *agent.Launch) (supervisor.Command, error) {
	rules := map[string][]string{}
	for _, action := range policy.Actions {
		if verdict := l.Policy.Setting(action); verdict != policy.Unset {
			rules[houlev1.Word(verdict)] = slices.Concat(rules[houlev1.Word(verdict)], toolsOf(action), []string{})
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(l.Policy.Tools)) {
		if l.Policy.Tools[tool] != policy.Unset { // Houle's server decides
			rules["allow"] = append(rules["allow"], toolPrefix+tool)
		}
	}
	if l.Policy.Confinement == houlev1.Confinement_CONFINEMENT_AGENT { // which reaches only its commands
		for _, path := range slices.DeleteFunc(slices.Clone(l.Policy.Files.Hidden), func(path string) bool { return strings.HasPrefix(l.Home.Path(), path) }) {
			rules["deny"] = append(rules["deny"], "Read(/"+path+"/**)", "Edit(/"+path+"/**)")
		}
	}
	maps.DeleteFunc(rules, func(_ string, tools []string) bool { return len(tools) == 0 })
	command, err := prepare(l, object{"permissions": rules})
	if l.Home.Has("projects/*/*.jsonl") {
		command.Args = append(command.Args, "--continue")
	}
	return command, err
}
