package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func secretCommand() *cobra.Command {
	return group("secret", "Keep API keys, which can never be read back",
		&cobra.Command{Use: "set NAME", Short: "Store a key, typed or from the standard input", Args: cobra.ExactArgs(1), RunE: withServer(setSecret)},
		&cobra.Command{Use: "list", Short: "List the secrets' names", Args: cobra.NoArgs, RunE: withServer(func(ctx context.Context, c *client, _ []string) error {
			listed, err := c.agents.ListSecrets(ctx, &houlev1.ListSecretsRequest{})
			if err != nil {
				return err
			}
			return show(listed, func() {
				table := screen.Table{{"NAME", "STORED"}}
				for _, secret := range listed.Secrets {
					table.Add(secret.Name, screen.Time(secret.UpdatedAt.AsTime()))
				}
				if len(listed.Secrets) == 0 {
					say("No secret yet. Store one with `houle secret set NAME`.")
				} else {
					table.Print()
				}
			})
		})},
		&cobra.Command{Use: "remove NAME", Short: "Remove a secret", Args: cobra.ExactArgs(1), RunE: withServer(func(ctx context.Context, c *client, args []string) error {
			removed, err := c.agents.DeleteSecret(ctx, &houlev1.DeleteSecretRequest{Name: args[0]})
			return showLine(removed, err, "Removed the secret %s.", args[0])
		})},
	)
}

func setSecret(ctx context.Context, c *client, args []string) (err error) {
	value, err := readHidden("The key (it is not shown): ")
	if err != nil {
		return err
	}
	stored, err := c.agents.PutSecret(ctx, &houlev1.PutSecretRequest{Name: args[0], Value: strings.ToValidUTF8(value, "\x00")})
	return showLine(stored, err, "Stored. To pay with it: houle profile set PROFILE --secret %s", args[0])
}
