package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/autostart"
	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func scheduleCommand() *cobra.Command {
	enable := func(enabled bool) scheduleCall {
		return func(ctx context.Context, c *client, schedule *houlev1.Schedule) (*houlev1.Schedule, error) {
			return c.scheduler.SetScheduleEnabled(ctx, &houlev1.SetScheduleEnabledRequest{ProjectId: c.project.Id, ScheduleId: schedule.Id, Enabled: enabled})
		}
	}
	return group("schedule", "Run a plan, a prompt or a command at set times",
		scheduleAddCommand(),
		&cobra.Command{Use: "list", Short: "List the project's schedules", Args: cobra.NoArgs, RunE: inProject(listSchedules)},
		onSchedule("show", "Show a schedule", func(_ context.Context, _ *client, schedule *houlev1.Schedule) (*houlev1.Schedule, error) {
			return schedule, nil
		}),
		scheduleEditCommand(),
		schedulePreviewCommand(),
		scheduleApproveCommand(),
		onSchedule("refuse", "Turn down a schedule that an agent wrote", func(ctx context.Context, c *client, schedule *houlev1.Schedule) (*houlev1.Schedule, error) {
			return c.scheduler.RefuseSchedule(ctx, &houlev1.ReviewScheduleRequest{ProjectId: c.project.Id, ScheduleId: schedule.Id})
		}),
		onSchedule("suspend", "Stop a schedule from firing", enable(false)),
		onSchedule("resume", "Let a suspended schedule fire again", enable(true)),
		&cobra.Command{Use: "run NAME", Short: "Fire a schedule now", Args: cobra.ExactArgs(1), RunE: inProject(runScheduleNow)},
		&cobra.Command{Use: "history NAME", Short: "List a schedule's firings", Args: cobra.ExactArgs(1), RunE: inProject(listFirings)},
		&cobra.Command{Use: "delete NAME", Short: "Delete a schedule and its history", Args: cobra.ExactArgs(1), RunE: inProject(deleteSchedule)},
	)
}

type scheduleCall = func(context.Context, *client, *houlev1.Schedule) (*houlev1.Schedule, error)

// onSchedule makes a command that reads a schedule, and prints what its call makes of it.
func onSchedule(name, summary string, call scheduleCall) *cobra.Command {
	return &cobra.Command{
		Use: name + " NAME", Short: summary, Args: cobra.ExactArgs(1),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			schedule, err := c.scheduler.GetSchedule(ctx, &houlev1.ScheduleRequest{ProjectId: c.project.Id, ScheduleId: args[0]})
			if err == nil {
				schedule, err = call(ctx, c, schedule)
			}
			if err != nil {
				return err
			}
			return show(schedule, func() { printSchedule(schedule) })
		}),
	}
}

func scheduleAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add", Short: "Add a schedule", Args: cobra.NoArgs,
		Example: "  houle schedule add --name audit --daily 02:30 --command 'npm audit fix'\n" +
			"  houle schedule add --name tidy --weekly mon,09:00 --tz Europe/Paris --plan 12",
	}
	name := command.Flags().String("name", "", "what to call it")
	timing, action := timingFlags(command), actionFlags(command)
	command.MarkFlagsOneRequired("name")
	command.MarkFlagsOneRequired("every", "daily", "weekly")
	command.MarkFlagsOneRequired("plan", "prompt", "command")
	command.RunE = inProject(func(ctx context.Context, c *client, _ []string) error {
		schedule, err := c.scheduler.CreateSchedule(ctx, &houlev1.CreateScheduleRequest{
			ProjectId: c.project.Id, Name: *name, Timing: timing(nil), Action: action(&houlev1.ScheduledAction{}), Environment: shellEnvironment(),
		})
		if err != nil {
			return err
		}
		if c.home != "" && !autostart.For(c.home).IsOn() {
			tell("Nothing fires while Houle is down. `houle autostart on` starts it when you log in.")
		}
		return show(schedule, func() { printSchedule(schedule) })
	})
	return command
}

func scheduleEditCommand() *cobra.Command {
	var timing func(*houlev1.Timing) *houlev1.Timing
	var action func(*houlev1.ScheduledAction) *houlev1.ScheduledAction
	request := &houlev1.UpdateScheduleRequest{}
	command := onSchedule("edit", "Change what the flags give", func(ctx context.Context, c *client, schedule *houlev1.Schedule) (*houlev1.Schedule, error) {
		request.ProjectId, request.ScheduleId, request.Revision = c.project.Id, schedule.Id, schedule.Revision
		request.Timing, request.Action = timing(schedule.Timing), action(schedule.Action)
		return c.scheduler.UpdateSchedule(ctx, request)
	})
	command.PreRunE = needsAChange
	command.Flags().StringVar(&request.Name, "name", "", "a new name")
	timing, action = timingFlags(command), actionFlags(command)
	return command
}

func scheduleApproveCommand() *cobra.Command {
	request := &houlev1.ReviewScheduleRequest{}
	command := onSchedule("approve", "Start a schedule that an agent wrote or changed", func(ctx context.Context, c *client, schedule *houlev1.Schedule) (*houlev1.Schedule, error) {
		request.ProjectId, request.ScheduleId, request.Environment = c.project.Id, schedule.Id, shellEnvironment()
		return c.scheduler.ApproveSchedule(ctx, request)
	})
	revisionFlag(command.Flags(), &request.Revision)
	return command
}

func schedulePreviewCommand() *cobra.Command {
	command := &cobra.Command{Use: "preview [NAME]", Short: "Show the next five times of a schedule, or of the timing given", Args: cobra.MaximumNArgs(1)}
	timing := timingFlags(command)
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) (err error) {
		request := &houlev1.PreviewScheduleRequest{ProjectId: c.project.Id}
		var schedule *houlev1.Schedule
		if len(args) > 0 {
			if schedule, err = c.scheduler.GetSchedule(ctx, &houlev1.ScheduleRequest{ProjectId: c.project.Id, ScheduleId: args[0]}); err != nil {
				return err
			}
		}
		if !anyGiven(command) {
			request.NextRunAtMs = schedule.GetNextRunAtMs()
		}
		request.Timing = timing(schedule.GetTiming())
		preview, err := c.scheduler.PreviewSchedule(ctx, request)
		if err != nil {
			return err
		}
		return show(preview, func() { say("It fires %s:\n  %s", preview.When, strings.Join(preview.TimesInWords, "\n  ")) })
	})
	return command
}

func listSchedules(ctx context.Context, c *client, _ []string) error {
	all, err := rpc.AllPages(func(token string) ([]*houlev1.Schedule, string, error) {
		page, err := c.scheduler.ListSchedules(ctx, &houlev1.ListSchedulesRequest{ProjectId: c.project.Id, PageSize: 1000, PageToken: token})
		return page.GetSchedules(), page.GetNextPageToken(), err
	})
	if err != nil {
		return err
	}
	return show(&houlev1.ListSchedulesResponse{Schedules: all}, func() {
		var table screen.Table
		for _, schedule := range all {
			table.Add(screen.Bold.Of("%s", schedule.Name), scheduleStatus(schedule), screen.Plain.Of("%s", schedule.When), screen.Dim.Of("%s", moment("next ", schedule.NextRunAtMs)))
		}
		if table.Print(); len(table) == 0 {
			tell("None. `houle schedule add --help` says how to add one.")
		}
	})
}

func runScheduleNow(ctx context.Context, c *client, args []string) error {
	firing, err := c.scheduler.RunScheduleNow(ctx, &houlev1.ScheduleRequest{ProjectId: c.project.Id, ScheduleId: args[0]})
	if err != nil {
		return err
	}
	return show(firing, func() { say("Started %s. `houle schedule history %q` says how it goes.", firing.Id, args[0]) })
}

func deleteSchedule(ctx context.Context, c *client, args []string) error {
	schedule, err := c.scheduler.DeleteSchedule(ctx, &houlev1.ScheduleRequest{ProjectId: c.project.Id, ScheduleId: args[0]})
	if err != nil {
		return err
	}
	return show(schedule, func() { say("Deleted schedule %s.", schedule.Name) })
}

func listFirings(ctx context.Context, c *client, args []string) error {
	list, err := c.scheduler.ListFirings(ctx, &houlev1.ScheduleRequest{ProjectId: c.project.Id, ScheduleId: args[0]})
	if err != nil {
		return err
	}
	return show(list, func() {
		var table screen.Table
		for _, firing := range list.Firings {
			style := map[houlev1.FiringState]screen.Style{houlev1.FiringState_FIRING_STATE_SUCCEEDED: screen.Green, houlev1.FiringState_FIRING_STATE_FAILED: screen.Red}[firing.State]
			table.Add(screen.Time(firing.StartedAt.AsTime()), style.Of("%s", houlev1.Word(firing.State)), map[bool]string{false: "scheduled", true: "manual"}[firing.Manual],
				screen.Dim.Of("%s", cmp.Or(firing.RunId, firing.JobId)), screen.Cyan.Of("%s", firing.Branch), screen.Plain.Of("%s", text.Head(firing.Outcome, 300)))
		}
		if table.Print(); len(table) == 0 {
			tell("It has not fired yet.")
		}
	})
}

// printSchedule shows all that a person approves.
func printSchedule(schedule *houlev1.Schedule) {
	action := schedule.Action
	table := screen.Table{{screen.Bold.Of("%s", schedule.Name) + " " + scheduleStatus(schedule)}}
	for _, fact := range [][2]string{
		{"fires", schedule.When}, {"next", moment("", schedule.NextRunAtMs)}, {"last", moment("", schedule.LastRunAtMs)},
		{"plan", action.GetPlanId()}, {"prompt", action.GetPrompt()}, {"command", action.GetCommand()}, {"in", action.Directory},
		{"created by", schedule.CreatedBy},
		{"updated by", schedule.UpdatedBy + ", revision " + strconv.Itoa(int(schedule.Revision))},
	} {
		if fact[1] != "" {
			table.Add("  "+screen.Dim.Of("%s", fact[0]), shownCheck(fact[1]))
		}
	}
	for _, option := range settingRows(action.Options.ProtoReflect(), "") {
		table.Add("  "+option[0], option[1])
	}
	table.Print()
}

func scheduleStatus(schedule *houlev1.Schedule) string {
	style := screen.Yellow
	if schedule.Status == houlev1.ScheduleStatus_SCHEDULE_STATUS_ACTIVE {
		style = screen.Green
	}
	return style.Of("%s", houlev1.Word(schedule.Status))
}

func moment(prefix string, milliseconds float64) string {
	if milliseconds == 0 {
		return ""
	}
	return prefix + screen.Time(time.UnixMilli(int64(milliseconds)))
}
