package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/service"
	"github.com/houle-dev/houle/internal/telemetry"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve NAME",
		Short: "Run one service against a shared Postgres and NATS",
		Long: "Run one service against a shared Postgres and NATS. NAME is gateway, " + strings.Join(serviceNames, ", ") + ".\n\n" +
			"It reads HOULE_SERVICE_TOKEN, HOULE_DATABASE_URL and HOULE_NATS_URL, and finds each other service at\n" +
			"HOULE_NAME_ADDR (HOULE_SESSION_RUNNER_ADDR, say), by default on loopback, ports 7400 to 7405.",
		ValidArgs: append([]string{"gateway"}, serviceNames...),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	address := command.Flags().String("listen", "", "the `address` to serve on (default: the service's own HOULE_NAME_ADDR)")
	command.RunE = atHome(func(command *cobra.Command, home local.Home, args []string) error {
		return runAlone(command.Context(), home, args[0], cmp.Or(*address, addressOf(args[0])))
	})
	return command
}

// addressOf is where a service of a split deployment listens.
func addressOf(name string) string {
	variable := "HOULE_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_ADDR"
	return cmp.Or(os.Getenv(variable), fmt.Sprint("127.0.0.1:", 7401+slices.Index(serviceNames, name)))
}

func runAlone(ctx context.Context, home local.Home, name, address string) (err error) {
	for _, variable := range []string{"HOULE_SERVICE_TOKEN", "HOULE_DATABASE_URL", "HOULE_NATS_URL"} {
		if os.Getenv(variable) == "" {
			return rpc.Invalid("`houle serve %s` needs %s. On one workstation, `houle up` needs no setting.", name, variable)
		}
	}
	env := service.Env{DatabaseURL: os.Getenv("HOULE_DATABASE_URL"), Token: os.Getenv("HOULE_SERVICE_TOKEN")}
	stopTracing, err := telemetry.Start(ctx, "houle-"+name)
	if err != nil {
		return err
	}
	defer stopTracing()
	w := wiring{home: home, url: cmp.Or(os.Getenv("HOULE_URL"), "http://"+addressOf("gateway")), conns: map[string]*grpc.ClientConn{}}
	for _, other := range serviceNames {
		if w.conns[other], err = rpc.Dial(addressOf(other), env.Token); err != nil {
			return err
		}
	}
	if env.Listener, err = listen(address); err != nil {
		return err
	}
	slog.Info("listening", "service", name, "address", env.Listener.Addr())
	if env.Bus, err = events.Connect(ctx, os.Getenv("HOULE_NATS_URL")); err != nil {
		return err
	}
	defer env.Bus.Close()
	if name == "gateway" {
		return w.runGateway(ctx, env)
	}
	return w.runService(ctx, name, env)
}
