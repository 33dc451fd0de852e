// Package recap sums up what a plan's runs have put on its branch, for a person who must decide whether to merge it.
package recap

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/hub"
	"github.com/houle-dev/houle/services/executor/internal/runs"
)

const maxFiles = 50

// Sources are what a review is made from.
type Sources struct {
	Hub    hub.Hub
	Memory houlev1.MemoryServiceClient
	// History is the plan's runs, oldest first. The last is the one under review, and Run is its report.
	History []*runs.Record
	Run     *houlev1.Run
	Goal    string
}

// Review returns the review.
func (s Sources) Review(ctx context.Context) (*houlev1.Review, error) {
	review := &houlev1.Review{Run: proto.CloneOf(s.Run), Goal: s.Goal, Tasks: s.tasks(), MergeCommand: "git merge " + s.Run.Branch}
	review.Run.Tasks = nil
	var attempts []*houlev1.Attempt
	var worked time.Duration
	for _, record := range s.History {
		attempts, worked = append(attempts, record.Attempts...), worked+record.TimeAtWork(time.Now())
	}
	review.Usage, review.Duration = runs.Total(attempts), durationpb.New(worked)
	if err := s.countChanges(ctx, review.Tasks); err != nil {
		return nil, err
	}
	if err := s.compareWithTarget(ctx, review); err != nil {
		return nil, err
	}
	decisions, err := s.Memory.ListNotes(ctx, &houlev1.ListNotesRequest{
		ProjectId: s.Run.ProjectId, PlanId: s.Run.PlanId, Kinds: []houlev1.NoteKind{houlev1.NoteKind_NOTE_KIND_DECISION},
	})
	review.Decisions = runs.Filter(decisions.GetNotes(), (*houlev1.Note).GetByAgent)
	review.Concerns = concerns(review)
	review.Markdown = markdown(review)
	return review, err
}

// tasks returns the run's tasks, each as the run that last worked on it left it.
func (s Sources) tasks() (tasks []*houlev1.ReviewedTask) {
	earlier := map[string]*houlev1.ReviewedTask{}
	for _, record := range s.History {
		reports := record.Tasks
		if record.Id == s.Run.Id {
			reports = s.Run.Tasks
		}
		summaries := map[string]string{}
		for _, attempt := range record.Attempts {
			summaries[attempt.TaskKey] = cmp.Or(attempt.Summary, summaries[attempt.TaskKey])
		}
		tasks = nil
		for _, report := range reports {
			if before := earlier[report.Key]; before == nil || report.Attempts > 0 || before.Task.Status != report.Status {
				earlier[report.Key] = &houlev1.ReviewedTask{Task: report, RunId: record.Id, Summary: summaries[report.Key]}
			}
			tasks = append(tasks, earlier[report.Key])
		}
	}
	return tasks
}

func (s Sources) countChanges(ctx context.Context, tasks []*houlev1.ReviewedTask) error {
	var commits []string
	for _, task := range tasks {
		if task.Task.Attempts > 0 && task.Task.Commit != "" {
			commits = append(commits, task.Task.Commit)
		}
	}
	changes, err := s.Hub.Changes(ctx, commits)
	for _, task := range tasks {
		files := changes[task.Task.Commit]
		task.Files, task.FilesChanged = files[:min(len(files), maxFiles)], int32(len(files))
		for _, file := range files {
			task.Added, task.Removed = task.Added+file.Added, task.Removed+file.Removed
		}
	}
	return err
}

// compareWithTarget says how far the target has moved. One that has gone leaves nothing to say.
func (s Sources) compareWithTarget(ctx context.Context, review *houlev1.Review) error {
	top := runs.Last(s.History).Checkout
	branches, _ := checkout.At(top).Branches(ctx)
	target := branches.Tips[s.Run.Target]
	if target == "" {
		return nil
	}
	if err := s.Hub.TakeIn(ctx, top, map[string]string{"target": target}); err != nil {
		return err
	}
	ahead, err := s.Hub.Commits(ctx, target, s.Run.Tip)
	if err != nil || len(ahead) == 0 {
		review.Merged = slices.ContainsFunc(review.Tasks, func(task *houlev1.ReviewedTask) bool { return task.FilesChanged > 0 })
		return err
	}
	if branches.Current != s.Run.Target {
		review.MergeCommand = fmt.Sprintf("git switch %s && %s", shellescape.Quote(s.Run.Target), review.MergeCommand)
	}
	behind, err := s.Hub.Commits(ctx, s.Run.Tip, target)
	if review.Behind = int32(len(behind)); err == nil && len(behind) > 0 {
		var conflicts []string
		_, conflicts, err = s.Hub.MergeCommits(ctx, s.Run.Tip, target)
		review.Conflicts = runs.FewFiles(conflicts)
	}
	return err
}
