//go:build full && linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

var (
	claude   = agentKind{name: "claude", model: "claude-sonnet-5-6", steers: true, greeting: "Claude Code"}
	codex    = agentKind{name: "codex", model: "gpt-6.2-sol", path: "/v1", steers: true, greeting: "Codex"}
	openCode = agentKind{name: "opencode", model: "scripted-1", path: "/v1", steers: true, greeting: "scripted-1"}
	gemini   = agentKind{name: "gemini", model: "gemini-3.1-pro-preview-customtools", greeting: "Gemini CLI"}
)

// installAgents puts on the user's PATH the pinned copies that scripts/agents has installed.
func (u *user) installAgents(kinds ...agentKind) *user {
	u.t.Helper()
	for _, kind := range kinds {
		pinned, err := filepath.EvalSymlinks(testbed.Tool("agents/node_modules/.bin/" + kind.name))
		testbed.Must(u.t, err)
		testbed.Must(u.t, os.Symlink(pinned, filepath.Join(u.bin(), kind.name)))
	}
	return u
}

// TestRealAgents drives the real programs. Only their model is scripted.
func TestRealAgents(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, kind := range []agentKind{openCode, gemini, claude, codex} {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			conform(t, kind, func(u *user) { u.installAgents(kind) })
		})
	}
	for name, test := range realScenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newAgentUser(t, nil).installAgents(claude, codex))
		})
	}
}

var realScenarios = map[string]func(*user){
	"three tasks":           claudeCompletesThreeTasks,
	"unreported steps":      unreportedStepsAreAskedForOnce,
	"budget":                func(u *user) { aBudgetPausesMidTurnAndIsRaised(u, claude) },
	"budget by a price":     func(u *user) { aBudgetPausesMidTurnAndIsRaised(u, codex, "--price", "2,10") },
	"usage limit":           aUsageLimitSpendsNoRetryAndResumes,
	"fallback and key":      aFallbackTakesOverAndARejectedKeyPauses,
	"guard":                 theGuardHintsMidTurnThenStops,
	"compaction in Claude":  theTaskIsRecalledAfterACompaction(claude),
	"compaction in Codex":   theTaskIsRecalledAfterACompaction(codex),
	"question":              aQuestionGoesToTheInboxAndFreesTheSlot,
	"drafting in Claude":    draftsIsCorrectedOnceAndThePlanRuns(claude),
	"drafting in Codex":     draftsIsCorrectedOnceAndThePlanRuns(codex),
	"ticket":                aTicketsAssistantChangesOnlyItsTicket,
	"login in Claude":       fourSessionsShareALogin(claude),
	"login in Codex":        fourSessionsShareALogin(codex),
	"delegation":            claudeAsksCodex,
	"code mode":             codeModeCannotGetRoundThePolicy,
	"no MCP":                aSessionWithoutHoulesToolsFails,
	"the user's own Claude": theUsersOwnClaudeRunsAPlanOnceTheyApprove,
	"terminal of Claude":    ownInterfaceStarts(claude),
	"terminal of Codex":     ownInterfaceStarts(codex),
	"terminal of OpenCode":  ownInterfaceStarts(openCode),
	"terminal of Gemini":    ownInterfaceStarts(gemini),
	"servers of Claude":     aChatHasTheUsersServersAndWaitsForATeammate(claude),
	"servers of Codex":      aChatHasTheUsersServersAndWaitsForATeammate(codex),
	"servers of OpenCode":   aChatHasTheUsersServersAndWaitsForATeammate(openCode),
	"servers of Gemini":     aChatHasTheUsersServersAndWaitsForATeammate(gemini),
	"sandbox of Claude":     itsOwnSandboxGetsTheSamePolicy(claude),
	"sandbox of Codex":      itsOwnSandboxGetsTheSamePolicy(codex),
	"doctor and models":     theProgramsAreDetectedAndListTheirModels,
}

func claudeCompletesThreeTasks(u *user) {
	model := scripted.Start(u.t, func(r *scripted.Request) reply {
		switch {
		case r.Told("unreported") || r.Told("not reported"):
			return reply{Text: "I will not."}
		case r.Told("Third"):
			return r.After("Third", reply{Shell: "cat a.txt b.txt >c.txt && houle step skip 2 --why 'No manual'"}, reply{Text: "Joined."})
		}
		return r.After("Write it", reply{Shell: writeOwnFile + " && houle step done 2"}, reply{Text: "Written."})
	})
	testbed.Must(u.t, os.Remove(filepath.Join(u.bin(), "codex")))
	u.env = append(u.env, "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY="+madeUpKey)
	plan := u.file("plan.yaml", `title: Letters
tasks:
  - {key: a, title: First, steps: [{do: Write it, check: test -f a.txt}, {do: Look it over}]}
  - {key: b, title: Second, steps: [{do: Write it, check: test -f b.txt}, {do: Look it over}]}
  - {key: c, title: Third, needs: [a, b], steps: [{do: Join them, check: grep -q b c.txt}, {do: Document it}]}`)
	mentions(u.t, u.exits(2, "run", plan).stderr, "$ANTHROPIC_API_KEY", "--inherit-key")
	equal(u.t, "requests paid for with a key that the profile did not choose", len(model.Requests()), 0)

	u.houle("profile", "set", "claude", "--inherit-key")
	result := u.exits(0, "run", plan, "--json")
	run := decode[houlev1.Run](u.t, result.stdout)
	mentions(u.t, result.stderr, "the API key in $ANTHROPIC_API_KEY")
	equal(u.t, "statuses", statuses(run), "a done, b done, c done")
	equal(u.t, "the last file", u.onBranch(run.Branch, "c.txt"), "a\nb")
	mentions(u.t, u.houle("evidence", "a"), "proven", "reported")
	mentions(u.t, u.houle("evidence", "c"), "skipped", "No manual")
	if run.Usage.GetCostUsd() <= 0 || run.Usage.InputTokens != 600 {
		u.t.Errorf("six requests of 100 tokens were counted as %v", run.Usage)
	}
}
