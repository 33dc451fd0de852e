package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// cell is where some of a job's processes run: a policy, made ready.
type cell struct {
	policy      policy.Policy
	rules       *sandbox.Rules
	env         environ.Variables
	dir         string
	supervisors *supervisor.Pool
}

// places returns what any process of a job in a workspace is given.
func (j *job) places() policy.Places {
	return policy.Places{
		Work: []string{j.workspace.Dir}, State: []string{j.workspace.Cache()}, Needed: []string{j.workspace.Store()}, Checkout: j.Spec.Workspace.Checkout,
	}
}

// confine makes a cell. The first of places.Work is its folder, and the first of places.State its caches.
func (j *job) confine(permissions *houlev1.Permissions, confinement houlev1.Confinement, places policy.Places) (c *cell, err error) {
	c = &cell{dir: places.Work[0], supervisors: j.supervisors}
	c.env = j.shell.ForJob(permissions.Variables).WithCaches(places.State[0], j.scratch).With(j.ports).With(environ.Variables{
		"PATH": j.bin() + ":" + cmp.Or(j.shell["PATH"], os.Getenv("PATH")), "PWD": c.dir, "GIT_TERMINAL_PROMPT": "0",
		"GIT_CEILING_DIRECTORIES": j.root, // a job that removes its .git must not find a repository further up
	})
	if j.workspace != nil && c.dir == j.workspace.Dir {
		c.env = c.env.WithPython(j.workspace.Dir, places.Checkout)
	}
	for _, name := range permissions.Variables {
		if environ.LooksSecret(name) {
			j.recorder.Hide(j.shell[name])
		}
	}

	places.State, places.Needed = slices.Concat(places.State, []string{j.scratch}), slices.Concat(places.Needed, []string{j.bin(), j.program})
	places.Private = j.Private
	places.Credentials = adapters.Logins(j.shell)
	ownHome, _ := os.UserHomeDir()
	for _, home := range slices.Compact([]string{j.shell["HOME"], ownHome}) {
		if filepath.IsAbs(home) {
			places.Credentials = append(places.Credentials, sandbox.Credentials(home)...)
		}
	}
	c.policy = policy.Compile(permissions, confinement, places, j.attended())
	if c.policy.Confinement != houlev1.Confinement_CONFINEMENT_UNSPECIFIED {
		return c, nil
	}
	if c.rules, err = sandbox.Compile(c.policy.Files); err != nil {
		return nil, fmt.Errorf("The job cannot be confined: %w. To run this project's jobs unconfined: houle grant --unconfined", err)
	}
	return c, nil
}

// enter moves the cell to one of its folders. Neither the path nor a link on it may lead outside.
func (c *cell) enter(dir string) error {
	if dir == "" {
		return nil
	}
	folder, err := os.OpenInRoot(c.dir, dir+"/.")
	if err != nil {
		return fmt.Errorf("The session cannot start in %s: %w. Name a folder of the repository.", dir, errors.Unwrap(err))
	}
	c.dir = filepath.Join(c.dir, dir)
	c.env["PWD"] = c.dir
	return folder.Close()
}

func (c *cell) run(ctx context.Context, command supervisor.Command) (supervisor.Exit, error) {
	if command.Env == nil {
		command.Env = c.env.List()
	}
	command.Dir, command.Rules = cmp.Or(command.Dir, c.dir), c.rules
	return c.supervisors.Run(ctx, command)
}

func (c *cell) close() { c.rules.Close() }
