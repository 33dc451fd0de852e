package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{Use: "doctor", Short: "Say which agents work, who pays, and what confines them", Args: cobra.NoArgs, RunE: withServer(func(ctx context.Context, c *client, _ []string) error {
		project, _ := c.findProject(ctx) // it works outside a repository too
		diagnosis, err := c.agents.Diagnose(ctx, &houlev1.DiagnoseRequest{ProjectId: project.GetId(), Environment: shellEnvironment()})
		if err != nil {
			return err
		}
		err = show(diagnosis, func() {
			var table screen.Table
			for _, checkup := range diagnosis.Checkups {
				if table.Add(houlev1.Word(checkup.Health), checkup.Name, checkup.Detail); checkup.Remedy != "" {
					table.Add("", "", checkup.Remedy)
				}
			}
			if table.Print(); diagnosis.DefaultAgent != "" {
				say("\n%s is the only agent, so it is used when none is named.", diagnosis.DefaultAgent)
			}
		})
		if slices.ContainsFunc(diagnosis.Checkups, func(c *houlev1.Checkup) bool { return c.Health == houlev1.Health_HEALTH_BROKEN }) {
			return cmp.Or(err, error(exitFailed))
		}
		return err
	})}
}
