package main

import (
	"context"
	"io/fs"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/backup"
	"github.com/houle-dev/houle/cmd/houle/internal/local"
	"github.com/houle-dev/houle/gateway"
	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor"
	"github.com/houle-dev/houle/services/memory"
	"github.com/houle-dev/houle/services/planner"
	"github.com/houle-dev/houle/services/scheduler"
	sessionrunner "github.com/houle-dev/houle/services/session-runner"
)

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Write the database, the hubs and the attachments to one file, while Houle runs or not", Args: cobra.ExactArgs(1),
		RunE: atHome(func(command *cobra.Command, home local.Home, args []string) error {
			return withInstance(command.Context(), home, true, func(instance backup.Instance) error {
				written, err := instance.Write(command.Context(), args[0])
				if err != nil {
					return err
				}
				return show(written, func() {
					say("%s holds %s. It includes the key to your stored secrets, so keep it private.", written.File, contentsOf(written))
				})
			})
		}),
	}
}

func restoreCommand() *cobra.Command {
	command := &cobra.Command{Use: "restore FILE", Short: "Fill a stopped instance from a backup", Args: cobra.ExactArgs(1)}
	replace := command.Flags().Bool("replace", false, "erase the projects that this instance has")
	command.RunE = atHome(func(command *cobra.Command, home local.Home, args []string) error {
		return withInstance(command.Context(), home, false, func(instance backup.Instance) error {
			read, err := instance.Restore(command.Context(), args[0], *replace)
			if err != nil {
				return err
			}
			if err := os.RemoveAll(home.Private("nats")); err != nil { // its events are of the data that has gone
				return err
			}
			return show(read, func() { say("Restored %s. Runs that were live carry on when Houle next starts.", contentsOf(read)) })
		})
	})
	return command
}

func contentsOf(b *houlev1.Backup) string {
	return text.Count(b.Rows, "row") + " and " + text.Count(b.Files, "file")
}

// withInstance finds the home's database: the one that is configured, the running server's if mayRun, or else the
// private one, which it starts alone so that no run or schedule wakes.
func withInstance(ctx context.Context, home local.Home, mayRun bool, act func(backup.Instance) error) error {
	tellIfLoggedIn(home)
	instance := backup.Instance{
		DatabaseURL: os.Getenv("HOULE_DATABASE_URL"), Root: home.Private(), Folders: []string{"executor", "session-runner"},
		Schemas: map[string]fs.FS{
			"gateway": gateway.Migrations, "planner": planner.Migrations, "executor": executor.Migrations,
			"memory": memory.Migrations, "session_runner": sessionrunner.Migrations, "scheduler": scheduler.Migrations,
		},
	}
	if instance.DatabaseURL != "" {
		return act(instance)
	}
	if mayRun && home.Status().Running {
		var err error
		if instance.DatabaseURL, err = postgres.RunningURL(home.Private("postgres"), "postgres"); err != nil {
			return err
		}
		return act(instance)
	}
	claim, err := home.Claim(ctx)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(claim)
	database, err := postgres.Start(ctx, home.Private("postgres"))
	if err != nil {
		return err
	}
	defer database.Stop()
	instance.DatabaseURL = database.URL("postgres")
	return act(instance)
}
