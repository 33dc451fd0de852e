package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func codeCommand() *cobra.Command {
	return group("code", "See the code as briefs do: outlines, neighbours and symbols",
		&cobra.Command{
			Use: "show PATH...", Short: "Outline files, with their imports, importers, tests and usual companions", Args: cobra.MinimumNArgs(1),
			RunE: inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
				described, err := c.memory.DescribeCode(ctx, &houlev1.DescribeCodeRequest{ProjectId: c.project.Id, Files: fromTop(args)})
				if err != nil {
					return err
				}
				return show(described, func() { printCodeFiles(described.Files) })
			}),
		},
		symbolSearchCommand(),
		&cobra.Command{
			Use: `guess "TEXT"`, Short: "Guess which files a task would change", Args: cobra.ExactArgs(1),
			RunE: inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
				described, err := c.memory.DescribeCode(ctx, &houlev1.DescribeCodeRequest{ProjectId: c.project.Id, Text: args[0]})
				if err != nil {
					return err
				}
				return show(described, func() {
					for _, file := range described.Files {
						say("%s", text.Line(file.Path))
					}
					if len(described.Files) == 0 {
						tell("No file seems to be about that.")
					}
				})
			}),
		},
	)
}

func printCodeFiles(files []*houlev1.CodeFile) {
	for i, file := range files {
		if i > 0 {
			fmt.Println()
		}
		var neighbours, outline screen.Table
		neighbours.Add(screen.Bold.Of("%s", file.Path))
		labels := []string{"Imports", "Imported by", "Tests", "Changes with"}
		for i, names := range [][]string{file.Imports, file.ImportedBy, file.Tests, file.ChangesWith} {
			if len(names) > 0 {
				neighbours.Add("", screen.Dim.Of("%s", labels[i]), screen.Plain.Of("%s", text.List(names, 12)))
			}
		}
		for _, symbol := range file.Symbols {
			outline.Add("", screen.Dim.Of("%d", symbol.Line), screen.Plain.Of("%s", symbol.Signature))
		}
		neighbours.Print()
		outline.Print()
	}
}

func symbolSearchCommand() *cobra.Command {
	command := &cobra.Command{Use: "search NAME", Short: "Find symbols by their name, or part of it", Args: cobra.ExactArgs(1)}
	limit := command.Flags().Int32("limit", 30, "how many, at most 1000")
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
		found, err := c.memory.SearchSymbols(ctx, &houlev1.SearchSymbolsRequest{ProjectId: c.project.Id, Name: args[0], PageSize: *limit})
		if err != nil {
			return err
		}
		return show(found, func() {
			var table screen.Table
			for _, symbol := range found.Symbols {
				table.Add(screen.Cyan.Of("%s:%d", symbol.Path, symbol.Line), screen.Dim.Of("%s", symbol.Kind), screen.Plain.Of("%s", symbol.Signature))
			}
			if table.Print(); len(table) == 0 {
				say("No symbol has such a name.")
			}
		})
	})
	return command
}
