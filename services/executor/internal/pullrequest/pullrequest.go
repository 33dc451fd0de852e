// Package pullrequest pushes a run's branch and opens its pull request, with the user's own git and gh.
package pullrequest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
)

// Patience is for a push, which may carry large files.
const Patience = 10 * time.Minute

// Prepare returns the remote that a pull request's branch goes to, or says what is missing.
func Prepare(ctx context.Context, user checkout.Shell, target string) (string, error) {
	if _, err := user.Run(ctx, "", "gh", "--version"); err != nil {
		return "", rpc.Refused("A pull request needs GitHub's gh: %v. Install it, and run `gh auth login`.", err)
	}
	listed, err := user.Git(ctx, "remote")
	remotes := strings.Fields(listed)
	pushDefault, _ := user.Git(ctx, "config", "remote.pushDefault")
	tracked, _ := user.Git(ctx, "config", "branch."+target+".remote")
	for _, remote := range []string{pushDefault, tracked, "origin", listed} {
		if slices.Contains(remotes, remote) {
			return remote, nil
		}
	}
	if err != nil {
		return "", err
	}
	return "", rpc.Refused("The repository has no remote to push to. Add one with `git remote add origin URL`.")
}

// Open pushes the reviewed commit, never by force, and opens its branch's pull request or updates the open one.
func Open(ctx context.Context, user checkout.Shell, review *houlev1.Review) (*houlev1.PullRequest, error) {
	run := review.Run
	if !slices.ContainsFunc(review.Tasks, func(task *houlev1.ReviewedTask) bool { return task.FilesChanged > 0 }) {
		return nil, rpc.Refused("Nothing has landed on %s, so there is nothing to propose.", run.Branch)
	}
	remote, err := Prepare(ctx, user, run.Target)
	if err != nil {
		return nil, err
	}
	if _, err := user.Git(ctx, "push", "--quiet", "--no-follow-tags", "--", remote, run.Tip+":refs/heads/"+run.Branch); err != nil {
		advice := ""
		if strings.Contains(err.Error(), "[rejected]") {
			advice = "\nTake in what was pushed there with `git fetch` and `houle runs sync --from " + remote + "/" + run.Branch + "`."
		}
		return nil, rpc.Refused("%s could not be pushed to %s: %v%s", run.Branch, remote, err, advice)
	}

	var existing struct{ URL, State string }
	viewed, _ := user.Run(ctx, "", "gh", "pr", "view", run.Branch, "--json", "url,state") // it fails if there is none
	opened := &houlev1.PullRequest{Created: json.Unmarshal([]byte(viewed), &existing) != nil || existing.State != "OPEN", Url: existing.URL}
	args := []string{"pr", "edit", run.Branch}
	if opened.Created {
		args = []string{"pr", "create", "--head", run.Branch, "--title", text.Head(text.Line(run.Title), 240)}
		if run.Target != "" {
			args = append(args, "--base", run.Target)
		}
	}
	output, err := user.Run(ctx, review.Markdown, "gh", append(args, "--body-file", "-")...)
	if err != nil {
		return nil, rpc.Refused("%s is pushed to %s, but gh failed: %v", run.Branch, remote, err)
	}
	if opened.Created {
		opened.Url = text.Line(output[strings.LastIndexByte(output, '\n')+1:])
	}
	return opened, nil
}
