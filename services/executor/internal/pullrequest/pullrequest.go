// Package pullrequest pushes a run's branch and opens its pull request, with the user's own git and gh.
package pullrequest

import (
	"cmp"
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
	if _, err := user.Run(ctx, "", "gh", "--version"); err != nil && checkout.IsMirror(user.Dir) {
		return "", rpc.Refused("The server has no gh (%v), but a run's branch is already pushed. Open its pull request from your clone: "+
			"houle review --markdown | gh pr create --head BRANCH --title TITLE --body-file -", err)
	} else if err != nil {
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
	// A result that went on under another name still belongs to the pull request that it has.
	head, branch := headOf(ctx, user, remote, run.Branch), run.Branch
	existing, found := findOpen(ctx, user, run.PullRequest, head)
	args := []string{"pr", "create", "--head", head, "--title", text.Head(text.Line(run.Title), 240)}
	if found {
		args, branch = []string{"pr", "edit", existing.URL}, cmp.Or(existing.HeadRefName, branch)
	} else if run.Target != "" {
		args = append(args, "--base", run.Target)
	}
	if _, err := user.Git(ctx, "push", "--quiet", "--no-follow-tags", "--", remote, run.Tip+":refs/heads/"+branch); err != nil {
		advice := ""
		if strings.Contains(err.Error(), "[rejected]") {
			advice = "\nTake in what was pushed there with `git fetch` and `houle runs sync --from " + remote + "/" + branch + "`."
		}
		return nil, rpc.Refused("%s could not be pushed to %s: %v%s", branch, remote, err, advice)
	}
	output, err := user.Run(ctx, review.Markdown, "gh", append(args, "--body-file", "-")...)
	if err != nil {
		return nil, rpc.Refused("%s is pushed to %s, but gh failed: %v", branch, remote, err)
	}
	return &houlev1.PullRequest{Created: !found, Url: cmp.Or(existing.URL, text.Line(output[strings.LastIndexByte(output, '\n')+1:]))}, nil
}

type request struct{ URL, State, HeadRefName string }

// findOpen returns the first pull request that is open, of some addresses or branches.
func findOpen(ctx context.Context, user checkout.Shell, names ...string) (request, bool) {
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		var viewed request
		output, _ := user.Run(ctx, "", "gh", "pr", "view", name, "--json", "url,state,headRefName") // it fails if there is none
		if json.Unmarshal([]byte(output), &viewed) == nil && viewed.State == "OPEN" {
			return viewed, true
		}
	}
	return request{}, false
}

// headOf returns gh's name for a branch of a remote. It looks in the repository that takes the pull request, unless
// the name starts with the owner of a fork.
func headOf(ctx context.Context, user checkout.Shell, remote, branch string) string {
	if remotes, _ := user.Git(ctx, "remote"); remotes == remote {
		return branch
	}
	address, _ := user.Git(ctx, "remote", "get-url", "--push", remote)
	parts := strings.FieldsFunc(address, func(r rune) bool { return r == '/' || r == ':' })
	baseOwner, _ := user.Run(ctx, "", "gh", "repo", "view", "--json", "owner", "--jq", ".owner.login")
	if baseOwner == "" || len(parts) < 3 || strings.EqualFold(parts[len(parts)-2], baseOwner) {
		return branch
	}
	return parts[len(parts)-2] + ":" + branch
}
