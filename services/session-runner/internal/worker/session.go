package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters/command"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
	"github.com/houle-dev/houle/services/session-runner/internal/session"
)

func (j *job) runSession(ctx context.Context) error {
	spec := j.Spec.GetSession()
	brief, err := j.setUpForAgent(ctx)
	if err != nil {
		return err
	}
	brief = spec.Brief + brief
	briefFile := filepath.Join(j.scratch, "brief.md")
	if err := os.WriteFile(briefFile, []byte(brief), 0o600); err != nil {
		return err
	}
	permissions := policy.Merge(j.ProjectPermissions, j.AgentPermissions)
	if spec.ReadOnly {
		permissions.Write = policy.Deny
	}
	cell, err := j.confine(permissions, j.Profile.Confinement, j.places())
	if err != nil {
		return err
	}
	defer cell.close()
	if err := cell.enter(spec.Dir); err != nil {
		return err
	}
	cell.env = cell.env.With(environ.Variables{
		"HOULE_URL": j.URL, "HOULE_TOKEN": j.lease.Token, "HOULE_BRIEF": briefFile, "HOULE_TASK": j.Spec.TaskKey, "HOULE_ATTEMPT": fmt.Sprint(max(spec.Attempt, 1)),
	})
	cell.env = cell.env.With(j.trust())
	if err := j.workspace.BeginSession(j.JobId, j.lease.Token); err != nil {
		return err
	}
	defer j.keepCheckpoints(ctx)()
	if spec.ResumePrompt != "" {
		brief += "\n\n" + spec.ResumePrompt
	}
	j.result.Answer, err = (&session.Session{
		Adapter: command.Run, Spec: spec, First: &agent.Message{Text: brief}, Orders: j.orders, Recorder: j.recorder,
		Launch: &agent.Launch{Profile: j.Profile, Policy: cell.policy, Dir: cell.dir, Env: cell.env, Shell: j.shell, Run: cell.run},
	}).Run(ctx)
	if failure, ok := errors.AsType[*agent.Failure](err); ok && failure.Outcome == houlev1.JobOutcome_JOB_OUTCOME_FAILED {
		failure.Message += cell.policy.Explain(failure.Message)
	}
	return err
}

// setUpForAgent returns what to tell the agent if set-up failed: it may be there to mend that.
func (j *job) setUpForAgent(ctx context.Context) (string, error) {
	if len(j.Spec.Workspace.Setup) == 0 {
		return "", nil
	}
	cell, err := j.confineCommands()
	if err != nil {
		return "", err
	}
	defer cell.close()
	err = j.setUp(ctx, cell, defaultCheckTimeout)
	i := slices.IndexFunc(j.result.Checks, stopsTheRest)
	if i < 0 {
		return "", err
	}
	failed := j.result.Checks[i]
	return fmt.Sprintf("\n\n## Set-up failed\n\nIn your workspace, `%s` %s. Its output ended with:\n\n%s\n", failed.Check.Command, failed.Cause, failed.Output), err
}
