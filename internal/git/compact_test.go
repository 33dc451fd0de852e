package git_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/testbed"
)

func TestCompactingTidiesAndKeepsWhatNoRefReaches(t *testing.T) {
	files := testbed.Files{}
	for i := range 2000 {
		files[fmt.Sprint(i)] = fmt.Sprint(i)
	}
	made := testbed.NewRepo(t, nil)
	repo := git.Repo{Dir: filepath.Join(made.Dir, ".git")}
	if repo.IsUntidy() {
		t.Fatal("a new repository is untidy")
	}
	made.Write(files)
	made.Git("add", ".")
	made.Git("reset", "--quiet")
	objects := func() string { return made.Git("cat-file", "--batch-all-objects", "--batch-check") }
	before := objects()
	if !repo.IsUntidy() {
		t.Fatal("2,000 loose objects are tidy")
	}
	testbed.Must(t, repo.Compact(t.Context()))
	if repo.IsUntidy() || objects() != before {
		t.Errorf("%d objects are left of %d:\n%s", strings.Count(objects(), "\n"), strings.Count(before, "\n"), made.Git("count-objects", "-v"))
	}
}
