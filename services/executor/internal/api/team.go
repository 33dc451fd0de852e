package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

const (
	// instructionTokens is the size of what a session outside a run is told of the project.
	instructionTokens = 4000
	requestBrief      = "%s asks you the following, and waits for your answer. You are among the same files. " +
		"Your last message is all that is passed back, so make it complete.\n\n%s"
)

// Team is the TeamService.
type Team struct {
	houlev1.UnimplementedTeamServiceServer
	Errands       *Errands
	Agents        houlev1.AgentServiceClient
	Conversations houlev1.ConversationServiceClient
	SideJobs      houlev1.SideJobServiceClient
}

func (t *Team) OpenConversation(ctx context.Context, request *houlev1.OpenConversationRequest) (*houlev1.Conversation, error) {
	project, err := t.Errands.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
	if err != nil {
		return nil, err
	}
	place := t.inCheckout
	if !t.reachesCheckout(project) {
		place = t.inWorkspace
	}
	spec, err := place(ctx, project, request.Environment)
	if err != nil {
		return nil, err
	}
	session := &houlev1.SessionSpec{Agent: houlev1.Named(request.Agent), Size: request.Size, ReadOnly: !spec.Workspace.InCheckout}
	if session.Instructions, err = t.instructions(ctx, project.Id, request.Agent, ""); err != nil {
		return nil, err
	}
	spec.Work = &houlev1.JobSpec_Session{Session: session}
	return t.Conversations.StartConversation(ctx, &houlev1.StartConversationRequest{Spec: spec, Kind: request.Kind, Fresh: request.Fresh})
}

func (t *Team) inCheckout(ctx context.Context, project *houlev1.Project, shell map[string]string) (spec *houlev1.JobSpec, err error) {
	spec = &houlev1.JobSpec{ProjectId: project.Id, Workspace: &houlev1.WorkspaceSpec{Checkout: project.Path, InCheckout: true}}
	spec.EnvironmentId, err = t.Errands.keepEnvironment(ctx, project.Id, shell, "")
	return spec, err
}

// reachesCheckout says whether a project has one, on a disk that workers share.
func (t *Team) reachesCheckout(project *houlev1.Project) bool {
	return !git.IsURL(project.GetPath()) && t.Errands.Hubs.URL == ""
}

// inWorkspace is for when they don't. Changes there would reach nobody, so such a conversation only reads.
func (t *Team) inWorkspace(ctx context.Context, project *houlev1.Project, shell map[string]string) (*houlev1.JobSpec, error) {
	view, err := t.Errands.prepare(ctx, errand{projectID: project.Id, variables: shell})
	if err != nil {
		return nil, err
	}
	view.Gates = nil // a person is waiting, so there is no set-up
	return t.Errands.Jobs.Spec(view, view.Base)
}

// instructions returns what a named agent is told of the project, and of its persona and skills.
func (t *Team) instructions(ctx context.Context, projectID, name, topic string) (string, error) {
	listed, err := t.Agents.ListAgents(ctx, &houlev1.ListAgentsRequest{ProjectId: projectID})
	if err != nil {
		return "", err
	}
	agent := runs.Last(runs.Filter(listed.Agents, func(agent *houlev1.Agent) bool { return agent.Name == name }))
	recalled, err := t.Errands.Memory.ComposeContext(ctx, &houlev1.ComposeContextRequest{
		ProjectId: projectID, Text: text.Head(cmp.Or(topic, agent.GetDescription()), 20_000), Tokens: instructionTokens, Persona: agent.GetPersona(), Skills: agent.GetSkills(),
	})
	return recalled.GetText(), err
}

func (t *Team) ListTeammates(ctx context.Context, request *houlev1.ListTeammatesRequest) (*houlev1.ListTeammatesResponse, error) {
	listed, err := t.Agents.ListAgents(ctx, &houlev1.ListAgentsRequest{ProjectId: request.ProjectId})
	if err != nil {
		return nil, err
	}
	skills, err := rpc.AllPages(func(token string) ([]*houlev1.Skill, string, error) {
		page, err := t.Errands.Memory.ListSkills(ctx, &houlev1.ListSkillsRequest{ProjectId: request.ProjectId, PageToken: token})
		return page.GetSkills(), page.GetNextPageToken(), err
	})
	if err != nil {
		return nil, err
	}
	response := &houlev1.ListTeammatesResponse{}
	for _, agent := range listed.Agents {
		teammate := &houlev1.Teammate{Name: agent.Name, Description: agent.Description, State: agent.State}
		for _, skill := range skills {
			if skill.Name == agent.Persona || slices.Contains(agent.Skills, skill.Name) {
				teammate.Capabilities = append(teammate.Capabilities, &houlev1.Skill{Name: skill.Name, Kind: skill.Kind, Description: skill.Description})
			}
		}
		response.Agents = append(response.Agents, teammate)
	}
	return response, nil
}

func (t *Team) AskAgent(ctx context.Context, request *houlev1.AskAgentRequest) (*houlev1.AskAgentResponse, error) {
	spec, err := t.answerersJob(ctx, request)
	if err != nil {
		return nil, err
	}
	session := spec.GetSession()
	session.Agent, session.Mode = houlev1.Named(request.Agent), houlev1.SessionMode_SESSION_MODE_DELEGATED
	session.Brief = fmt.Sprintf(requestBrief, rpc.Caller(ctx).Name, request.Message)
	if session.Instructions, err = t.instructions(ctx, request.ProjectId, request.Agent, request.Message); err != nil {
		return nil, err
	}
	return t.SideJobs.Delegate(ctx, &houlev1.DelegateRequest{Spec: spec, Message: request.Message})
}

// answerersJob says where a request is answered. A session's is answered beside it, which the session-runner sees to.
// Anyone else's files are the checkout, which an agent that nobody attends may only read.
func (t *Team) answerersJob(ctx context.Context, request *houlev1.AskAgentRequest) (*houlev1.JobSpec, error) {
	if rpc.Caller(ctx).JobId != "" {
		return &houlev1.JobSpec{ProjectId: request.ProjectId, Work: &houlev1.JobSpec_Session{Session: &houlev1.SessionSpec{}}}, nil
	}
	options := &houlev1.RunOptions{AgentChoice: &houlev1.RunOptions_Agent{Agent: request.Agent}}
	view, err := t.Errands.prepare(ctx, errand{projectID: request.ProjectId, options: options, variables: request.Environment})
	if err != nil {
		return nil, err
	}
	spec, err := t.Errands.session(ctx, view)
	if err != nil {
		return nil, err
	}
	project, err := t.Errands.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: request.ProjectId})
	spec.Workspace.Setup, spec.Workspace.Copies, spec.Workspace.InCheckout, spec.GetSession().ReadOnly = nil, nil, t.reachesCheckout(project), true
	return spec, err
}
