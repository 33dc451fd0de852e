package driver

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/crashpoint"
	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/brief"
	"github.com/houle-dev/houle/services/executor/internal/runs"
	"github.com/houle-dev/houle/services/executor/internal/store"
)

// startSessions begins an attempt at each task. The attempt is stored before its job is asked for, so that no agent
// ever runs unrecorded.
func (d *driver) startSessions(ctx context.Context, view *runs.View, roster roster, tasks []*runs.Task) (*runs.View, error) {
	record := view.Record
	for _, task := range tasks {
		attempt, session, err := d.prepare(ctx, view, task, roster.byName[task.Agent])
		if err != nil {
			return nil, err
		}
		record, err = d.Store.Change(ctx, d.runID, func(change *store.Change) error {
			// A person may have paused the run, or skipped, requeued or messaged the task, since it was read.
			now := runs.NewView(change.Record, view.Plan).Task(task.Key)
			if change.State == runs.Executing && now.Status == runs.TaskPending && len(change.Messages[task.Key]) == len(view.Messages[task.Key]) {
				change.Begin(attempt, session)
			}
			return nil
		})
		if err == nil && record.Attempt(attempt.Id) != nil {
			crashpoint.Reach("dispatched")
			err = d.startJob(ctx, view, attempt, session)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(tasks) == 0 {
		return view, nil
	}
	return runs.NewView(record, view.Plan), nil
}

func (d *driver) prepare(ctx context.Context, view *runs.View, task *runs.Task, who assignment) (*houlev1.Attempt, *houlev1.SessionSpec, error) {
	last := task.Last()
	attempt := &houlev1.Attempt{
		Id: ids.New("attempt"), JobId: ids.New("job"), RunId: view.Id, TaskKey: task.Key, Number: last.GetNumber() + 1,
		State: runs.Working, Agent: who.agent, Base: view.Tip, Start: view.Tip, StartedAt: timestamppb.Now(),
	}
	if last.GetState() == runs.Landed { // the task was edited and reopened: it starts afresh
		last = nil
	}
	attempt.Steps = task.StepsFrom(last)
	if err := d.CarryOver(ctx, view.Record, last, attempt); err != nil {
		return nil, nil, err
	}

	writer := brief.Brief{View: view, Task: task, Attempt: attempt}
	session := view.NewSession(task, who.choice)
	session.Reminder = writer.Reminder()
	// After a failure, a fresh conversation does better than one that has already gone wrong.
	if last.GetJobId() != "" && last.State != runs.Rejected && !last.Forgiven && last.Agent.GetName() == who.agent.Name {
		session.ResumeJobId, session.ResumePrompt = last.JobId, writer.Resumption()
	}
	var err error
	session.Brief, err = writer.Text(func(tokens int32) (string, error) {
		recalled, err := d.Memory.ComposeContext(ctx, &houlev1.ComposeContextRequest{
			ProjectId: view.ProjectId, PlanId: view.PlanId, TaskKey: task.Key, Text: writer.Query(), Files: task.Files,
			Hub: d.Hubs.Of(view.ProjectId).Address, Commit: view.Tip, Tokens: tokens, Persona: who.agent.Persona, Skills: who.agent.Skills,
		})
		attempt.NoteIds = recalled.GetNoteIds()
		return recalled.GetText(), err
	})
	return attempt, session, err
}

// CarryOver starts an attempt from the previous one's work, merged with the tip.
func (p Parts) CarryOver(ctx context.Context, record *runs.Record, last, attempt *houlev1.Attempt) error {
	if last == nil || last.Work == last.Base || last.State == runs.Landed {
		return nil
	}
	if last.Base == record.Tip {
		if attempt.Start = last.Work; last.Work == last.Start {
			attempt.Conflicts = last.Conflicts
		}
		return nil
	}
	project := p.Hubs.Of(record.ProjectId)
	tree, conflicts, err := project.Merge(ctx, record.Tip, last.Base, last.Work)
	if err != nil {
		return err
	}
	attempt.Conflicts = runs.FewFiles(conflicts)
	attempt.Start, err = project.KeepCommit(ctx, "starts/"+attempt.Id, tree, "Merge the earlier attempt into what has landed", record.Tip, last.Work)
	return err
}

// startJob asks for an attempt's job. Asking twice is harmless. A job that is refused fails the attempt.
func (d *driver) startJob(ctx context.Context, view *runs.View, attempt *houlev1.Attempt, session *houlev1.SessionSpec) error {
	spec, err := d.Jobs.Spec(view, attempt.Start)
	if err != nil {
		return err
	}
	spec.TaskKey, spec.Work = attempt.TaskKey, &houlev1.JobSpec_Session{Session: session}
	if _, err = d.Jobs.StartJob(ctx, &houlev1.StartJobRequest{JobId: attempt.JobId, Spec: spec}); isRefusal(err) {
		refusal := &houlev1.JobResult{Outcome: houlev1.JobOutcome_JOB_OUTCOME_FAILED, Error: rpc.Message(err)}
		return d.change(ctx, func(change *store.Change) { endSession(change, view, attempt.Id, refusal) })
	}
	return err
}
