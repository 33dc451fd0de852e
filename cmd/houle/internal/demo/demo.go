// Package demo makes the repository, the plan and the scripted agent of `houle demo`.
package demo

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/houle-dev/houle/internal/git"
)

// RetriedTask is the task whose first attempt has a bug.
const RetriedTask = "syllables"

//go:embed demo.txtar
var archive []byte

// Demo is a new temporary folder's content.
type Demo struct {
	Repository, Plan string
	// Agent is a shell command.
	Agent string
}

// Create writes the files, and commits the repository's.
func Create(ctx context.Context) (Demo, error) {
	dir, err := os.MkdirTemp("", "houle-demo-")
	if err != nil {
		return Demo{}, err
	}
	files, err := txtar.FS(txtar.Parse(archive))
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	demo := Demo{
		Repository: filepath.Join(dir, "prose"), Plan: filepath.Join(dir, "prose", "plan.yaml"),
		Agent: "sh '" + strings.ReplaceAll(filepath.Join(dir, "agent", "agent.sh"), "'", `'\''`) + "'",
	}
	for _, command := range [][]string{{"init", "--initial-branch=main"}, {"add", "--all"}, {"commit", "--message=Start prose"}} {
		if err == nil {
			_, err = git.Repo{Dir: demo.Repository}.Run(ctx, command...)
		}
	}
	return demo, err
}

// Log returns a branch's commits, a line each.
func (d Demo) Log(ctx context.Context, branch string) (string, error) {
	return git.Repo{Dir: d.Repository}.Run(ctx, "log", "--oneline", "refs/heads/"+branch)
}
