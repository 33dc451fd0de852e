package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Write the commands that Houle detects to houle.yaml, for you to edit", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, c *client, _ []string) error {
			detected, err := c.executor.ListGates(ctx, &houlev1.ListGatesRequest{ProjectId: c.project.Id})
			if err != nil {
				return err
			}
			top, err := repositoryTop()
			if err != nil {
				return err
			}
			file, err := os.OpenFile(filepath.Join(top, "houle.yaml"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return rpc.Refused("%s already has a houle.yaml. Edit it, or remove it to start again.", top)
			} else if err != nil {
				return err
			}
			_, err = file.WriteString(detected.Yaml)
			if err = errors.Join(err, file.Close()); err != nil {
				return err
			}
			return show(detected, func() { say("%s\nWrote that to %s. Edit it, then commit it.", detected.Yaml, file.Name()) })
		}),
	}
}
