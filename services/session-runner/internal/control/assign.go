package control

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/roster"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

func (c *Control) CreateEnvironment(ctx context.Context, request *houlev1.CreateEnvironmentRequest) (*houlev1.Environment, error) {
	userID := rpc.Caller(ctx).UserId
	if accounts, err := c.db.AccountsOf(ctx, userID); err != nil || len(accounts)+len(request.Variables) == 0 {
		return &houlev1.Environment{}, err
	}
	granted, err := c.roster.Granted(ctx, request.ProjectId)
	if err != nil {
		return nil, err
	}
	request.Variables = environ.Variables(request.Variables).Keep(granted)
	// Nothing here knows when a run or a schedule is done with one, so the same shell is stored only once.
	id := "environment_" + c.vault.Digest(fmt.Sprintf("%q %q %q", request.ProjectId, userID, environ.Variables(request.Variables).List()))
	return &houlev1.Environment{Id: id}, c.db.EnvironmentCreate(ctx, store.EnvironmentCreateParams{
		ID: id, ProjectID: request.ProjectId, UserID: userID, Variables: c.vault.Seal(id, store.Encode(request)),
	})
}

// variables returns a stored environment, or nil for none.
func (c *Control) variables(ctx context.Context, projectID, id string) (environ.Variables, error) {
	if id == "" {
		return nil, nil
	}
	sealed, err := c.db.EnvironmentGet(ctx, id, projectID)
	if err != nil {
		return nil, rpc.OrNotFound(err, "There is no environment %s.", id)
	}
	stored, err := c.unseal(id, sealed)
	return store.Decode[houlev1.CreateEnvironmentRequest](stored).GetVariables(), err
}

func (c *Control) unseal(name string, sealed []byte) ([]byte, error) {
	opened, err := c.vault.Unseal(name, sealed)
	if err != nil {
		return nil, rpc.Refused("%s cannot be decrypted: the session-runner's key file is not the one that it was stored with.", name)
	}
	return opened, nil
}

// assign gathers what a job needs as things stand now, so that each start takes the current configuration.
func (c *Control) assign(ctx context.Context, job store.Job, assignment *houlev1.Assignment) error {
	spec, err := c.unseal(job.ID, job.Spec)
	if err != nil {
		return err
	}
	assignment.Spec = store.Decode[houlev1.JobSpec](spec)
	if assignment.Variables, err = c.variables(ctx, job.ProjectID, assignment.Spec.EnvironmentId); err != nil {
		return err
	}
	if assignment.ProjectPermissions, err = c.roster.Permissions(ctx, job.ProjectID); err != nil || assignment.Spec.GetSession() == nil {
		return err
	}
	return c.assignSession(ctx, job, assignment)
}

// assignSession is the one place where a session gets its agent and its permissions, however it was started.
func (c *Control) assignSession(ctx context.Context, job store.Job, assignment *houlev1.Assignment) error {
	session := assignment.Spec.GetSession()
	member, err := c.roster.Resolve(ctx, job.ProjectID, session.Agent, assignment.Variables)
	if err == nil {
		err = c.roster.Pay(ctx, &member, assignment.Spec.EnvironmentId)
	}
	if err != nil {
		return err
	}
	profile, permissions := member.Profile, policy.Merge(assignment.ProjectPermissions, member.Agent.Permissions)
	if job.HostID != "" {
		host, err := c.db.JobGet(ctx, job.HostID)
		if err != nil {
			return err
		}
		if limit := permissionsOf(host); session.Mode == houlev1.SessionMode_SESSION_MODE_BACKGROUND {
			permissions = limit
		} else {
			permissions = policy.Within(permissions, limit)
		}
		profile.Confinement = houlev1.Confinement_CONFINEMENT_UNSPECIFIED // or asking would be a way out of the sandbox
	}
	// What an unconfined agent writes in a workspace is thrown away, so it needn't lose its shell over that.
	unconfined := permissions.Unconfined || profile.Confinement == houlev1.Confinement_CONFINEMENT_NONE
	if session.ReadOnly && (!unconfined || assignment.Spec.Workspace.InCheckout) {
		permissions.Write = policy.Deny
	}
	assignment.Profile, assignment.ApiKey, assignment.Permissions = profile, member.Key, permissions
	assignment.Account = member.Account
	assignment.Continues, assignment.ToolTimeout = store.Decode[houlev1.Continuation](job.Continuation), durationpb.New(c.askTimeout+time.Minute)
	if profile.Adapter != houlev1.Adapter_ADAPTER_COMMAND { // which takes neither tools nor instructions
		if assignment.Plugins, err = c.enabledPlugins(ctx, job.ProjectID); err != nil {
			return err
		}
	}
	return c.db.JobAssigned(ctx, member.Agent.Name, store.Encode(permissions), job.ID)
}

func permissionsOf(job store.Job) *houlev1.Permissions {
	return cmp.Or(store.Decode[houlev1.Permissions](job.Permissions), &houlev1.Permissions{})
}

func (c *Control) ResolveAgent(ctx context.Context, request *houlev1.ResolveAgentRequest) (*houlev1.ResolvedAgent, error) {
	_, resolved, err := c.vet(ctx, request.ProjectId, request.Agent, request.EnvironmentId)
	return resolved, err
}

// vet says which agent a choice means, or why it could not start.
func (c *Control) vet(ctx context.Context, projectID string, choice *houlev1.AgentChoice, environmentID string) (roster.Member, *houlev1.ResolvedAgent, error) {
	shell, err := c.variables(ctx, projectID, environmentID)
	if err != nil {
		return roster.Member{}, nil, err
	}
	member, err := c.roster.Resolve(ctx, projectID, choice, shell)
	if err == nil {
		err = c.roster.Pay(ctx, &member, environmentID)
	}
	if err != nil {
		return member, nil, err
	}
	resolved, err := c.roster.Vet(ctx, projectID, member, shell)
	return member, resolved, err
}
