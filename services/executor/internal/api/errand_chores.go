package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/screening"
)

const choreBrief = `# Scheduled task: %s

%s

Nobody is watching, so decide for yourself rather than ask. You are in a private copy of the repository, and
whatever you change is put on a branch for a person to review. End with a short account of what you found and did.
`

func (s *Errands) RunChore(ctx context.Context, request *houlev1.RunChoreRequest) (*houlev1.Chore, error) {
	job, err := s.job(ctx, request.JobId)
	if err == nil && job == nil {
		job, err = s.startChore(ctx, request)
	}
	if err != nil || job.State != houlev1.JobState_JOB_STATE_ENDED {
		return &houlev1.Chore{}, err
	}
	chore := &houlev1.Chore{
		Ended: true, Succeeded: job.Result.Outcome == houlev1.JobOutcome_JOB_OUTCOME_SUCCEEDED,
		Outcome: screening.Redact(ctx, cmp.Or(job.Result.Error, job.Result.Answer)),
	}
	if job.Result.Commit == "" {
		return chore, nil
	}
	if err := s.Jobs.Collect(ctx, job.Id); err != nil {
		return nil, err
	}
	return chore, s.publishChore(ctx, request, job.Result.Commit, chore)
}

func (s *Errands) startChore(ctx context.Context, request *houlev1.RunChoreRequest) (*houlev1.Job, error) {
	action, options := request.Action, request.Action.Options.With(nil)
	if action.GetCommand() != "" {
		options.AgentChoice = &houlev1.RunOptions_AgentCommand{AgentCommand: action.GetCommand()}
	}
	view, err := s.prepare(ctx, errand{projectID: request.ProjectId, options: options, environmentID: request.EnvironmentId})
	if err != nil {
		return nil, err
	}
	spec, err := s.session(ctx, view)
	if err != nil {
		return nil, err
	}
	session := spec.GetSession()
	session.Dir, session.Brief = action.Directory, fmt.Sprintf(choreBrief, request.Name, action.GetPrompt())
	if err := s.Hubs.Of(view.ProjectId).Keep(ctx, "starts/"+request.JobId, view.Base); err != nil {
		return nil, err
	}
	return s.Jobs.StartJob(ctx, &houlev1.StartJobRequest{JobId: request.JobId, Spec: spec})
}

// publishChore puts a chore's changes on a new branch, as one commit, unless they hold a secret. Repeating it gives
// the same branch.
func (s *Errands) publishChore(ctx context.Context, request *houlev1.RunChoreRequest, work string, chore *houlev1.Chore) error {
	project, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
	if err != nil {
		return err
	}
	defer s.projects.Lock(project.Id)()
	hub, user, base := s.Hubs.Of(project.Id), checkout.At(s.checkoutOf(project)), "refs/houle/starts/"+request.JobId
	change, err := screening.Screen(ctx, hub, base, work, project.Settings.GetAllowedFindings())
	if err != nil || len(change.Files) == 0 {
		return err
	}
	if len(change.Findings) > 0 {
		chore.Succeeded, chore.Outcome = false, fmt.Sprintf("%s\nIt is on no branch. Houle keeps it as commit %s of %s.", screening.Describe(change.Findings), work, hub.Dir)
		return nil
	}
	commit, err := hub.Kept(ctx, "chores/"+request.JobId)
	if err == nil && commit == "" {
		name, email := user.Identity(ctx)
		message := strings.TrimSpace(request.Name+"\n\n"+cmp.Or(request.Action.GetPrompt(), request.Action.GetCommand())) + "\n"
		if commit, err = hub.Commit(ctx, work, screening.Redact(ctx, message), name, email, base); err == nil {
			err = hub.Keep(ctx, "chores/"+request.JobId, commit)
		}
	}
	if err != nil {
		return err
	}
	branches, err := user.Branches(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(branches.Tips, func(_, tip string) bool { return tip == commit })
	// The job's id keeps the name apart from those that runs hold but have yet to publish.
	chore.Branch = checkout.FreeName("houle", request.Name+" "+request.JobId[len(request.JobId)-4:], slices.Collect(maps.Keys(branches.Tips)))
	return user.Publish(ctx, hub.Dir, commit, chore.Branch)
}
