package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func configCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "config", Short: "Show the project's settings; flags set the defaults of its runs", Args: cobra.NoArgs,
		Example: "  houle config --agent claude --budget 20\n  houle config --notify-command 'notify-send Houle \"$HOULE_NOTICE\"'",
	}
	options := runOptionFlags(command)
	var notifyCommand, notifyWebhook *string
	optionalString(command.Flags(), &notifyCommand, "notify-command", "a shell `command` to run when a run ends or needs a person; empty for none")
	optionalString(command.Flags(), &notifyWebhook, "notify-webhook", "a `URL` to POST to when a run ends or needs a person; empty for none")
	reset := command.Flags().Bool("reset", false, "first put the defaults of runs back to Houle's own")
	command.RunE = inProject(func(ctx context.Context, c *client, _ []string) error {
		if !anyGiven(command) {
			return showSettings(c.project.Settings, nil)
		}
		return showSettings(c.editSettings(ctx, func(settings *houlev1.ProjectSettings) {
			if *reset {
				settings.Run = nil
			}
			settings.Run = settings.Run.With(options)
			settings.Notify = &houlev1.Notify{
				Command: *cmp.Or(notifyCommand, new(settings.Notify.GetCommand())), Webhook: *cmp.Or(notifyWebhook, new(settings.Notify.GetWebhook())),
			}
		}))
	})
	return command
}

func allowCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "allow FINGERPRINT...", Short: "Let a file or a secret that was wrongly flagged land in this project", Args: cobra.MinimumNArgs(1),
	}
	revoke := command.Flags().Bool("revoke", false, "take the permission back")
	command.RunE = inProject(func(ctx context.Context, c *client, fingerprints []string) error {
		for _, fingerprint := range fingerprints {
			if len(fingerprint) != 12 || strings.Trim(fingerprint, "0123456789abcdef") != "" {
				return rpc.Invalid("%q is not a fingerprint. `houle evidence TASK` shows each finding's, in brackets.", fingerprint)
			}
		}
		settings, err := c.editSettings(ctx, func(settings *houlev1.ProjectSettings) {
			settings.AllowedFindings = slices.DeleteFunc(settings.AllowedFindings, func(known string) bool { return slices.Contains(fingerprints, known) })
			if !*revoke {
				settings.AllowedFindings = append(settings.AllowedFindings, fingerprints...)
			}
		})
		if err != nil || *revoke {
			return showSettings(settings, err)
		}
		return show(settings, func() { say("Allowed. Verify the saved work again with `houle runs retry TASK --verify-only`.") })
	})
	return command
}

func (c *client) editSettings(ctx context.Context, edit func(*houlev1.ProjectSettings)) (*houlev1.ProjectSettings, error) {
	settings := proto.CloneOf(cmp.Or(c.project.Settings, &houlev1.ProjectSettings{}))
	edit(settings)
	project, err := c.planner.UpdateProjectSettings(ctx, &houlev1.UpdateProjectSettingsRequest{ProjectId: c.project.Id, Settings: settings, Revision: c.project.Revision})
	return project.GetSettings(), err
}

func showSettings(settings *houlev1.ProjectSettings, err error) error {
	if err != nil {
		return err
	}
	return show(settings, func() {
		table := settingRows(settings.ProtoReflect(), "")
		if table.Print(); len(table) == 0 {
			say("Everything is at its default. `houle config --help` lists what can be set.")
		}
	})
}

func settingRows(message protoreflect.Message, prefix string) (table screen.Table) {
	for i, fields := 0, message.Descriptor().Fields(); i < fields.Len(); i++ {
		field := fields.Get(i)
		name, value := prefix+field.JSONName(), message.Get(field)
		add := func(shown any) { table.Add(screen.Dim.Of("%s", name), shownCheck(fmt.Sprint(shown))) }
		switch {
		case !message.Has(field):
		case field.IsList():
			for j := range value.List().Len() {
				add(value.List().Get(j))
			}
		case field.Enum() != nil:
			kind, _ := protoregistry.GlobalTypes.FindEnumByName(field.Enum().FullName()) // the message's own file has it
			add(houlev1.Word(kind.New(value.Enum())))
		case field.Message() == nil:
			add(value)
		case field.Message().Name() == "Duration":
			add(value.Message().Interface().(*durationpb.Duration).AsDuration())
		default:
			table = append(table, settingRows(value.Message(), name+".")...)
		}
	}
	return table
}
