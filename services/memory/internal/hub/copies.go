package hub

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/keyed"
	"github.com/houle-dev/houle/internal/rpc"
)

// Copies are this process's clones of the hubs that it can only reach over HTTP. They may be deleted at any stop.
type Copies struct {
	Dir, ServiceToken string
	// Both are by project. A copy that has been opened may have readers, so it is never deleted.
	fetching keyed.Mutex
	opened   sync.Map
}

// Open returns a project's hub, with commits and the tips of all its plans in it.
func (c *Copies) Open(ctx context.Context, projectID, address string, commits ...string) (Hub, error) {
	if !git.IsURL(address) {
		return Hub{git.Repo{Dir: address}}, nil
	}
	defer c.fetching.Lock(projectID)()
	_, used := c.opened.LoadOrStore(projectID, true)
	h := Hub{git.Repo{Dir: filepath.Join(c.Dir, filepath.Base(projectID)+".git")}}
	missing := slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return commit == "" || h.Has(ctx, commit) })
	if len(missing) == 0 {
		return h, nil
	}
	format, refspecs := "sha1", []string{"+refs/houle/plans/*:refs/plans/*"}
	for _, commit := range missing {
		if refspecs = append(refspecs, "+"+commit+":refs/recent/"+commit[:2]); len(commit) == 64 {
			format = "sha256"
		}
	}
	fetch := func() error {
		if err := os.MkdirAll(h.repo.Dir, 0o700); err != nil {
			return err
		}
		if _, err := h.repo.Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
			return err
		}
		return h.repo.FetchFromHub(ctx, address, rpc.HubToken(c.ServiceToken, projectID), slices.Compact(refspecs)...)
	}
	err := fetch()
	if err != nil && !used && ctx.Err() == nil && os.RemoveAll(h.repo.Dir) == nil { // a crash may have left it locked
		err = fetch()
	}
	return h, err
}
