// Package probe asks the agents' programs about themselves: confined, in an empty folder, and with no login.
package probe

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

// Prober runs the probes.
type Prober struct {
	Supervisors *supervisor.Pool
	// Private are folders that no program may read.
	Private []string
}

// With calls use with a launch that can run a program, but hold no conversation.
func (p *Prober) With(profile *houlev1.Profile, shell environ.Variables, use func(*agent.Launch) error) error {
	dir, err := os.MkdirTemp("", "houle-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	launch := &agent.Launch{
		Profile: profile, Dir: dir, Home: agent.Home(dir), Shell: shell,
		Env: shell.ForJob(nil).With(environ.Variables{
			"TMPDIR": dir, "XDG_CACHE_HOME": dir, "XDG_STATE_HOME": dir, "XDG_DATA_HOME": dir, "XDG_CONFIG_HOME": dir, "CODEX_HOME": dir, "GEMINI_CLI_HOME": dir,
		}),
		Policy: policy.Compile(&houlev1.Permissions{}, houlev1.Confinement_CONFINEMENT_UNSPECIFIED, policy.Places{
			Work: []string{dir}, Private: p.Private, Credentials: slices.Concat(sandbox.Credentials(shell["HOME"]), adapters.Logins(shell)),
		}, false),
	}
	if launch.Program, err = adapters.Find(profile, shell); err != nil {
		return err
	}
	// Where nothing can be confined, the doctor must still say what is installed. No project's code runs here.
	rules, err := sandbox.Compile(launch.Policy.Files)
	if err != nil {
		rules = nil
	}
	defer rules.Close()
	launch.Run = func(ctx context.Context, command supervisor.Command) (supervisor.Exit, error) {
		command.Dir, command.Rules = dir, rules
		return p.Supervisors.Run(ctx, command)
	}
	return use(launch)
}

// Output returns what a program prints on its standard output.
func (p *Prober) Output(ctx context.Context, shell environ.Variables, args ...string) (string, error) {
	var stdout, stderr transcript.Tail
	err := p.With(&houlev1.Profile{}, shell, func(launch *agent.Launch) error {
		exit, err := launch.Run(ctx, supervisor.Command{Args: args, Env: launch.Env.List(), Stdout: &stdout, Stderr: &stderr})
		if err == nil && !exit.Success() {
			err = fmt.Errorf("it %s: %s", exit, text.Tail(text.Line(stderr.String()+stdout.String()), 500))
		}
		return err
	})
	return strings.TrimSpace(stdout.String()), err
}
