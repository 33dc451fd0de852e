package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const decisionKind = houlev1.NoteKind_NOTE_KIND_DECISION

func noteCommand() *cobra.Command {
	command := noteGroup("note", "Write and tend what the project should remember", 0)
	command.AddCommand(noteImportCommand(), noteExportCommand(), noteDiscardCommand())
	return command
}

func decisionCommand() *cobra.Command {
	return noteGroup("decision", "Record what was decided, why, and instead of what", decisionKind)
}

func episodeCommand() *cobra.Command {
	return group("episode", "See how past runs went", noteListCommand("episode", houlev1.NoteKind_NOTE_KIND_EPISODE), noteShowCommand("episode"))
}

// noteGroup has the commands that notes and decisions share. A kind of 0 is any.
func noteGroup(noun, summary string, kind houlev1.NoteKind) *cobra.Command {
	return group(noun, summary,
		noteAddCommand(noun, kind), noteListCommand(noun, kind), noteShowCommand(noun), noteEditCommand(noun, kind),
		verdictCommand("confirm ID", "Say that it holds for the code as it is now", "Confirmed", houlev1.NoteVerdict_NOTE_VERDICT_CONFIRM),
		verdictCommand("supersede ID NEW_ID", "Replace it with another", "Superseded", houlev1.NoteVerdict_NOTE_VERDICT_SUPERSEDE),
		verdictCommand("invalidate ID", "Take it out of recall and briefs", "Invalidated", houlev1.NoteVerdict_NOTE_VERDICT_INVALIDATE),
		verdictCommand("revive ID", "Bring a stale or retired one back", "Revived", houlev1.NoteVerdict_NOTE_VERDICT_REVIVE),
		noteLinkCommand("link", "Link it to a note, or put it in every brief of a plan or a task", "Linked"),
		noteLinkCommand("unlink", "Remove a link", "Unlinked"),
	)
}

// contentFlags reads what a note says, and returns the field that each flag sets.
func contentFlags(flags *pflag.FlagSet, note *houlev1.Note, kind houlev1.NoteKind) map[string]string {
	if note.Kind = kind; kind == decisionKind {
		flags.StringVar(&note.Text, "why", "", "the rationale; - reads the standard input")
		flags.StringArrayVar(&note.Alternatives, "instead-of", nil, "an `alternative` that was turned down; repeat it for more")
	} else {
		flags.StringVar(&note.Text, "text", "", "the details; - reads the standard input")
		flags.Var(enumFlag(&note.Kind), "kind", "gotcha, guideline, pattern, context, tip or observation (the default)")
	}
	flags.Var(enumFlag(&note.Importance), "importance", "low, normal (the default), high or critical, which never fades")
	flags.StringSliceVar(&note.Tags, "tag", nil, "a `tag`; repeat it for more")
	flags.StringArrayVar(&note.Files, "file", nil, "a `path`, folder or glob that it is about; repeat it for more")
	flags.StringArrayVar(&note.Symbols, "symbol", nil, "a symbol that it is about, as `PATH#NAME`; repeat it for more")
	return map[string]string{
		"why": "text", "text": "text", "instead-of": "alternatives", "kind": "kind", "importance": "importance",
		"tag": "tags", "file": "files", "symbol": "symbols", "title": "title",
	}
}

// finishContent does what flags cannot. An empty item, which is how a list is cleared, is dropped.
func finishContent(note *houlev1.Note) (err error) {
	for _, list := range []*[]string{&note.Files, &note.Symbols, &note.Alternatives} {
		if len(*list) == 1 && (*list)[0] == "" {
			*list = nil
		}
	}
	note.Files, note.Symbols = fromTop(note.Files), fromTop(note.Symbols)
	if warnOfLooseAnchors(note); note.Text == "-" {
		note.Text, err = readText("-")
	}
	return err
}

// pinFlags reads --plan and --task. The function that it returns checks them, and gives nil if neither was given.
func pinFlags(flags *pflag.FlagSet, usage string) func(context.Context, *client) (*houlev1.NotePin, error) {
	planID, taskKey := flags.String("plan", "", usage+" this `plan`"), flags.String("task", "", "with --plan, only the task with this `key`")
	return func(ctx context.Context, c *client) (*houlev1.NotePin, error) {
		if *planID == "" && *taskKey == "" {
			return nil, nil
		}
		caller, err := c.gateway.GetCaller(ctx, &houlev1.GetCallerRequest{})
		if *planID = cmp.Or(*planID, caller.GetPlanId()); err != nil || *planID == "" {
			return nil, cmp.Or(err, rpc.Invalid("Say which plan the task is in, with --plan."))
		}
		plan, err := c.planner.GetPlan(ctx, &houlev1.GetPlanRequest{ProjectId: c.project.Id, PlanId: *planID})
		if err == nil && *taskKey != "" {
			_, err = c.planner.GetTask(ctx, &houlev1.TaskRequest{ProjectId: c.project.Id, PlanId: plan.Id, TaskKey: *taskKey})
		}
		return &houlev1.NotePin{PlanId: plan.GetId(), TaskKey: *taskKey}, err
	}
}

func noteAddCommand(noun string, kind houlev1.NoteKind) *cobra.Command {
	note := &houlev1.Note{}
	request := &houlev1.CreateNoteRequest{Note: note}
	command := &cobra.Command{Use: `add "TITLE"`, Short: "Write a " + noun, Args: cobra.ExactArgs(1)}
	flags := command.Flags()
	contentFlags(flags, note, kind)
	flags.StringVar(&note.Key, "key", "", "a `name` of your own to refer to it by")
	flags.StringVar(&request.Supersedes, "supersedes", "", "the `id` of one that it replaces")
	findPin, proposed := pinFlags(flags, "put it in every brief of"), new(false)
	if kind == decisionKind {
		flags.BoolVar(proposed, "proposed", false, "it is not taken yet; confirming it takes it")
	}
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
		pin, err := findPin(ctx, c)
		if request.ProjectId, note.Title = c.project.Id, args[0]; pin != nil {
			note.Pins = append(note.Pins, pin)
		}
		if *proposed {
			note.Status = houlev1.NoteStatus_NOTE_STATUS_PROPOSED
		}
		if err = cmp.Or(err, finishContent(note)); err != nil {
			return err
		}
		created, err := c.memory.CreateNote(ctx, request)
		for _, link := range created.GetLinks() {
			tell("It is nearly the same as %s, so the two are linked.", link.NoteId)
		}
		return showNoteChange("Added", created, err)
	})
	return command
}

func noteEditCommand(noun string, kind houlev1.NoteKind) *cobra.Command {
	request := &houlev1.UpdateNoteRequest{Note: &houlev1.Note{}}
	command := &cobra.Command{
		Use: "edit ID", Short: "Change what a " + noun + " says; a list is replaced whole", Args: cobra.MatchAll(cobra.ExactArgs(1), needsAChange),
	}
	fields := contentFlags(command.Flags(), request.Note, kind)
	command.Flags().StringVar(&request.Note.Title, "title", "", "the title")
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.NoteId = c.project.Id, args[0]
		for flag, field := range fields {
			if command.Flags().Changed(flag) {
				request.Fields = append(request.Fields, field)
			}
		}
		if err := finishContent(request.Note); err != nil {
			return err
		}
		note, err := c.memory.UpdateNote(ctx, request)
		return showNoteChange("Changed", note, err)
	})
	return command
}

func verdictCommand(use, summary, done string, verdict houlev1.NoteVerdict) *cobra.Command {
	request := &houlev1.ReviewNoteRequest{Verdict: verdict}
	command := &cobra.Command{Use: use, Short: summary, Args: cobra.ExactArgs(strings.Count(use, " "))}
	if verdict == houlev1.NoteVerdict_NOTE_VERDICT_SUPERSEDE || verdict == houlev1.NoteVerdict_NOTE_VERDICT_INVALIDATE {
		command.Flags().StringVar(&request.Reason, "why", "", "the reason")
	}
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.NoteId, request.By = c.project.Id, args[0], args[len(args)-1]
		note, err := c.memory.ReviewNote(ctx, request)
		return showNoteChange(done, note, err)
	})
	return command
}

func noteLinkCommand(name, summary, done string) *cobra.Command {
	request := &houlev1.LinkNoteRequest{Remove: name == "unlink"}
	command := &cobra.Command{Use: name + " ID [OTHER_ID]", Short: summary, Args: cobra.RangeArgs(1, 2)}
	findPin := pinFlags(command.Flags(), "instead of another note,")
	if !request.Remove {
		command.Flags().Float64Var(&request.Weight, "weight", 1, "how strong a link to a note is, up to 1")
	}
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.NoteId = c.project.Id, args[0]
		switch pin, err := findPin(ctx, c); {
		case err != nil:
			return err
		case (pin == nil) == (len(args) == 1):
			return rpc.Invalid("Name either another note or, with --plan, a plan.")
		case pin != nil:
			request.Target = &houlev1.LinkNoteRequest_Pin{Pin: pin}
		default:
			request.Target = &houlev1.LinkNoteRequest_OtherNoteId{OtherNoteId: args[1]}
		}
		note, err := c.memory.LinkNote(ctx, request)
		return showNoteChange(done, note, err)
	})
	return command
}

func noteDiscardCommand() *cobra.Command {
	return &cobra.Command{
		Use: "discard RUN [TASK...]", Short: "Invalidate what a run taught, when its branch will never be merged", Args: cobra.MinimumNArgs(1),
		RunE: inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
			run, err := c.executor.GetRun(ctx, &houlev1.GetRunRequest{ProjectId: c.project.Id, RunId: args[0]})
			if err != nil {
				return err
			}
			response, err := c.memory.DiscardNotes(ctx, &houlev1.DiscardNotesRequest{ProjectId: c.project.Id, RunId: run.Id, TaskKeys: args[1:]})
			if err != nil {
				return err
			}
			return show(response, func() { say("Invalidated %s.", text.Count(response.Invalidated, "note")) })
		}),
	}
}

func showNoteChange(done string, note *houlev1.Note, err error) error {
	if err != nil {
		return err
	}
	return show(note, func() { say("%s %s %s: %s", done, houlev1.Word(note.Kind), note.Id, note.Title) })
}
