package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/houle-dev/houle/internal/git"
)

// Assets are what a commit needs beyond itself: its submodules' commits and its LFS objects. One commit, which only
// grows, descends from the former and holds the latter, so that they reach workers as code does.

// Assets returns that commit, or "" if the project has needed none.
func (h Hub) Assets() string {
	commit, _ := os.ReadFile(filepath.Join(h.Dir, "assets"))
	return string(commit)
}

// TakeAssets takes a commit's assets from the user's repository, and says which of them that lacks.
func (h Hub) TakeAssets(ctx context.Context, checkout, commit string) (lacks []string, err error) {
	entries, err := h.Entries(ctx, commit)
	if err != nil {
		return nil, err
	}
	usesLFS := false
	for _, entry := range entries {
		if path.Base(entry.Path) == ".gitattributes" && !usesLFS && !entry.IsSubmodule() {
			attributes, err := h.Run(ctx, "cat-file", "blob", entry.Object)
			if usesLFS = strings.Contains(attributes, "filter=lfs"); err != nil {
				return nil, err
			}
		} else if entry.IsSubmodule() && filepath.IsLocal(entry.Path) {
			inner, err := h.takeSubmodule(ctx, filepath.Join(checkout, entry.Path), entry.Object)
			if lacks = append(lacks, inner...); err != nil {
				return nil, err
			}
		}
	}
	if !usesLFS {
		return lacks, nil
	}
	missing, err := h.takeLFS(ctx, checkout, commit)
	if missing > 0 {
		lacks = append(lacks, fmt.Sprintf("%s lacks the content of %d of its LFS files, so workspaces have only their pointers. Get it with `git lfs pull`.", checkout, missing))
	}
	return lacks, err
}

func (h Hub) takeSubmodule(ctx context.Context, dir, commit string) (lacks []string, err error) {
	if held, _ := h.Contains(ctx, h.Assets(), commit); !held { // git fails on a commit that it has never seen
		if err := h.fetch(ctx, dir, map[string]string{"submodule": commit}); git.ExitedWith(err, 128) || git.ExitedWith(err, 1) {
			return []string{fmt.Sprintf("The submodule %s lacks commit %.10s, so workspaces have it empty. Get it with `git submodule update --init --recursive`.", dir, commit)}, nil
		} else if err != nil {
			return nil, err
		}
		if err := h.addAssets(ctx, nil, commit); err != nil {
			return nil, err
		}
	}
	return h.TakeAssets(ctx, dir, commit)
}

// addAssets adds files, as paths to blobs, and commits.
func (h Hub) addAssets(ctx context.Context, files map[string]string, commits ...string) error {
	defer locks.Lock(h.Dir)()
	index := filepath.Join(h.Dir, "assets.index")
	h.Env = []string{"GIT_INDEX_FILE=" + index}
	start := "--empty"
	if before := h.Assets(); before != "" {
		start, commits = before, append(commits, before)
	}
	var listing strings.Builder
	for name, blob := range files {
		fmt.Fprintf(&listing, "100644 %s\t%s\n", blob, name)
	}
	_, readErr := h.Run(ctx, "read-tree", start)
	_, addErr := h.Feed(ctx, strings.NewReader(listing.String()), "update-index", "--index-info")
	tree, err := h.Run(ctx, "write-tree")
	if err = errors.Join(readErr, addErr, err); err != nil {
		return err
	}
	commit, err := h.Commit(ctx, tree, "Assets", "", "", commits...)
	if err == nil {
		err = h.Keep(ctx, "assets", commit)
	}
	if err != nil {
		return err
	}
	// Each job asks, so it is kept where no git is needed to read it.
	return renameio.WriteFile(filepath.Join(h.Dir, "assets"), []byte(commit), 0o600)
}
