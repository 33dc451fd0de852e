package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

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

// planNamed returns the plan that an argument names, having imported it if it is a file.
func planNamed(ctx context.Context, c *client, typed, tag string) (id string, err error) {
	if info, err := os.Stat(typed); (err != nil || info.IsDir()) && typed != "-" && !strings.ContainsAny(typed, "./") {
		return typed, nil
	}
	plan, err := importPlan(ctx, c, typed, tag)
	return plan.GetId(), err
}

// importPlan stores a file and prints its warnings. The plan comes with its first page of tasks.
func importPlan(ctx context.Context, c *client, path, tag string) (*houlev1.Plan, error) {
	content, err := readInput(path, houlev1.MaxPlanFileBytes)
	if err != nil {
		return nil, err
	}
	request := &houlev1.ImportPlanRequest{ProjectId: c.project.Id, Content: content, Tag: tag, Source: sourceName(c.top(), path)}
	if request.Source != "" {
		request.FileName = path
	}
	return warned(c.planner.ImportPlan(ctx, request))
}

func warned(plan *houlev1.Plan, err error) (*houlev1.Plan, error) {
	warn(plan.GetWarnings())
	return plan, err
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

// editInEditor lets a person edit a plan as a file.
func editInEditor(ctx context.Context, c *client, planID string) (plan *houlev1.Plan, err error) {
	exported, err := c.planner.ExportPlan(ctx, &houlev1.ExportPlanRequest{ProjectId: c.project.Id, PlanId: planID})
	if err != nil {
		return nil, err
	}
	err = editText(ctx, "houle-plan-*.yaml", exported.Content, func(path string) error {
		content, err := readInput(path, houlev1.MaxPlanFileBytes)
		if err == nil {
			plan, err = warned(c.planner.ReplacePlan(ctx, &houlev1.ReplacePlanRequest{
				ProjectId: c.project.Id, PlanId: planID, Revision: exported.Revision, FileName: path, Content: content,
			}))
		}
		return err
	})
	return plan, err
}
