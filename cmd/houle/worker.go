package main

import (
	"cmp"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/telemetry"
	sessionrunner "github.com/houle-dev/houle/services/session-runner"
)

func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Run jobs for a session-runner that `houle serve` started",
		Long: "Run jobs for a session-runner that `houle serve` started.\n\n" +
			"It reads HOULE_SERVICE_TOKEN, HOULE_NATS_URL, HOULE_SESSION_RUNNER_ADDR and HOULE_URL, and keeps its workspaces\n" +
			"under HOULE_HOME. HOULE_MAX_SESSIONS (16) and HOULE_MAX_CHECKS (4) are how many of each it runs at once.",
		Args: cobra.NoArgs,
		RunE: atHome(runWorker),
	}
}

func runWorker(command *cobra.Command, home local.Home, _ []string) error {
	ctx, token, natsURL := command.Context(), os.Getenv("HOULE_SERVICE_TOKEN"), os.Getenv("HOULE_NATS_URL")
	if token == "" || natsURL == "" {
		return rpc.Invalid("`houle worker` needs HOULE_SERVICE_TOKEN and HOULE_NATS_URL. On one workstation, `houle up` has a worker of its own.")
	}
	config, err := workerConfig(home, cmp.Or(os.Getenv("HOULE_URL"), "http://"+addressOf("gateway")))
	if err != nil {
		return err
	}
	stopTracing, err := telemetry.Start(ctx, "houle-worker")
	if err != nil {
		return err
	}
	defer stopTracing()
	control, err := rpc.Dial(addressOf("session-runner"), token)
	if err != nil {
		return err
	}
	bus, err := events.Connect(ctx, natsURL)
	if err != nil {
		return err
	}
	defer bus.Close()
	return sessionrunner.RunWorker(ctx, control, bus, config)
}

func workerConfig(home local.Home, url string) (sessionrunner.Config, error) {
	config := sessionrunner.Config{URL: url, Workspaces: home.Workspaces(), Private: []string{home.Private()}}
	for variable, slots := range map[string]*int{"HOULE_MAX_SESSIONS": &config.Sessions, "HOULE_MAX_CHECKS": &config.Checks} {
		if value := os.Getenv(variable); value != "" {
			number, err := strconv.Atoi(value)
			if err != nil || number < 0 {
				return config, rpc.Invalid("%s should be how many run at once, such as 8, not %q.", variable, value)
			}
			*slots = cmp.Or(number, -1)
		}
	}
	return config, nil
}
