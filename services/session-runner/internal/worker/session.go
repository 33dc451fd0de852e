package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/session"
)

func (j *job) runSession(ctx context.Context) error {
	spec := j.Spec.GetSession()
	brief, err := j.setUpForAgent(ctx)
	if err != nil {
		return err
	}
	brief = spec.Brief + brief
	var cleanUp closers
	defer cleanUp.close()
	launch, continuation, err := j.launch(ctx, brief, &cleanUp)
	if err != nil {
		return err
	}
	if j.workspace != nil {
		if err := j.workspace.BeginSession(j.JobId, j.lease.Token); err != nil {
			return err
		}
		defer j.keepCheckpoints(ctx)()
	}
	run := &session.Session{
		Job: j, Adapter: adapters.Of(j.Profile.Adapter).Run, Launch: launch, Spec: spec, Orders: j.orders, Recorder: j.recorder, Continuation: continuation,
	}
	switch spec.Mode {
	case houlev1.SessionMode_SESSION_MODE_TERMINAL:
		run.Adapter = j.terminal
	case houlev1.SessionMode_SESSION_MODE_DELEGATED:
		j.takeFingerprint(ctx, launch)
	}
	if !spec.IsConversation() {
		run.First = j.opening(launch, brief)
	}
	last, err := run.Run(ctx)
	j.result.Answer, j.result.ExitCode = last.Answer, last.ExitCode
	if failure, ok := errors.AsType[*agent.Failure](err); ok && failure.Outcome == houlev1.JobOutcome_JOB_OUTCOME_FAILED {
		failure.Message += launch.Policy.Explain(failure.Message)
	}
	return err
}

// opening returns a session's first message: an agent that remembers its brief needs only what is new.
func (j *job) opening(launch *agent.Launch, brief string) *agent.Message {
	news := j.Spec.GetSession().ResumePrompt
	if news == "" {
		return &agent.Message{Text: brief, Instead: brief}
	} else if brief += "\n\n" + news; launch.Resume == "" {
		return &agent.Message{Text: brief}
	}
	if now := launch.Policy.Places.Work[0]; now != j.Continues.Dir {
		news += fmt.Sprintf("\n\nYour files have moved from %s to %s.", j.Continues.Dir, now)
	}
	return &agent.Message{Text: news, Instead: brief}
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
