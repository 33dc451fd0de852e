package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/demo"
	"github.com/houle-dev/houle/cmd/houle/internal/runview"
	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Run a small plan on a new Go repository, with no account", Args: cobra.NoArgs,
		RunE: withServer(runDemo),
	}
}

func runDemo(ctx context.Context, c *client, _ []string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return rpc.Refused("The demo builds a Go program, and `go` is not on PATH: see https://go.dev/doc/install.")
	}
	made, err := demo.Create(ctx)
	if err != nil {
		return err
	}
	tell("This demo builds a small Go program in %s.\n"+
		"Its agent is a script that copies prepared files, one of them with a bug. All the rest is real:\n"+
		"the services, the confined workspaces, the checks, the retry and the branch.\n", made.Repository)
	if c.project, err = c.executor.RegisterProject(ctx, &houlev1.RegisterProjectRequest{Path: made.Repository}); err != nil {
		return err
	}
	plan, err := importPlan(ctx, c, made.Plan, "")
	if err != nil {
		return err
	}
	start := starter{request: &houlev1.StartRunRequest{Options: &houlev1.RunOptions{AgentChoice: &houlev1.RunOptions_AgentCommand{AgentCommand: made.Agent}}}}
	if err := start.run(ctx, c, plan.Id); err != nil || asJSON {
		return err
	}

	task, err := c.findTask(ctx, []string{demo.RetriedTask})
	if err != nil {
		return err
	}
	report, err := c.executor.GetTaskReport(ctx, task)
	if err != nil {
		return err
	}
	run, err := c.executor.GetRun(ctx, &houlev1.GetRunRequest{ProjectId: task.ProjectId, RunId: task.RunId})
	if err != nil {
		return err
	}
	log, err := made.Log(ctx, run.Branch)
	if err != nil {
		return err
	}
	fmt.Println("\n" + screen.Cyan.Of("$ cd %s && git log --oneline %s", made.Repository, run.Branch))
	say("%s", log)
	fmt.Println("\n" + screen.Cyan.Of("$ houle evidence %s", demo.RetriedTask))
	runview.Task(report)
	fmt.Println("\n"+screen.Bold.Of("Next, in a repository of your own,"), "write a plan like", made.Plan, "and type:")
	fmt.Println("\n  " + screen.Cyan.Of("%s run plan.yaml --agent claude", programName()))
	return nil
}

// programName is how to call this program from any folder.
func programName() string {
	own, err := os.Executable()
	if found, _ := exec.LookPath("houle"); err != nil || found == own {
		return "houle"
	}
	return own
}
