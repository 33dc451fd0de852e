package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/telemetry"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/gates"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

// draft freezes all that a run needs, and stores nothing. The project must be locked.
func (s *Server) draft(ctx context.Context, request *houlev1.StartRunRequest) (*runs.View, error) {
	if problem := git.OwnTooOld(ctx); problem != "" {
		return nil, rpc.Refused("%s %s", problem, git.Upgrade)
	}
	project, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
	if err != nil {
		return nil, err
	}
	plan, err := houlev1.WholePlan(ctx, s.Planner, project.Id, request.PlanId)
	if err != nil {
		return nil, err
	}
	record := &runs.Record{
		Run: &houlev1.Run{
			Id: ids.New("run"), ProjectId: project.Id, PlanId: plan.Id, Title: plan.Title, State: runs.Approved,
			Options: runs.Defaults().With(project.Settings.GetRun()).With(request.Options), CreatedAt: timestamppb.Now(),
		},
		Private: runs.Private{Checkout: s.checkoutOf(project), Trace: telemetry.Parent(ctx), Shell: checkout.Lasting(trustedShell(ctx, request.Environment, nil))},
	}
	if until := record.Options.Until; until != nil && until.AsTime().Before(time.Now()) {
		return nil, rpc.Invalid("The run would have to stop at %s, which has passed.", until.AsTime().Format(time.RFC3339))
	}
	if len(plan.Tasks) == 0 {
		return nil, rpc.Refused("Plan #%d has no tasks yet. To have an agent plan it: houle do '#%[1]d'", plan.Number)
	}
	var previous *runs.Record
	if request.Fresh {
		forgetRuns(plan)
	} else if previous, err = s.Store.Latest(ctx, project.Id, plan.Id); err != nil {
		return nil, err
	} else if previous != nil && previous.EndedAt == nil {
		return nil, rpc.Refused("This plan already has a live run, %s, which is %s: `houle runs watch`, `resume` or `cancel` it, or run a copy with --fresh.",
			previous.Id, houlev1.Word(previous.State))
	}
	for _, task := range plan.Tasks {
		if task.Status == runs.TaskRunning && task.ClaimedBy != "" {
			return nil, rpc.Refused("%s has claimed task %s. Wait, or take it back with `houle task release %s %s`.", task.ClaimedBy, task.Key, plan.Id, task.Key)
		}
	}

	user := checkout.At(s.checkoutOf(project))
	if record.Base, err = user.Commit(ctx, request.Base); err != nil {
		return nil, err
	}
	branches, err := s.sync(ctx, project, record.Base)
	if err != nil {
		return nil, err
	}
	if err := s.readSettings(ctx, record); err != nil {
		return nil, err
	}
	record.Target, record.Pushed = branches.Target(request.Base), checkout.IsMirror(record.Checkout)
	if previous != nil {
		asked := record.Base
		if err := s.goOnFrom(ctx, record, previous, branches); err != nil {
			return nil, err
		}
		if request.Base != "" && record.Base != asked && record.Target != branches.Target(request.Base) {
			return nil, rpc.Refused("This plan has run before, and goes on from its branch, %s. To start it over from %s, add --fresh.", record.Branch, request.Base)
		}
	}
	record.Tip = record.Base
	record.Author.Name, record.Author.Email = user.Identity(ctx)
	if caller := rpc.Caller(ctx); caller.GitName != "" && caller.GitEmail != "" {
		record.Author.Name, record.Author.Email = caller.GitName, caller.GitEmail
	} else { // the key is that of the repository's owner
		record.Author.Signs = checkout.Shell{Dir: s.checkoutOf(project), Variables: record.Shell}.Signs(ctx)
	}
	uncommitted, err := user.Uncommitted(ctx)
	// The plan has just been read from its file, committed or not.
	if uncommitted = slices.DeleteFunc(uncommitted, func(path string) bool { return path == plan.Source }); len(uncommitted) > 0 {
		record.Warn(fmt.Sprintf("The run starts from commit %.10s and doesn't see your uncommitted changes, which are left alone: %s.", record.Base, text.List(uncommitted, 5)))
	}
	view := runs.Begin(record, plan)
	gates.Defer(record.Gates, runs.Planned(view.With(runs.TaskPending)))
	return view, err
}

// forgetRuns makes a plan look like a fresh run's copy, which is made only once the run is sure to start.
func forgetRuns(plan *houlev1.Plan) {
	for _, task := range plan.Tasks {
		if task.Commit != "" || task.ReadOnly || task.Status != runs.TaskDone {
			task.Status, task.Commit = runs.TaskPending, ""
		}
	}
}

// goOnFrom starts a plan's next run where its last one ended, or from whatever of the user's already holds all that.
func (s *Server) goOnFrom(ctx context.Context, record, previous *runs.Record, branches checkout.Branches) error {
	project, tip := s.Hubs.Of(record.ProjectId), previous.Tip
	landed, err := s.Store.Landed(ctx, record.PlanId)
	if err != nil {
		return err
	}
	record.Branch, record.PullRequest = previous.Branch, previous.PullRequest
	if theirs := branches.Tips[previous.Branch]; theirs != "" && theirs != tip {
		if err := project.TakeIn(ctx, record.Checkout, map[string]string{"branch": theirs}); err != nil {
			return err
		}
		if ahead, err := project.Contains(ctx, theirs, tip); err != nil {
			return err
		} else if ahead {
			tip = theirs
		}
	}
	merged, err := project.Contains(ctx, record.Base, tip)
	if err != nil || merged || len(landed) == 0 && tip == previous.Tip {
		return err
	}
	unseen, err := project.Commits(ctx, tip, record.Base)
	if len(unseen) > 0 {
		record.Warn(fmt.Sprintf("The run goes on from %s, which lacks %s of yours. Merge either into the other first, or start over with --fresh.",
			record.Branch, text.Count(len(unseen), "commit")))
	}
	record.Base, record.Target = tip, cmp.Or(previous.Target, record.Target)
	return cmp.Or(err, project.Inspect(ctx, tip, func(tree gates.Tree) error {
		record.Gates = append(record.Gates, gates.Detect(tree, gates.Settled(record.Gates, record.Chosen))...)
		return nil
	}))
}
