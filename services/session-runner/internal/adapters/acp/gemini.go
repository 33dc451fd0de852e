package acp

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// Gemini describes Gemini CLI.
func Gemini() agent.Driver {
	return agent.Driver{
		Title: "Gemini CLI", Program: "gemini", Package: "@google/gemini-cli", Tested: "0.72.0",
		Run: runGemini, Terminal: geminiTerminal, Gated: policy.Actions, TokensOnly: true,
		KeyVariables: []string{"GEMINI_API_KEY"}, LogIn: "gemini",
		Login:   func(shell environ.Variables) string { return filepath.Join(geminiFolder(shell), "oauth_creds.json") },
		Efforts: []string{"low", "medium", "high"},
		Known:   []string{"auto", "gemini-3.8-flash", "gemini-3.1-pro-preview", "gemini-2.5-pro"}, API: "https://generativelanguage.googleapis.com",
	}
}

func geminiFolder(shell environ.Variables) string {
	return filepath.Join(shell.Folder("GEMINI_CLI_HOME", ""), ".gemini")
}

func runGemini(ctx context.Context, l *agent.Launch) error {
	command, err := prepareGemini(l, "--acp")
	if err != nil {
		return err
	}
	return run(ctx, l, dialect{title: "Gemini CLI", command: command, instructed: true, served: true})
}

func geminiTerminal(l *agent.Launch) (supervisor.Command, error) {
	if l.Home.Has(".gemini/tmp/*/chats/*") {
		return prepareGemini(l, "--resume", "latest")
	}
	return prepareGemini(l)
}

func prepareGemini(l *agent.Launch, args ...string) (supervisor.Command, error) {
	// Its settings, unlike the protocol, can give a server a time-out.
	servers := l.OwnServers(agent.Settings(filepath.Join(geminiFolder(l.Shell), "settings.json"), withComments), "mcpServers")
	for _, server := range l.Servers {
		servers[server.Name] = object{"httpUrl": server.Url, "headers": agent.Table(server.Headers), "timeout": l.ToolTimeout.Milliseconds()}
	}
	general, method := object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "oauth-personal"
	if l.Profile.Retries != nil {
		general["maxAttempts"] = *l.Profile.Retries + 1 // which its two flash models of last resort ignore
	}
	env := l.Env.With(l.Shell.Pick("GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT")).With(environ.Variables{
		"GEMINI_CLI_HOME": l.Home.Path(), "GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true",
		"GOOGLE_GEMINI_BASE_URL": cmp.Or(l.Profile.Endpoint, l.Shell["GOOGLE_GEMINI_BASE_URL"]),
	})
	if l.Account.Login == "" {
		method, env["GEMINI_API_KEY"] = "gemini-api-key", cmp.Or(l.Account.Key, "none")
	}
	settings := object{
		"general": general, "mcpServers": servers, "security": object{"auth": object{"selectedType": method}},
		"privacy": object{"usageStatisticsEnabled": false}, "context": object{"fileName": []string{"GEMINI.md", "AGENTS.md", "HOULE.md"}},
		"model": object{"disableLoopDetection": !l.Policy.Attended}, // it would end the turn with no answer, where the guard gives a hint
	}
	if l.Profile.Model != "" {
		args = append(args, "--model", l.Profile.Model)
	}
	if l.Profile.Effort != "" {
		thinking := object{"thinkingConfig": object{"thinkingLevel": strings.ToUpper(l.Profile.Effort)}}
		settings["modelConfigs"] = object{"customOverrides": []object{{"match": object{"model": "chat-base-3"}, "modelConfig": object{"generateContentConfig": thinking}}}}
	}
	rules, err := toml.Marshal(object{"rule": geminiRules(l.Policy)})
	return supervisor.Command{Args: append([]string{l.Program}, args...), Env: env.List()}, errors.Join(
		err, l.Home.WriteJSON(".gemini/settings.json", settings), l.Home.Write(".gemini/policies/houle.toml", rules),
		l.Home.Write(".gemini/HOULE.md", []byte(l.Instructions)), l.Home.Borrow(".gemini", geminiFolder(l.Shell), "GEMINI.md", "skills", "commands"),
		l.Home.Link(".gemini/oauth_creds.json", cmp.Or(l.Account.Login, l.Home.Path("no-login"))),
	)
}

func geminiRules(p policy.Policy) []object {
	rules, decisions := []object{}, map[any]string{policy.Allow: "allow", policy.Ask: "ask_user", policy.Deny: "deny"}
	for action, tools := range map[policy.Action][]string{
		policy.Read:  {"read_file", "read_many_files", "glob", "grep_search", "list_directory"},
		policy.Write: {"write_file", "replace"}, policy.Shell: {"run_shell_command"},
	} {
		if decision := decisions[p.Rule(action)]; decision != "" {
			rule := object{"toolName": tools, "decision": decision, "priority": 900}
			if action == policy.Shell && p.Rule(action) == policy.Ask {
				rule["argsPattern"] = "." // under a rule with no pattern, it runs unasked what it takes to be harmless, such as cat
			}
			rules = append(rules, rule)
		}
	}
	for tool, verdict := range p.Tools {
		if verdict != policy.Unset { // Houle's server decides
			rules = append(rules, object{"mcpName": agent.ServerName, "toolName": tool, "decision": "allow", "priority": 900})
		}
	}
	return rules
}
