package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func recallCommand() *cobra.Command {
	request := &houlev1.RecallRequest{}
	command := &cobra.Command{
		Use: `recall "TEXT"`, Short: "Find what the project knows about something, and why each note came",
		Example: `  houle recall "retry on timeout" --file net/client.go`,
	}
	flags := command.Flags()
	flags.StringArrayVar(&request.Files, "file", nil, "a `path`, folder or glob that it is about; repeat it for more")
	flags.Int32Var(&request.Limit, "limit", 10, "how many hits")
	flags.Func("before", "answer as of this `time`", func(typed string) error {
		at, err := houlev1.ParseTime(typed, time.Local)
		request.Before = timestamppb.New(at)
		return err
	})
	flags.Func("kind", "only notes of this `kind`; repeat it for more", enumList(&request.Kinds))
	flags.Func("without", "leave out a `stage` to see what it adds: words, meaning, files, recency or links", enumList(&request.Without))
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.Text, request.Files = c.project.Id, strings.Join(args, " "), fromTop(request.Files)
		response, err := c.memory.Recall(ctx, request)
		if err != nil {
			return err
		}
		return show(response, func() {
			var table screen.Table
			for _, hit := range response.Hits {
				table.Add(screen.Cyan.Of("%.2f", hit.Score), screen.Dim.Of("%s", hit.Id), screen.Plain.Of("%s", houlev1.Word(hit.Note.GetKind())),
					screen.Bold.Of("%s", hit.Title)+" "+noteMarks(hit.Note))
				table.Add("", "", "", screen.Dim.Of("%s", hit.Why))
			}
			if table.Print(); len(table) == 0 {
				say("Nothing in memory matches.")
			}
		})
	})
	return command
}
