package houlev1

import (
	"fmt"
	"strings"
)

// This file words what both the server and the CLI show to people.

// Cost says what agents cost. An unknown cost never shows as zero.
func (u *Usage) Cost() string {
	if u == nil || u.CostUsd == nil {
		return "cost unknown"
	}
	cost := fmt.Sprintf("$%.2f", u.GetCostUsd())
	if u.GetCostUsd() > 0 && u.GetCostUsd() < 0.005 {
		cost = fmt.Sprintf("$%.4f", u.GetCostUsd())
	}
	if u.Partial {
		cost = "at least " + cost
	}
	if u.Estimate {
		cost += " (estimate)"
	}
	return cost
}

// MergeCommand returns what takes a run's result into the current branch.
func (r *Run) MergeCommand() string {
	if r.Pushed {
		return "git fetch origin && git merge origin/" + r.Branch
	}
	return "git merge " + r.Branch
}

// Describe returns a check's command, with its folder.
func (c *Check) Describe() string {
	if c.Dir == "" {
		return c.Command
	}
	return c.Command + " (in " + c.Dir + ")"
}

// Standing says how a gate has fared.
func (g *Gate) Standing() string {
	switch g.State {
	case GateState_GATE_STATE_REQUIRED:
		return "passed"
	case GateState_GATE_STATE_FAILING:
		return "has never passed"
	}
	return "not passed yet"
}

// Describe says why a flag deserves a look.
func (f *Flag) Describe() string {
	switch f.Kind {
	case FlagKind_FLAG_KIND_ALREADY_PASSED:
		return "a check already passed before the work, so it proves nothing: " + f.Detail
	case FlagKind_FLAG_KIND_CI_CHANGED:
		return "CI changed: " + f.Detail
	case FlagKind_FLAG_KIND_BUILD_CHANGED:
		return "build configuration changed: " + f.Detail
	case FlagKind_FLAG_KIND_FLAKY:
		return "flaky: failed, then passed on the same tree: " + f.Detail
	case FlagKind_FLAG_KIND_ONE_SIDED_MERGE:
		return "resolved a conflict by keeping only its own side: " + f.Detail
	}
	return Word(f.Kind) + ": " + f.Detail
}

// Size says how much a task's commit changed, or returns "" if it has none.
func (t *ReviewedTask) Size() string {
	switch t.FilesChanged {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("1 file, +%d −%d", t.Added, t.Removed)
	}
	return fmt.Sprintf("%d files, +%d −%d", t.FilesChanged, t.Added, t.Removed)
}

// Rationale returns why a decision was taken, and what it turned down.
func (n *Note) Rationale() string {
	if len(n.Alternatives) == 0 {
		return n.Text
	}
	return n.Text + " Turned down: " + strings.Join(n.Alternatives, "; ")
}
