// Package checks has workers run commands on a tree, out of any agent's reach, and keeps the results as evidence.
package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/hooks"
	"github.com/houle-dev/houle/services/executor/internal/jobs"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Runner runs checks for runs.
type Runner struct {
	Store *store.Store
	Jobs  *jobs.Jobs
}

// Request is commands to try on a commit of the hub.
type Request struct {
	Commit, Tree string
	Checks       []*houlev1.Check
	// Since is the commit after which the hooks judge. Empty leaves them nothing to judge.
	Since string
	// Aside marks checks that only inform: they get a short time, a late turn, and no second try.
	Aside bool
}

const asideTimeout = 5 * time.Minute

// Verdict is what checks showed.
type Verdict struct {
	Evidence []*houlev1.Evidence
	// Failure is the check that had to pass and did not, or nil. Those after it were not run.
	Failure *houlev1.CheckResult
}

// Flaky returns the commands that failed and then passed.
func (v Verdict) Flaky() (commands []string) {
	for _, evidence := range v.Evidence {
		if evidence.Flaky {
			commands = append(commands, evidence.Result.Check.Command)
		}
	}
	return commands
}

// Same says whether two checks are one command in one folder.
func Same(a, b *houlev1.Check) bool { return a.Command == b.Command && a.Dir == b.Dir }

func sameAs(check *houlev1.Check) func(*houlev1.Check) bool {
	return func(other *houlev1.Check) bool { return Same(check, other) }
}

// Run runs the checks that have not already passed on the same tree. One of the project's own commands that fails
// is tried once more before it counts.
func (r Runner) Run(ctx context.Context, view *runs.View, request Request) (Verdict, error) {
	pending := Distinct(request.Checks)
	if len(pending) == 0 {
		return Verdict{}, nil
	}
	known, err := r.Store.OnTree(ctx, view.Id, request.Tree)
	if err != nil {
		return Verdict{}, err
	}
	if request.Since != "" { // the hooks judge commits, which a tree says nothing of
		known = runs.Filter(known, func(e *houlev1.Evidence) bool { return e.Result.Check.Kind != gates.Hook })
	}
	var verdict Verdict
	var doubted []*houlev1.Check
	for {
		pending = slices.DeleteFunc(pending, func(check *houlev1.Check) bool {
			i := slices.IndexFunc(known, func(e *houlev1.Evidence) bool { return e.Result.Passed && Same(e.Result.Check, check) })
			if i >= 0 && !slices.ContainsFunc(doubted, sameAs(check)) {
				verdict.Evidence = append(verdict.Evidence, known[i])
				return true
			}
			return false
		})
		if len(pending) == 0 {
			return verdict, nil
		}
		// A check may use what the build leaves in the workspace, so the build runs even where it has passed before.
		builds := runs.Filter(request.Checks, func(check *houlev1.Check) bool { return check.Kind == gates.Build })
		results, err := r.execute(ctx, view, request, Distinct(append(builds, pending...)))
		if err != nil {
			return Verdict{}, err
		}

		var fresh []*houlev1.Evidence
		verdict.Failure = nil
		for _, result := range results {
			wanted, failed := slices.ContainsFunc(pending, sameAs(result.Check)), !result.Passed && !result.Check.MayFail
			if wanted || failed {
				flaky := result.Passed && slices.ContainsFunc(doubted, sameAs(result.Check))
				fresh = append(fresh, &houlev1.Evidence{Id: ids.New("proof"), Tree: request.Tree, Result: result, Flaky: flaky, At: timestamppb.Now()})
			}
			if failed {
				verdict.Failure = result
				break
			}
			pending = slices.DeleteFunc(pending, sameAs(result.Check))
		}
		verdict.Evidence = append(verdict.Evidence, fresh...)
		if err := r.Store.Keep(ctx, view.Id, request.Tree, fresh); err != nil {
			return Verdict{}, err
		}

		failure := verdict.Failure
		switch {
		case failure == nil && len(pending) > 0:
			return Verdict{}, fmt.Errorf("the worker returned no result for %q", pending[0].Command)
		case failure == nil || request.Aside || failure.Check.Kind == houlev1.CheckKind_CHECK_KIND_STEP || slices.ContainsFunc(doubted, sameAs(failure.Check)):
			return verdict, nil
		}
		doubted, pending = append(doubted, failure.Check), Distinct(append(pending, failure.Check))
	}
}

// Distinct puts checks in the order that they run, each command once. Steps come before the tests, since they are
// quicker and their failure says more.
func Distinct(checks []*houlev1.Check) (kept []*houlev1.Check) {
	order := []houlev1.CheckKind{gates.Setup, gates.Build, houlev1.CheckKind_CHECK_KIND_STEP, gates.Lint, gates.Test, gates.Hook}
	position := map[[2]string]int{}
	for _, check := range checks {
		key := [2]string{check.Dir, check.Command}
		i, seen := position[key]
		if !seen {
			position[key], kept = len(kept), append(kept, check)
			continue
		}
		// A step may be checked by one of the project's own commands: it keeps that kind, and the stricter demand.
		kept[i] = &houlev1.Check{Kind: min(kept[i].Kind, check.Kind), Command: check.Command, Dir: check.Dir, MayFail: kept[i].MayFail && check.MayFail}
	}
	slices.SortStableFunc(kept, func(a, b *houlev1.Check) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
	return kept
}

// execute runs one job. If the job itself fails, so does its first check: one that cannot run has failed.
func (r Runner) execute(ctx context.Context, view *runs.View, request Request, checks []*houlev1.Check) ([]*houlev1.CheckResult, error) {
	spec, err := r.Jobs.Spec(view, request.Commit)
	if err != nil {
		return nil, err
	}
	isSetup := func(check *houlev1.Check) bool { return check.Kind == gates.Setup }
	for _, setup := range runs.Filter(request.Checks, isSetup) {
		if i := slices.IndexFunc(spec.Workspace.Setup, sameAs(setup)); i >= 0 {
			spec.Workspace.Setup[i].MayFail = setup.MayFail
		} else { // a deferred area's
			spec.Workspace.Setup = append(spec.Workspace.Setup, setup)
		}
	}
	if len(view.Hooks) > 0 {
		spec.Workspace.Copies = append(spec.Workspace.Copies, hooks.Since(cmp.Or(request.Since, request.Commit)))
	}
	work := &houlev1.ChecksSpec{Checks: slices.DeleteFunc(slices.Clone(checks), isSetup), Timeout: view.Options.CheckTimeout}
	if request.Aside {
		spec.Priority, work.Timeout = houlev1.Priority_PRIORITY_LOW, durationpb.New(min(work.Timeout.AsDuration(), asideTimeout))
	}
	spec.Work = &houlev1.JobSpec_Checks{Checks: work}

	result, err := r.Jobs.Run(ctx, spec)
	switch {
	case err != nil:
		return nil, err
	case result.Outcome == houlev1.JobOutcome_JOB_OUTCOME_DISK_FULL:
		return nil, errors.New("no space left on device: " + result.Error)
	case result.Outcome != houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED:
		first := &houlev1.Check{Kind: checks[0].Kind, Command: checks[0].Command, Dir: checks[0].Dir}
		return []*houlev1.CheckResult{{Check: first, ExitCode: -1, Cause: "could not run", Output: result.Error}}, nil
	}
	return result.Checks, nil
}

// Describe says what failed and how, in the tool's own words.
func Describe(failure *houlev1.CheckResult) string {
	name := "The " + houlev1.Word(failure.Check.Kind) + " command"
	switch failure.Check.Kind {
	case houlev1.CheckKind_CHECK_KIND_STEP:
		name = "The check"
	case gates.Hook:
		name = "The check of the repository's hooks"
	}
	where := ""
	if failure.Check.Dir != "" {
		where = " in " + failure.Check.Dir
	}
	description := fmt.Sprintf("%s `%s`%s %s", name, text.Head(failure.Check.Command, 500), where, failure.Cause)
	if output := strings.TrimSpace(failure.Output); output != "" {
		return description + ":\n" + output
	}
	return description + "."
}
