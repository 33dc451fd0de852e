// Package command makes an agent of any shell command. It has one turn, and its exit code is its answer.
package command

import (
	"cmp"
	"context"
	"strings"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// Driver describes a plain command.
func Driver() agent.Driver {
	return agent.Driver{Title: "A plain command", Run: run, Terminal: command, KeyVariables: []string{"HOULE_API_KEY"}}
}

func command(launch *agent.Launch) (supervisor.Command, error) {
	return supervisor.Command{Args: supervisor.Shell(launch.Profile.Command), Env: launch.Env.With(launch.CommandVariables()).List()}, nil
}

func run(ctx context.Context, launch *agent.Launch) error {
	brief := (<-launch.Inputs).(*agent.Message)
	launch.Emit(agent.Began{})
	launch.Emit(agent.Delivered{Message: brief})
	go func() {
		for input := range launch.Inputs {
			if message, ok := input.(*agent.Message); ok {
				launch.Emit(agent.Bounced{Message: message, Why: "a plain command cannot be sent messages"})
			}
		}
	}()

	output := launch.Output()
	started, _ := command(launch)
	started.Stdin, started.Stdout, started.Stderr = strings.NewReader(brief.Text), output, output
	exit, err := launch.Run(ctx, started)
	end := agent.TurnEnded{Answer: strings.TrimSpace(output.Close())}
	if err != nil {
		return err
	}
	if exit.Exited() {
		end.ExitCode = new(int32(exit.ExitStatus()))
	}
	if !exit.Success() {
		end.Failure = agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "The agent's command %s:\n%s", exit, cmp.Or(end.Answer, "(it printed nothing)"))
	}
	launch.Emit(end)
	return nil
}
