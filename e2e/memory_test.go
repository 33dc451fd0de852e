package e2e

import (
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestWhatARunLearnedReachesTheNextPlansBrief(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"billing/invoice.go": "package billing\n\nfunc Total() int { return 0 }\n", "site/index.html": "<p>Hello</p>\n"})
	first := u.run(0, "title: Round invoices\ntasks: [{key: round, title: Round each invoice line, files: [billing/]}]",
		binary+` note add "Amounts are whole cents" --kind gotcha --text "A float loses a cent on large invoices." --file billing/invoice.go
		echo "// Rounded." >> billing/invoice.go`)
	testbed.Eventually(t, "the run is remembered", func() bool { return len(ask[houlev1.ListNotesResponse](u, "episode", "list").Notes) == 1 })
	ask[houlev1.MemoryStatus](u, "memory", "--wait")

	const next = "title: Next\ntasks: [{key: tax, title: Add sales tax, files: [billing/invoice.go]}, {key: logo, title: Draw a logo, files: [site/]}]"
	second := u.run(0, next, `cp "$HOULE_BRIEF" "$HOULE_TASK.txt"`)
	mentions(t, u.onBranch(second.Branch, "tax.txt"), "Amounts are whole cents", "A float loses a cent", "unmerged", "Round each invoice line", "func Total")
	lacks(t, u.onBranch(second.Branch, "logo.txt"), "whole cents")

	u.repo.Git("merge", "--squash", first.Branch)
	u.repo.Commit("Round invoices", nil)
	ask[houlev1.MemoryStatus](u, "memory", "--wait")
	lesson := ask[houlev1.RecallResponse](u, "recall", "whole cents").Hits[0].Note
	equal(t, "unmerged after a squash merge", lesson.Unmerged, false)
	equal(t, "landed tasks that used it", lesson.Uses > 0, true)

	slips := u.exits(0, "note", "add", "Slips", "--file=biling", "--file=billing", "--file=*.go", "--symbol=billing/invoice.go#Total", "--symbol=billing/invoice.go#Totl")
	mentions(t, slips.stderr, "has no biling, billing/invoice.go#Totl.")

	const nameless = "---\ndescription: Use it\n---\nBody"
	u.repo.Write(testbed.Files{"skills/a/SKILL.md": nameless, "skills/b/skill.md": nameless, "roles/c.md": nameless, "roles/d.md": nameless})
	mentions(t, u.houle("skill", "import", "skills", "roles/c.md", "roles/d.md"), "workflow a.", "workflow b.", "workflow c.", "workflow d.")
}
