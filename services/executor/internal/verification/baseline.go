package verification

import (
	"context"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checks"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Baseline tries tasks' checks on the tree that they started from, since one that passes there proves nothing. It
// takes those that share the first one's tree, and leaves the rest for another call. The tip may move meanwhile.
func (v Verifier) Baseline(ctx context.Context, tasks []*runs.Task) (err error) {
	request := checks.Request{Commit: tasks[0].Attempts[0].Base, Aside: true}
	tasks = runs.Filter(tasks, func(task *runs.Task) bool { return task.Attempts[0].Base == request.Commit })
	request.Checks = gates.Checks(runs.Filter(gates.Foreseen(v.View.Gates, runs.Planned(tasks)), func(gate *houlev1.Gate) bool {
		return gate.Check.Kind == gates.Setup || gate.Check.Kind == gates.Build
	}), false)
	for _, task := range tasks {
		request.Checks = append(request.Checks, runs.StepChecks(task.StepsFrom(nil), false)...)
	}
	for _, check := range request.Checks {
		check.MayFail = true
	}
	if request.Tree, err = v.Hub.Tree(ctx, request.Commit); err != nil {
		return err
	}
	verdict, err := v.Checks.Run(ctx, v.View, request)
	if err != nil {
		return err
	}
	_, err = v.Store.Change(ctx, v.View.Id, func(change *store.Change) error {
		for _, task := range tasks {
			own := runs.Filter(verdict.Evidence, func(e *houlev1.Evidence) bool {
				return e.Result.Check.Dir == "" && slices.ContainsFunc(task.Steps, func(step *houlev1.Step) bool { return step.Check == e.Result.Check.Command })
			})
			first := change.Attempt(task.Attempts[0].Id)
			first.Baseline = &houlev1.Baseline{}
			for _, evidence := range own {
				if evidence.Result.Passed {
					first.Baseline.Passed = append(first.Baseline.Passed, evidence.Result.Check.Command)
				}
			}
			change.Cite(first.Id, true, own)
		}
		return nil
	})
	return err
}
