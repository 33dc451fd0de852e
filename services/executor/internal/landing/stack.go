package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/screening"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// candidate is an attempt merged, as one commit, onto the tip and the candidates before it.
type candidate struct {
	task    *runs.Task
	attempt *houlev1.Attempt
	steps   []*houlev1.Step
	screening.Change
	parent, tree string
	// commit is empty for a read-only task.
	commit, message string
}

func (c *candidate) head() string { return cmp.Or(c.commit, c.parent) }

// stack merges each task's work onto the one before. What can be refused without running anything is refused here.
func (q *Queue) stack(ctx context.Context, tasks []*runs.Task) (stack []*candidate, err error) {
	parent := q.View.Tip
	for _, task := range tasks {
		c := &candidate{task: task, attempt: task.Last(), steps: task.StepsFrom(task.Last()), parent: parent}
		refuse, err := q.build(ctx, c)
		switch {
		case err != nil:
			return nil, err
		case refuse == nil:
			stack, parent = append(stack, c), c.head()
		case parent == q.View.Tip:
			if err := q.change(ctx, []*candidate{c}, refuse); err != nil {
				return nil, err
			}
		}
		// Otherwise the fault may lie with work that will never land, so it waits for the next batch.
	}
	return stack, nil
}

type verdictOn = func(*store.Change, *candidate, *houlev1.Attempt)

func reject(why string) verdictOn {
	return func(change *store.Change, _ *candidate, attempt *houlev1.Attempt) { change.Reject(attempt, why) }
}

func sendBack(why string, clashes []*houlev1.Attempt) verdictOn {
	var keys []string
	for _, clash := range clashes[max(0, len(clashes)-10):] {
		keys = append(keys, clash.TaskKey)
	}
	return func(change *store.Change, _ *candidate, attempt *houlev1.Attempt) {
		change.SendBack(attempt, why, keys)
	}
}

// build makes a candidate's commit, or says how to refuse it.
func (q *Queue) build(ctx context.Context, c *candidate) (refuse verdictOn, err error) {
	tree, conflicts, err := q.Hub.Merge(ctx, c.parent, c.attempt.Base, c.attempt.Work)
	if err != nil {
		return nil, err
	}
	if c.tree = tree; len(conflicts) > 0 {
		files := setOf(conflicts)
		clashes := runs.Filter(q.View.LandedSince(c.attempt.Base), func(other *houlev1.Attempt) bool { return touches(other, files) })
		return sendBack(fmt.Sprintf("It conflicts with what landed meanwhile, in %s.", text.List(conflicts, 10)), clashes), nil
	}
	c.Change, err = q.screen(ctx, c)
	switch unreported := runs.UnreportedSteps(c.steps); {
	case errors.Is(err, hub.ErrTooLarge):
		return reject(fmt.Sprintf("The change is over %d MiB, which is the limit. Have git ignore generated files, or split the task.", screening.MaxPatchBytes>>20)), nil
	case err != nil:
		return nil, err
	case c.task.ReadOnly && len(c.Files) > 0:
		return reject(fmt.Sprintf("The task is read-only, but it changed %s.", text.List(c.Files, 10))), nil
	case !c.task.ReadOnly && len(c.Files) == 0 && c.task.Amendment == nil:
		return q.rejectEmpty(ctx, c)
	case len(c.Findings) > 0:
		return reject(screening.Describe(c.Findings)), nil
	case len(c.Submodules) > 0 && c.attempt.JobId != "":
		return reject(fmt.Sprintf("It adds or moves a submodule (%s), which only a person can do, since that commit must be published elsewhere. "+
			"Undo that, or leave it to `houle takeover %s`.", text.List(c.Submodules, 5), c.task.Key)), nil
	case unreported != "":
		return reject(unreported), nil
	case c.task.ReadOnly:
		return nil, nil
	}
	if err := q.flagOneSidedMerge(ctx, c); err != nil {
		return nil, err
	}
	return nil, q.commit(ctx, c)
}

// screen reads what a candidate brings. What a sync brings from the user's own branch is theirs to judge.
func (q *Queue) screen(ctx context.Context, c *candidate) (change screening.Change, err error) {
	if c.task.Amendment.GetMerges() == "" {
		return screening.Screen(ctx, q.Hub, c.parent, c.tree, q.Allowed)
	}
	added, err := screening.Screen(ctx, q.Hub, c.task.Amendment.Merges, c.tree, q.Allowed)
	if err != nil {
		return change, err
	}
	if change, err = screening.Screen(ctx, q.Hub, c.task.Attempts[0].Work, c.attempt.Work, q.Allowed); err != nil {
		return change, err
	}
	change.Findings = added.Findings
	change.Files, err = q.Hub.Differing(ctx, c.parent, c.tree)
	return change, err
}

func (q *Queue) rejectEmpty(ctx context.Context, c *candidate) (verdictOn, error) {
	own, err := q.Hub.Differing(ctx, c.attempt.Base, c.attempt.Work)
	if len(own) > 0 {
		return reject("There is no change to land: another task has already made the same one."), err
	}
	return reject(fmt.Sprintf("There is no change to land: the agent ended without changing any file that git tracks. "+
		"If the task needs none, a person can say so: houle task edit %d %s --read-only", q.View.Plan.Number, c.task.Key)), err
}

// flagOneSidedMerge marks files in conflict that the agent resolved by keeping its own version whole.
func (q *Queue) flagOneSidedMerge(ctx context.Context, c *candidate) error {
	resolver := slices.IndexFunc(c.task.Attempts, func(a *houlev1.Attempt) bool { return len(a.Conflicts) > 0 })
	if resolver < 1 {
		return nil
	}
	edited, err := q.Hub.Differing(ctx, c.task.Attempts[resolver-1].Work, c.attempt.Work)
	if kept := runs.Filter(c.task.Attempts[resolver].Conflicts, func(file string) bool { return !slices.Contains(edited, file) }); len(kept) > 0 {
		c.Flags = append(c.Flags, &houlev1.Flag{Kind: houlev1.FlagKind_FLAG_KIND_ONE_SIDED_MERGE, Detail: text.List(kept, 10)})
	}
	return err
}
