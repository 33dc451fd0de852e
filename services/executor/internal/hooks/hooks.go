// Package hooks freezes a repository's commit hooks, for workers to run as one more check.
package hooks

import (
	"context"
	_ "embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/checkout"
	"github.com/houle-dev/houle/services/executor/internal/gates"
)

const (
	own      = ".git/houle/"
	maxBytes = 256 << 10
	// Command runs the hooks in a workspace that has the files of Freeze.
	Command = own + "commit-hooks"
	// RefusedMessage is Command's exit code when only a commit's message is at fault.
	RefusedMessage = 3
)

//go:embed commit-hooks
var script []byte

// Since is the file that has Command judge the commits after commit.
func Since(commit string) *houlev1.CopiedFile {
	return &houlev1.CopiedFile{Path: own + "since", Content: []byte(commit)}
}

// Freeze returns the files that a workspace needs for Command, or none if a commit would run neither hook. A hook
// that git tracks is taken from base, and any other from the user's disk.
func Freeze(ctx context.Context, user checkout.Shell, base gates.Tree) ([]*houlev1.CopiedFile, error) {
	dir, err := user.Git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil || !isExecutable(filepath.Join(dir, "pre-commit")) && !isExecutable(filepath.Join(dir, "commit-msg")) {
		return nil, err
	}
	// A hook finds its neighbours and the repository by its own place, so that keeps its depth.
	hooksPath, folder := ".git/houle-hooks", ".git/houle-hooks"
	if inTree, _ := filepath.Rel(user.Dir, dir); filepath.IsLocal(inTree) && inTree != "." && !strings.HasPrefix(inTree, ".git/") {
		if hooksPath, folder = inTree, inTree; path.Base(inTree) == "_" && inTree != "_" { // husky's, which call those above them
			folder, dir = path.Dir(inTree), filepath.Dir(dir)
		}
	}
	files := []*houlev1.CopiedFile{
		{Path: Command, Content: script, Executable: true}, {Path: own + "path", Content: []byte(hooksPath)}, {Path: own + "folder", Content: []byte(folder)},
	}
	room := int64(maxBytes)
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		onDisk := filepath.Join(dir, name)
		info, absent := os.Stat(onDisk)
		if err != nil || absent != nil || !info.Mode().IsRegular() || strings.HasSuffix(name, ".sample") {
			return err
		}
		if room -= info.Size(); room < 0 {
			return rpc.Refused("The repository's hooks, in %s, are over %d KiB, which is the limit. Set `hooks: false` in houle.yaml to land without them.", dir, maxBytes>>10)
		}
		file := &houlev1.CopiedFile{Path: own + "hooks/" + name, Executable: isExecutable(onDisk)}
		if link, _ := os.Readlink(onDisk); link == "" && slices.Contains(base.Files, path.Join(folder, name)) {
			file.Content = []byte(base.Read(path.Join(folder, name)))
		} else {
			file.Content, err = os.ReadFile(onDisk)
		}
		files = append(files, file)
		return err
	})
	return files, err
}

func isExecutable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode()&0o100 != 0
}
