package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func noteImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import FILE", Short: "Store a file of notes, all or none", Args: cobra.ExactArgs(1),
		Long: "Store a file of notes, all or none. FILE, or - for the standard input, has a JSON object on each line, with\n" +
			"key, kind, title, text, files and createdAt. A line whose key exists replaces that note.",
	}
	wait := command.Flags().Bool("wait", false, "wait until they are fully indexed, meaning included")
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
		content, err := readInput(args[0], houlev1.MaxMemoryFileBytes)
		if err != nil {
			return err
		}
		request := &houlev1.ImportNotesRequest{ProjectId: c.project.Id, Content: content}
		if args[0] != "-" {
			request.FileName = args[0]
		}
		counts, err := c.memory.ImportNotes(ctx, request)
		if err != nil {
			return err
		}
		status, err := awaitMemory(ctx, c, func(status *houlev1.MemoryStatus) bool { return status.Settled || !*wait })
		if err != nil {
			return err
		}
		if *wait && status.Embedded < status.Notes {
			tell("Recall is %s.", status.Recall.Summary)
		}
		return show(counts, func() {
			say("Imported: %d added, %d updated, %d unchanged.", counts.Added, counts.Updated, counts.Unchanged)
		})
	})
	return command
}

func noteExportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export", Short: "Print the whole memory as a file that imports unchanged", Args: cobra.NoArgs,
		RunE: inCurrentMemory(func(ctx context.Context, c *client, _ []string) error {
			pages, err := rpc.AllPages(func(token string) ([]string, string, error) {
				page, err := c.memory.ExportNotes(ctx, &houlev1.ExportNotesRequest{ProjectId: c.project.Id, PageToken: token})
				return []string{page.GetLines()}, page.GetNextPageToken(), err
			})
			if err != nil {
				return err
			}
			lines := strings.Join(pages, "")
			if asJSON {
				return show(&houlev1.ExportNotesResponse{Lines: lines}, nil)
			}
			_, err = fmt.Print(lines)
			return err
		}),
	}
}
