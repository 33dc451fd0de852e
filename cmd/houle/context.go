package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func contextCommand() *cobra.Command {
	return group("context", "Edit the text that every brief starts with, and preview the rest",
		&cobra.Command{Use: "show", Short: "Print the project context", Args: cobra.NoArgs, RunE: inProject(showContext)},
		&cobra.Command{
			Use: "set FILE", Short: "Replace it with a file, or with - the standard input", Args: cobra.ExactArgs(1),
			RunE: inProject(func(ctx context.Context, c *client, args []string) error {
				stored, err := setContext(ctx, c, args[0])
				if err != nil {
					return err
				}
				return showStoredContext(stored)
			}),
		},
		&cobra.Command{Use: "edit", Short: "Edit it in $EDITOR", Args: cobra.NoArgs, RunE: inProject(editContext)},
		contextPreviewCommand(),
	)
}

func showContext(ctx context.Context, c *client, _ []string) error {
	stored, err := c.memory.GetProjectContext(ctx, &houlev1.GetProjectContextRequest{ProjectId: c.project.Id})
	if err != nil {
		return err
	}
	return show(stored, func() {
		if stored.Text == "" {
			tell("The project has no context yet. Write one with `houle context edit`.")
		} else {
			say("%s", strings.TrimRight(stored.Text, "\n"))
		}
	})
}

func setContext(ctx context.Context, c *client, path string) (*houlev1.ProjectContext, error) {
	content, err := readText(path)
	if err != nil {
		return nil, err
	}
	return c.memory.SetProjectContext(ctx, &houlev1.SetProjectContextRequest{ProjectId: c.project.Id, Text: content})
}

func editContext(ctx context.Context, c *client, _ []string) error {
	stored, err := c.memory.GetProjectContext(ctx, &houlev1.GetProjectContextRequest{ProjectId: c.project.Id})
	if err != nil {
		return err
	}
	err = editText(ctx, "houle-context-*.md", stored.Text, func(path string) (err error) {
		stored, err = setContext(ctx, c, path)
		return err
	})
	if err != nil {
		return err
	}
	return showStoredContext(stored)
}

func showStoredContext(stored *houlev1.ProjectContext) error {
	return show(stored, func() { say("The project context is stored.") })
}

func contextPreviewCommand() *cobra.Command {
	request := &houlev1.PreviewContextRequest{}
	command := &cobra.Command{Use: `preview "TEXT"`, Short: "Show what memory would put in the brief of such a task", Args: cobra.ExactArgs(1)}
	flags := command.Flags()
	flags.StringArrayVar(&request.Files, "file", nil, "a `path`, folder or glob that it changes; repeat it for more")
	flags.Int32Var(&request.Tokens, "tokens", 4000, "the budget")
	flags.StringVar(&request.Persona, "persona", "", "assign the persona with this `name`")
	flags.StringSliceVar(&request.Skills, "skill", nil, "assign the skill with this `name`")
	drafting, findPin := flags.Bool("draft", false, "show what drafting a plan for this goal is given"), pinFlags(flags, "as a task of")
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
		pin, err := findPin(ctx, c)
		if err != nil {
			return err
		}
		request.ProjectId, request.PlanId, request.Text, request.Files = c.project.Id, pin.GetPlanId(), args[0], fromTop(request.Files)
		if !*drafting {
			request.TaskKey = cmp.Or(pin.GetTaskKey(), "(any)")
		}
		composed, err := c.memory.PreviewContext(ctx, request)
		if err != nil {
			return err
		}
		return show(composed, func() { say("%s", cmp.Or(strings.TrimSpace(composed.Text), "Memory has nothing to say about that.")) })
	})
	return command
}
