package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// takeover marks a linked worktree as one task's. It is kept in the worktree's git folder.
type takeover struct {
	// Project is the top folder of the repository that the run belongs to.
	Project, Run, Task string
}

func takeoverCommand() *cobra.Command {
	var folder string
	var submit bool
	after := &aftermath{}
	command := onRunTask("takeover", "", "Take a task's work into a folder, to finish it by hand", func(ctx context.Context, c *client, task *houlev1.AttemptRequest, _ string) error {
		top, err := repositoryTop()
		if err != nil {
			return err
		}
		mark := takeover{Project: top, Run: task.RunId, Task: task.TaskKey}
		existing, err := mark.find(ctx)
		switch {
		case err != nil:
			return err
		case !submit:
			return takeOver(ctx, c, task, mark, existing, folder)
		case existing == "":
			return rpc.Refused("No folder holds %s. Start with `houle takeover %[1]s`.", task.TaskKey)
		}
		run, err := submitFolder(ctx, c, task, existing)
		if err := after.follow(ctx, c, run, err); err != nil || after.detach || run.State == houlev1.RunState_RUN_STATE_PAUSED {
			return err
		}
		tell("You are done with the folder: git worktree remove --force %s", shellescape.Quote(existing))
		return nil
	})
	command.Flags().StringVar(&folder, "dir", "", "the `folder` to make (default: one beside the repository)")
	command.Flags().BoolVar(&submit, "submit", false, "have the folder's files verified and landed, committed or not")
	return after.flags(command)
}

func takeOver(ctx context.Context, c *client, task *houlev1.AttemptRequest, mark takeover, existing, folder string) error {
	if existing != "" { // the task may have gone back to an agent since
		work, err := c.reviews.TakeOverTask(ctx, task)
		if err != nil {
			return err
		}
		work.Folder = existing
		return show(work, func() {
			say("%s is yours, in %s, which is as you left it. The task's latest saved work is on %s.", task.TaskKey, existing, work.Branch)
			say("When it is ready: houle takeover %s --submit", task.TaskKey)
		})
	}
	folder, err := filepath.Abs(cmp.Or(folder, mark.Project+"-"+task.TaskKey))
	if entries, _ := os.ReadDir(folder); err != nil || len(entries) > 0 {
		return cmp.Or(err, rpc.Refused("%s is not empty. Name another folder with --dir.", folder))
	}
	work, err := c.reviews.TakeOverTask(ctx, task)
	if err != nil {
		return err
	}
	if remote := c.remote(ctx, mark.Project); remote != "" {
		err = ownGit(ctx, mark.Project, "fetch", "--quiet", "--no-tags", "--", remote, work.Branch+":"+work.Branch)
	}
	if err == nil {
		err = ownGit(ctx, mark.Project, "worktree", "add", "--", folder, work.Branch)
	}
	if err != nil {
		return rpc.Refused("The work is on the branch %s, but git could not put it in %s: %v", work.Branch, folder, err)
	}
	encoded, _ := json.Marshal(mark)
	if err := os.WriteFile(takeoverFile(folder), encoded, 0o644); err != nil {
		return err
	}
	work.Folder = folder
	return show(work, func() {
		say("%s is yours, in %s.", task.TaskKey, folder)
		if len(work.Conflicts) > 0 {
			say("Conflict markers are in %s.", text.List(work.Conflicts, 10))
		}
		say("When it is ready: houle takeover %s --submit", task.TaskKey)
	})
}

func submitFolder(ctx context.Context, c *client, task *houlev1.AttemptRequest, folder string) (*houlev1.Run, error) {
	commit, err := commitAll(ctx, folder)
	if err != nil {
		return nil, err
	}
	// The server has a project by URL only through its remote, so the commit goes by way of a passing branch.
	if remote, passing := c.remote(ctx, folder), ":refs/heads/houle-submitted/"+commit[:12]; remote != "" {
		if err := ownGit(ctx, folder, "push", "--quiet", "--no-follow-tags", "--", remote, commit+passing); err != nil {
			return nil, rpc.Refused("The server takes your work from %s, and git could not push it there: %v", remote, err)
		}
		defer func() {
			if err := ownGit(context.WithoutCancel(ctx), folder, "push", "--quiet", "--no-verify", "--", remote, passing); err != nil {
				tell("The branch %s is no longer needed, but could not be removed from %s: %v", passing[len(":refs/heads/"):], remote, err)
			}
		}()
	}
	return c.reviews.SubmitWork(ctx, &houlev1.SubmitWorkRequest{
		ProjectId: task.ProjectId, RunId: task.RunId, TaskKey: task.TaskKey, Commit: commit, Environment: shellEnvironment(),
	})
}

// ownGit runs git as the person would, with their filters, hooks and credentials.
func ownGit(ctx context.Context, dir string, args ...string) error {
	output, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return nil
}

// takeoverFile returns where a linked worktree's mark is, or "" for any other folder.
func takeoverFile(top string) string {
	link, _ := os.ReadFile(filepath.Join(top, ".git"))
	gitDir, linked := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	if !linked {
		return ""
	} else if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(top, gitDir)
	}
	return filepath.Join(gitDir, "houle-takeover")
}

func readTakeover(top string) (mark takeover) {
	encoded, _ := os.ReadFile(takeoverFile(top))
	_ = json.Unmarshal(encoded, &mark) // most folders have none
	return mark
}

// find returns the worktree that has the mark, or "".
func (mark takeover) find(ctx context.Context) (string, error) {
	listed, err := git.Repo{Dir: mark.Project, Users: true}.Run(ctx, "worktree", "list", "--porcelain", "-z")
	for _, line := range git.Fields(listed) {
		if folder, found := strings.CutPrefix(line, "worktree "); found && readTakeover(folder) == mark {
			return folder, nil
		}
	}
	return "", err
}

// commitAll returns a commit of a folder's files, and leaves its index and its branch as they are.
func commitAll(ctx context.Context, folder string) (string, error) {
	// Only their own index knows which ignored files they have added, and which files a sparse checkout leaves out.
	index := takeoverFile(folder) + ".index"
	defer os.Remove(index)
	theirs, err := os.ReadFile(filepath.Join(filepath.Dir(index), "index"))
	if err = cmp.Or(err, os.WriteFile(index, theirs, 0o600), os.Chtimes(index, time.Time{}, time.Unix(1, 0))); err != nil { // so old that git trusts no file's time
		return "", err
	}
	repo := git.Repo{Dir: folder, Users: true, Env: []string{"GIT_INDEX_FILE=" + index}}
	_, addErr := repo.Run(ctx, "add", "--all", "--sparse")
	tree, err := repo.Run(ctx, "write-tree")
	if err = cmp.Or(addErr, err); err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree, "-p", "HEAD", "-m", git.AutosaveSubject}
	if merging, _ := repo.Run(ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD"); merging != "" {
		args = append(args, "-p", merging)
	}
	repo.Env = git.As("Houle", "houle@localhost")
	return repo.Run(ctx, args...)
}
