package main

import (
	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/autostart"
	"github.com/houle-dev/houle/cmd/houle/internal/local"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func autostartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "autostart [on|off]", Short: "Start the local server when you log in, so that schedules fire",
		ValidArgs: []string{"on", "off"}, Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: atHome(func(command *cobra.Command, home local.Home, args []string) (err error) {
			service := autostart.For(home)
			switch append(args, "")[0] {
			case "on":
				err = service.On(command.Context())
			case "off":
				err = service.Off(command.Context())
			}
			if err != nil {
				return err
			}
			return show(&houlev1.Autostart{On: service.IsOn(), File: service.File}, func() {
				if service.IsOn() {
					say("Houle starts when you log in, from %s.", service.File)
				} else {
					say("Houle does not start by itself.")
				}
			})
		}),
	}
}
