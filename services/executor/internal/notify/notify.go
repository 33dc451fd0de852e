// Package notify calls a project's command or webhook when a run ends or needs a person.
package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// Kinds are the events that Notifier.Handle wants.
var Kinds = []string{"run_moved", "run_ended", "question_asked"}

const (
	commandTimeout = 20 * time.Second
	webhookTimeout = 8 * time.Second
	webhookTries   = 3
)

// Notifier tells people about runs.
type Notifier struct {
	Store   *store.Store
	Planner houlev1.PlannerServiceClient
}

// Handle sends the notice that an event calls for. One that cannot be delivered becomes a warning on the run.
func (n Notifier) Handle(ctx context.Context, event *houlev1.Event) error {
	notice := noticeOf(event)
	if notice == nil {
		return nil
	}
	project, err := n.Planner.GetProject(ctx, &houlev1.GetProjectRequest{ProjectId: event.ProjectId})
	settings := project.GetSettings().GetNotify()
	if settings.GetCommand() == "" && settings.GetWebhook() == "" {
		return err
	}
	record, err := n.Store.Load(ctx, notice.RunId)
	if err != nil {
		return err
	}
	notice.ProjectId, notice.Title, notice.Branch = project.Id, record.Title, record.Branch
	cause, _, _ := strings.Cut(notice.Reason, "\n")
	notice.Text = text.Line(fmt.Sprintf("%s: \"%s\" is %s, on %s. %s", project.Name, notice.Title, houlev1.Word(notice.State), notice.Branch, text.Head(cause, 300)))
	body, err := rpc.JSON.Marshal(notice)
	if err != nil {
		return err
	}
	failure := errors.Join(runCommand(ctx, settings.Command, notice, body), post(ctx, settings.Webhook, body))
	if failure == nil || ctx.Err() != nil {
		return failure
	}
	_, err = n.Store.Change(ctx, notice.RunId, func(change *store.Change) error {
		change.Warn("A notification failed: " + text.Line(failure.Error()))
		return nil
	})
	return err
}

func noticeOf(event *houlev1.Event) *houlev1.Notice {
	if ended := event.GetRunEnded(); ended != nil {
		return &houlev1.Notice{RunId: ended.RunId, State: ended.State, Reason: ended.Reason}
	}
	if question := event.GetQuestionAsked(); question.GetRunId() != "" {
		return &houlev1.Notice{RunId: question.RunId, State: runs.Executing, Reason: fmt.Sprintf("Task %s needs you (`houle questions`): %s", question.TaskKey, question.Title)}
	}
	move := event.GetRunMoved().GetTransition()
	if move.GetTo() != runs.Paused || move.Trigger == houlev1.Trigger_TRIGGER_PAUSE || move.Trigger == houlev1.Trigger_TRIGGER_PAUSE_NOW {
		return nil
	}
	return &houlev1.Notice{RunId: event.GetRunMoved().RunId, State: move.To, Reason: move.Reason}
}

// runCommand runs the user's own command, not the project's, so it is not confined. The notice reaches it only as data.
func runCommand(ctx context.Context, command string, notice *houlev1.Notice, body []byte) error {
	if command == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Stdin, cmd.WaitDelay, cmd.SysProcAttr = bytes.NewReader(body), time.Second, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = append(runs.Filter(os.Environ(), func(variable string) bool {
		return !strings.HasPrefix(variable, "HOULE_") || strings.HasPrefix(variable, "HOULE_HOME=")
	}),
		"HOULE_RUN="+notice.RunId, "HOULE_STATE="+houlev1.Word(notice.State), "HOULE_BRANCH="+notice.Branch, "HOULE_NOTICE="+notice.Text)
	if output, err := cmd.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("the command ended with %w: %s", err, text.Tail(string(output), 300))
	}
	return nil
}

func post(ctx context.Context, address string, body []byte) (err error) {
	for try := 0; address != "" && try < webhookTries; try++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(try) * time.Second):
		}
		if err = postOnce(ctx, address, body); err == nil {
			break
		}
	}
	return err
}

func postOnce(ctx context.Context, address string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, webhookTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	var response *http.Response
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
		response, err = http.DefaultClient.Do(request)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok { // its message holds the address, which is often a secret
		return fmt.Errorf("the webhook: %w", failure.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
