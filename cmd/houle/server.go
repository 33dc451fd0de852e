package main

import (
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// atHome makes the body of a command that manages the local server.
func atHome(act func(*cobra.Command, local.Home, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		home, err := local.FindHome()
		if err != nil {
			return err
		}
		return act(command, home, args)
	}
}

func upCommand() *cobra.Command {
	command := &cobra.Command{Use: "up", Short: "Start the local server; other commands do so when they need it", Args: cobra.NoArgs}
	listen := command.Flags().String("listen", "", "the `address` to serve on; port 0 picks a free one (default: the last one used, on loopback)")
	foreground := command.Flags().Bool("foreground", false, "be the server, rather than start it in the background")
	command.RunE = atHome(func(command *cobra.Command, home local.Home, _ []string) error {
		if *foreground {
			return runEverything(command.Context(), home, *listen)
		}
		_, server, err := connectLocal(command.Context(), home, *listen)
		if err != nil {
			return err
		}
		if _, port, _ := net.SplitHostPort(*listen); *listen != "" && port != "0" && !strings.HasSuffix(server.Url, ":"+port) {
			return rpc.Refused("Houle is already running at %s. To move it, stop it first with `houle down`.", server.Url)
		}
		return show(server, func() { say("Houle is running at %s (process %d).", server.Url, server.Pid) })
	})
	return command
}

func downCommand() *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "Stop the local server; live runs carry on when it next starts", Args: cobra.NoArgs,
		RunE: atHome(func(command *cobra.Command, home local.Home, _ []string) error {
			server := home.Status()
			if err := home.Stop(command.Context()); err != nil {
				return err
			}
			wasRunning := server.Running
			server.Running = false
			return show(server, func() {
				if wasRunning {
					say("Houle has stopped.")
				} else {
					say("Houle is not running.")
				}
			})
		}),
	}
}

func statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Say whether the local server runs, and what it is doing", Args: cobra.NoArgs,
		RunE: atHome(func(command *cobra.Command, home local.Home, _ []string) error {
			tellIfLoggedIn(home)
			server := home.Status()
			if !server.Running {
				return show(server, func() { say("Houle is not running. `houle up` starts it, as does any command that needs it.") })
			}
			c, err := dialLocal(home, server)
			if err != nil {
				return err
			}
			if server.Activity, err = c.executor.GetActivity(command.Context(), &houlev1.GetActivityRequest{}); err != nil {
				tell("The server does not answer: %s", rpc.Message(err))
			} else if server.Recall, err = c.memory.GetRecallStatus(command.Context(), &houlev1.GetRecallStatusRequest{}); err != nil {
				tell("Memory does not answer: %s", rpc.Message(err))
			}
			return show(server, func() {
				say("Houle is running at %s (process %d).", server.Url, server.Pid)
				say("Runs:   %d at work, %d paused", server.Activity.GetWorkingRuns(), server.Activity.GetPausedRuns())
				printRecallStatus(server.Recall)
				say("State:  %s\nLog:    %s", server.Home, server.Log)
			})
		}),
	}
}
