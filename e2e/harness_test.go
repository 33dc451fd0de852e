// Package e2e drives the built binary as a user does.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/testbed"
)

var (
	// binary is the program under test.
	binary string
	// toolPath is the PATH that it gets: ordinary tools, and no coding agent that this machine may have.
	toolPath string
	// postgresPrograms is found here, since a test's own PATH and HOME would not lead to it.
	postgresPrograms string
	// database is the folder of a new instance's Postgres.
	database string
)

// preparedVariable names the folder that an outer run of the tests has prepared, for one that it started.
const preparedVariable = "HOULE_E2E_PREPARED"

func TestMain(m *testing.M) {
	beNATSIfAsked()
	beModelServerIfAsked()
	dir, err := os.MkdirTemp("", "houle-e2e-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = prepare(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	testbed.Main(m)
}

func prepare(dir string) (err error) {
	if postgresPrograms, err = postgres.FindPrograms(0); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o755); err != nil { // one test runs the tools as another user
		return err
	}
	binary, toolPath = filepath.Join(dir, "houle"), filepath.Join(dir, "tools")
	if outer := os.Getenv(preparedVariable); outer != "" {
		binary, toolPath, database = filepath.Join(outer, "houle"), filepath.Join(outer, "tools"), filepath.Join(outer, "template", "private", "postgres")
		return nil
	}
	build := exec.Command("go", "build", "-tags=crashpoints", "-ldflags=-s -w", fmt.Sprint("-race=", raceDetector()), "-o", binary, "../cmd/houle")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build houle: %w\n%s", err, output)
	}
	if err := os.Mkdir(toolPath, 0o755); err != nil {
		return err
	}
	for tool := range strings.FieldsSeq(`sh bash env git git-lfs gpg ssh-keygen go gofmt make node npm cat chmod cp cut date dd diff dirname find
		flock grep head ip id kill ln ls mkdir mv printf readlink rm sed seq setsid sleep sort tail tee test touch tr true false uname wc yes`) {
		if path, err := exec.LookPath(tool); err == nil {
			if err := os.Symlink(path, filepath.Join(toolPath, tool)); err != nil {
				return err
			}
		}
	}
	return prepareDatabase(filepath.Join(dir, "template"))
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// prepareDatabase starts Houle once from nothing. Each test then copies that database, which is quicker than its own.
func prepareDatabase(state string) error {
	for _, verb := range []string{"up", "down"} {
		cmd := exec.Command(binary, verb)
		cmd.Env = environment(state, state)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("houle %s: %w\n%s", verb, err, output)
		}
	}
	database = filepath.Join(state, "private", "postgres")
	// Half the files are Postgres's two template databases, which Houle never opens.
	data := filepath.Join(database, "data")
	return errors.Join(os.RemoveAll(data+"/base/1"), os.RemoveAll(data+"/base/4"),
		os.WriteFile(data+"/postgresql.auto.conf", []byte(strings.Join(testbed.PostgresSettings(), "\n")), 0o600))
}

func environment(home, state string) []string {
	return []string{"PATH=" + toolPath, "HOME=" + home, "HOULE_HOME=" + state, "HOULE_EMBEDDINGS=off", "LANG=C.UTF-8",
		"HOULE_POSTGRES_BIN=" + postgresPrograms, "GORACE=atexit_sleep_ms=0"}
}

// user is someone with an empty home, one repository and their own instance of Houle.
type user struct {
	t    testing.TB
	repo testbed.Repo
	// home is their HOME, and state their HOULE_HOME.
	home, state string
	env         []string
	// launcher is the command, if any, that theirs are run through.
	launcher []string
}

// newUser returns a user whose repository has one commit of files. Their server stops when the test ends.
func newUser(t testing.TB, files testbed.Files) *user {
	t.Helper()
	u := &user{t: t, repo: testbed.NewRepo(t, files), home: t.TempDir(), state: t.TempDir()}
	u.env = environment(u.home, u.state)
	testbed.Must(t, os.Mkdir(filepath.Join(u.state, "private"), 0o711))
	testbed.Must(t, exec.Command("cp", "-a", "--sparse=always", database, filepath.Join(u.state, "private")).Run())
	t.Cleanup(func() {
		u.try("down")
		if log, _ := os.ReadFile(filepath.Join(u.state, "private", "server.log")); t.Failed() || bytes.Contains(log, []byte("DATA RACE")) {
			t.Fail()
			t.Logf("server log:\n%s", log)
		}
		// Go makes its module cache read-only.
		_ = filepath.WalkDir(u.state, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
	})
	return u
}

// outcome is how a command ended.
type outcome struct {
	code           int
	stdout, stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("exit %d\nstdout:\n%s\nstderr:\n%s", o.code, o.stdout, o.stderr)
}

// command prepares `houle args...` in the user's repository.
func (u *user) command(ctx context.Context, args ...string) *exec.Cmd {
	args = slices.Concat(u.launcher, []string{binary}, args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.repo.Dir, u.env, 5*time.Second
	return cmd
}

// try runs a command, however it ends.
func (u *user) try(args ...string) outcome {
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := u.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return outcome{-1, "", err.Error()}
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// exits runs a command that must end with that code.
func (u *user) exits(code int, args ...string) outcome {
	u.t.Helper()
	result := u.try(args...)
	if result.code != code {
		u.t.Fatalf("houle %s: want exit %d, got %s", strings.Join(args, " "), code, result)
	}
	return result
}

// houle runs a command that must succeed, and returns its stdout.
func (u *user) houle(args ...string) string {
	u.t.Helper()
	return u.exits(0, args...).stdout
}

// ask runs a command with --json, which must succeed, and returns its message.
func ask[M any, P interface {
	*M
	proto.Message
}](u *user, args ...string) P {
	u.t.Helper()
	return decode[M, P](u.t, u.houle(append([]string{"--json"}, args...)...))
}

func decode[M any, P interface {
	*M
	proto.Message
}](t testing.TB, encoded string) P {
	t.Helper()
	message := P(new(M))
	if err := protojson.Unmarshal([]byte(encoded), message); err != nil {
		t.Fatalf("%v in:\n%s", err, encoded)
	}
	return message
}

// file writes a file outside the repository, and returns its path.
func (u *user) file(name, content string) string {
	u.t.Helper()
	path := filepath.Join(u.home, name)
	testbed.Must(u.t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

// mentions fails the test unless got holds each of the phrases.
func mentions(t testing.TB, got string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, got)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
