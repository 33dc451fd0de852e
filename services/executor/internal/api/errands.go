package api

import (
	"cmp"
	"context"
	"sync"

	"google.golang.org/protobuf/types/known/durationpb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/driver"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

// Errands is the ErrandService.
type Errands struct {
	houlev1.UnimplementedErrandServiceServer
	*Server
	// starting keeps a plan from getting two sessions at once.
	starting sync.Mutex
}

// errand describes work outside any run. It looks like a run that is never stored, so that its jobs get the
// workspace that a run's would.
type errand struct {
	projectID string
	plan      *houlev1.Plan
	// revision names the user's commit to work on; "" is the current one.
	revision string
	options  *houlev1.RunOptions
	// environmentID is used unless there are variables.
	variables     map[string]string
	environmentID string
}

// prepare takes the errand's commit into the hub, and reads the project's settings from it.
func (s *Errands) prepare(ctx context.Context, e errand) (*runs.View, error) {
	project, err := s.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: e.projectID})
	if err != nil {
		return nil, err
	}
	record := &runs.Record{
		Run:     &houlev1.Run{ProjectId: project.Id, Options: runs.Defaults().With(project.Settings.GetRun()).With(e.options)},
		Private: runs.Private{Checkout: s.checkoutOf(project)},
	}
	if record.EnvironmentID, err = s.keepEnvironment(ctx, project.Id, e.variables, e.environmentID); err != nil {
		return nil, err
	}
	if record.Base, err = checkout.At(s.checkoutOf(project)).Commit(ctx, e.revision); err != nil {
		return nil, err
	}
	unlock := s.projects.Lock(project.Id)
	_, err = s.sync(ctx, project, record.Base)
	unlock()
	if err != nil {
		return nil, err
	}
	return &runs.View{Record: record, Plan: cmp.Or(e.plan, &houlev1.Plan{})}, s.readSettings(ctx, record)
}

// session returns the job of an agent's session on an errand, which has yet to be given its brief.
func (s *Errands) session(ctx context.Context, view *runs.View) (*houlev1.JobSpec, error) {
	choice := driver.Choice(view.Options, "")
	agent, err := s.Jobs.ResolveAgent(ctx, &houlev1.ResolveAgentRequest{ProjectId: view.ProjectId, Agent: choice, EnvironmentId: view.EnvironmentID})
	if err != nil {
		return nil, err
	}
	spec, err := s.Jobs.Spec(view, view.Base)
	spec.Work = &houlev1.JobSpec_Session{Session: view.NewSession(&runs.Task{}, choice)}
	if err == nil && (agent.Persona != "" || len(agent.Skills) > 0) {
		var recalled *houlev1.ComposeContextResponse
		recalled, err = s.Memory.ComposeContext(ctx, &houlev1.ComposeContextRequest{ProjectId: view.ProjectId, Tokens: instructionTokens, Persona: agent.Persona, Skills: agent.Skills})
		spec.GetSession().Instructions = recalled.GetText()
	}
	return spec, err
}

// check runs commands on an errand's commit, after its set-up.
func (s *Errands) check(ctx context.Context, view *runs.View, checks []*houlev1.Check, timeout *durationpb.Duration) (*houlev1.JobResult, error) {
	spec, err := s.Jobs.Spec(view, view.Base)
	if err != nil {
		return nil, err
	}
	spec.Work = &houlev1.JobSpec_Checks{Checks: &houlev1.ChecksSpec{Checks: checks, Timeout: timeout}}
	return s.Jobs.Run(ctx, spec)
}

// job returns a job, or nil if there is none with that id.
func (s *Errands) job(ctx context.Context, id string) (*houlev1.Job, error) {
	listed, err := s.Jobs.ListJobs(ctx, &houlev1.ListJobsRequest{JobIds: []string{id}})
	return runs.Last(listed.GetJobs()), err
}
