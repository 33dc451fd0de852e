package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

func (s *Reviews) SyncRun(ctx context.Context, request *houlev1.SyncRunRequest) (*houlev1.Run, error) {
	view, err := s.view(ctx, request)
	if err != nil {
		return nil, err
	}
	from := cmp.Or(request.From, view.Target)
	if from == "" {
		return nil, rpc.Refused("Run %s did not start from a branch, so name what to merge with --from.", view.Id)
	}
	project := s.Hubs.Of(view.ProjectId)
	commit, lacks, err := s.takeCommit(ctx, view, from)
	if err == nil && request.From == "" {
		err = s.RefuseIfAhead(ctx, view)
	}
	if err != nil {
		return nil, err
	}
	if merged, err := project.Contains(ctx, view.Tip, commit); merged || err != nil {
		return view.Report(), err
	}
	merged := runs.Merged{Base: view.Tip}
	tree, conflicts, err := project.MergeCommits(ctx, view.Tip, commit)
	if err != nil {
		return nil, rpc.Refused("%s cannot be merged into %s: %v", from, view.Branch, err)
	}
	title := cmp.Or(text.Line(request.Title), fmt.Sprintf("Merge branch '%s' into %s", from, view.Branch))
	amendment := &houlev1.Amendment{Title: title, By: rpc.Caller(ctx).Name, Merges: commit}
	if merged.Work, err = project.KeepCommit(ctx, "starts/"+ids.New("sync"), tree, amendment.Title, view.Tip, commit); err != nil {
		return nil, err
	}
	merged.Conflicts = conflicts
	if changed, err := project.Differing(ctx, view.Tip, tree); err != nil {
		return nil, err
	} else if slices.Contains(changed, "houle.yaml") {
		lacks = append(lacks, fmt.Sprintf("%s has changed houle.yaml, but a run keeps the commands that it began with. `houle run %s` checks the result with the new ones.", from, view.PlanId))
	}
	return s.steerFrom(ctx, request, func(view *runs.View) error {
		view.Warn(lacks...)
		return view.Amend("sync", amendment, merged)
	})
}

// takeCommit brings a revision of the user's into the hub, with its assets, and says which of those are missing.
func (s *Server) takeCommit(ctx context.Context, view *runs.View, revision string) (commit string, lacks []string, err error) {
	if commit, err = checkout.At(view.Checkout).Commit(ctx, revision); err != nil {
		return "", nil, err
	}
	project := s.Hubs.Of(view.ProjectId)
	if err := project.TakeIn(ctx, view.Checkout, map[string]string{"given/" + commit: commit}); err != nil {
		return "", nil, err
	}
	lacks, err = project.TakeAssets(ctx, view.Checkout, commit)
	return commit, lacks, err
}

func (s *Reviews) DropTask(ctx context.Context, request *houlev1.DropTaskRequest) (*houlev1.Run, error) {
	view, err := s.view(ctx, request)
	if err != nil {
		return nil, err
	}
	tasks, err := view.Droppable(request.TaskKey)
	if err == nil {
		err = s.RefuseIfAhead(ctx, view)
	}
	if err != nil {
		return nil, err
	}
	title := cmp.Or(text.Line(request.Title), fmt.Sprintf("Revert \"%s\"", text.Line(tasks[0].Title)))
	amendment := &houlev1.Amendment{Title: title, By: rpc.Caller(ctx).Name, Drops: runs.Keys(tasks)}
	if amendment.Reverts, err = s.standingCommits(ctx, view, amendment.Drops); err != nil {
		return nil, err
	}
	for _, task := range tasks {
		if task.Commit != "" && len(task.Attempts) == 0 && !slices.Contains(amendment.Reverts, task.Commit) {
			return nil, rpc.Refused("Cannot drop %s: it was done by hand, not by a run, so revert %.10s yourself.", task.Key, task.Commit)
		}
	}
	reverted := runs.Merged{Base: view.Tip}
	if reverted.Work, reverted.Conflicts, err = s.Hubs.Of(view.ProjectId).Revert(ctx, "starts/"+ids.New("drop"), view.Tip, amendment.Reverts); err != nil {
		return nil, err
	}
	return s.steerFrom(ctx, request, func(view *runs.View) error { return view.Drop(amendment, reverted) })
}

// standingCommits returns the commits that a plan's runs have landed for tasks and not reverted, newest first.
func (s *Server) standingCommits(ctx context.Context, view *runs.View, keys []string) (commits []string, err error) {
	history, err := s.Store.History(ctx, view.ProjectId, view.PlanId)
	for _, record := range history {
		for _, attempt := range record.LandedSince("") {
			if slices.Contains(keys, attempt.TaskKey) {
				commits = append(commits, attempt.Commit)
			}
			commits = slices.DeleteFunc(commits, func(commit string) bool {
				return slices.Contains(record.Amendment(attempt.TaskKey).GetReverts(), commit)
			})
		}
	}
	slices.Reverse(commits)
	return commits, err
}

func (s *Reviews) FollowUp(ctx context.Context, request *houlev1.FollowUpRequest) (*houlev1.Run, error) {
	view, err := s.latestView(ctx, request)
	if err == nil {
		err = cmp.Or(view.MayAmend("follow up"), s.RefuseIfAhead(ctx, view))
	}
	if err != nil {
		return nil, err
	}
	if !view.Plan.Approved {
		return nil, rpc.Refused("An agent has changed plan #%d since it was approved. Read it, then run `houle plan approve %[1]d`.", view.Plan.Number)
	}
	if _, err := s.Planner.AddTask(ctx, &houlev1.AddTaskRequest{ProjectId: view.ProjectId, PlanId: view.PlanId, Task: request.Task}); err != nil {
		return nil, err
	}
	return s.steerFrom(ctx, request, func(view *runs.View) error {
		view.Revive()
		return nil
	})
}
