package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func noteListCommand(noun string, kind houlev1.NoteKind) *cobra.Command {
	request := &houlev1.ListNotesRequest{}
	command := &cobra.Command{Use: "list", Short: "List " + noun + "s, newest first", Args: cobra.NoArgs}
	flags := command.Flags()
	if kind == 0 {
		flags.Func("kind", "only those of this `kind`; repeat it for more", enumList(&request.Kinds))
	} else {
		request.Kinds = append(request.Kinds, kind)
	}
	if kind != houlev1.NoteKind_NOTE_KIND_EPISODE {
		flags.StringVar(&request.Tag, "tag", "", "only those with this tag")
		flags.StringVar(&request.File, "file", "", "only those on this `path`, folder or glob")
		flags.BoolVar(&request.ToReview, "review", false, "only those whose code has changed")
		flags.BoolVar(&request.Stale, "stale", false, "only those long unused")
	}
	flags.BoolVar(&request.Retired, "all", false, "superseded and invalidated ones too")
	flags.Int32Var(&request.PageSize, "limit", 50, "how many, at most 1000")
	flags.StringVar(&request.PageToken, "page", "", "go on from an earlier list's `token`")
	findPin := pinFlags(flags, "only those from, or linked to,")
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, _ []string) error {
		pin, err := findPin(ctx, c)
		if err != nil {
			return err
		}
		request.ProjectId, request.PlanId, request.TaskKey = c.project.Id, pin.GetPlanId(), pin.GetTaskKey()
		if request.File != "" {
			request.File = fromTop([]string{request.File})[0]
		}
		list, err := c.memory.ListNotes(ctx, request)
		if err != nil {
			return err
		}
		return show(list, func() {
			var table screen.Table
			for _, note := range list.Notes {
				table.Add(screen.Dim.Of("%s", note.Id), screen.Dim.Of("%s", screen.Time(note.CreatedAt.AsTime())),
					screen.Plain.Of("%s", houlev1.Word(note.Kind)), screen.Plain.Of("%s", note.Title)+" "+noteMarks(note))
			}
			if table.Print(); len(table) == 0 {
				say("No %ss.", noun)
			} else if list.NextPageToken != "" {
				tell("There are more: add --page %s", list.NextPageToken)
			}
		})
	})
	return command
}

// noteMarks is what a reader should know before trusting a note.
func noteMarks(note *houlev1.Note) string {
	var marks []string
	if note.GetEpisode() != nil {
		marks = append(marks, houlev1.Word(note.Episode.Outcome))
	}
	if note.GetStatus() > houlev1.NoteStatus_NOTE_STATUS_ACTIVE {
		marks = append(marks, houlev1.Word(note.Status))
	}
	if note.GetUnmerged() {
		marks = append(marks, "unmerged")
	}
	if note.GetStale() && note.Origin.GetCommit() == "" {
		marks = append(marks, "stale")
	}
	if note.GetReview() != "" {
		marks = append(marks, "review: "+note.Review)
	}
	if len(marks) == 0 {
		return ""
	}
	return screen.Yellow.Of("[%s]", strings.Join(marks, "; "))
}

func noteShowCommand(noun string) *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show one " + noun + " in full", Args: cobra.ExactArgs(1),
		RunE: inCurrentMemory(func(ctx context.Context, c *client, args []string) error {
			id := args[0]
			if noun == "episode" && strings.HasPrefix(id, "run_") {
				id = "episode-" + id
			}
			note, err := c.memory.GetNote(ctx, &houlev1.GetNoteRequest{ProjectId: c.project.Id, NoteId: id})
			if err != nil {
				return err
			}
			return show(note, func() { printNote(note) })
		}),
	}
}

func printNote(note *houlev1.Note) {
	fmt.Println(strings.TrimSpace(screen.Bold.Of("%s", note.Title) + " " + noteMarks(note)))
	if note.Text != "" {
		say("\n%s", note.Text)
	}
	var table screen.Table
	row := func(label string, values ...string) {
		for _, value := range values {
			if value = strings.TrimSpace(value); value != "" {
				table.Add(screen.Dim.Of("%s", label), screen.Plain.Of("%s", value))
				label = ""
			}
		}
	}
	row("Instead of", note.Alternatives...)
	row("Id", note.Id+" (key "+note.Key+")")
	row("Kind", houlev1.Word(note.Kind)+", of "+houlev1.Word(note.Importance)+" importance")
	row("Written", screen.Time(note.CreatedAt.AsTime())+" by "+note.Author)
	if note.ConfirmedAt != nil {
		row("Confirmed", screen.Time(note.ConfirmedAt.AsTime())+" by "+note.ConfirmedBy)
	}
	row("Replaced by", note.SupersededBy)
	row("Retired as", note.Reason)
	row("Energy", fmt.Sprintf("%.2f, after %s", note.Energy, text.Count(note.Uses, "use")))
	row("Tags", strings.Join(note.Tags, ", "))
	row("Files", text.List(note.Files, 20))
	row("Symbols", note.Symbols...)
	origin := note.Origin
	row("From", fmt.Sprint(origin.GetRunId(), " ", origin.GetTaskKey(), " ", origin.GetCommit()))
	for _, pin := range note.Pins {
		row("In briefs of", pin.PlanId+" "+pin.TaskKey)
	}
	for _, link := range note.Links {
		row("Link", fmt.Sprintf("%s %.2f %s", link.NoteId, link.Weight, houlev1.Word(link.Kind)))
	}
	for _, move := range note.Episode.GetPath() {
		row("Then", screen.Time(move.At.AsTime())+" "+houlev1.Word(move.To)+", on "+houlev1.Word(move.Trigger))
	}
	fmt.Println()
	table.Print()
}
