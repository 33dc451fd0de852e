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
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/keyed"
	"github.com/houle-dev/houle/internal/rpc"
)

// Hub is one project's.
type Hub struct {
	git.Repo
	// Address and Token are for workers and memory to fetch with.
	Address, Token string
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
	err := h.fetch(ctx, checkout, commits)
	switch failure, isGits := errors.AsType[*git.Error](err); {
	case !isGits || rpc.IsDiskFull(err):
		return err
	case strings.Contains(failure.Stderr, "promisor remote"):
		return rpc.Refused("%s is a partial clone, and Houle needs the files of its history. Get them with `git fetch --refetch --no-filter`, "+
			"or work in a shallow clone, made with `git clone --depth 1`.", checkout)
	default:
		return rpc.Refused("git cannot read the commits of %s: %s\n`git fsck` there may say more.", checkout, failure.Stderr)
	}
}

func (h Hub) fetch(ctx context.Context, checkout string, commits map[string]string) error {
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

// Compact packs the hub, if there is one.
func (h Hub) Compact(ctx context.Context) error {
	defer locks.Lock(h.Dir)()
	if !h.exists() {
		return nil
	}
	return h.Repo.Compact(ctx)
}
