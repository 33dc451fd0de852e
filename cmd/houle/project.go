package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func projectCommand() *cobra.Command {
	return group("project", "Register and list repositories",
		&cobra.Command{
			Use: "add", Short: "Register the current repository, and take in its new commits", Args: cobra.NoArgs,
			RunE: withServer(addProject),
		},
		&cobra.Command{Use: "list", Short: "List the registered repositories", Args: cobra.NoArgs, RunE: withServer(listProjects)},
	)
}

func addProject(ctx context.Context, c *client, _ []string) error {
	top, err := repositoryTop()
	if err != nil {
		return err
	}
	project, err := c.executor.RegisterProject(ctx, &houlev1.RegisterProjectRequest{Path: top})
	if err != nil {
		return err
	}
	return show(project, func() { say("%s is project %s.", project.Path, project.Id) })
}

func listProjects(ctx context.Context, c *client, _ []string) error {
	all := &houlev1.ListProjectsResponse{}
	for first := true; first || all.NextPageToken != ""; first = false {
		page, err := c.planner.ListProjects(ctx, &houlev1.ListProjectsRequest{PageToken: all.NextPageToken})
		if err != nil {
			return err
		}
		all.Projects, all.NextPageToken = append(all.Projects, page.Projects...), page.NextPageToken
	}
	return show(all, func() {
		var table screen.Table
		for _, project := range all.Projects {
			table.Add(screen.Dim.Of("%s", project.Id), screen.Plain.Of("%s", project.Path))
		}
		table.Print()
	})
}
