package landing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/screening"
)

// signingPatience lets a person who is there type a passphrase.
const signingPatience = 30 * time.Second

// Commit makes a commit as the user, signed if their repository asks for it.
func Commit(ctx context.Context, project hub.Hub, record *runs.Record, treeish, message string, parents ...string) (string, error) {
	if !record.Author.Signs {
		return project.Commit(ctx, treeish, message, record.Author.Name, record.Author.Email, parents...)
	}
	user := checkout.Shell{Dir: record.Checkout, Variables: record.Shell, Patience: min(signingPatience, record.Options.CheckTimeout.AsDuration())}
	return user.Sign(ctx, project.Dir, treeish, message, parents...)
}

// commit gives a candidate its message and its commit.
func (q *Queue) commit(ctx context.Context, c *candidate) (err error) {
	body, parents := "", []string{c.parent}
	switch amendment := c.task.Amendment; {
	case amendment.GetMerges() != "":
		parents = append(parents, amendment.Merges)
	case amendment != nil:
		body = fmt.Sprintf("This drops %s, by reverting:\n%s", strings.Join(amendment.Drops, ", "), strings.Join(amendment.Reverts, "\n"))
	case !c.attempt.PlainMessage:
		messages, err := q.Hub.Messages(ctx, c.attempt.Base, c.attempt.Work)
		if err != nil {
			return err
		}
		body = text.Head(screening.Redact(ctx, bodyOf(text.Line(c.task.Title), messages)), 20_000)
	}
	c.message = q.View.CommitMessage(c.task, body)
	c.commit, err = Commit(ctx, q.Hub, q.View.Record, c.tree, c.message, parents...)
	return err
}

// bodyOf joins an agent's own messages, in which it cannot forge the trailer.
func bodyOf(title string, messages []string) string {
	var paragraphs []string
	for _, words := range messages {
		lines := runs.Filter(strings.Split(text.Printable(words), "\n"), func(line string) bool {
			return !strings.Contains(strings.ToLower(line), strings.ToLower(runs.Trailer))
		})
		words = strings.TrimSpace(strings.Join(lines, "\n"))
		if words != "" && words != title && !strings.HasPrefix(words, git.AutosaveSubject) && !slices.Contains(paragraphs, words) {
			paragraphs = append(paragraphs, words)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
