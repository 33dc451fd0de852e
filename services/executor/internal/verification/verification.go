// Package verification checks a run's tip as a whole: before any agent starts, after each wave, and at the end.
package verification

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checks"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Verifier checks one run. Nothing may move its tip meanwhile.
type Verifier struct {
	Store  *store.Store
	Checks checks.Runner
	Hub    hub.Hub
	View   *runs.View
	// Allowed are the fingerprints of the findings that a person has declared harmless.
	Allowed []string
}

func (v Verifier) run(ctx context.Context, commit string, all []*houlev1.Check) (checks.Verdict, error) {
	if len(all) == 0 {
		return checks.Verdict{}, nil
	}
	tree, err := v.Hub.Tree(ctx, commit)
	if err != nil {
		return checks.Verdict{}, err
	}
	request := checks.Request{Commit: commit, Tree: tree, Checks: all}
	if v.View.State == runs.Approved {
		request.Since = v.View.Tip
	}
	return v.Checks.Run(ctx, v.View, request)
}

// change stores a result, unless the run has moved since it was asked for.
func (v Verifier) change(ctx context.Context, apply func(*store.Change)) error {
	_, err := v.Store.Change(ctx, v.View.Id, func(change *store.Change) error {
		if len(change.Transitions) == len(v.View.Transitions) && change.Tip == v.View.Tip {
			apply(change)
		}
		return nil
	})
	return err
}

// file adds a report to the run, and says whether it passed.
func file(change *store.Change, report *houlev1.Verification, verdict checks.Verdict) bool {
	report.Id, report.Commit, report.At = ids.New("report"), change.Tip, timestamppb.Now()
	report.Passed, report.Flaky = len(report.Problems) == 0, verdict.Flaky()
	for i, problem := range report.Problems {
		report.Problems[i] = text.Head(problem, 8000)
	}
	change.Verifications = append(change.Verifications, report)
	change.Cite(report.Id, false, verdict.Evidence)
	return report.Passed
}
