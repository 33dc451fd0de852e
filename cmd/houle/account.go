package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func accountCommand() *cobra.Command {
	set := &cobra.Command{Use: "set PROFILE", Short: "Store your API key for a profile, typed or from the standard input", Args: cobra.ExactArgs(1)}
	isToken := set.Flags().Bool("token", false, "it is a subscription's token, as `claude setup-token` prints")
	loginFile := set.Flags().String("login", "", "store this login `file` of the agent's instead; log in afresh for it, since the server will renew it")
	set.MarkFlagsMutuallyExclusive("token", "login")
	set.RunE = withServer(func(ctx context.Context, c *client, args []string) (err error) {
		account := &houlev1.Account{Profile: args[0], Kind: houlev1.AccountKind_ACCOUNT_KIND_KEY}
		if *isToken {
			account.Kind = houlev1.AccountKind_ACCOUNT_KIND_TOKEN
		}
		if *loginFile != "" {
			account.Kind = houlev1.AccountKind_ACCOUNT_KIND_LOGIN
			account.Secret, err = readText(*loginFile)
		} else {
			account.Secret, err = readHidden("Your " + houlev1.Word(account.Kind) + ": ")
		}
		if err == nil {
			account, err = houlev1.NewAccountServiceClient(c.conn).PutAccount(ctx, account)
		}
		return showLine(account, err, "What you start with %s now pays with this account.", args[0])
	})
	return group("account", "Keep what you pay your agents with on a shared server", set,
		&cobra.Command{Use: "list", Short: "List your accounts", Args: cobra.NoArgs, RunE: withServer(func(ctx context.Context, c *client, _ []string) error {
			listed, err := houlev1.NewAccountServiceClient(c.conn).ListAccounts(ctx, &houlev1.ListAccountsRequest{})
			if err != nil {
				return err
			}
			return show(listed, func() {
				table := screen.Table{{"PROFILE", "KIND", "STORED"}}
				for _, account := range listed.Accounts {
					table.Add(account.Profile, houlev1.Word(account.Kind), screen.Time(account.UpdatedAt.AsTime()))
				}
				table.Print()
			})
		})},
		&cobra.Command{Use: "remove PROFILE", Short: "Remove your account for a profile", Args: cobra.ExactArgs(1), RunE: withServer(func(ctx context.Context, c *client, args []string) error {
			removed, err := houlev1.NewAccountServiceClient(c.conn).DeleteAccount(ctx, &houlev1.DeleteAccountRequest{Profile: args[0]})
			return showLine(removed, err, "Removed your account for %s.", args[0])
		})},
	)
}
