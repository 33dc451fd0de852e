package hub

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/houle-dev/houle/internal/git"
)

// lfsMark is among the assets of a project that uses LFS, even one that has no object yet.
const lfsMark = "lfs/used"

var lfsPointer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+$`)
})

// lfsPath is where an object lies, in the assets as in a .git folder.
func lfsPath(oid string) string { return "lfs/objects/" + oid[:2] + "/" + oid[2:4] + "/" + oid }

// pointedAt returns the lfsPath of each pointer that revisions reach.
func (h Hub) pointedAt(ctx context.Context, revisions ...string) (paths []string, err error) {
	small, err := h.Run(ctx, append([]string{"rev-list", "--objects", "--no-object-names", "--filter=blob:limit=300", "--filter=object:type=blob", "--filter-provided-objects"}, revisions...)...)
	if err != nil {
		return nil, err
	}
	contents, err := h.Feed(ctx, strings.NewReader(small), "cat-file", "--batch")
	for _, pointer := range lfsPointer().FindAllStringSubmatch(contents, -1) {
		paths = append(paths, lfsPath(pointer[1]))
	}
	return paths, err
}

// heldAssets returns the blob at each path of the assets.
func (h Hub) heldAssets(ctx context.Context) (held map[string]string, err error) {
	held = map[string]string{}
	if h.Assets() == "" {
		return held, nil
	}
	entries, err := h.Entries(ctx, h.Assets())
	for _, entry := range entries {
		held[entry.Path] = entry.Object
	}
	return held, err
}

// onDisk returns a function that finds an lfsPath in the user's repository.
func onDisk(ctx context.Context, checkout string) (func(string) string, error) {
	user := git.Repo{Dir: checkout, Users: true}
	common, err := user.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	storage, _ := user.Run(ctx, "config", "--type=path", "--default=lfs", "lfs.storage")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(common, storage)
	}
	return func(path string) string { return filepath.Join(storage, strings.TrimPrefix(path, "lfs/")) }, err
}

// takeLFS takes the objects that a commit points at, and counts those that the user's repository lacks.
func (h Hub) takeLFS(ctx context.Context, checkout, commit string) (missing int, err error) {
	wanted, err := h.pointedAt(ctx, commit+"^{tree}")
	if err != nil {
		return 0, err
	}
	held, err := h.heldAssets(ctx)
	if err != nil {
		return 0, err
	}
	locate, err := onDisk(ctx, checkout)
	if err != nil {
		return 0, err
	}
	paths, sources := []string{lfsMark}, []string{os.DevNull}
	for _, path := range slices.DeleteFunc(wanted, func(path string) bool { return held[path] != "" }) {
		if _, err := os.Stat(locate(path)); err != nil {
			missing++
		} else {
			paths, sources = append(paths, path), append(sources, locate(path))
		}
	}
	if len(paths) == 1 && held[lfsMark] != "" {
		return missing, nil
	}
	blobs, err := h.Feed(ctx, strings.NewReader(strings.Join(sources, "\n")), "hash-object", "-w", "--no-filters", "--stdin-paths")
	if err != nil {
		return 0, err
	}
	files := map[string]string{}
	for i, blob := range strings.Fields(blobs) {
		files[paths[i]] = blob
	}
	return missing, h.addAssets(ctx, files)
}

// keepLFS adds blobs that came out of a workspace. Each is named by what it holds, so none can pose as another.
func (h Hub) keepLFS(ctx context.Context, blobs []string) error {
	if len(blobs) == 0 {
		return nil
	}
	files := map[string]string{}
	for _, blob := range blobs {
		sum := sha256.New()
		if err := h.Stream(ctx, nil, sum, "cat-file", "blob", blob); err != nil {
			return err
		}
		files[lfsPath(fmt.Sprintf("%x", sum.Sum(nil)))] = blob
	}
	return h.addAssets(ctx, files)
}

// GiveLFS puts in the user's repository the objects that a commit's history points at and their own does not.
func (h Hub) GiveLFS(ctx context.Context, checkout, commit string) error {
	held, err := h.heldAssets(ctx)
	if err != nil || held[lfsMark] == "" {
		return err
	}
	wanted, err := h.pointedAt(ctx, commit, "--not", "--glob=refs/houle/user")
	if err != nil {
		return err
	}
	locate, err := onDisk(ctx, checkout)
	for _, path := range wanted {
		if _, absent := os.Stat(locate(path)); err == nil && absent != nil && held[path] != "" {
			err = h.export(ctx, held[path], locate(path))
		}
	}
	return err
}

func (h Hub) export(ctx context.Context, blob, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(to, renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // it does nothing once the file is in place
	if err := h.Stream(ctx, nil, file, "cat-file", "blob", blob); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
