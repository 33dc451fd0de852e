package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "token", Short: "Print the token for Authorization: Bearer", Args: cobra.NoArgs,
		RunE: atHome(func(_ *cobra.Command, home local.Home, _ []string) error {
			token := home.Login().GetToken()
			if token == "" {
				var err error
				if token, err = home.Token(); err != nil {
					return err
				}
			}
			return show(&houlev1.Token{Token: token}, func() { say("%s", token) })
		}),
	}
	addTokenCommands(command)
	return command
}

// addTokenCommands gives `houle token` those that manage users' tokens.
func addTokenCommands(parent *cobra.Command) {
	create := &cobra.Command{Use: "create NAME", Short: "Make a token, named for its purpose, and print it this once", Args: cobra.ExactArgs(1)}
	list := &cobra.Command{Use: "list", Short: "List the tokens that still work, browsers' included", Args: cobra.NoArgs}
	revoke := &cobra.Command{Use: "revoke ID", Short: "End a token at once", Args: cobra.ExactArgs(1)}
	user, days := "me", 90
	create.Flags().Func("days", "the `number` of days that it works, up to 366 (default 90)", func(typed string) (err error) {
		if days, err = strconv.Atoi(typed); err != nil || days < 1 || days > 366 {
			return errors.New("give a whole number from 1 to 366")
		}
		return nil
	})
	for _, command := range []*cobra.Command{create, list, revoke} {
		command.Flags().StringVar(&user, "user", user, "whose; only a server admin may `name` another")
		parent.AddCommand(command)
	}
	create.RunE = withServer(func(ctx context.Context, c *client, args []string) error {
		token, err := c.access().CreateToken(ctx, &houlev1.CreateTokenRequest{User: user, Name: args[0], Lifetime: &durationpb.Duration{Seconds: int64(days) * 24 * 3600}})
		if err != nil {
			return err
		}
		tell("%s works until %s, and cannot be shown again.", token.Id, token.ExpiresAt.AsTime().Format(time.DateOnly))
		return show(token, func() { say("%s", token.Token) })
	})
	list.RunE = withServer(func(ctx context.Context, c *client, _ []string) error {
		all, err := c.access().ListTokens(ctx, &houlev1.ListTokensRequest{User: user})
		if err != nil {
			return err
		}
		return show(all, func() {
			var table screen.Table
			for _, token := range all.Tokens {
				used := "never used"
				if token.UsedAt != nil {
					used = "used " + screen.Time(token.UsedAt.AsTime())
				}
				table.Add(screen.Dim.Of("%s", token.Id), screen.Plain.Of("%s", token.Name), "until "+token.ExpiresAt.AsTime().Format(time.DateOnly), used)
			}
			if table.Print(); len(table) == 0 {
				say("There is none. `houle token create NAME` makes one.")
			}
		})
	})
	revoke.RunE = withServer(func(ctx context.Context, c *client, args []string) error {
		token, err := c.access().RevokeToken(ctx, &houlev1.RevokeTokenRequest{User: user, TokenId: args[0]})
		if err != nil {
			return err
		}
		return show(token, func() { say("Revoked %s (%s).", token.Id, token.Name) })
	})
}
