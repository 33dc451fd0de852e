package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func memoryCommand() *cobra.Command {
	command := &cobra.Command{Use: "memory", Short: "Take in new commits, and say how far indexing has come", Args: cobra.NoArgs}
	wait := command.Flags().Bool("wait", false, "wait until everything is indexed")
	command.RunE = inCurrentMemory(func(ctx context.Context, c *client, _ []string) error {
		status, err := awaitMemory(ctx, c, func(status *houlev1.MemoryStatus) bool { return status.Settled || !*wait })
		if err != nil {
			return err
		}
		return show(status, func() {
			say("Notes:  %d, of which %d have a vector and %d need review", status.Notes, status.Embedded, status.ToReview)
			say("Code:   %s at %.12s", text.Count(status.CodeFiles, "file"), cmp.Or(status.CodeCommit, "no commit"))
			printRecallStatus(status.Recall)
			for _, problem := range status.Problems {
				say("Failed, and will be tried again: %s", problem)
			}
		})
	})
	return command
}

func printRecallStatus(status *houlev1.RecallStatus) {
	if status != nil {
		say("Recall: %s\nIndex:  %s", status.Summary, cmp.Or(strings.Join(status.Indexing, "; "), "up to date"))
	}
}

// inCurrentMemory is inProject for a command that should see the user's latest commit.
func inCurrentMemory(act action) func(*cobra.Command, []string) error {
	return inProject(func(ctx context.Context, c *client, args []string) error {
		if err := followHead(ctx, c); err != nil {
			return err
		}
		return act(ctx, c, args)
	})
}

// followHead has memory take in the repository's commit, and waits for its history, though not for vectors.
func followHead(ctx context.Context, c *client) error {
	if c.home == "" || git.IsURL(c.project.Path) {
		return nil
	}
	status, err := c.memory.GetMemoryStatus(ctx, &houlev1.GetMemoryStatusRequest{ProjectId: c.project.Id})
	head, headErr := git.Repo{Dir: c.project.Path}.Run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil || headErr != nil || head == status.HistoryCommit {
		return err
	}
	if _, err := c.executor.RegisterProject(ctx, &houlev1.RegisterProjectRequest{Path: c.project.Path}); err != nil {
		return err
	}
	// If nothing starts, HEAD has moved again, or the news is slow: what memory has will do.
	patience := time.Now().Add(5 * time.Second)
	_, err = awaitMemory(ctx, c, func(status *houlev1.MemoryStatus) bool {
		reading := strings.HasPrefix(strings.Join(status.Recall.Indexing, ""), "reading history")
		return status.HistoryCommit == head || !reading && time.Now().After(patience)
	})
	return err
}

// awaitMemory shows the progress of indexing until it has come far enough.
func awaitMemory(ctx context.Context, c *client, enough func(*houlev1.MemoryStatus) bool) (*houlev1.MemoryStatus, error) {
	nextLine := time.Now().Add(time.Second)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		status, err := c.memory.GetMemoryStatus(ctx, &houlev1.GetMemoryStatusRequest{ProjectId: c.project.Id})
		if ctx.Err() != nil {
			return nil, errors.New("Stopped waiting. Indexing goes on, and `houle memory` shows it.")
		}
		if err != nil || enough(status) {
			return status, err
		}
		if progress := strings.Join(status.Recall.Indexing, "; "); progress != "" && time.Now().After(nextLine) {
			if nextLine = time.Now().Add(3 * time.Second); status.Recall.State == houlev1.EmbeddingState_EMBEDDING_STATE_LOADING {
				progress += "; recall is " + status.Recall.Summary
			}
			tell("Memory is %s.", progress)
		}
		time.Sleep(pause)
	}
}
