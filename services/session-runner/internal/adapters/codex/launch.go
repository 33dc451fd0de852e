// Package codex drives Codex through its app-server, which speaks JSON-RPC.
package codex

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

type object = agent.Object

const (
	api             = "https://api.openai.com/v1"
	keyVariable     = "HOULE_MODEL_KEY"
	refreshVariable = "CODEX_REFRESH_TOKEN_URL_OVERRIDE"
)

// Driver describes Codex.
func Driver() agent.Driver {
	return agent.Driver{
		Title: "Codex", Program: "codex", Package: "@openai/codex", Tested: "0.177.4",
		Run: run, Terminal: terminal, Gated: []policy.Action{policy.Write, policy.Delete, policy.Shell}, TerminalNeverAsks: true, OwnSandbox: true, TokensOnly: true,
		KeyVariables: []string{"OPENAI_API_KEY"}, LogIn: "codex login",
		Login: func(shell environ.Variables) string { return filepath.Join(usersFolder(shell), "auth.json") },
		TokenEndpoint: func(shell environ.Variables) string {
			return cmp.Or(shell[refreshVariable], "https://auth.openai.com/oauth/token")
		},
		Efforts: []string{"low", "medium", "high", "xhigh", "max"},
		Models:  models, Known: []string{"gpt-6.2-sol", "gpt-6.2-astra", "gpt-5.5"}, API: api,
	}
}

func usersFolder(shell environ.Variables) string { return shell.Folder("CODEX_HOME", ".codex") }

// asks says whether the program must stop before commands and patches. Left to itself it asks only to leave its
// sandbox, so under Houle's it would never ask.
func asks(p policy.Policy) bool {
	return p.Setting(policy.Shell) != policy.Allow || p.Setting(policy.Write) != policy.Allow || p.Rule(policy.Delete) >= policy.Ask
}

// prepare fills the agent's home, whose settings serve every way of starting it.
func prepare(l *agent.Launch, args ...string) (supervisor.Command, error) {
	own := agent.Settings(filepath.Join(usersFolder(l.Shell), "config.toml"), toml.Unmarshal)
	var direct []string
	for _, server := range l.Servers {
		direct = append(direct, "mcp__"+server.Name)
	}
	features := object{
		"plugins": false, "apps": false, "daemon_auto_start": false, "unbounded_connection_retries": false,
		"shell_tool": l.Policy.Rule(policy.Shell) != policy.Deny,
		// Or they are hidden inside its JavaScript tool, where one call can make many.
		"code_mode": object{"direct_only_tool_namespaces": direct},
	}
	config := object{
		"check_for_update_on_startup": false, "analytics": object{"enabled": false}, "features": features,
		"cli_auth_credentials_store": "file", "mcp_servers": servers(l, own), "developer_instructions": l.Instructions,
		"allow_login_shell":        false, // a login shell would replace the PATH that the run was given
		"shell_environment_policy": object{"exclude": []string{keyVariable}, "ignore_default_excludes": true},
		"sandbox_mode":             "danger-full-access",
		"projects":                 object{l.Policy.Places.Work[0]: object{"trust_level": "trusted"}},
	}
	if l.Policy.Confinement == houlev1.Confinement_CONFINEMENT_AGENT {
		delete(config, "sandbox_mode")
		config["default_permissions"], config["permissions"] = "houle", object{"houle": ownSandbox(l.Policy)}
	}
	for key, value := range map[string]string{"model": l.Profile.Model, "model_reasoning_effort": l.Profile.Effort} {
		if value != "" {
			config[key] = value
		}
	}
	env := l.Env.With(environ.Variables{refreshVariable: l.Account.Refresh, "CODEX_HOME": l.Home.Path(), keyVariable: l.Account.Key})
	err := provide(l, config)
	encoded, unfit := toml.Marshal(config)
	return supervisor.Command{Args: append([]string{l.Program}, args...), Env: env.List()}, errors.Join(
		err, unfit, l.Home.Write("config.toml", encoded), l.Home.Borrow("", usersFolder(l.Shell), "AGENTS.md", "AGENTS.override.md", "prompts"),
		l.Home.Mirror("skills", filepath.Join(usersFolder(l.Shell), "skills"), ".system"),
	)
}

// provide says where the model is and who pays.
func provide(l *agent.Launch, config object) error {
	endpoint := cmp.Or(l.Profile.Endpoint, l.Shell["OPENAI_BASE_URL"])
	provider := object{"name": "Houle", "wire_api": "responses", "base_url": cmp.Or(endpoint, api)}
	if l.Profile.Retries != nil {
		provider["request_max_retries"], provider["stream_max_retries"] = 0, *l.Profile.Retries
	}
	if l.Account.Key != "" {
		provider["env_key"] = keyVariable
	}
	if l.Account.Login != "" {
		if provider["name"], provider["requires_openai_auth"] = "OpenAI", true; endpoint == "" {
			delete(provider, "base_url") // which then follows from the kind of login
		}
	}
	if l.Account.Login == "" || endpoint != "" || l.Profile.Retries != nil {
		config["model_provider"], config["model_providers"] = "houle", object{"houle": provider}
	}
	return l.Home.Link("auth.json", cmp.Or(l.Account.Login, l.Home.Path("no-login")))
}

func servers(l *agent.Launch, own object) object {
	all := l.OwnServers(own, "mcp_servers")
	for _, server := range l.Servers {
		entry := object{"url": server.Url, "http_headers": agent.Table(server.Headers), "tool_timeout_sec": int(l.ToolTimeout.Seconds()), "startup_timeout_sec": 60}
		if !l.Policy.Attended {
			entry["default_tools_approval_mode"] = "approve"
		}
		if server.Name == agent.ServerName {
			decided := object{} // by Houle's server
			for tool, verdict := range l.Policy.Tools {
				if verdict != policy.Unset {
					decided[tool] = object{"approval_mode": "approve"}
				}
			}
			entry["required"], entry["tools"] = true, decided
		}
		all[server.Name] = entry
	}
	return all
}

func ownSandbox(p policy.Policy) object {
	files := object{":root": "read"}
	var hide func(path string)
	hide = func(path string) {
		info, missing := os.Lstat(path)
		if missing != nil || info.Mode().Type() == os.ModeSymlink || p.Files.CanRead(path) {
			return
		}
		// Within a hidden folder it can open a path for writing, but not for reading alone: so it hides what lies around one.
		if !slices.ContainsFunc(p.Files.Read, func(needed string) bool { return sandbox.Within(path, needed) }) {
			files[path] = "deny"
			return
		}
		entries, _ := os.ReadDir(path) // what this process cannot list, neither can the agent
		for _, entry := range entries {
			hide(filepath.Join(path, entry.Name()))
		}
	}
	for _, path := range p.Files.Hidden {
		if path = sandbox.Resolve(path); p.Files.CanRead(filepath.Dir(path)) { // it cannot hide what is hidden already
			hide(path)
		}
	}
	// It keeps .git read-only unless that is named.
	for _, path := range slices.Concat(p.Files.Write, p.Files.ReadOnly, []string{filepath.Join(p.Places.Work[0], ".git")}) {
		if _, missing := os.Stat(path); missing == nil {
			files[path] = map[bool]string{true: "write", false: "read"}[p.Files.CanWrite(path)]
		}
	}
	return object{"filesystem": files, "network": object{"enabled": true}}
}

func terminal(l *agent.Launch) (supervisor.Command, error) {
	if l.Home.Has("sessions/*/*/*/*.jsonl") {
		return prepare(l, "resume", "--last")
	}
	return prepare(l)
}

func models(ctx context.Context, l *agent.Launch) (known []*houlev1.Model, err error) {
	command, err := prepare(l, "debug", "models")
	if err != nil {
		return nil, err
	}
	var listing bytes.Buffer
	command.Stdout = &listing
	var listed struct {
		Models []struct {
			Slug, Visibility string
			Title            string `json:"display_name"`
		}
	}
	if exit, err := l.Run(ctx, command); err != nil || json.Unmarshal(listing.Bytes(), &listed) != nil {
		return nil, cmp.Or(err, fmt.Errorf("`codex debug models` %s and listed nothing", exit))
	}
	for _, model := range listed.Models {
		if model.Visibility == "list" {
			known = append(known, &houlev1.Model{Id: model.Slug, Title: model.Title})
		}
	}
	return known, nil
}
