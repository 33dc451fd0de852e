package workspace

import (
	"cmp"
	"context"
	"io"
	"os/exec"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// gitCall is a command of Houle's own git, which runs supervised and confined like the job itself.
type gitCall struct {
	// dir is the working tree, if it is a submodule's.
	dir    string
	env    []string
	stdin  io.Reader
	stdout io.Writer
}

// git returns a command's output, without its last line feed.
func (w *Workspace) git(ctx context.Context, call gitCall, args ...string) (string, error) {
	program, err := exec.LookPath("git")
	if err == nil && w.rules == nil {
		w.rules, err = w.pool.confine(w.home)
	}
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	if call.stdout == nil {
		call.stdout = &stdout
	}
	env := append(call.env[:len(call.env):len(call.env)], "GIT_DIR="+w.gitDir(), "GIT_WORK_TREE="+cmp.Or(call.dir, w.Dir)) // the first of a name counts
	exit, err := w.pool.supervisors.Run(ctx, supervisor.Command{
		Args: append([]string{program}, args...), Env: append(env, git.Env()...), Dir: cmp.Or(call.dir, w.Dir), Rules: w.rules,
		Stdin: call.stdin, Stdout: call.stdout, Stderr: &stderr,
	})
	// Git only warns about a folder that it cannot read or a name that it will not store, and either would be lost.
	if complaint := stderr.String(); err == nil && (!exit.Success() || strings.Contains(complaint, "could not open directory") || strings.Contains(complaint, "Ignoring path")) {
		err = &git.Error{Command: args[0], ExitCode: exit.ExitStatus(), Stderr: text.Tail(text.Valid(strings.TrimSpace(complaint)), 2000)}
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// confine returns the rules for Houle's own git in a workspace.
func (p *pool) confine(workspace string) (*sandbox.Rules, error) {
	if _, err := sandbox.Describe(); err != nil {
		return nil, nil // a job comes this far on such a machine only if a person chose to run it unconfined
	}
	return sandbox.Compile(sandbox.Policy{Hidden: p.hidden, Read: []string{p.store()}, Write: []string{workspace}})
}
