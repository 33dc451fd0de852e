package driver

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

// Choice returns the agent that options name, unless name, a task's own or a fallback, names another.
func Choice(options *houlev1.RunOptions, name string) *houlev1.AgentChoice {
	switch {
	case name != "":
		return houlev1.Named(name)
	case options.GetAgentCommand() != "":
		return houlev1.Commanded(options.GetAgentCommand())
	case options.GetAgent() != "":
		return Choice(nil, options.GetAgent())
	}
	return &houlev1.AgentChoice{}
}

// limitKey is what a usage limit holds back: a profile, one user's account for it, or one shell command.
func limitKey(choice *houlev1.AgentChoice, agent *houlev1.ResolvedAgent) string {
	return agent.Profile + " " + agent.GetPayer() + text.Head(choice.GetCommand(), 1000)
}

type agentKey struct{ name, command, environment string }

// assignment is who would do a task, and from when.
type assignment struct {
	choice *houlev1.AgentChoice
	agent  *houlev1.ResolvedAgent
	from   time.Time
}

// roster has an assignment for each agent that a pending task names, and under "" for the run's own.
type roster struct {
	byName map[string]assignment
	// notice says which limit the run is waiting for, if any.
	notice string
}

func (r roster) availableAt(task *runs.Task) time.Time { return r.byName[task.Agent].from }

func (d *driver) roster(ctx context.Context, view *runs.View) (r roster, err error) {
	pending := view.With(runs.TaskPending)
	if view.State != runs.Executing || len(pending) == 0 {
		return r, nil
	}
	limits, err := d.Store.Limits(ctx)
	if err != nil {
		return r, err
	}
	r.byName = map[string]assignment{}
	for _, task := range pending {
		if _, known := r.byName[task.Agent]; known {
			continue
		}
		own, err := d.assign(ctx, view, task.Agent)
		if err != nil {
			return r, err
		}
		limit := limits[limitKey(own.choice, own.agent)]
		own.from = limit.Until
		r.byName[task.Agent] = own
		if !time.Now().Before(own.from) {
			continue
		}
		r.notice = fmt.Sprintf("Waiting until %s to try %s again: %s", own.from.Local().Format("15:04:05 MST"), own.agent.Name, limit.Reason)
		if name := view.Options.GetFallbackAgent(); name != "" {
			fallback, err := d.assign(ctx, view, name)
			if err != nil {
				return r, err
			}
			if fallback.from = limits[limitKey(fallback.choice, fallback.agent)].Until; fallback.from.Before(own.from) {
				r.byName[task.Agent] = fallback
				r.notice = fmt.Sprintf("%s stands in for %s: %s", name, own.agent.Name, limit.Reason)
			}
		}
	}
	return r, nil
}

func (d *driver) assign(ctx context.Context, view *runs.View, name string) (assignment, error) {
	choice := Choice(view.Options, name)
	key := agentKey{choice.GetName(), choice.GetCommand(), view.EnvironmentID}
	if agent := d.agents[key]; agent != nil {
		return assignment{choice: choice, agent: agent}, nil
	}
	agent, err := d.Jobs.ResolveAgent(ctx, &houlev1.ResolveAgentRequest{ProjectId: view.ProjectId, Agent: choice, EnvironmentId: view.EnvironmentID})
	if isRefusal(err) {
		// Its task fails when it starts, with the same words, and the other tasks go on.
		return assignment{choice: choice, agent: &houlev1.ResolvedAgent{Name: choice.GetName()}}, nil
	} else if err != nil {
		return assignment{}, err
	}
	if d.agents == nil {
		d.agents = map[agentKey]*houlev1.ResolvedAgent{}
	}
	d.agents[key] = agent
	return assignment{choice: choice, agent: agent}, nil
}

// isRefusal says whether a service turned a request down, so that repeating it is of no use.
func isRefusal(err error) bool {
	code := status.Code(err)
	return code == codes.InvalidArgument || code == codes.FailedPrecondition || code == codes.NotFound
}
