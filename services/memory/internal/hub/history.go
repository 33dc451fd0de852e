package hub

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
)

// Commit is one of the history.
type Commit struct {
	ID, Author, Message string
	Written             time.Time
	Changes             []Change
}

// Unread lists, newest first, at most limit commits that tips reach and that read do not. Merges are left out.
func (h Hub) Unread(ctx context.Context, tips, read []string, limit int) ([]string, error) {
	var input strings.Builder
	for prefix, commits := range map[string][]string{"": tips, "^": read} {
		for _, commit := range commits {
			if commit != "" {
				input.WriteString(prefix + commit + "\n")
			}
		}
	}
	output, err := h.repo.Feed(ctx, strings.NewReader(input.String()),
		"rev-list", "--no-merges", "--date-order", "--ignore-missing", fmt.Sprint("--max-count=", limit), "--stdin")
	return strings.Fields(output), err
}

// Commits describes commits, in the order given.
func (h Hub) Commits(ctx context.Context, ids []string) (commits []Commit, err error) {
	output, err := h.repo.Feed(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), "log", "--no-walk=unsorted", "--stdin",
		"-z", "--raw", "--no-abbrev", "--find-renames", "-l200", "--encoding=UTF-8", "--format=%H%n%at%n%an%n%B")
	for fields := git.Fields(output); len(fields) > 0 && err == nil; {
		head := strings.SplitN(strings.TrimPrefix(fields[0], "\n"), "\n", 4)
		if len(head) < 4 {
			return nil, fmt.Errorf("git log wrote %q where a commit should start", text.Head(fields[0], 100))
		}
		commit := Commit{ID: head[0], Written: unix(head[1]), Author: text.Line(head[2]), Message: head[3]}
		commit.Changes, fields = readChanges(fields[1:])
		commits = append(commits, commit)
	}
	return commits, err
}

// unix reads a commit's date. One from a clock that was ahead counts as now.
func unix(seconds string) time.Time {
	n, _ := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(min(max(n, 0), time.Now().Unix()), 0)
}

// MergeBase returns the latest commit that both reach, or "" if they share none.
func (h Hub) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := h.repo.Run(ctx, "merge-base", "--end-of-options", a, b)
	if git.ExitedWith(err, 1) {
		return "", nil
	}
	return base, err
}
