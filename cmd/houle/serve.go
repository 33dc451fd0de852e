package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/certs"
	"github.com/houle-dev/houle/internal/events"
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

func runAlone(ctx context.Context, home local.Home, name, address string) (err error) {
	if err := require("serve "+name, "HOULE_SERVICE_TOKEN", "HOULE_DATABASE_URL", "HOULE_NATS_URL"); err != nil {
		return err
	}
	observed, err := telemetry.Start(ctx, "houle-"+name)
	if err != nil {
		return err
	}
	defer observed.Stop()
	env := service.Env{DatabaseURL: os.Getenv("HOULE_DATABASE_URL"), Token: os.Getenv("HOULE_SERVICE_TOKEN"), Ready: observed.Ready}
	w := wiring{home: home, shared: true, url: cmp.Or(os.Getenv("HOULE_URL"), urlOf("gateway")), conns: map[string]*grpc.ClientConn{}}
	for _, other := range serviceNames {
		if w.conns[other], err = dialService(other, env.Token); err != nil {
			return err
		}
	}
	if env.Listener, err = listenSecurely(address); err != nil {
		return err
	}
	slog.Info("listening", "address", env.Listener.Addr().String(), "tls", certs.Serves())
	if env.Bus, err = events.Connect(ctx, os.Getenv("HOULE_NATS_URL"), natsOptions()...); err != nil {
		return err
	}
	defer env.Bus.Close()
	if name == "gateway" {
		return w.runGateway(ctx, env)
	}
	return w.runService(ctx, name, env)
}
