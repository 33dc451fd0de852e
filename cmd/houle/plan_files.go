package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func planImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import FILE", Short: "Store a plan file, or update the plan that came from it", Args: cobra.ExactArgs(1),
		Long: "Store a plan file, or update the plan that came from it. FILE is Houle's YAML or JSON, Task Master's tasks.json,\n" +
			"Beads' issues.jsonl, Spec Kit's or Kiro's tasks.md, a Markdown checklist, or - for the standard input.",
	}
	tag := command.Flags().String("tag", "", "which of a Task Master file's lists to take")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		plan, err := importPlan(ctx, c, args[0], *tag)
		return showChange("Imported", plan, err)
	})
	return command
}

// importPlan stores a file and prints its warnings. The plan comes with its first page of tasks.
func importPlan(ctx context.Context, c *client, path, tag string) (*houlev1.Plan, error) {
	content, err := readPlanFile(path)
	if err != nil {
		return nil, err
	}
	request := &houlev1.ImportPlanRequest{ProjectId: c.project.Id, Content: content, Tag: tag, Source: sourceName(c.project.Path, path)}
	if request.Source != "" {
		request.FileName = path
	}
	return warned(c.planner.ImportPlan(ctx, request))
}

func warned(plan *houlev1.Plan, err error) (*houlev1.Plan, error) {
	for _, warning := range plan.GetWarnings() {
		tell("Note: %s", warning)
	}
	return plan, err
}

// readPlanFile reads a file, or the standard input for "-", up to the size that a plan may have.
func readPlanFile(path string) (content []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err == nil {
			defer file.Close()
		}
	}
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(file, houlev1.MaxPlanFileBytes+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, rpc.Invalid("Cannot read %s: %v.", path, failure.Err)
	}
	if len(content) > houlev1.MaxPlanFileBytes {
		return nil, rpc.Invalid("%s: A plan file takes at most %d MiB. Split this one.", path, houlev1.MaxPlanFileBytes>>20)
	}
	return content, err
}

// sourceName is the same for a file however it is reached: its path in the project, or else its absolute path.
// A pipe has none.
func sourceName(project, path string) string {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.Mode().IsRegular() {
		return ""
	}
	path, _ = filepath.Abs(path) // the file has been read, so both calls work
	path, _ = filepath.EvalSymlinks(path)
	if inside, err := filepath.Rel(project, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

func planExportCommand() *cobra.Command {
	request := &houlev1.ExportPlanRequest{}
	command := &cobra.Command{Use: "export PLAN", Short: "Print a plan as a file that imports unchanged, or its graph", Args: cobra.ExactArgs(1)}
	command.Flags().Var(enumFlag(&request.Format), "format", "yaml (the default), json or mermaid")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		request.ProjectId, request.PlanId = c.project.Id, args[0]
		file, err := c.planner.ExportPlan(ctx, request)
		if err != nil {
			return err
		}
		return show(file, func() { fmt.Print(file.Content) })
	})
	return command
}

// editInEditor lets a person edit a plan as a file. If the result is refused, the file is kept for them.
func editInEditor(ctx context.Context, c *client, planID string) (*houlev1.Plan, error) {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" && !screen.IsTerminal(os.Stdin) {
		return nil, rpc.Invalid("Say what to change with flags (see --help), or set EDITOR.")
	}
	exported, err := c.planner.ExportPlan(ctx, &houlev1.ExportPlanRequest{ProjectId: c.project.Id, PlanId: planID})
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "houle-plan-*.yaml")
	if err != nil {
		return nil, err
	}
	content := []byte(exported.Content)
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	for {
		// As git does, so that EDITOR may hold arguments.
		process := exec.Command("sh", "-c", cmp.Or(editor, "vi")+` "$@"`, "editor", file.Name())
		process.Stdin, process.Stdout, process.Stderr = os.Stdin, os.Stderr, os.Stderr
		if err := process.Run(); err != nil {
			return nil, fmt.Errorf("The editor failed (%w), so the plan is as it was. Your text is in %s.", err, file.Name())
		}
		before := content
		if content, err = readPlanFile(file.Name()); err != nil {
			return nil, err
		}
		plan, err := warned(c.planner.ReplacePlan(ctx, &houlev1.ReplacePlanRequest{
			ProjectId: c.project.Id, PlanId: planID, Revision: exported.Revision, FileName: file.Name(), Content: content,
		}))
		if err == nil {
			return plan, os.Remove(file.Name())
		}
		if status.Code(err) != codes.InvalidArgument || bytes.Equal(before, content) || !screen.IsTerminal(os.Stdin) {
			return nil, status.Errorf(status.Code(err), "%s Your text is in %s.", rpc.Message(err), file.Name())
		}
		tell("%s", rpc.Message(err))
		if _, err := prompt(ctx, "Press Enter to mend it. "); err != nil {
			return nil, rpc.Invalid("The plan is as it was. Your text is in %s.", file.Name())
		}
	}
}
