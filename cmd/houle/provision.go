package main

import (
	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/provision"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func provisionCommand() *cobra.Command {
	var options provision.Options
	command := &cobra.Command{
		Use: "provision FOLDER", Short: "Make the secrets of a shared server, unless they are there", Args: cobra.ExactArgs(1),
		Long: "Make the secrets of a shared server, unless they are there.\n\n" +
			"FOLDER gets four folders: services, worker, postgres and nats. Give each part its own, and no other.",
	}
	flags := command.Flags()
	flags.StringVar(&options.Postgres, "postgres", "127.0.0.1:5432", "the `address` of Postgres, with a user and a database named houle")
	flags.StringVar(&options.NATS, "nats", "127.0.0.1:4222", "the `address` of NATS")
	flags.StringSliceVar(&options.TLSHosts, "tls", nil, "also make an authority, and a certificate for these `hosts`")
	command.RunE = func(_ *cobra.Command, args []string) error {
		made, err := provision.Write(args[0], options)
		if err != nil {
			return err
		}
		return show(&houlev1.Provisioned{Files: made}, func() { say("Made %s in %s.", text.Count(len(made), "file"), args[0]) })
	}
	return command
}
