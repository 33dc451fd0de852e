// Package roster keeps who can work: profiles, secrets, named agents and permissions.
package roster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/events"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/localmodel"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/probe"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
	"github.com/houle-dev/houle/services/session-runner/internal/vault"
)

// commandName is the agent and the profile of a shell command.
const commandName = "command"

// Roster is the AgentService and the AccountService.
type Roster struct {
	houlev1.UnimplementedAgentServiceServer
	houlev1.UnimplementedAccountServiceServer
	DB     *store.Queries
	Vault  *vault.Vault
	Bus    *events.Bus
	Prober *probe.Prober
	// Local says that sessions run on this machine, so that what it lacks is worth refusing them for.
	Local bool
	// Offered says whether a worker has an agent's program.
	Offered func(houlev1.Adapter) bool
	// Dismiss stops the conversation of an agent that has been replaced or removed.
	Dismiss func(ctx context.Context, projectID, agent string) error
}

// Member is an agent with all that stands behind it.
type Member struct {
	Agent *houlev1.Agent
	// Profile has the agent's own effort, and Key is its secret's value.
	Profile *houlev1.Profile
	Key     string
	// Account is set if a user's own pays instead, and Payer is that user.
	Account *houlev1.Account
	Payer   string
}

// orOwn returns a person's shell, or the server's own variables if they gave none.
func orOwn(shell environ.Variables) environ.Variables {
	if len(shell) == 0 {
		return environ.Own()
	}
	return shell
}

// Resolve returns the agent that a choice means, as it is configured now.
func (r *Roster) Resolve(ctx context.Context, projectID string, choice *houlev1.AgentChoice, shell environ.Variables) (Member, error) {
	if command := choice.GetCommand(); command != "" {
		profile := &houlev1.Profile{Name: commandName, Adapter: houlev1.Adapter_ADAPTER_COMMAND, Command: command}
		return Member{Agent: implied(profile), Profile: profile}, nil
	}
	profiles, err := r.profiles(ctx)
	if err != nil {
		return Member{}, err
	}
	named, err := r.namedAgents(ctx, projectID)
	if err != nil {
		return Member{}, err
	}
	name := choice.GetName()
	if name == "" {
		if name, err = onlyOne(r.available(profiles, orOwn(shell))); err != nil {
			return Member{}, err
		}
	}
	chosen := &houlev1.Agent{Name: name, Profile: name, Implied: true}
	if i := slices.IndexFunc(named, func(a *houlev1.Agent) bool { return a.Name == name }); i >= 0 {
		chosen = named[i]
	}
	profile := profiles.find(chosen.Profile)
	if profile == nil {
		names := profiles.names()
		for _, other := range named {
			names = append(names, other.Name)
		}
		return Member{}, rpc.NotFound("There is no agent %q. Did you mean %q? `houle agent list` shows them all.", text.Head(name, 100), text.Nearest(text.Head(name, 100), names))
	}
	profile.Effort = cmp.Or(chosen.Effort, profile.Effort)
	key, err := r.secret(ctx, profile.Secret)
	return Member{Agent: described(chosen, profile), Profile: profile, Key: key}, err
}

func onlyOne(available profiles) (string, error) {
	switch len(available) {
	case 0:
		return "", rpc.Invalid("No coding agent is installed: install Claude Code, Codex, OpenCode or Gemini CLI, or name any command with --agent-cmd.")
	case 1:
		return available[0].Name, nil
	}
	return "", rpc.Invalid("Several agents are installed (%s): choose one with --agent NAME, or for good with `houle config --agent NAME`.", strings.Join(available.names(), ", "))
}

// Vet describes an agent, or says why it could not start.
func (r *Roster) Vet(ctx context.Context, projectID string, member Member, shell environ.Variables) (*houlev1.ResolvedAgent, error) {
	defaults, err := r.Permissions(ctx, projectID)
	if err != nil {
		return nil, err
	}
	if err := enforceable(member.Profile, defaults, member.Agent.Permissions); err != nil {
		return nil, err
	}
	account, err := ready(member.Profile, member.Key, orOwn(shell))
	if member.Account != nil {
		_, err = adapters.Find(member.Profile, orOwn(shell))
		account = adapters.Stored(member.Account)
	}
	if err != nil && r.Local {
		return nil, err
	}
	return &houlev1.ResolvedAgent{
		Name: member.Agent.Name, Profile: member.Profile.Name, Command: member.Profile.Adapter == houlev1.Adapter_ADAPTER_COMMAND,
		Account: cmp.Or(account.Words, "the worker's own login"), Subscription: account.Subscription, Persona: member.Agent.Persona, Skills: member.Agent.Skills,
		Payer: member.Payer, Unpriced: adapters.Of(member.Profile.Adapter).TokensOnly && member.Profile.Price == nil,
	}, nil
}

func enforceable(profile *houlev1.Profile, defaults, own *houlev1.Permissions) error {
	return adapters.Check(profile, policy.Compile(policy.Merge(defaults, own), profile.Confinement, policy.Places{}, false), false)
}

// ready returns who pays for a profile, if this machine has all that it needs.
func ready(profile *houlev1.Profile, key string, shell environ.Variables) (agent.Account, error) {
	if _, err := adapters.Find(profile, shell); err != nil {
		return agent.Account{}, err
	}
	if err := localmodel.Check(profile.ModelFile, shell); err != nil {
		return agent.Account{}, err
	}
	return adapters.Account(profile, key, shell)
}

func implied(profile *houlev1.Profile) *houlev1.Agent {
	return described(&houlev1.Agent{Name: profile.Name, Profile: profile.Name, Implied: true}, profile)
}

// described returns an agent with what follows from its profile.
func described(stored *houlev1.Agent, profile *houlev1.Profile) *houlev1.Agent {
	full, isCommand := proto.CloneOf(stored), profile.GetAdapter() == houlev1.Adapter_ADAPTER_COMMAND
	full.Adapter, full.Model, full.State = profile.GetAdapter(), profile.GetModel(), houlev1.AgentState_AGENT_STATE_ASLEEP
	full.CanChat, full.HasTerminal = !isCommand, adapters.Of(full.Adapter).Terminal != nil
	return full
}

// changed tells the screens of a project, or with "" of every project.
func (r *Roster) changed(projectID, name string) {
	r.Bus.Touch(projectID, houlev1.Topic_TOPIC_AGENT, name)
}

func violatesForeignKey(err error) bool {
	failure, _ := errors.AsType[*pgconn.PgError](err)
	return failure != nil && failure.Code == "23503"
}
