package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/screening"
)

// attempt returns the attempt that a request names. It is found even if its task has left the plan.
func (s *Server) attempt(ctx context.Context, request *houlev1.AttemptRequest) (*runs.Record, *houlev1.Attempt, error) {
	view, err := s.view(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	attempts := view.AttemptsAt(request.TaskKey)
	if len(attempts) == 0 {
		_, err := view.Find(request.TaskKey)
		return nil, nil, cmp.Or(err, rpc.NotFound("Task %s has not started in run %s.", request.TaskKey, view.Id))
	}
	number := cmp.Or(int(request.Attempt), len(attempts))
	if number > len(attempts) {
		return nil, nil, rpc.NotFound("Task %s has had %s in run %s.", request.TaskKey, text.Count(len(attempts), "attempt"), view.Id)
	}
	return view.Record, attempts[number-1], nil
}

func (s *Server) GetTaskReport(ctx context.Context, request *houlev1.AttemptRequest) (*houlev1.TaskReport, error) {
	view, err := s.view(ctx, request)
	if err != nil {
		return nil, err
	}
	task, err := view.Find(request.TaskKey)
	if err != nil {
		return nil, err
	}
	report := &houlev1.TaskReport{Task: task.AsPlanned(), Attempts: task.Attempts, Gates: view.Gates, Flags: task.Flags()}
	if request.Attempt > 0 {
		_, attempt, err := s.attempt(ctx, request)
		if err != nil {
			return nil, err
		}
		report.Attempts = []*houlev1.Attempt{attempt}
	}
	for _, attempt := range report.Attempts {
		if attempt.Evidence, err = s.Store.Cited(ctx, attempt.Id); err != nil {
			return nil, err
		}
	}
	return report, nil
}

func (s *Server) GetBrief(ctx context.Context, request *houlev1.AttemptRequest) (*houlev1.Brief, error) {
	_, attempt, err := s.attempt(ctx, request)
	if err != nil {
		return nil, err
	}
	if attempt.JobId == "" {
		return nil, rpc.NotFound("Attempt %d at %s has no brief: %s made it, not an agent.", attempt.Number, attempt.TaskKey, attempt.Agent.GetName())
	}
	session, err := s.Store.Session(ctx, attempt.Id)
	return &houlev1.Brief{Attempt: attempt.Number, Text: session.GetBrief()}, err
}

func (s *Server) GetDiff(ctx context.Context, request *houlev1.AttemptRequest) (*houlev1.Diff, error) {
	record, attempt, err := s.attempt(ctx, request)
	if err != nil {
		return nil, err
	}
	from, to := attempt.Base, attempt.Work
	if attempt.Commit != "" {
		from, to = attempt.Commit+"^", attempt.Commit
	} else if to == "" {
		return nil, stillWorking(attempt)
	}
	patch, err := s.Hubs.Of(record.ProjectId).Patch(ctx, from, to, 4<<20)
	diff := &houlev1.Diff{Attempt: attempt.Number, Patch: text.Valid(patch), Truncated: errors.Is(err, hub.ErrTooLarge)}
	if attempt.State != runs.Landed {
		diff.Patch = screening.Redact(ctx, diff.Patch)
	}
	if diff.Truncated {
		err = nil
	}
	return diff, err
}

func stillWorking(attempt *houlev1.Attempt) error {
	return rpc.Refused("Attempt %d at %s is still at work, and is saved when its session ends. Follow it with `houle logs %s --follow`.",
		attempt.Number, attempt.TaskKey, attempt.TaskKey)
}

func (s *Server) RecoverWork(ctx context.Context, request *houlev1.AttemptRequest) (*houlev1.RecoveredWork, error) {
	record, attempt, err := s.attempt(ctx, request)
	if err != nil {
		return nil, err
	}
	// With no attempt named, one that is still at work gives way to the last that was saved.
	if attempt.Work == "" && request.Attempt == 0 && attempt.Number > 1 {
		attempt = record.AttemptsAt(attempt.TaskKey)[attempt.Number-2]
	}
	if attempt.Work == "" {
		return nil, stillWorking(attempt)
	}
	if err := s.Jobs.Collect(ctx, attempt.JobId); err != nil {
		return nil, err
	}
	project := s.Hubs.Of(record.ProjectId)
	saved, err := project.Saved(ctx, attempt.JobId)
	if err != nil {
		return nil, err
	}
	commits := runs.Filter(saved, func(commit string) bool { return commit != attempt.Work })
	if attempt.Work != attempt.Base {
		commits = append([]string{attempt.Work}, commits...)
	}
	if len(commits) == 0 {
		return nil, rpc.Refused("Attempt %d at %s changed nothing, so there is nothing to recover.", attempt.Number, attempt.TaskKey)
	}
	if err := s.refuseToPushSecrets(ctx, record, attempt.Base, commits...); err != nil {
		return nil, err
	}
	branches, err := s.publishAll(ctx, record, "houle-recovered", fmt.Sprint(attempt.TaskKey, " attempt ", attempt.Number), commits)
	if err != nil {
		return nil, err
	}
	return &houlev1.RecoveredWork{Attempt: attempt.Number, Commit: commits[0], Branch: branches[0], OtherBranches: branches[1:]}, nil
}

// refuseToPushSecrets screens unverified work if a branch of it would go to a remote, where all can read it.
func (s *Server) refuseToPushSecrets(ctx context.Context, record *runs.Record, base string, tips ...string) error {
	if !checkout.IsMirror(record.Checkout) {
		return nil
	}
	project, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: record.ProjectId})
	if err != nil {
		return err
	}
	var history []string // a secret that a later commit removes would be pushed all the same
	for _, tip := range tips {
		commits, err := s.Hubs.Of(record.ProjectId).Commits(ctx, base, tip)
		if history = append(history, commits...); err != nil {
			return err
		}
	}
	for _, commit := range history {
		change, err := screening.Screen(ctx, s.Hubs.Of(record.ProjectId), base, commit, project.Settings.GetAllowedFindings())
		if errors.Is(err, hub.ErrTooLarge) {
			return rpc.Refused("The work is over %d MiB, too much to search for secrets, so it is not pushed to the project's remote.", screening.MaxPatchBytes>>20)
		} else if err != nil {
			return err
		}
		if secrets := change.Secrets(); len(secrets) > 0 {
			return rpc.Refused("The work is not pushed to the project's remote, but `houle diff` shows it. %s", screening.Describe(secrets))
		}
	}
	return nil
}

// publishAll gives each commit a branch of its own, unless an earlier call has.
func (s *Server) publishAll(ctx context.Context, record *runs.Record, folder, name string, commits []string) (names []string, err error) {
	defer s.projects.Lock(record.ProjectId)()
	user := checkout.At(record.Checkout)
	branches, err := user.Branches(ctx)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		taken := slices.Sorted(maps.Keys(branches.Tips))
		if i := slices.IndexFunc(taken, func(branch string) bool { return strings.HasPrefix(branch, folder) && branches.Tips[branch] == commit }); i >= 0 {
			names = append(names, taken[i])
			continue
		}
		branch := checkout.FreeName(folder, name, taken)
		if err := user.Publish(ctx, s.Hubs.Of(record.ProjectId).Dir, commit, branch); err != nil {
			return nil, rpc.Refused("The work could not be put in %s: %v", user.Name(ctx), err)
		}
		branches.Tips[branch], names = commit, append(names, branch)
	}
	return names, nil
}
