package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// referenceCommand writes docs/cli.md, for scripts/generate.
func referenceCommand() *cobra.Command {
	return &cobra.Command{Use: "reference", Hidden: true, Args: cobra.NoArgs, Run: func(command *cobra.Command, _ []string) {
		root := command.Root()
		fmt.Print("# CLI reference\n\n<!-- Written by scripts/generate. -->\n\nEvery command takes these, and exits with 0 on success, 1 if the work failed, and 2 for bad usage or input:\n\n")
		fmt.Print(flagList(root.PersistentFlags()))
		for _, section := range root.Groups() {
			fmt.Printf("\n## %s\n", strings.TrimSuffix(section.Title, ":"))
			for _, child := range root.Commands() {
				if child.GroupID == section.ID {
					describeCommand(child)
				}
			}
		}
	}}
}

func describeCommand(command *cobra.Command) {
	if !command.HasSubCommands() || command.HasAvailableLocalFlags() {
		fmt.Printf("\n**`%s`** %s.\n", strings.TrimSuffix(command.UseLine(), " [flags]"), command.Short)
		if flags := flagList(command.LocalFlags()); flags != "" {
			fmt.Print("\n" + flags)
		}
	}
	for _, child := range command.Commands() {
		describeCommand(child)
	}
}

func flagList(flags *pflag.FlagSet) (list string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		list += fmt.Sprintf("- `%s`: %s\n", strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value)), usage)
	})
	return list
}
