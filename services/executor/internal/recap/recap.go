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

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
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
	// Superseded says that the plan has been run since, so the branch is no longer this run's.
	Superseded bool
}

// Review returns the review.
func (s Sources) Review(ctx context.Context) (*houlev1.Review, error) {
	review := &houlev1.Review{Run: proto.CloneOf(s.Run), Goal: s.Goal, Tasks: s.tasks(), MergeCommand: s.Run.MergeCommand()}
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
	branches := checkout.At(runs.Last(s.History).Checkout).Glance(ctx)
	if err := s.compareWithTarget(ctx, review, branches); err != nil {
		return nil, err
	}
	if err := s.compareWithBranch(ctx, review, branches); err != nil {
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
func (s Sources) compareWithTarget(ctx context.Context, review *houlev1.Review, branches checkout.Branches) error {
	target := branches.Tips[s.Run.Target]
	if target == "" {
		return nil
	}
	if err := s.Hub.TakeIn(ctx, runs.Last(s.History).Checkout, map[string]string{"target": target}); err != nil {
		return err
	}
	behind, err := s.Hub.Commits(ctx, s.Run.Tip, target)
	if err != nil {
		return err
	}
	merged, conflicts, err := s.Hub.MergeCommits(ctx, s.Run.Tip, target)
	if git.ExitedWith(err, 128) { // they share no history
		return nil
	} else if err != nil {
		return err
	}
	// A squash or a rebase leaves none of the result's commits on the target, so only the files can tell.
	unchanged, err := s.Hub.Tree(ctx, target)
	if merged == unchanged && len(conflicts) == 0 {
		review.Merged = slices.ContainsFunc(review.Tasks, func(task *houlev1.ReviewedTask) bool { return task.FilesChanged > 0 })
		return err
	}
	if review.Behind, review.Conflicts = int32(len(behind)), runs.FewFiles(conflicts); branches.Current != s.Run.Target || s.Run.Pushed {
		review.MergeCommand = fmt.Sprintf("git switch %s && %s", shellescape.Quote(s.Run.Target), review.MergeCommand)
	}
	return err
}

// compareWithBranch says if merging the user's branch would bring anything but what was checked.
func (s Sources) compareWithBranch(ctx context.Context, review *houlev1.Review, branches checkout.Branches) error {
	record, concerns := runs.Last(s.History), (*concernList)(&review.Concerns)
	switch theirs := branches.Tips[s.Run.Branch]; {
	case review.Merged || record.Active() || theirs == s.Run.Tip || branches.Tips == nil:
	case s.Superseded:
		concerns.add(note, "", fmt.Sprintf("The plan has been run since, and %s holds more than this review shows.", s.Run.Branch))
	case theirs == "":
		concerns.add(note, "", fmt.Sprintf("%s is not in the repository any more. `houle run %s` puts it back.", s.Run.Branch, s.Run.PlanId))
	default:
		if err := s.Hub.TakeIn(ctx, record.Checkout, map[string]string{"branch": theirs}); err != nil {
			return err
		}
		unseen, err := s.Hub.Commits(ctx, s.Run.Tip, theirs)
		if len(unseen) > 0 {
			concerns.add(unproven, "", fmt.Sprintf("%s holds %s that the checks have not seen. `houle runs sync --from %[1]s` verifies it.",
				s.Run.Branch, text.Count(len(unseen), "commit")))
		}
		return err
	}
	return nil
}
