// Package hub is a project's private bare repository, through which all code moves. Only the executor writes it,
// and nothing in it is ever checked out here.
//
// Its refs lie under refs/houle/:
//
//	user/head, user/default, …   the user's commits
//	assets                       submodules' commits and LFS objects
//	plans/PLAN                   the tip of a plan's branch
//	saved/JOB/BUNDLE/work, …     everything that a session left
//	starts/ATTEMPT               earlier work merged with the tip, for an attempt to start from
//	starts/JOB, chores/JOB       where a schedule's prompt or command began, and its changes as one commit
//	candidates/RUN               what the merge queue is verifying
package hub

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/keyed"
	"github.com/houle-dev/houle/internal/rpc"
)

// Hubs are every project's.
type Hubs struct {
	Dir string
	// URL is where Serve is reached. Empty means that whoever fetches shares this disk.
	URL, ServiceToken string
}

// Hub is one project's.
type Hub struct {
	git.Repo
	// Address and Token are for workers and memory to fetch with.
	Address, Token string
}

// Of returns a project's hub, which may not exist yet.
func (h Hubs) Of(projectID string) Hub {
	dir := filepath.Join(h.Dir, projectID+".git")
	if h.URL == "" {
		return Hub{Repo: git.Repo{Dir: dir}, Address: dir}
	}
	return Hub{git.Repo{Dir: dir}, h.URL + "/" + projectID + ".git", rpc.HubToken(h.ServiceToken, projectID)}
}

// Projects lists those that have a hub.
func (h Hubs) Projects() (ids []string) {
	entries, _ := os.ReadDir(h.Dir)
	for _, entry := range entries {
		if id, isHub := strings.CutSuffix(entry.Name(), ".git"); isHub {
			ids = append(ids, id)
		}
	}
	return ids
}

// RemoveLocks deletes the lock files of git commands that were killed. None may be running.
func (h Hubs) RemoveLocks() error {
	return filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.Name() == "objects" && entry.IsDir():
			return fs.SkipDir
		case strings.HasSuffix(path, ".lock"):
			_ = os.Remove(path) // its owner may just have finished
		}
		return nil
	})
}

// locks is held by folder, for the changes that take several steps.
var locks keyed.Mutex

func (h Hub) exists() bool {
	_, err := os.Stat(h.Dir)
	return !errors.Is(err, fs.ErrNotExist)
}

// create builds the hub under another name, so that a crash never leaves half of one.
func (h Hub) create(ctx context.Context, objectFormat string) error {
	draft := git.Repo{Dir: h.Dir + ".new"}
	if err := errors.Join(os.RemoveAll(draft.Dir), os.MkdirAll(draft.Dir, 0o700)); err != nil {
		return err
	}
	if _, err := draft.Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+objectFormat); err != nil {
		return err
	}
	if _, err := draft.Run(ctx, "config", "uploadpack.allowAnySHA1InWant", "true"); err != nil {
		return err
	}
	return os.Rename(draft.Dir, h.Dir)
}

// TakeIn fetches commits of the user's repository, each to the name under user/ that maps to it. It creates the hub
// the first time.
func (h Hub) TakeIn(ctx context.Context, checkout string, commits map[string]string) error {
	defer locks.Lock(h.Dir)()
	args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow", "--", checkout}
	format := "sha1"
	for name, commit := range commits {
		args = append(args, "+"+commit+":refs/houle/user/"+name)
		if len(commit) == 64 {
			format = "sha256"
		}
	}
	if !h.exists() {
		if err := h.create(ctx, format); err != nil {
			return err
		}
	}
	_, err := git.Repo{Dir: h.Dir, Users: true}.Run(ctx, args...) // the user's configuration says whose folders they trust
	return err
}

// Keep names a commit, so that workers can fetch it.
func (h Hub) Keep(ctx context.Context, name, commit string) error {
	_, err := h.Run(ctx, "update-ref", "refs/houle/"+name, commit)
	return err
}

// Kept returns the commit that has a name, or "".
func (h Hub) Kept(ctx context.Context, name string) (string, error) {
	return h.Run(ctx, "for-each-ref", "--format=%(objectname)", "refs/houle/"+name)
}

// PlanTip returns the commit that a plan's branch is at, or "".
func (h Hub) PlanTip(ctx context.Context, planID string) (string, error) {
	return h.Kept(ctx, "plans/"+planID)
}

// MovePlan moves a plan's branch, only if it is still at from.
func (h Hub) MovePlan(ctx context.Context, planID, from, to string) error {
	_, err := h.Run(ctx, "update-ref", "refs/houle/plans/"+planID, to, from)
	return err
}

// Contains says whether commit is tip or one of its ancestors.
func (h Hub) Contains(ctx context.Context, tip, commit string) (bool, error) {
	_, err := h.Run(ctx, "merge-base", "--is-ancestor", commit, tip)
	if git.ExitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Commits returns the commits that tip has and base has not.
func (h Hub) Commits(ctx context.Context, base, tip string) ([]string, error) {
	output, err := h.Run(ctx, "rev-list", tip, "^"+base)
	return strings.Fields(output), err
}

// Tree returns the hash of a commit's tree.
func (h Hub) Tree(ctx context.Context, commit string) (string, error) {
	return h.Run(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Files returns the paths in a commit.
func (h Hub) Files(ctx context.Context, commit string) ([]string, error) {
	output, err := h.Run(ctx, "ls-tree", "-r", "-z", "--name-only", commit)
	return git.Fields(output), err
}

// Entries returns the files and the submodules of a commit.
func (h Hub) Entries(ctx context.Context, commit string) ([]git.Entry, error) {
	output, err := h.Run(ctx, "ls-tree", "-r", "-z", commit)
	return git.Entries(output), err
}

// Read returns a file of a commit.
func (h Hub) Read(ctx context.Context, commit, path string) (string, error) {
	var content strings.Builder
	err := h.Stream(ctx, nil, &content, "cat-file", "blob", commit+":"+path)
	return content.String(), err
}

// Compact packs objects and refs. It drops nothing.
func (h Hub) Compact(ctx context.Context) error {
	if !h.exists() {
		return nil
	}
	if _, err := h.Run(ctx, "repack", "--quiet", "-d", "--geometric=2"); err != nil {
		return err
	}
	_, err := h.Run(ctx, "pack-refs", "--all")
	return err
}
