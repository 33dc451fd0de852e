package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func agentCommand() *cobra.Command {
	return group("agent", "Give the project named agents, each with a profile, a persona and skills",
		&cobra.Command{Use: "list", Short: "List the agents, and what each is doing", Args: cobra.NoArgs, RunE: inProject(listAgents)},
		setAgentCommand(),
		&cobra.Command{Use: "stop NAME", Short: "End an agent's chat or terminal, and all its processes", Args: cobra.ExactArgs(1), RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			stopped, err := c.conversations.StopConversation(ctx, &houlev1.ConversationRequest{ProjectId: c.project.Id, Agent: args[0]})
			return showLine(stopped, err, "%s is stopped.", args[0])
		})},
		&cobra.Command{Use: "remove NAME", Short: "Remove a named agent", Args: cobra.ExactArgs(1), RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			removed, err := c.agents.DeleteAgent(ctx, &houlev1.DeleteAgentRequest{ProjectId: c.project.Id, Name: args[0]})
			return showLine(removed, err, "Removed the agent %s.", args[0])
		})},
	)
}

func listAgents(ctx context.Context, c *client, _ []string) error {
	listed, err := c.agents.ListAgents(ctx, &houlev1.ListAgentsRequest{ProjectId: c.project.Id})
	if err != nil {
		return err
	}
	return show(listed, func() {
		if len(listed.Agents) == 0 {
			say("There is no agent. `houle doctor` says how to install one.")
			return
		}
		table := screen.Table{{"NAME", "STATE", "PROFILE", "MODEL", "PERSONA", "DESCRIPTION"}}
		for _, agent := range listed.Agents {
			table.Add(agent.Name, houlev1.Word(agent.State), agent.Profile, agent.Model, agent.Persona, agent.Description)
		}
		table.Print()
	})
}

// findAgent returns a named agent or, for any other name, one that stands for the profile so named.
func (c *client) findAgent(ctx context.Context, name string) (*houlev1.Agent, error) {
	listed, err := c.agents.ListAgents(ctx, &houlev1.ListAgentsRequest{ProjectId: c.project.Id})
	if i := slices.IndexFunc(listed.GetAgents(), func(agent *houlev1.Agent) bool { return agent.Name == name }); i >= 0 {
		return listed.Agents[i], nil
	}
	return &houlev1.Agent{Name: name, Profile: name}, err
}

func setAgentCommand() *cobra.Command {
	given := &houlev1.Agent{}
	command := &cobra.Command{
		Use: "set NAME", Short: "Create a named agent, or change some of one", Args: cobra.ExactArgs(1),
		Example: "  houle agent set reviewer --profile codex --effort high --persona critic --description 'Reviews diffs'",
	}
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		agent, err := c.findAgent(ctx, args[0])
		if err != nil {
			return err
		}
		applyFlags(command, agent, given)
		stored, err := c.agents.PutAgent(ctx, &houlev1.PutAgentRequest{ProjectId: c.project.Id, Agent: agent})
		return showLine(stored, err, "Stored the agent %s.", args[0])
	})
	flags := command.Flags()
	flags.StringVar(&given.Profile, "profile", "", "the `name` of its profile")
	flags.StringVar(&given.Description, "description", "", "what it is for, which other agents read")
	flags.StringVar(&given.Persona, "persona", "", "the `name` of one of the project's personas")
	flags.StringSliceVar(&given.Skills, "skills", nil, "the `names` of its skills")
	flags.StringVar(&given.Effort, "effort", "", "its own reasoning effort, in place of the profile's")
	return command
}
