package workspace

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// WriteBundle writes work as a git bundle whose prerequisite is the commit that the session began at.
func (w *Workspace) WriteBundle(ctx context.Context, work Work, to io.Writer) error {
	header, revisions := "# v2 git bundle\n", "^"+w.state.Commit+"\n"
	if isSHA256(w.state.Commit) {
		header = "# v3 git bundle\n@object-format=sha256\n"
	}
	header += "-" + w.state.Commit + "\n"
	for i, commit := range append([]string{work.Commit}, work.Others...) {
		name := "work"
		if i > 0 {
			name = fmt.Sprint("other-", i)
		}
		if commit != "" {
			header, revisions = header+commit+" refs/houle/"+name+"\n", revisions+commit+"\n"
		}
	}
	for _, inner := range w.state.Submodules {
		if inner.Commit != "" {
			revisions += "^" + inner.Commit + "\n"
		}
	}
	blobs, err := w.saveLFS(ctx)
	if err != nil {
		return err
	}
	for i, blob := range blobs {
		header, revisions = header+fmt.Sprint(blob, " refs/houle/lfs-", i, "\n"), revisions+blob+"\n"
	}
	if _, err := io.WriteString(to, header+"\n"); err != nil {
		return err
	}
	call := w.withJobObjects()
	call.stdin, call.stdout = strings.NewReader(revisions), to
	_, err = w.git(ctx, call, "pack-objects", "--quiet", "--stdout", "--revs", "--thin", "--delta-base-offset")
	return err
}
