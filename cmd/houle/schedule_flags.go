package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// timingFlags adds the flags of a timing. The function that it returns lays them over an earlier one, if any.
func timingFlags(command *cobra.Command) func(*houlev1.Timing) *houlev1.Timing {
	given, flags := &houlev1.Timing{}, command.Flags()
	flags.Func("every", "fire each time this `duration` has passed: 30m, 6h, 2d", func(typed string) error {
		every := &houlev1.Timing_Every{}
		given.Kind = every
		count, inDays := strings.CutSuffix(typed, "d")
		if !inDays {
			return setDuration(&every.Every)(typed)
		}
		err := setDuration(&every.Every)(count + "h")
		every.Every = durationpb.New(24 * every.Every.AsDuration())
		return err
	})
	flags.Func("daily", "fire each day at this `time`: 09:00", func(typed string) error {
		given.Kind = &houlev1.Timing_Daily{Daily: typed}
		return nil
	})
	flags.Func("weekly", "fire each week on this `day,time`: mon,09:00", func(typed string) error {
		given.Kind = &houlev1.Timing_Weekly{Weekly: typed}
		return nil
	})
	flags.StringVar(&given.TimeZone, "tz", "", "the time `zone`, such as Europe/Paris (default: this machine's)")
	command.MarkFlagsMutuallyExclusive("every", "daily", "weekly")
	return func(earlier *houlev1.Timing) *houlev1.Timing {
		return overlay(cmp.Or(earlier, &houlev1.Timing{TimeZone: localZone()}), given)
	}
}

// actionFlags is the same for an action.
func actionFlags(command *cobra.Command) func(*houlev1.ScheduledAction) *houlev1.ScheduledAction {
	given, flags := &houlev1.ScheduledAction{}, command.Flags()
	flags.Func("plan", "run a fresh copy of this `plan`", func(typed string) error {
		given.Kind = &houlev1.ScheduledAction_PlanId{PlanId: typed}
		return nil
	})
	flags.Func("prompt", "give an agent this `text`", func(typed string) error {
		given.Kind = &houlev1.ScheduledAction_Prompt{Prompt: typed}
		return nil
	})
	flags.Func("command", "run this `shell` command", func(typed string) error {
		given.Kind = &houlev1.ScheduledAction_Command{Command: typed}
		return nil
	})
	flags.StringVar(&given.Directory, "dir", "", "start the prompt or the command in this `folder` of the repository")
	command.MarkFlagsMutuallyExclusive("plan", "prompt", "command")
	options := runOptionFlags(command)
	return func(earlier *houlev1.ScheduledAction) *houlev1.ScheduledAction {
		if none := (&houlev1.RunOptions{Guard: &houlev1.GuardSettings{}}); !proto.Equal(options, none) {
			given.Options = earlier.Options.With(options)
		}
		return overlay(earlier, given)
	}
}

// overlay replaces each field of base that is set in top.
func overlay[M proto.Message](base, top M) M {
	top.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		base.ProtoReflect().Set(field, value)
		return true
	})
	return base
}

// localZone returns the IANA name of this machine's zone, which Go knows only as "Local".
func localZone() string {
	link, _ := os.Readlink("/etc/localtime")
	name := cmp.Or(strings.TrimPrefix(os.Getenv("TZ"), ":"), link)
	if _, inDatabase, found := strings.Cut(name, "zoneinfo/"); found {
		return inDatabase
	}
	written, _ := os.ReadFile("/etc/timezone")
	if name == "" || strings.HasPrefix(name, "/") {
		return cmp.Or(strings.TrimSpace(string(written)), "UTC")
	}
	return name
}
