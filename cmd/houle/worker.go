package main

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/telemetry"
	sessionrunner "github.com/houle-dev/houle/services/session-runner"
)

func workerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run jobs for a session-runner that `houle serve` started",
		Long: "Run jobs for a session-runner that `houle serve` started.\n\n" +
			"It reads HOULE_WORKER_TOKEN, HOULE_NATS_URL, HOULE_SESSION_RUNNER_ADDR and HOULE_URL, and keeps its workspaces\n" +
			"under HOULE_HOME. HOULE_MAX_SESSIONS (16) and HOULE_MAX_CHECKS (4) are how many of each it runs at once.",
		Args: cobra.NoArgs,
		RunE: atHome(runWorker),
	}
	command.AddCommand(workerListCommand(), workerDrainCommand())
	return command
}

func runWorker(command *cobra.Command, home local.Home, _ []string) error {
	ctx := command.Context()
	if err := require("worker", "HOULE_WORKER_TOKEN", "HOULE_NATS_URL"); err != nil {
		return err
	}
	config, err := workerConfig(home, cmp.Or(os.Getenv("HOULE_URL"), urlOf("gateway")))
	if err != nil {
		return err
	}
	// A server's own worker needs none: its disk outlasts it.
	seconds, err := numberIn("HOULE_CHECKPOINT_SECONDS", 30)
	if config.Checkpoints = time.Duration(seconds) * time.Second; err != nil {
		return err
	}
	observed, err := telemetry.Start(ctx, "houle-worker")
	if err != nil {
		return err
	}
	defer observed.Stop()
	control, err := dialService("session-runner", os.Getenv("HOULE_WORKER_TOKEN"))
	if err != nil {
		return err
	}
	bus, err := events.ConnectWorker(os.Getenv("HOULE_NATS_URL"), natsOptions()...)
	if err != nil {
		return err
	}
	defer bus.Close()
	observed.Ready()
	return sessionrunner.RunWorker(ctx, control, bus, config)
}

func workerConfig(home local.Home, url string) (sessionrunner.Config, error) {
	config := sessionrunner.Config{URL: url, Workspaces: home.Workspaces(), Private: []string{home.Private()}}
	config.AskTimeout = askTimeout()
	for _, variable := range []string{"HOULE_ENV_FILE", "HOULE_TLS_KEY"} {
		if secret, err := filepath.Abs(os.Getenv(variable)); err == nil && os.Getenv(variable) != "" {
			config.Private = append(config.Private, secret)
		}
	}
	for variable, slots := range map[string]*int{"HOULE_MAX_SESSIONS": &config.Sessions, "HOULE_MAX_CHECKS": &config.Checks} {
		if number, err := numberIn(variable, -1); err != nil {
			return config, err
		} else if number >= 0 {
			*slots = cmp.Or(number, -1)
		}
	}
	lease, leaseErr := numberIn("HOULE_LEASE_SECONDS", 0)
	days, daysErr := numberIn("HOULE_TRANSCRIPT_DAYS", 0)
	config.Lease, config.Transcripts = time.Duration(lease)*time.Second, time.Duration(min(days, 36500))*24*time.Hour
	return config, cmp.Or(leaseErr, daysErr)
}

// askTimeout is how long one agent waits for another's answer.
func askTimeout() time.Duration {
	if patience, _ := time.ParseDuration(os.Getenv("HOULE_ASK_TIMEOUT")); patience > 0 && patience < 20*24*time.Hour { // past that, agents' timers overflow
		return patience
	}
	return sessionrunner.DefaultAskTimeout
}
