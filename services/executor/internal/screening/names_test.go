package screening

import (
	"slices"
	"testing"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/testbed"
	"github.com/houle-dev/houle/services/executor/internal/hub"
)

// A patch quotes some names, ends others with a tab, and gives an empty file's only in its first line.
func TestNoNameHidesAFileFromScreening(t *testing.T) {
	repo := testbed.NewRepo(t, nil)
	files := testbed.Files{}
	for _, folder := range []string{"a b/c", "x b/x", " lead", "trail ", `quo"te`, `back\slash`, "tab\there", "line\nfeed", "return\r", "é 漢", "\xff", "a", "b", "dev/null", "--- a", "two  spaces"} {
		files[folder+"/.env"], files[folder+"/id_rsa"], files[folder+"/end "], files[folder+"/empty "] = "A=1\n", "", "+++ b/other\n\\ No newline", ""
	}
	base := repo.Git("rev-parse", "HEAD")
	change, err := Screen(t.Context(), hub.Hub{Repo: git.Repo{Dir: repo.Dir + "/.git"}}, base, repo.Commit("Odd names", files), nil)
	testbed.Must(t, err)
	for name := range files {
		if !slices.Contains(change.Files, name) {
			t.Errorf("%q is not among the changed files", name)
		}
	}
	if len(change.Findings) != len(files)/2 {
		t.Errorf("%d of %d sensitive files were found", len(change.Findings), len(files)/2)
	}
}
