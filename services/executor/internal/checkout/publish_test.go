package checkout

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/houle-dev/houle/internal/git"
)

func TestFreeName(t *testing.T) {
	for _, c := range []struct {
		title string
		taken []string
		want  string
	}{
		{"Export orders (CSV)", []string{"main"}, "houle/export-orders-csv"},
		{"Export", []string{"houle/Export", "houle/export-2/old"}, "houle/export-3"},
		{"Export", []string{"houle"}, "houle-export"},
		{"🌊 ...", nil, "houle/plan"},
	} {
		if got := FreeName("houle", c.title, c.taken); got != c.want {
			t.Errorf("%q beside %v: got %s, want %s", c.title, c.taken, got, c.want)
		}
	}
}

func TestAnyTitleGivesABranchThatGitAccepts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		branch := FreeName("houle", rapid.String().Draw(t, "title"), nil)
		if _, err := (git.Repo{Dir: "."}).Run(t.Context(), "check-ref-format", "refs/heads/"+branch); err != nil {
			t.Fatalf("%q: %v", branch, err)
		}
	})
}
