package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tailscale/hujson"

	"github.com/houle-dev/houle/internal/ids"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// localProvider is what OpenCode is told that an endpoint is called.
const localProvider = "local"

// OpenCode describes that agent.
func OpenCode() agent.Driver {
	return agent.Driver{
		Title: "OpenCode", Program: "opencode", Package: "opencode-ai", Tested: "1.19.5",
		Run: runOpenCode, Terminal: openCodeTerminal, Gated: policy.Actions,
		KeyVariables: []string{"OPENROUTER_API_KEY"}, LogIn: "opencode auth login",
		Login: func(shell environ.Variables) string {
			return filepath.Join(shell.Folder("XDG_DATA_HOME", ".local/share"), "opencode", "auth.json")
		},
		Efforts: []string{"low", "medium", "high"},
	}
}

func runOpenCode(ctx context.Context, l *agent.Launch) error {
	// It takes the last of the job's ports.
	port, password := l.Env["HOULE_LAST_PORT"], ids.Secret("opencode")
	last, _ := strconv.Atoi(port)
	command, err := prepareOpenCode(l, object{}, "acp", "--port", port)
	if err != nil {
		return err
	}
	// Without one, anyone on this machine could drive it.
	command.Env = append(command.Env, "OPENCODE_SERVER_PASSWORD="+password)
	command.Env[slices.Index(command.Env, "HOULE_LAST_PORT="+port)] = fmt.Sprint("HOULE_LAST_PORT=", last-1)
	return run(ctx, l, dialect{
		title: "OpenCode", command: command, joins: true, instructed: true,
		options: map[sdk.SessionConfigOptionCategory]string{"model": openCodeModel(l.Profile), "thought_level": l.Profile.Effort},
		watch: func(ctx context.Context, session string, trouble chan<- trouble) error {
			return watchOpenCode(ctx, l, port, password, session, trouble)
		},
	})
}

func openCodeModel(profile *houlev1.Profile) string {
	provider := profile.Provider
	if profile.Endpoint != "" {
		provider = localProvider
	}
	if provider == "" || profile.Model == "" {
		return profile.Model
	}
	return provider + "/" + strings.TrimPrefix(profile.Model, provider+"/")
}

// prepareOpenCode gives it folders of its own, in which the user's other programs still find their settings.
func prepareOpenCode(l *agent.Launch, servers object, args ...string) (supervisor.Command, error) {
	settings, data := l.Shell.Folder("XDG_CONFIG_HOME", ".config"), l.Shell.Folder("XDG_DATA_HOME", ".local/share")
	for _, file := range []string{"opencode.jsonc", "opencode.json"} {
		for name, server := range l.OwnServers(agent.Settings(filepath.Join(settings, "opencode", file), withComments), "mcp") {
			if servers[name] == nil {
				servers[name] = server
			}
		}
	}
	config := object{
		"autoupdate": false, "share": "disabled", "snapshot": false, "mcp": servers, "permission": openCodePermissions(l.Policy),
		"instructions": []string{l.Home.Path("instructions.md")},
		"experimental": object{"mcp_timeout": l.ToolTimeout.Milliseconds(), "continue_loop_on_deny": true},
	}
	if model := openCodeModel(l.Profile); model != "" {
		config["model"] = model
	}
	if provider, _, _ := strings.Cut(cmp.Or(l.Profile.Provider, l.Profile.Model), "/"); l.Profile.Endpoint != "" {
		config["enabled_providers"], config["provider"] = []string{localProvider}, object{localProvider: openCodeEndpoint(l)}
	} else if l.Account.Key != "" {
		config["provider"] = object{provider: object{"options": object{"apiKey": "{env:HOULE_API_KEY}"}}}
	}
	encoded, err := json.Marshal(config)
	env := l.Env.With(l.Shell.Pick("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_DISABLE_LSP_DOWNLOAD")).With(environ.Variables{
		"XDG_CONFIG_HOME": l.Home.Path("config"), "XDG_DATA_HOME": l.Home.Path("data"), "XDG_STATE_HOME": l.Home.Path("state"),
		"OPENCODE_CONFIG_CONTENT": string(encoded), "HOULE_API_KEY": l.Account.Key,
	})
	return supervisor.Command{Args: append([]string{l.Program}, args...), Env: env.List()}, errors.Join(
		err, l.Home.Mirror("config", settings, "opencode"), l.Home.Mirror("data", data, "opencode"), l.Home.Write("instructions.md", []byte(l.Instructions)),
		l.Home.Borrow("config/opencode", filepath.Join(settings, "opencode"), "AGENTS.md", "skills", "skill", "commands", "command"),
		l.Home.Link("data/opencode/auth.json", cmp.Or(l.Account.Login, l.Home.Path("no-login"))),
	)
}

// withComments reads JSON that may have comments and trailing commas, as these agents' settings do.
func withComments(content []byte, into any) error {
	standard, err := hujson.Standardize(content)
	return cmp.Or(err, json.Unmarshal(standard, into))
}

func openCodeEndpoint(l *agent.Launch) object {
	model := object{"attachment": true, "modalities": object{"input": []string{"text", "image"}, "output": []string{"text"}}}
	if effort := l.Profile.Effort; effort != "" {
		model["reasoning"], model["variants"] = true, object{effort: object{"reasoningEffort": effort}}
	}
	return object{
		"npm": "@ai-sdk/openai-compatible", "models": object{l.Profile.Model: model},
		"options": object{"baseURL": l.Profile.Endpoint, "apiKey": "{env:HOULE_API_KEY}"},
	}
}

func openCodePermissions(p policy.Policy) object {
	rules := object{}
	for action, tools := range map[policy.Action][]string{policy.Read: {"read", "glob", "grep", "list", "lsp"}, policy.Write: {"edit"}, policy.Shell: {"bash"}} {
		verdict := p.Setting(action)
		if action == policy.Write && p.Rule(policy.Delete) >= policy.Ask { // one of its edits can delete
			verdict = max(verdict, policy.Ask)
		}
		for _, tool := range tools {
			if verdict != policy.Unset {
				rules[tool] = houlev1.Word(verdict)
			}
		}
	}
	if !p.Attended { // the sandbox and the guard see to these
		rules["external_directory"], rules["doom_loop"] = "allow", "allow"
	}
	return rules
}

func openCodeTerminal(l *agent.Launch) (supervisor.Command, error) {
	servers := object{}
	for _, server := range l.Servers {
		servers[server.Name] = object{"type": "remote", "url": server.Url, "headers": agent.Table(server.Headers), "oauth": false}
	}
	if l.Home.Has("data/opencode/*.db") {
		return prepareOpenCode(l, servers, "--continue")
	}
	return prepareOpenCode(l, servers)
}
