package roster

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

func (r *Roster) namedAgents(ctx context.Context, projectID string) (agents []*houlev1.Agent, err error) {
	rows, err := r.DB.AgentsList(ctx, projectID)
	for _, body := range rows {
		agents = append(agents, store.Decode[houlev1.Agent](body))
	}
	return agents, err
}

func (r *Roster) ListAgents(ctx context.Context, request *houlev1.ListAgentsRequest) (*houlev1.ListAgentsResponse, error) {
	all, err := r.profiles(ctx)
	if err != nil {
		return nil, err
	}
	named, err := r.namedAgents(ctx, request.ProjectId)
	if err != nil {
		return nil, err
	}
	byName, response := map[string]*houlev1.Agent{}, &houlev1.ListAgentsResponse{}
	add := func(agent *houlev1.Agent) {
		if byName[agent.Name] == nil {
			byName[agent.Name], response.Agents = agent, append(response.Agents, agent)
		}
	}
	for _, agent := range named {
		add(described(agent, all.find(agent.Profile)))
	}
	for _, profile := range r.available(all, environ.Own()) {
		add(implied(profile))
	}
	awake, err := r.DB.AgentsAwake(ctx, request.ProjectId)
	for _, row := range awake {
		if profile := all.find(row.Agent); profile != nil { // it was found on a PATH that the server lacks
			add(implied(profile))
		}
		if agent := byName[row.Agent]; agent != nil && row.Busy {
			agent.State = houlev1.AgentState_AGENT_STATE_BUSY
		} else if agent != nil {
			agent.State = houlev1.AgentState_AGENT_STATE_IDLE
		}
	}
	return response, err
}

func (r *Roster) PutAgent(ctx context.Context, request *houlev1.PutAgentRequest) (*houlev1.Agent, error) {
	given := request.Agent
	agent := &houlev1.Agent{
		Name: given.Name, Profile: given.Profile, Description: given.Description, Persona: given.Persona, Skills: given.Skills,
		Effort: given.Effort, Permissions: given.Permissions,
	}
	all, err := r.profiles(ctx)
	if err != nil {
		return nil, err
	}
	defaults, err := r.Permissions(ctx, request.ProjectId)
	profile := all.find(agent.Profile)
	switch {
	case err != nil:
		return nil, err
	case profile == nil:
		return nil, noProfile(agent.Profile)
	case agent.Name == commandName:
		return nil, rpc.Invalid("The name %q stands for --agent-cmd. Choose another.", commandName)
	case agent.Permissions.GetUnconfined():
		return nil, rpc.Invalid("One agent runs unconfined through its profile: houle profile set %s --confinement none", profile.Name)
	}
	if err := cmp.Or(checkPaths(agent.Permissions), enforceable(profile, defaults, agent.Permissions)); err != nil {
		return nil, err
	}
	if err := r.DB.AgentPut(ctx, store.AgentPutParams{ProjectID: request.ProjectId, Name: agent.Name, Profile: agent.Profile, Body: store.Encode(agent)}); err != nil {
		return nil, err
	}
	defer r.changed(request.ProjectId, agent.Name)
	return described(agent, profile), r.Dismiss(ctx, request.ProjectId, agent.Name)
}

func (r *Roster) DeleteAgent(ctx context.Context, request *houlev1.DeleteAgentRequest) (*houlev1.Agent, error) {
	body, err := r.DB.AgentDelete(ctx, request.ProjectId, request.Name)
	if err != nil {
		return nil, rpc.OrNotFound(err, "This project has no named agent %q. `houle agent list` shows them.", text.Head(request.Name, 100))
	}
	defer r.changed(request.ProjectId, request.Name)
	return store.Decode[houlev1.Agent](body), r.Dismiss(ctx, request.ProjectId, request.Name)
}

// Permissions returns a project's defaults.
func (r *Roster) Permissions(ctx context.Context, projectID string) (*houlev1.Permissions, error) {
	rows, err := r.DB.PermissionsGet(ctx, projectID)
	if len(rows) == 0 || len(rows[0]) == 0 {
		return &houlev1.Permissions{}, err
	}
	return store.Decode[houlev1.Permissions](rows[0]), err
}

// Granted returns the variables that a project or any of its agents may be given.
func (r *Roster) Granted(ctx context.Context, projectID string) ([]string, error) {
	defaults, err := r.Permissions(ctx, projectID)
	named, unread := r.namedAgents(ctx, projectID)
	granted := defaults.Variables
	for _, agent := range named {
		granted = append(granted, agent.Permissions.GetVariables()...)
	}
	return granted, cmp.Or(err, unread)
}

func (r *Roster) GetPermissions(ctx context.Context, request *houlev1.GetPermissionsRequest) (*houlev1.Permissions, error) {
	return r.Permissions(ctx, request.ProjectId)
}

func (r *Roster) SetPermissions(ctx context.Context, request *houlev1.SetPermissionsRequest) (*houlev1.Permissions, error) {
	if err := checkPaths(request.Permissions); err != nil {
		return nil, err
	}
	defer r.changed(request.ProjectId, "")
	return request.Permissions, r.DB.PermissionsPut(ctx, request.ProjectId, store.Encode(request.Permissions))
}

// checkPaths refuses what the sandbox would pass over.
func checkPaths(p *houlev1.Permissions) error {
	for _, path := range slices.Concat(p.GetReadPaths(), p.GetWritePaths(), p.GetDeniedPaths(), p.GetSockets()) {
		if !filepath.IsAbs(path) {
			return rpc.Invalid("%q is not an absolute path.", text.Head(path, 200))
		}
	}
	return nil
}
