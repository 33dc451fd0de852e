package workspace

import (
	"context"
	"strings"

	"github.com/houle-dev/houle/internal/git"
)

// Snapshot commits the files of a session that is still at work, and disturbs nothing that it or Save relies on.
// Unlike Save it leaves out the session's own commits, nested repositories and submodules. Its tree tells whether
// anything has changed since the last one; both are empty if nothing has since the start.
func (w *Workspace) Snapshot(ctx context.Context) (work Work, tree string, err error) {
	call, err := w.inDraft(module{})
	if err != nil {
		return work, "", err
	}
	listed, err := w.git(ctx, call, "ls-files", "--modified", "--others", "--exclude-standard", "-z")
	var changed []string
	for _, path := range git.Fields(listed) {
		if !strings.HasSuffix(path, "/") && !w.isOurs(path) && !w.isFolder(path) {
			changed = append(changed, path)
		}
	}
	if err != nil || len(changed) == 0 {
		return work, "", err
	}
	if err := w.updateIndex(ctx, call, changed, "--add", "--remove", "--replace"); err != nil {
		return work, "", err
	}
	if work.Commit, err = w.commitIndex(ctx, call, git.AutosaveSubject, w.state.Commit); err == nil {
		tree, err = w.git(ctx, call, "rev-parse", work.Commit+"^{tree}")
	}
	return work, tree, err
}
