package landing

import (
	"context"
	"fmt"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checks"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/hooks"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// blame judges a candidate whose tree fails although the tip beneath it passed. What its agent could have seen
// spends a retry; what only the merge reveals goes back for free.
func (q *Queue) blame(ctx context.Context, c *candidate, verdict checks.Verdict) error {
	failed := verdict.Failure.Check
	why, meanwhile := checks.Describe(verdict.Failure), q.View.LandedSince(c.attempt.Base)
	owner := q.ownerOf(c, failed)
	if owner != nil {
		why = fmt.Sprintf("It breaks a check of %s (%s), which has landed. %s", owner.Key, owner.Title, why)
	}

	decide := reject(why)
	switch unseen := runs.Filter(meanwhile, func(a *houlev1.Attempt) bool { return owner != nil && a.TaskKey == owner.Key }); {
	case failed.Kind == gates.Hook && verdict.Failure.ExitCode == hooks.RefusedMessage:
		decide = q.refusedMessage(c, why)
	case len(unseen) > 0 || c.task.Amendment != nil && c.attempt.JobId == "":
		decide = sendBack(why, unseen)
	case len(meanwhile) > 0 && failed.Kind != gates.Hook:
		alone, err := q.tryAlone(ctx, c, failed)
		if err != nil {
			return err
		}
		if alone.Failure == nil {
			decide = sendBack("It passes alone, but not merged with what landed meanwhile. "+why, meanwhile)
		}
	}
	return q.change(ctx, []*candidate{c}, func(change *store.Change, c *candidate, attempt *houlev1.Attempt) {
		decide(change, c, attempt)
		q.cite(change, c, verdict)
	})
}

// refusedMessage tries a plainer message once. After that only a person can help, since no agent chooses the title.
func (q *Queue) refusedMessage(c *candidate, why string) verdictOn {
	remedy := fmt.Sprintf("Reword it with `houle task edit %d %s --title TITLE`, then run `houle runs retry %[2]s --verify-only`.", q.View.Plan.Number, c.task.Key)
	if c.task.Amendment != nil {
		remedy = "Ask for it again, with a --title that the hook accepts."
	}
	return func(change *store.Change, _ *candidate, attempt *houlev1.Attempt) {
		if attempt.PlainMessage {
			change.Reject(attempt, why+"\n"+remedy)
			attempt.NeedsPerson = true
		}
		attempt.PlainMessage = true // the first time, it stays in the queue
	}
}

// ownerOf returns the landed task whose step a check judges, or nil if it is the candidate's or the project's own.
func (q *Queue) ownerOf(c *candidate, check *houlev1.Check) *runs.Task {
	judges := func(step *houlev1.Step) bool { return step.Check == check.Command }
	if check.Kind != houlev1.CheckKind_CHECK_KIND_STEP || slices.ContainsFunc(c.steps, judges) {
		return nil
	}
	return runs.Last(runs.Filter(q.View.With(runs.TaskDone), func(task *runs.Task) bool { return slices.ContainsFunc(task.Steps, judges) }))
}

// tryAlone runs a check on the tree that the agent left.
func (q *Queue) tryAlone(ctx context.Context, c *candidate, check *houlev1.Check) (checks.Verdict, error) {
	tree, err := q.Hub.Tree(ctx, c.attempt.Work)
	if err != nil {
		return checks.Verdict{}, err
	}
	builds := runs.Filter(q.checksOf(c), func(other *houlev1.Check) bool { return other.Kind == gates.Build })
	return q.Checks.Run(ctx, q.View, checks.Request{Commit: c.attempt.Work, Tree: tree, Checks: append(builds, check)})
}
