// Package git is the one entrance to the git program. It ignores the user's and the system's configuration,
// never prompts, and runs no hook. A value from a user or an agent goes after "--" or "--end-of-options".
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/houle-dev/houle/internal/text"
)

var pinned = [][2]string{
	{"core.hooksPath", os.DevNull},
	{"core.fsmonitor", "false"}, // even `git status` would run it
	{"core.quotePath", "false"},
	{"core.fsync", "committed,reference"}, // by default loose objects and refs are not synced
	{"core.fsyncMethod", "batch"},
	{"core.filesRefLockTimeout", "5000"},
	{"checkout.workers", "0"}, // one for each core
	{"gc.auto", "0"},
	{"maintenance.auto", "false"},
	{"fetch.writeCommitGraph", "false"},
	{"commit.gpgSign", "false"},
	{"protocol.file.allow", "always"},
	{"protocol.version", "2"},           // only with this can any commit be fetched by its hash
	{"fetch.showForcedUpdates", "true"}, // without this, a fetch takes every update for a fast-forward, and overwrites
	{"safe.bareRepository", "all"},
}

var ownIdentity = [][2]string{{"user.name", "Houle"}, {"user.email", "houle@localhost"}}

// AutosaveSubject is what Houle calls its commit of whatever was left uncommitted.
const AutosaveSubject = "Save uncommitted work"

// As returns the variables that make someone the author and the committer.
func As(name, email string) []string {
	return []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + email}
}

// Env returns the variables that make git behave as this package promises.
func Env() []string {
	return append(envWith(slices.Concat(pinned, ownIdentity)), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
}

// userEnv lets git find the user's configuration, beneath what is pinned.
func userEnv() []string {
	env := envWith(pinned)
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func envWith(settings [][2]string) []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"),
		"LC_ALL=C", // callers read git's messages
		"GIT_TERMINAL_PROMPT=0",
		"GIT_OPTIONAL_LOCKS=0", // or `git status` rewrites the index
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_LITERAL_PATHSPECS=1",
		fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)),
	}
	for i, setting := range settings {
		env = append(env, fmt.Sprint("GIT_CONFIG_KEY_", i, "=", setting[0]), fmt.Sprint("GIT_CONFIG_VALUE_", i, "=", setting[1]))
	}
	return env
}

// Repo is a repository, bare or not.
type Repo struct {
	Dir string
	// Env adds to, or overrides, the package's variables.
	Env []string
	// Users says that it is the user's own checkout, where their identity, ignore rules and trusted folders apply.
	Users bool
}

// Error is a git command that failed.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s exited with %d", e.Command, e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// ExitedWith says whether err is git exiting with that code, which is how many commands answer "no".
func ExitedWith(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// Run returns a command's output without its last line feed, even if it fails.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, nil, args...)
}

// Feed is Run with a standard input.
func (r Repo) Feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stdout strings.Builder
	err := r.Stream(ctx, stdin, &stdout, args...)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// Stream runs a command whose output may be large.
func (r Repo) Stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", r.Dir}, args...)...)
	if cmd.Env = Env(); r.Users {
		cmd.Env = userEnv()
	}
	cmd.Env = append(cmd.Env, r.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	// TERM, unlike KILL, lets git remove its lock files.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{args[0], exit.ExitCode(), text.Tail(text.Valid(strings.TrimSpace(stderr.String())), 2000)}
	}
	return err
}

// Fields splits the output of a command that was given -z.
func Fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
