package main

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// editsPermissions makes a command that shows the project's permissions or an agent's, having changed them with edit.
func editsPermissions(command *cobra.Command, edit func(*houlev1.Permissions) error) *cobra.Command {
	name := command.Flags().String("agent", "", "for the agent of this `name`, not the whole project")
	command.Args, command.RunE = cobra.NoArgs, inProject(func(ctx context.Context, c *client, _ []string) (err error) {
		var agent *houlev1.Agent
		before := &houlev1.Permissions{}
		if *name == "" {
			before, err = c.agents.GetPermissions(ctx, &houlev1.GetPermissionsRequest{ProjectId: c.project.Id})
		} else if agent, err = c.findAgent(ctx, *name); agent.Permissions != nil {
			before = agent.Permissions
		}
		if err != nil {
			return err
		}
		after := proto.CloneOf(before)
		switch err = edit(after); {
		case err != nil || proto.Equal(before, after):
		case agent == nil:
			_, err = c.agents.SetPermissions(ctx, &houlev1.SetPermissionsRequest{ProjectId: c.project.Id, Permissions: after})
		default:
			agent.Permissions = after
			_, err = c.agents.PutAgent(ctx, &houlev1.PutAgentRequest{ProjectId: c.project.Id, Agent: agent})
		}
		if err != nil {
			return err
		}
		return show(after, func() { printPermissions(after) })
	})
	return command
}

func printPermissions(p *houlev1.Permissions) {
	var table screen.Table
	rule := func(name string, verdict houlev1.Verdict) {
		table.Add(name, strings.Replace(houlev1.Word(verdict), "unspecified", "default", 1))
	}
	rule("read", p.Read)
	rule("write", p.Write)
	rule("delete", p.Delete)
	rule("shell", p.Shell)
	for _, tool := range slices.Sorted(maps.Keys(p.Tools)) {
		rule("tool "+tool, p.Tools[tool])
	}
	for _, grant := range grantsOf(p) {
		for _, item := range *grant.list {
			table.Add("--"+grant.flag, item)
		}
	}
	if p.Unconfined {
		table.Add("--unconfined", "nothing confines this project's jobs")
	}
	table.Print()
}

func parseVerdict(typed string) (verdict houlev1.Verdict, err error) {
	if typed != "default" {
		err = enumFlag(&verdict).Set(typed)
	}
	return verdict, err
}

func permissionsCommand() *cobra.Command {
	given := &houlev1.Permissions{}
	command := &cobra.Command{
		Use: "permissions", Short: "Show what agents may do; flags set each rule to allow, ask, deny or default",
		Example: "  houle permissions --shell ask --tool ask_agent=deny\n  houle permissions --agent reviewer --write deny",
	}
	for name, rule := range map[string]*houlev1.Verdict{"read": &given.Read, "write": &given.Write, "delete": &given.Delete, "shell": &given.Shell} {
		command.Flags().Func(name, "the `verdict` on that", func(typed string) (err error) {
			*rule, err = parseVerdict(typed)
			return err
		})
	}
	tools := command.Flags().StringToString("tool", nil, "the verdict on one of Houle's tools, as `NAME=VERDICT`")
	return editsPermissions(command, func(p *houlev1.Permissions) error {
		if applyFlags(command, p, given); p.Tools == nil {
			p.Tools = map[string]houlev1.Verdict{}
		}
		for tool, typed := range *tools {
			verdict, err := parseVerdict(typed)
			if err != nil {
				return rpc.Invalid("--tool %s: %v", tool, err)
			} else if p.Tools[tool] = verdict; verdict == houlev1.Verdict_VERDICT_UNSPECIFIED {
				delete(p.Tools, tool)
			}
		}
		return nil
	})
}

type grant struct {
	flag, usage string
	list        *[]string
}

func grantsOf(p *houlev1.Permissions) []grant {
	return []grant{
		{"read", "a `path` to read", &p.ReadPaths}, {"write", "a `path` to read and write", &p.WritePaths}, {"socket", "the `path` of a Unix socket", &p.Sockets},
		{"env", "the `name` of a variable of your shell", &p.Variables}, {"deny", "a `path` to hide, whatever else is granted", &p.DeniedPaths},
	}
}

// grantCommand makes `houle grant`, or `houle revoke`, which takes back the same.
func grantCommand(verb string) *cobra.Command {
	given, granting := &houlev1.Permissions{}, verb == "grant"
	command := &cobra.Command{Use: verb, Short: "Take back what was granted", Example: "  houle " + verb + " --read ~/.ssh/known_hosts --env DATABASE_URL"}
	if granting {
		command.Short = "Let the project's jobs reach more paths, sockets and variables"
	}
	for _, grant := range grantsOf(given) {
		command.Flags().StringArrayVar(grant.list, grant.flag, nil, grant.usage)
	}
	command.Flags().BoolVar(&given.Unconfined, "unconfined", false, "everything: no confinement at all")
	return editsPermissions(command, func(p *houlev1.Permissions) (err error) {
		if given.Unconfined {
			p.Unconfined = granting
		}
		for i, grant := range grantsOf(p) {
			for _, item := range *grantsOf(given)[i].list {
				if grant.flag != "env" && err == nil {
					item, err = filepath.Abs(item)
				}
				if *grant.list = slices.DeleteFunc(*grant.list, func(held string) bool { return held == item }); granting {
					*grant.list = append(*grant.list, item)
				}
			}
		}
		return err
	})
}
