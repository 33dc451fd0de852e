// Package screening reads a change for what must not land, and for what a reviewer should look at.
package screening

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/executor/internal/hub"
)

const (
	// MaxPatchBytes is the most that one task may change. All of it is read, binary files too.
	MaxPatchBytes  = 128 << 20
	maxFindings    = 50
	conflictMarker = "conflict marker"
)

// Change is what screening found in the difference between two trees.
type Change struct {
	Files    []string
	Findings []*houlev1.Finding
	Flags    []*houlev1.Flag
	// Submodules are those that it adds, or moves to another commit.
	Submodules []string
}

// Secrets returns the findings that nobody else should read.
func (c Change) Secrets() []*houlev1.Finding {
	return slices.DeleteFunc(slices.Clone(c.Findings), func(finding *houlev1.Finding) bool { return finding.Rule == conflictMarker })
}

// Screen reads the difference between two trees of the hub. Findings with an allowed fingerprint are left out.
func Screen(ctx context.Context, project hub.Hub, from, to string, allowed []string) (Change, error) {
	patch, err := project.Patch(ctx, from, to, MaxPatchBytes, "--unified=0", "--text", "--irreversible-delete")
	if err != nil {
		return Change{}, err
	}
	files, _, err := gitdiff.Parse(strings.NewReader(patch))
	if err != nil {
		return Change{}, fmt.Errorf("read the diff: %w", err)
	}
	change := Change{Flags: flags(files)}
	for _, file := range files {
		if file.IsRename || file.IsDelete {
			change.Files = append(change.Files, file.OldName)
		}
		if file.IsDelete {
			continue
		}
		change.Files, change.Submodules = append(change.Files, file.NewName), append(change.Submodules, submodulesIn(file)...)
		for _, finding := range inspect(ctx, file) {
			if !slices.Contains(allowed, finding.Fingerprint) && len(change.Findings) < maxFindings {
				change.Findings = append(change.Findings, finding)
			}
		}
	}
	return change, ctx.Err() // the scan gives up quietly when ctx ends
}

func submodulesIn(file *gitdiff.File) (paths []string) {
	const gitlink = 0o160000
	if cmp.Or(file.NewMode, file.OldMode) == gitlink && len(file.TextFragments) > 0 {
		return []string{file.NewName}
	}
	for _, hunk := range file.TextFragments {
		for _, line := range hunk.Lines {
			if path, declares := strings.CutPrefix(strings.TrimSpace(line.Line), "path = "); declares && line.Op == gitdiff.OpAdd && file.NewName == ".gitmodules" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func inspect(ctx context.Context, file *gitdiff.File) (findings []*houlev1.Finding) {
	report := func(rule string, line int64, found, redacted string) {
		sum := sha256.Sum256([]byte(rule + "\x00" + file.NewName + "\x00" + found))
		findings = append(findings, &houlev1.Finding{
			Fingerprint: fmt.Sprintf("%x", sum[:6]), Rule: rule, Path: text.Valid(file.NewName), Line: int32(line), Redacted: text.Line(redacted),
		})
	}
	if (file.IsNew || file.IsRename) && isSensitive(file.NewName) {
		report("sensitive file", 0, "", "")
	}
	for _, hunk := range file.TextFragments {
		var added strings.Builder
		line := hunk.NewPosition
		for _, entry := range hunk.Lines {
			if entry.Op == gitdiff.OpAdd {
				if isConflictMarker(entry.Line) {
					report(conflictMarker, line, entry.Line, text.Head(entry.Line, 7))
				}
				added.WriteString(entry.Line)
				line++
			}
		}
		for _, secret := range secretsIn(ctx, file.NewName, added.String()) {
			report(secret.RuleID, hunk.NewPosition+int64(secret.StartLine), secret.Secret, redacted(secret.Secret))
		}
	}
	return findings
}

func isConflictMarker(line string) bool {
	marker, _, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
	return marker == "<<<<<<<" || marker == ">>>>>>>"
}

// Describe says what was found, and what an agent or a person can do about it.
func Describe(findings []*houlev1.Finding) string {
	var description strings.Builder
	description.WriteString("The change holds what must not land:")
	for _, finding := range findings {
		place := finding.Path
		if finding.Line > 0 {
			place += fmt.Sprint(":", finding.Line)
		}
		fmt.Fprintf(&description, "\n- %s: %s [%s]", place, strings.TrimSpace(finding.Rule+" "+finding.Redacted), finding.Fingerprint)
	}
	return description.String() + "\nRemove it. If it is harmless, a person can run `houle allow " + findings[0].Fingerprint + "`."
}
