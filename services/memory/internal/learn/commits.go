package learn

import (
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const maxCommitText = 2000

// commitNote describes a commit. Its key is the same whether a run or the history brings it.
func commitNote(commit, message string, files []string) *houlev1.Note {
	subject, body, _ := strings.Cut(strings.TrimSpace(text.Valid(message)), "\n")
	var kept []string
	for line := range strings.Lines(body) {
		if !isTrailer(line) {
			kept = append(kept, line)
		}
	}
	return &houlev1.Note{
		Key: commit[:min(len(commit), 12)], Kind: houlev1.NoteKind_NOTE_KIND_CONTEXT, Files: files,
		Title: subject, Text: text.Head(strings.TrimSpace(strings.Join(kept, "")), maxCommitText),
		Origin: &houlev1.NoteOrigin{Commit: commit},
	}
}

// isTrailer recognises the lines that say who and where rather than what.
func isTrailer(line string) bool {
	name, _, found := strings.Cut(strings.ToLower(line), ": ")
	return found && !strings.Contains(name, " ") && (strings.HasSuffix(name, "-by") || strings.HasPrefix(name, "houle-") || name == "change-id")
}
