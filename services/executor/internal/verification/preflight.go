package verification

import (
	"context"
	"slices"

	"github.com/houle-dev/houle/internal/telemetry"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checks"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Gates tries the project's commands on the tip. In an approved run that is the preflight, which a failure stops.
// Later it is for commands that a task has just created, which are required once they pass.
func (v Verifier) Gates(ctx context.Context) error {
	ctx, span := telemetry.Span(ctx, "try the gates")
	defer span.End()
	preflight := v.View.State == runs.Approved
	// A folder's commands are tried together, since its tests may need its build.
	due := runs.Filter(v.View.Gates, func(gate *houlev1.Gate) bool {
		return slices.ContainsFunc(v.View.Gates, func(other *houlev1.Gate) bool {
			return other.State == houlev1.GateState_GATE_STATE_UNTRIED && other.Check.Dir == gate.Check.Dir
		})
	})
	commit, err := v.rehearseMessages(ctx, preflight)
	if err != nil {
		return err
	}
	verdict, err := v.run(ctx, commit, gates.Checks(due, preflight && !v.View.Options.GetFixBase()))
	if err != nil {
		return err
	}
	return v.change(ctx, func(change *store.Change) {
		if verdict.Failure == nil || !preflight {
			gates.Learn(change.Gates, verdict.Evidence)
			for _, gate := range change.Gates {
				if gate.State == houlev1.GateState_GATE_STATE_UNTRIED { // an earlier command stopped the job
					gate.State = houlev1.GateState_GATE_STATE_FAILING
				}
			}
		}
		if !preflight {
			return
		}
		report := &houlev1.Verification{Stage: houlev1.Stage_STAGE_PREFLIGHT}
		for _, evidence := range verdict.Evidence {
			if result := evidence.Result; result == verdict.Failure || !result.Passed && result.Check.MayFail {
				report.Problems = append(report.Problems, checks.Describe(result))
			}
		}
		if file(change, report, verdict); verdict.Failure == nil {
			change.Move(houlev1.Trigger_TRIGGER_PREFLIGHT_PASSED, "")
		} else if verdict.Failure.Check.Kind == gates.Hook {
			change.Move(houlev1.Trigger_TRIGGER_PREFLIGHT_FAILED, "No commit could land, so no agent was started. "+checks.Describe(verdict.Failure)+
				"\nReword a title that is refused, or set `commit:` in houle.yaml. To land without the hooks, set `hooks: false` there.")
		} else {
			change.Move(houlev1.Trigger_TRIGGER_PREFLIGHT_FAILED, "The base already fails, so no agent was started. "+checks.Describe(verdict.Failure)+
				"\nMend it and commit, or correct the command in houle.yaml. If the plan is meant to mend it, run again with --fix-base.")
		}
	})
}

// rehearseMessages returns the tip, under an empty commit for each task if hooks will judge their messages: no agent
// could mend a title that commit-msg refuses.
func (v Verifier) rehearseMessages(ctx context.Context, preflight bool) (commit string, err error) {
	const most = 100
	commit = v.View.Tip
	if !preflight || len(v.View.Hooks) == 0 {
		return commit, nil
	}
	tasks := runs.Filter(v.View.With(runs.TaskPending), func(task *runs.Task) bool { return !task.ReadOnly })
	for _, task := range tasks[:min(len(tasks), most)] {
		if commit, err = v.Hub.KeepCommit(ctx, "candidates/"+v.View.Id, commit, v.View.CommitMessage(task, ""), commit); err != nil {
			return "", err
		}
	}
	return commit, nil
}
