package adapters

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// settings is what a terminal's agent is told about its shell and its edits, in Houle's words, or "" for nothing.
type settings func(t *testing.T, home agent.Home, command supervisor.Command) (shell, write string)

func read(t *testing.T, home agent.Home, name string, unmarshal func([]byte, any) error, into any) {
	content, err := home.Read(name)
	testbed.Must(t, cmp.Or(err, unmarshal(content, into)))
}

var told = map[houlev1.Adapter]settings{
	houlev1.Adapter_ADAPTER_CLAUDE: func(t *testing.T, home agent.Home, _ supervisor.Command) (shell, write string) {
		var file struct{ Permissions map[string][]string }
		read(t, home, "houle-settings.json", json.Unmarshal, &file)
		byTool := map[string]string{}
		for verdict, tools := range file.Permissions {
			for _, tool := range tools {
				byTool[tool] = verdict
			}
		}
		return byTool["Bash"], byTool["Edit"]
	},
	houlev1.Adapter_ADAPTER_OPENCODE: func(t *testing.T, _ agent.Home, command supervisor.Command) (shell, write string) {
		var config struct{ Permission map[string]string }
		for _, variable := range command.Env {
			if content, found := strings.CutPrefix(variable, "OPENCODE_CONFIG_CONTENT="); found {
				testbed.Must(t, json.Unmarshal([]byte(content), &config))
			}
		}
		return config.Permission["bash"], config.Permission["edit"]
	},
	houlev1.Adapter_ADAPTER_GEMINI: func(t *testing.T, home agent.Home, _ supervisor.Command) (shell, write string) {
		var file struct {
			Rule []struct {
				ToolName []string
				Decision string
			}
		}
		read(t, home, ".gemini/policies/houle.toml", toml.Unmarshal, &file)
		byTool := map[string]string{}
		for _, rule := range file.Rule {
			for _, tool := range rule.ToolName {
				byTool[tool] = strings.TrimSuffix(rule.Decision, "_user")
			}
		}
		return byTool["run_shell_command"], byTool["replace"]
	},
	houlev1.Adapter_ADAPTER_CODEX: func(t *testing.T, home agent.Home, _ supervisor.Command) (shell, write string) {
		var config struct {
			Features struct {
				Shell bool `toml:"shell_tool"`
			}
		}
		read(t, home, "config.toml", toml.Unmarshal, &config)
		return map[bool]string{false: "deny"}[config.Features.Shell], ""
	},
}

// A session is asked about each call, which the policy decides, or is set up ahead. In both cases a rule of ask or
// deny must hold, be the sandbox's to enforce, or be refused.
func TestEveryAdapterObeysEveryRuleOrRefusesIt(t *testing.T) {
	home, shell := agent.Home(t.TempDir()), environ.Variables{"HOME": t.TempDir()}
	for number := range 4 * 4 * 4 * 4 {
		permissions := &houlev1.Permissions{
			Read: houlev1.Verdict(number % 4), Write: houlev1.Verdict(number / 4 % 4), Delete: houlev1.Verdict(number / 16 % 4), Shell: houlev1.Verdict(number / 64),
		}
		compiled := policy.Compile(permissions, houlev1.Confinement_CONFINEMENT_UNSPECIFIED, policy.Places{Work: []string{"/work"}}, true)
		decided := func(action policy.Action) string {
			verdict, _ := compiled.Decide(policy.Request{Action: action})
			return houlev1.Word(verdict)
		}
		for adapter, settings := range told {
			profile := &houlev1.Profile{Adapter: adapter}
			if Check(profile, compiled, true) != nil {
				if adapter != houlev1.Adapter_ADAPTER_CODEX {
					t.Errorf("%v refuses %v", adapter, permissions)
				}
				continue
			}
			command, err := Of(adapter).Terminal(&agent.Launch{Profile: profile, Policy: compiled, Home: home, Shell: shell})
			testbed.Must(t, err)
			onShell, onWrite := settings(t, home, command)
			if compiled.Write == policy.Deny && !compiled.Files.CanWrite("/work/file") {
				onWrite = cmp.Or(onWrite, "deny")
			}
			// One of OpenCode's edits can delete, so it may be stricter about them.
			stricter := adapter == houlev1.Adapter_ADAPTER_OPENCODE && compiled.Delete >= policy.Ask && onWrite == "ask" && decided(policy.Write) == "allow"
			if got, want := fmt.Sprintln(cmp.Or(onShell, "allow"), cmp.Or(onWrite, "allow")), fmt.Sprintln(decided(policy.Shell), decided(policy.Write)); got != want && !stricter {
				t.Errorf("under %v, %v is told %s where the policy decides %s", permissions, adapter, got, want)
			}
		}
		asksOfNobody := slices.ContainsFunc(policy.Actions, func(action policy.Action) bool { return decided(action) == "ask" }) || decided(policy.Shell) == "deny"
		for _, adapter := range []houlev1.Adapter{houlev1.Adapter_ADAPTER_COMMAND, houlev1.Adapter_ADAPTER_ACP} {
			if refused := Check(&houlev1.Profile{Adapter: adapter}, compiled, false) != nil; refused != asksOfNobody {
				t.Errorf("under %v, %v is refused: %t", permissions, adapter, refused)
			}
		}
	}
}
