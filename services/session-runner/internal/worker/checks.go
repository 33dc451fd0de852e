package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/awake"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
	"github.com/houle-dev/houle/services/session-runner/internal/transcript"
)

const defaultCheckTimeout = 30 * time.Minute

func (j *job) runChecks(ctx context.Context) error {
	spec := j.Spec.GetChecks()
	cell, err := j.confineCommands()
	if err != nil {
		return err
	}
	defer cell.close()
	timeout := cmp.Or(spec.Timeout.AsDuration(), defaultCheckTimeout)
	if err := j.setUp(ctx, cell, timeout); err != nil {
		return err
	}
	for _, check := range spec.Checks {
		if slices.ContainsFunc(j.result.Checks, stopsTheRest) {
			break
		}
		result, err := j.runCheck(ctx, cell, check, timeout)
		if err != nil {
			return err
		}
		j.result.Checks = append(j.result.Checks, result)
	}
	return nil
}

func stopsTheRest(result *houlev1.CheckResult) bool { return !result.Passed && !result.Check.MayFail }

// confineCommands makes the cell of set-up and checks. The project's grants apply to them, its rules for agents do not.
func (j *job) confineCommands() (*cell, error) {
	permissions := policy.Merge(j.ProjectPermissions, nil)
	permissions.Write, permissions.Delete = policy.Unset, policy.Unset
	return j.confine(permissions, houlev1.Confinement_CONFINEMENT_UNSPECIFIED, j.places())
}

func (j *job) setUp(ctx context.Context, cell *cell, timeout time.Duration) (err error) {
	j.result.Checks, err = j.workspace.SetUp(ctx, j.Spec.Workspace, func(command *houlev1.Check) (*houlev1.CheckResult, error) {
		return j.runCheck(ctx, cell, command, timeout)
	})
	return err
}

// runCheck returns an error only if the job itself must end. A check that cannot run has failed.
func (j *job) runCheck(ctx context.Context, cell *cell, check *houlev1.Check, timeout time.Duration) (*houlev1.CheckResult, error) {
	j.recorder.Add(houlev1.EntryKind_ENTRY_KIND_NOTICE, "$ "+check.Command)
	timedOut := errors.New("timed out after " + awake.Words(timeout))
	limited, cancel := awake.WithTimeout(ctx, timeout, timedOut)
	defer cancel()
	dir, output, started := filepath.Join(cell.dir, check.Dir), j.recorder.Output(), time.Now()
	var opening transcript.Opening
	printed := io.MultiWriter(output, &opening)
	exit, err := cell.run(limited, supervisor.Command{
		Args: supervisor.Shell(check.Command), Dir: dir, Env: cell.env.With(environ.Variables{"PWD": dir}).List(), Stdout: printed, Stderr: printed,
	})
	result := &houlev1.CheckResult{Check: check, ExitCode: -1, Output: output.Close(), Duration: durationpb.New(time.Since(started))}

	switch _, missing := os.Stat(dir); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, supervisor.ErrKilled):
		return nil, err
	case err != nil && missing != nil:
		result.Cause = "could not run: there is no folder " + check.Dir
	case err != nil:
		result.Cause = text.Valid(err.Error())
	case exit.Success():
		result.Passed, result.ExitCode = true, 0
		return result, nil
	default:
		result.ExitCode, result.Cause = int32(exit.ExitStatus()), exit.String()
	}
	if j.ranOutOfSpace(result.Output) {
		return nil, diskFull(j.root, result.Output)
	}
	excerpt := transcript.Excerpt(j.recorder.Clean(opening.String()), result.Output)
	// An agent mends this in another folder, and may not read this one.
	relative := strings.NewReplacer("file://"+cell.dir+"/", "", cell.dir+"/", "").Replace(excerpt)
	result.Output = text.Ends(relative+cell.policy.Explain(excerpt), transcript.TailBytes)
	return result, nil
}
