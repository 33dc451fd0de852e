// Package landing is the merge queue: it verifies the work that waits as one batch, lands what passes, and finds
// whom to blame for what does not.
package landing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/houle-dev/houle/internal/crashpoint"
	"github.com/houle-dev/houle/internal/telemetry"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checks"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Queue lands work on one run's tip. Nothing else may move that tip meanwhile.
type Queue struct {
	Store  *store.Store
	Checks checks.Runner
	Hub    hub.Hub
	View   *runs.View
	// Allowed are the fingerprints of the findings that a person has declared harmless.
	Allowed []string

	// landed is the attempt that landed each task of the plan, in this run or an earlier one.
	landed map[string]*houlev1.Attempt
}

// errOvertaken is a run that was paused, or a task that was withdrawn, while its work was being verified.
var errOvertaken = errors.New("the run has moved on")

// Land gives at least one of the tasks its verdict. Those that get none stay in the queue.
func (q *Queue) Land(ctx context.Context, tasks []*runs.Task) (err error) {
	ctx, span := telemetry.Span(ctx, "land")
	defer span.End()
	if q.landed, err = q.Store.Landed(ctx, q.View.PlanId); err != nil {
		return err
	}
	stack, err := q.stack(ctx, tasks)
	if err == nil {
		err = q.wakeAreas(ctx, stack)
	}
	if err == nil && len(stack) > 0 {
		err = q.bisect(ctx, stack)
	}
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

// wakeAreas has the deferred areas that the stack changes after all tried on the tip first, so that no task is
// blamed for what already failed there.
func (q *Queue) wakeAreas(ctx context.Context, stack []*candidate) error {
	var files []string
	for _, c := range stack {
		files = append(files, c.Files...)
	}
	if !slices.ContainsFunc(gates.Affected(q.View.Gates, files), gates.IsDeferred) {
		return nil
	}
	_, err := q.Store.Change(ctx, q.View.Id, func(change *store.Change) error {
		for _, gate := range runs.Filter(gates.Affected(change.Gates, files), gates.IsDeferred) {
			gate.State = houlev1.GateState_GATE_STATE_UNTRIED
		}
		return nil
	})
	return cmp.Or(err, errOvertaken)
}

// bisect tries the whole stack, then halves the doubt: each prefix that passes lands, and the first candidate whose
// tree fails takes the blame.
func (q *Queue) bisect(ctx context.Context, stack []*candidate) error {
	landed, failing := 0, len(stack)
	var failure checks.Verdict
	for size := len(stack); size > landed; size = (landed + failing) / 2 {
		verdict, err := q.verify(ctx, stack[:size])
		if err != nil {
			return err
		}
		if verdict.Failure != nil {
			failing, failure = size, verdict
			continue
		}
		if err := q.record(ctx, stack[landed:size], verdict); err != nil {
			return err
		}
		landed = size
	}
	if landed == len(stack) {
		return nil
	}
	return q.blame(ctx, stack[landed], failure)
}

// verify runs, on the last candidate's tree, every check that any of them must pass.
func (q *Queue) verify(ctx context.Context, candidates []*candidate) (checks.Verdict, error) {
	top := runs.Last(candidates)
	request := checks.Request{Commit: top.head(), Tree: top.tree, Since: q.View.Tip}
	for _, c := range candidates {
		request.Checks = append(request.Checks, q.checksOf(c)...)
	}
	if len(request.Checks) > 0 {
		if err := q.Hub.Keep(ctx, "candidates/"+q.View.Id, request.Commit); err != nil {
			return checks.Verdict{}, err
		}
	}
	return q.Checks.Run(ctx, q.View, request)
}

// checksOf returns a candidate's own checks, the project's, and those of the landed tasks that it could have undone.
func (q *Queue) checksOf(c *candidate) []*houlev1.Check {
	all := append(gates.Checks(gates.Affected(q.View.Gates, c.Files), false), runs.StepChecks(c.steps, false)...)
	changed := setOf(c.Files)
	for _, task := range q.View.With(runs.TaskDone) {
		clashed := slices.ContainsFunc(c.task.Attempts, func(a *houlev1.Attempt) bool { return slices.Contains(a.Clashes, task.Key) })
		if earlier := q.landed[task.Key]; earlier != nil && (clashed || touches(earlier, changed) || c.task.Amendment != nil) && !slices.Contains(c.task.Amendment.GetDrops(), task.Key) {
			all = append(all, runs.StepChecks(task.StepsFrom(earlier), true)...)
		}
	}
	return all
}

func setOf(files []string) map[string]bool {
	set := make(map[string]bool, len(files))
	for _, file := range files {
		set[file] = true
	}
	return set
}

func touches(attempt *houlev1.Attempt, files map[string]bool) bool {
	return slices.ContainsFunc(attempt.Files, func(file string) bool { return files[file] })
}

// record is the moment of landing. Moving the ref, telling the planner and publishing follow from what it stores,
// now or after a crash.
func (q *Queue) record(ctx context.Context, candidates []*candidate, verdict checks.Verdict) error {
	detected, err := q.detectGates(ctx, candidates)
	if err != nil {
		return err
	}
	crashpoint.Reach("verified")
	err = q.change(ctx, candidates, func(change *store.Change, c *candidate, attempt *houlev1.Attempt) {
		change.Land(attempt, c.commit, time.Now())
		q.cite(change, c, verdict)
		for _, command := range verdict.Flaky() {
			attempt.Flags = append(attempt.Flags, &houlev1.Flag{Kind: houlev1.FlagKind_FLAG_KIND_FLAKY, Detail: command})
		}
		if c.task.Amendment == nil {
			change.Announce(&houlev1.Event{Kind: &houlev1.Event_TaskLanded{TaskLanded: &houlev1.TaskLanded{
				RunId: change.Id, PlanId: change.PlanId, TaskKey: c.task.Key, Title: c.task.Title, Hub: q.Hub.Address,
				Commit: c.commit, Message: c.message, Files: attempt.Files, Summary: attempt.Summary, NoteIds: attempt.NoteIds,
			}}})
		}
		if c == runs.Last(candidates) {
			gates.Learn(change.Gates, verdict.Evidence)
			change.Gates = append(change.Gates, detected...)
		}
	})
	if err == nil && len(detected) > 0 {
		return errOvertaken // the rest of the batch has new gates to pass
	}
	return err
}

// detectGates finds the build or the tests of a project that had none until these candidates.
func (q *Queue) detectGates(ctx context.Context, candidates []*candidate) (detected []*houlev1.Gate, err error) {
	settled := gates.Settled(q.View.Gates, q.View.Chosen)
	if slices.ContainsFunc(candidates, func(c *candidate) bool { return gates.MayDetect(settled, c.Files) }) {
		err = q.Hub.Inspect(ctx, runs.Last(candidates).head(), func(tree gates.Tree) error {
			detected = gates.Detect(tree, settled)
			return nil
		})
	}
	return detected, err
}

// cite ties an attempt to the evidence that concerns it, out of its batch's.
func (q *Queue) cite(change *store.Change, c *candidate, verdict checks.Verdict) {
	own := q.checksOf(c)
	change.Cite(c.attempt.Id, false, runs.Filter(verdict.Evidence, func(e *houlev1.Evidence) bool {
		return !e.Result.Passed && !e.Result.Check.MayFail ||
			slices.ContainsFunc(own, func(check *houlev1.Check) bool { return checks.Same(check, e.Result.Check) })
	}))
}

// change stores verdicts, unless a person has overtaken any of them.
func (q *Queue) change(ctx context.Context, candidates []*candidate, decide func(*store.Change, *candidate, *houlev1.Attempt)) error {
	record, err := q.Store.Change(ctx, q.View.Id, func(change *store.Change) error {
		if change.State != runs.Executing || change.Tip != q.View.Tip {
			return errOvertaken
		}
		for _, c := range candidates {
			attempt := change.Attempt(c.attempt.Id)
			if attempt.State != runs.Queued {
				return errOvertaken
			}
			attempt.Steps, attempt.Files, attempt.Flags, attempt.Findings = c.steps, runs.FewFiles(c.Files), c.Flags, c.Findings
			decide(change, c, attempt)
			change.AnnounceIfFailed(attempt, c.task)
		}
		return nil
	})
	if err == nil {
		q.View = runs.NewView(record, q.View.Plan)
	}
	return err
}
