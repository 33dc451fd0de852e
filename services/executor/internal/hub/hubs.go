package hub

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/rpc"
)

// Hubs are every project's.
type Hubs struct {
	Dir string
	// URL is where Serve is reached. Empty means that whoever fetches shares this disk.
	URL, ServiceToken string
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
