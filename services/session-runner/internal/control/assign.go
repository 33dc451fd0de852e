package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

func (c *Control) CreateEnvironment(ctx context.Context, request *houlev1.CreateEnvironmentRequest) (*houlev1.Environment, error) {
	id := ids.New("environment")
	request.Variables = environ.Variables(request.Variables).Keep(nil)
	return &houlev1.Environment{Id: id}, c.db.EnvironmentCreate(ctx, id, request.ProjectId, c.vault.Seal(id, encode(request)))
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
	return decode[houlev1.CreateEnvironmentRequest](stored).GetVariables(), err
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
	assignment.Spec = decode[houlev1.JobSpec](spec)
	if assignment.Variables, err = c.variables(ctx, job.ProjectID, assignment.Spec.EnvironmentId); err != nil {
		return err
	}
	session := assignment.Spec.GetSession()
	if session == nil {
		return nil
	}
	if session.Agent.GetCommand() == "" {
		return fmt.Errorf("only a command can be an agent so far")
	}
	assignment.Profile = &houlev1.Profile{Name: "command", Adapter: houlev1.Adapter_ADAPTER_COMMAND, Command: session.Agent.GetCommand()}
	if session.ResumeJobId == "" {
		return nil
	}
	earlier, err := c.db.JobGet(ctx, session.ResumeJobId)
	if errors.Is(err, pgx.ErrNoRows) || earlier.ProjectID != job.ProjectID {
		return nil
	}
	assignment.Continues = decode[houlev1.Continuation](earlier.Continuation)
	return err
}

func (c *Control) ResolveAgent(_ context.Context, request *houlev1.ResolveAgentRequest) (*houlev1.ResolvedAgent, error) {
	if request.Agent.GetCommand() == "" {
		return nil, rpc.Invalid("Only --agent-cmd works so far.")
	}
	return &houlev1.ResolvedAgent{Name: "command", Profile: "command", Command: true, Account: "whatever the command uses"}, nil
}
