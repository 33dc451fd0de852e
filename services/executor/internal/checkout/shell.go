package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
)

// Shell runs programs in the user's repository as they would themselves, with their own configuration, keys and
// logins. It is for what only they can do: signing and pushing.
type Shell struct {
	Dir string
	// Variables are laid over the server's own.
	Variables map[string]string
	// Patience is the most that one program may take: a minute if it is zero.
	Patience time.Duration
}

// Lasting returns those of a shell's variables that lead to its programs, keys and logins, and hold no secret.
func Lasting(variables map[string]string) map[string]string {
	names := strings.Fields("PATH SSH_AUTH_SOCK GIT_SSH_COMMAND GNUPGHOME DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS GH_HOST GH_CONFIG_DIR")
	kept := maps.Clone(variables)
	maps.DeleteFunc(kept, func(name, _ string) bool { return !slices.Contains(names, name) })
	return kept
}

// Git runs git.
func (s Shell) Git(ctx context.Context, args ...string) (string, error) {
	return s.Run(ctx, "", "git", args...)
}

// Run returns a program's output. It has no terminal to prompt on, and is ended if it waits for one elsewhere.
func (s Shell) Run(ctx context.Context, input, program string, args ...string) (string, error) {
	patience := cmp.Or(s.Patience, time.Minute)
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stderr strings.Builder
	// env looks the program up on the PATH that it is given.
	cmd := exec.CommandContext(limited, "/usr/bin/env", append([]string{program}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = s.Dir, s.environment(), strings.NewReader(input), &stderr
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.Output()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // an agent that it started holds its output open
		return strings.TrimSpace(string(output)), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", fmt.Errorf("%s gave no answer in %s: it is probably waiting for a passphrase or a password", program, patience)
	case cmd.ProcessState.ExitCode() == 127:
		return "", fmt.Errorf("%s is not on PATH", program)
	}
	return "", errors.New(text.Tail(text.Valid(cmp.Or(strings.TrimSpace(stderr.String()), program+": "+err.Error())), 2000))
}

func (s Shell) environment() []string {
	env := os.Environ()
	for name, value := range s.Variables {
		env = append(env, name+"="+value)
	}
	env = slices.DeleteFunc(env, func(variable string) bool { // a git hook may have started Houle
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	return append(env, "PATH="+strings.TrimPrefix(s.Variables["PATH"]+":"+os.Getenv("PATH"), ":"), "GIT_TERMINAL_PROMPT=0", "GH_PROMPT_DISABLED=1")
}

// Signs says whether the repository asks for signed commits.
func (s Shell) Signs(ctx context.Context) bool {
	setting, _ := s.Git(ctx, "config", "--type=bool", "commit.gpgSign")
	return setting == "true"
}

// Sign makes a signed commit of a hub's tree, in that hub, as the user.
func (s Shell) Sign(ctx context.Context, hub, treeish, message string, parents ...string) (string, error) {
	args := []string{"-c", "core.fsync=committed", "commit-tree", "--gpg-sign", treeish + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	variables := map[string]string{"GIT_OBJECT_DIRECTORY": filepath.Join(hub, "objects")}
	maps.Copy(variables, s.Variables)
	s.Variables = variables
	commit, err := s.Run(ctx, message, "git", args...)
	if err != nil && ctx.Err() == nil {
		return "", rpc.Refused("The repository asks for signed commits (commit.gpgSign), and signing failed: %v\nUnlock the key in gpg-agent or ssh-agent, for as long as the run will take.", err)
	}
	return commit, err
}
