package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// runOptionFlags adds a flag for each option of a run. Only those that are given are set.
func runOptionFlags(command *cobra.Command) *houlev1.RunOptions {
	options, flags := &houlev1.RunOptions{Guard: &houlev1.GuardSettings{}}, command.Flags()
	flags.SortFlags = false
	flags.Func("agent", "the agent's `name`, such as claude (default: the one that is installed)", func(name string) error {
		options.AgentChoice = &houlev1.RunOptions_Agent{Agent: name}
		return notBlank(name)
	})
	flags.Func("agent-cmd", "a shell `command` to run as the agent", func(shell string) error {
		options.AgentChoice = &houlev1.RunOptions_AgentCommand{AgentCommand: shell}
		return notBlank(shell)
	})
	command.MarkFlagsMutuallyExclusive("agent", "agent-cmd")
	optionalString(flags, &options.FallbackAgent, "fallback-agent", "the `name` of an agent that takes over during a usage limit")
	flags.Func("parallel", "the `number` of sessions at once (default 4)", setCount(&options.Parallel))
	flags.Var(enumFlag(&options.Pace), "pace", "waves, where each wave is verified before the next starts (default), or flow")
	flags.Func("retries", "the `number` of further tries for a task that fails (default 1)", setCount(&options.Retries))
	flags.Func("timeout", "the `duration` that one session may take (default 60m)", setDuration(&options.Timeout))
	flags.Func("check-timeout", "the `duration` that one check, build or test may take (default 30m)", setDuration(&options.CheckTimeout))
	flags.Func("budget", "pause when the run has cost this many `dollars` (default 50)", setDollars(&options.BudgetUsd))
	flags.Func("task-budget", "pause when one task has cost this many `dollars`", setDollars(&options.TaskBudgetUsd))
	optionalBool(flags, &options.FixBase, "fix-base", "go on although the build or the tests fail on the base")
	optionalBool(flags, &options.PullRequest, "pr", "once the run completes, push its branch and open a pull request with gh")
	flags.Func("inactivity", "the `duration` of silence after which an agent counts as stuck (default 3m)", setDuration(&options.Guard.Inactivity))
	flags.Func("repeats", "the `number` of identical calls after which an agent counts as stuck (default 3)", setCount(&options.Guard.Repeats))
	flags.Func("brief-tokens", "the `number` of tokens in a brief (default 8000)", setCount(&options.BriefTokens))
	return options
}

func untilFlag(command *cobra.Command, options *houlev1.RunOptions) {
	command.Flags().Func("until", "pause at this `time`: 07:00, a duration such as 8h, or RFC 3339", func(typed string) error {
		until, err := parseUntil(typed, time.Now())
		options.Until = timestamppb.New(until)
		return err
	})
}

// parseUntil reads a time of day as the next time that the clock shows it.
func parseUntil(typed string, now time.Time) (time.Time, error) {
	if clock, err := time.Parse("15:04", typed); err == nil {
		on := func(day int) time.Time {
			return time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), 0, 0, now.Location())
		}
		if today := on(now.Day()); today.After(now) {
			return today, nil
		}
		return on(now.Day() + 1), nil
	}
	if duration, err := time.ParseDuration(typed); err == nil {
		return now.Add(duration), nil
	}
	if moment, err := time.Parse(time.RFC3339, typed); err == nil {
		return moment, nil
	}
	return now, errors.New("give a time such as 07:00, 8h or 2027-01-31T07:00:00+01:00")
}

func notBlank(typed string) error {
	if strings.TrimSpace(typed) == "" {
		return errors.New("it is empty")
	}
	return nil
}

func setCount(field **int32) func(string) error {
	return func(typed string) error {
		count, err := strconv.ParseInt(typed, 10, 32)
		if err != nil {
			return errors.New("give a whole number")
		}
		*field = new(int32(count))
		return nil
	}
}

func setDuration(field **durationpb.Duration) func(string) error {
	return func(typed string) error {
		duration, err := time.ParseDuration(typed)
		if err != nil || duration <= 0 {
			return errors.New("give a duration with its unit, such as 90s, 20m or 2h")
		}
		*field = durationpb.New(duration)
		return nil
	}
}

func setDollars(field **float64) func(string) error {
	return func(typed string) error {
		dollars, err := strconv.ParseFloat(strings.TrimPrefix(typed, "$"), 64)
		if err != nil || dollars <= 0 {
			return errors.New("give an amount above zero, such as 20 or 2.50")
		}
		*field = &dollars
		return nil
	}
}
