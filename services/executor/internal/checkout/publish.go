package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/executor/internal/hub"
)

// ErrBranchInUse is a branch that the user has checked out or committed on.
var ErrBranchInUse = errors.New("the branch is in use")

// Publish creates a branch, or moves it forward, to a commit of the hub.
func (c Checkout) Publish(ctx context.Context, from, commit, branch string) error {
	if IsMirror(c.repo.Dir) {
		return c.push(ctx, from, commit, branch)
	}
	if err := (hub.Hub{Repo: git.Repo{Dir: from}}).GiveLFS(ctx, c.repo.Dir, commit); err != nil {
		return err
	}
	_, err := c.repo.Run(ctx, "fetch", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-maintenance",
		"--no-recurse-submodules", "--", from, commit+":refs/heads/"+branch)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		// A git that was killed leaves the branch's lock, which is not Houle's to remove from here.
		for _, sign := range []string{"efusing to fetch into", "(non-fast-forward)", "cannot lock ref"} {
			if strings.Contains(failure.Stderr, sign) && !strings.Contains(failure.Stderr, "No space left") {
				return fmt.Errorf("%w: %w", ErrBranchInUse, err)
			}
		}
	}
	return err
}

// FreeName returns the branch folder/name, suffixed if need be so that it clashes with none of taken.
func FreeName(folder, name string, taken []string) string {
	blocked := map[string]bool{}
	separator := "/"
	for _, branch := range taken {
		// Git stores branches as files, perhaps on a disk that ignores case, so "a" and "a/b" exclude each other.
		branch = strings.ToLower(branch)
		if branch == folder {
			separator = "-"
		}
		for found := true; found; {
			blocked[branch] = true
			slash := strings.LastIndex(branch, "/")
			branch, found = branch[:max(slash, 0)], slash > 0
		}
	}
	first := folder + separator + slug(name)
	free := first
	for n := 2; blocked[free]; n++ {
		free = fmt.Sprintf("%s-%d", first, n)
	}
	return free
}

// slug keeps the words of a title, in any script.
func slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.Is(unicode.Mc, r) && !unicode.Is(unicode.Mn, r) || unicode.Is(unicode.Variation_Selector, r)
	})
	return cmp.Or(strings.TrimRight(text.Head(strings.Join(words, "-"), 60), "-…"), "plan")
}
