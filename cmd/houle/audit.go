package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func auditCommand() *cobra.Command {
	request := &houlev1.ListAuditEntriesRequest{}
	command := &cobra.Command{Use: "audit", Short: "List who approved, ran and changed what in this project, newest first", Args: cobra.NoArgs}
	flags := command.Flags()
	everywhere := flags.Bool("all", false, "on the whole server, sign-ins and tokens included")
	flags.StringVar(&request.User, "user", "", "only this user's `name`")
	flags.StringVar(&request.Action, "action", "", "only this `RPC`, such as StartRun")
	flags.Int32Var(&request.PageSize, "limit", 50, "how many entries, up to 1000")
	flags.StringVar(&request.PageToken, "page", "", "go on from an earlier list's `token`")
	command.RunE = withServer(func(ctx context.Context, c *client, _ []string) (err error) {
		if !*everywhere {
			if c.project, err = c.findProject(ctx); err != nil {
				return err
			}
		}
		request.ProjectId = c.project.GetId()
		page, err := c.access().ListAuditEntries(ctx, request)
		if err != nil {
			return err
		}
		return show(page, func() {
			var table screen.Table
			for _, entry := range page.Entries {
				table.Add(screen.Dim.Of("%s", entry.At.AsTime().Local().Format(time.DateTime)), screen.Bold.Of("%s", entry.Actor), entry.Action,
					cmp.Or(entry.Outcome, "unknown"), screen.Plain.Of("%s", entry.Detail))
			}
			if table.Print(); page.NextPageToken != "" {
				say("For older ones, add --page %s.", page.NextPageToken)
			}
		})
	})
	return command
}
