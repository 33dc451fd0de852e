package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/runview"
	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// onAttempt returns a command about one attempt at a task, by default the latest.
func onAttempt(name, summary string, act func(context.Context, *client, *houlev1.AttemptRequest) error) *cobra.Command {
	var number int32
	command := onFoundTask((*client).findTask, name, "", summary, func(ctx context.Context, c *client, attempt *houlev1.AttemptRequest, _ string) error {
		attempt.Attempt = number
		return act(ctx, c, attempt)
	})
	command.Flags().Int32Var(&number, "attempt", 0, "the attempt's `number`, from 1")
	return command
}

func evidenceCommand() *cobra.Command {
	command := onAttempt("evidence", "Show what was proven of a task, or of a whole run", showTaskEvidence)
	ofTask := command.RunE
	command.Use, command.Args = "evidence [RUN] [TASK]", cobra.MaximumNArgs(2)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 2 || len(args) == 1 && !strings.HasPrefix(args[0], "run_") {
			return ofTask(command, args)
		}
		return onRun("", "", showRunEvidence).RunE(command, args)
	}
	return command
}

func showTaskEvidence(ctx context.Context, c *client, task *houlev1.AttemptRequest) error {
	report, err := c.executor.GetTaskReport(ctx, task)
	if err != nil {
		return err
	}
	return show(report, func() { runview.Task(report) })
}

func showRunEvidence(ctx context.Context, c *client, request *houlev1.GetRunRequest) error {
	run, err := c.executor.GetRun(ctx, request)
	if err != nil {
		return err
	}
	all, err := rpc.AllPages(func(token string) ([]*houlev1.Verification, string, error) {
		page, err := c.executor.ListVerifications(ctx, &houlev1.ListVerificationsRequest{ProjectId: run.ProjectId, RunId: run.Id, PageToken: token})
		return page.GetVerifications(), page.GetNextPageToken(), err
	})
	if err != nil {
		return err
	}
	return show(&houlev1.ListVerificationsResponse{Verifications: all}, func() {
		for _, verification := range all {
			runview.Verification(verification)
		}
		runview.Flags(run)
		say("\n`houle evidence TASK` shows one task's attempts.")
	})
}

func briefCommand() *cobra.Command {
	return onAttempt("brief", "Print what a task's agent was told", func(ctx context.Context, c *client, attempt *houlev1.AttemptRequest) error {
		brief, err := c.executor.GetBrief(ctx, attempt)
		if err != nil {
			return err
		}
		return show(brief, func() { fmt.Print(text.Printable(brief.Text)) })
	})
}

func diffCommand() *cobra.Command {
	return onAttempt("diff", "Print what a task changed, landed or not", func(ctx context.Context, c *client, attempt *houlev1.AttemptRequest) error {
		diff, err := c.executor.GetDiff(ctx, attempt)
		if err != nil {
			return err
		}
		if diff.Truncated {
			defer tell("The diff is cut at 4 MiB. `houle recover %s` puts all of it on a branch.", attempt.TaskKey)
		}
		return show(diff, func() {
			if screen.IsTerminal(os.Stdout) {
				diff.Patch = text.Printable(diff.Patch)
			}
			fmt.Print(diff.Patch) // elsewhere it must still apply
		})
	})
}

func recoverCommand() *cobra.Command {
	return onAttempt("recover", "Put an attempt's saved work, unverified, on a branch", func(ctx context.Context, c *client, attempt *houlev1.AttemptRequest) error {
		work, err := c.executor.RecoverWork(ctx, attempt)
		if err != nil {
			return err
		}
		return show(work, func() {
			say("Attempt %d at %s is on the branch %s.", work.Attempt, attempt.TaskKey, work.Branch)
			if git.IsURL(c.project.Path) {
				say("That is pushed to %s: `git fetch` brings it here.", c.project.Path)
			}
			if len(work.OtherBranches) > 0 {
				say("Its workspace also held commits that are now on %s.", strings.Join(work.OtherBranches, ", "))
			}
		})
	})
}

func logsCommand() *cobra.Command {
	var follow bool
	command := onAttempt("logs", "Print the transcript of a task's agent", func(ctx context.Context, c *client, task *houlev1.AttemptRequest) error {
		report, err := c.executor.GetTaskReport(ctx, task)
		if err != nil {
			return err
		}
		if len(report.Attempts) == 0 {
			return rpc.NotFound("Task %s has not started in run %s.", task.TaskKey, task.RunId)
		}
		last := report.Attempts[len(report.Attempts)-1]
		if last.JobId == "" {
			return rpc.NotFound("Attempt %d at %s has no transcript: %s made it, not an agent.", last.Number, task.TaskKey, last.Agent.GetName())
		}
		request := &houlev1.ListTranscriptRequest{ProjectId: task.ProjectId, JobId: last.JobId, Wait: follow}
		all := &houlev1.ListTranscriptResponse{}
		for more := true; more && !all.Complete; {
			page, err := c.sessions.ListTranscript(ctx, request)
			if err != nil {
				return err
			}
			for _, entry := range page.Entries {
				if request.After = entry.Number; asJSON {
					all.Entries = append(all.Entries, entry)
				} else {
					printEntry(entry)
				}
			}
			all.Complete, more = page.Complete, follow || len(page.Entries) > 0
		}
		return show(all, func() {})
	})
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the session ends")
	return command
}

func printEntry(entry *houlev1.TranscriptEntry) {
	words := strings.TrimRight(text.Printable(entry.Text), "\n")
	if entry.Kind == houlev1.EntryKind_ENTRY_KIND_OUTPUT {
		fmt.Println(words)
		return
	}
	fmt.Println(screen.Dim.Of("%s %s %s", entry.At.AsTime().Local().Format("15:04:05"), houlev1.Word(entry.Kind), entry.Tool))
	fmt.Println("  " + strings.ReplaceAll(words, "\n", "\n  "))
}
