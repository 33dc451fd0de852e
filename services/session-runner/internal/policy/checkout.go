package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/houle-dev/houle/services/session-runner/internal/sandbox"
)

// Checkout returns the folders that make up a user's checkout: its working tree, then its git folders where those
// lie elsewhere. An earlier session could write .git, so what that names is taken only if it is a git folder.
func Checkout(top string, private []string) ([]string, error) {
	top = sandbox.Resolve(top)
	gitDir := sandbox.Resolve(filepath.Join(top, ".git"))
	if pointer, isFile := pathIn(gitDir, "gitdir:"); isFile {
		gitDir = pointer
	}
	folders := []string{top, gitDir}
	if common, linked := pathIn(filepath.Join(gitDir, "commondir"), ""); linked {
		if filepath.Dir(gitDir) != filepath.Join(common, "worktrees") {
			return nil, fmt.Errorf("%s is not a worktree of %s, which it names as its repository.", gitDir, common)
		}
		folders[1] = common
	}
	for _, needed := range []string{"HEAD", "objects", "refs"} {
		if _, err := os.Stat(filepath.Join(folders[1], needed)); err != nil {
			return nil, fmt.Errorf("There is no git repository at %s on the server's machine, where chats and terminals work.", top)
		}
	}
	for _, folder := range folders {
		if slices.ContainsFunc(private, func(root string) bool { return sandbox.Within(sandbox.Resolve(root), folder) }) {
			return nil, fmt.Errorf("%s is part of Houle's own state, where no agent may work.", folder)
		}
	}
	if sandbox.Within(top, folders[1]) {
		return folders[:1], nil
	}
	return folders, nil
}

// pathIn reads a file that holds a path, which may be relative to that file.
func pathIn(file, prefix string) (string, bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	content, err := os.ReadFile(file)
	path := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return sandbox.Resolve(path), err == nil
}
