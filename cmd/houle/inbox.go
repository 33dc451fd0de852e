package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func inboxCommand() *cobra.Command {
	return &cobra.Command{
		Use: "inbox", Short: "List what needs a person", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, c *client, _ []string) error {
			inbox, err := c.gateway.ListInbox(ctx, &houlev1.ListInboxRequest{ProjectId: c.project.Id})
			if err != nil {
				return err
			}
			for _, problem := range inbox.Problems {
				tell("The list is incomplete. %s", problem)
			}
			return show(inbox, func() { printInbox(inbox) })
		}),
	}
}

func printInbox(inbox *houlev1.ListInboxResponse) {
	if inbox.Total == 0 {
		say("Nothing needs you.")
	}
	var table screen.Table
	for _, item := range inbox.Items {
		table.Add(screen.Bold.Of("%s", houlev1.Word(item.Kind)), screen.Plain.Of("%s", text.Head(text.Line(item.Title), 60)), screen.Dim.Of("houle %s", nextCommand(item)))
	}
	table.Print()
	if rest := int(inbox.Total) - len(inbox.Items); rest > 0 {
		say("And %d more.", rest)
	}
}

func nextCommand(item *houlev1.InboxItem) string {
	switch item.Kind {
	case houlev1.InboxKind_INBOX_KIND_PLAN:
		return "plan show " + item.PlanId
	case houlev1.InboxKind_INBOX_KIND_SCHEDULE:
		return "schedule show " + item.ScheduleId
	case houlev1.InboxKind_INBOX_KIND_PERMISSION, houlev1.InboxKind_INBOX_KIND_QUESTION:
		return "questions"
	}
	return "runs show " + item.RunId
}
