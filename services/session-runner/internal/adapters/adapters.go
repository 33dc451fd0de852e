// Package adapters knows every kind of agent, and what each needs before it can start.
package adapters

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters/acp"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters/builtin"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters/claude"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters/codex"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters/command"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/login"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
)

// Presets are the agents that need no profile, in the order that they are shown.
var Presets = []houlev1.Adapter{houlev1.Adapter_ADAPTER_CLAUDE, houlev1.Adapter_ADAPTER_CODEX, houlev1.Adapter_ADAPTER_OPENCODE, houlev1.Adapter_ADAPTER_GEMINI}

// Of returns an adapter's driver.
func Of(adapter houlev1.Adapter) agent.Driver {
	switch adapter {
	case houlev1.Adapter_ADAPTER_CLAUDE:
		return claude.Driver()
	case houlev1.Adapter_ADAPTER_CODEX:
		return codex.Driver()
	case houlev1.Adapter_ADAPTER_OPENCODE:
		return acp.OpenCode()
	case houlev1.Adapter_ADAPTER_GEMINI:
		return acp.Gemini()
	case houlev1.Adapter_ADAPTER_ACP:
		return acp.Any()
	case houlev1.Adapter_ADAPTER_BUILTIN:
		return builtin.Driver()
	}
	return command.Driver()
}

// Find returns the path of a profile's program, or "" if it needs none.
func Find(profile *houlev1.Profile, shell environ.Variables) (string, error) {
	driver := Of(profile.Adapter)
	if driver.Program == "" {
		return "", nil
	}
	if path := shell.Find(cmp.Or(profile.Command, driver.Program)); path != "" {
		return path, nil
	}
	return "", rpc.Invalid("%s is not installed: there is no program %s on PATH. Install it with `npm install -g %s`.",
		driver.Title, cmp.Or(profile.Command, driver.Program), driver.Package)
}

// Account says who pays for a profile's sessions. key is its secret's value.
func Account(profile *houlev1.Profile, key string, shell environ.Variables) (agent.Account, error) {
	driver, inherited := Of(profile.Adapter), ""
	for _, name := range driver.KeyVariables {
		if inherited == "" && shell[name] != "" {
			inherited = name
		}
	}
	switch {
	case profile.Secret != "":
		return agent.Account{Words: "the API key in the secret " + profile.Secret, Key: key}, nil
	case profile.InheritKey && inherited == "":
		return agent.Account{}, rpc.Invalid("The profile %s pays with the shell's API key, and %s is not set there.", profile.Name, driver.KeyVariables[0])
	case profile.InheritKey:
		return agent.Account{Words: "the API key in $" + inherited, Key: shell[inherited]}, nil
	case profile.ModelFile != "":
		return agent.Account{Words: "nobody, since the model runs here"}, nil
	case profile.Endpoint != "": // which must never be sent the user's login
		return agent.Account{Words: "whoever runs " + profile.Endpoint + ", with no key"}, nil
	case driver.Login == nil:
		return agent.Account{Words: "whatever the command uses"}, nil
	case shell[driver.TokenVariable] != "":
		return agent.Account{Words: "the subscription in $" + driver.TokenVariable, Key: shell[driver.TokenVariable], Subscription: true}, nil
	}
	if content, err := os.ReadFile(driver.Login(shell)); err == nil {
		return agent.Account{Words: "your " + driver.Title + " login", Login: driver.Login(shell), Subscription: login.IsSubscription(content)}, nil
	}
	other := fmt.Sprintf("or give it a key with `houle secret set NAME` and `houle profile set %s --secret NAME`", profile.Name)
	if inherited != "" {
		other = fmt.Sprintf("or let it pay with $%s: `houle profile set %s --inherit-key`", inherited, profile.Name)
	}
	return agent.Account{}, rpc.Invalid("%s has no login that Houle can share. Log in with `%s`, %s.", driver.Title, driver.LogIn, other)
}

// Stored describes a user's own account. A login has yet to be given its file.
func Stored(account *houlev1.Account) agent.Account {
	words := "the " + houlev1.Word(account.Kind) + " that its starter stored"
	if account.Kind == houlev1.AccountKind_ACCOUNT_KIND_LOGIN {
		return agent.Account{Words: words, Subscription: login.IsSubscription([]byte(account.Secret))}
	}
	return agent.Account{Words: words, Key: account.Secret, Subscription: account.Kind == houlev1.AccountKind_ACCOUNT_KIND_TOKEN}
}

// Check refuses a policy that a profile's agent would not obey.
func Check(profile *houlev1.Profile, compiled policy.Policy, inTerminal bool) error {
	driver := Of(profile.Adapter)
	if inTerminal && driver.TerminalNeverAsks {
		driver.Title += "'s own interface"
		driver.Gated = slices.DeleteFunc(driver.Gated, func(action policy.Action) bool { return compiled.Rule(action) == policy.Ask })
	}
	if rule := compiled.Unenforceable(driver.Gated); rule != "" {
		return rpc.Refused("%s cannot be held to the rule %q. Change the rule with `houle permissions`, or use another agent.", driver.Title, rule)
	}
	return nil
}

// Logins returns where the user's agents keep their logins, which no job may read.
func Logins(shell environ.Variables) (paths []string) {
	for _, preset := range Presets {
		paths = append(paths, Of(preset).Login(shell))
	}
	return paths
}
