// Package notes holds the rules of a note: what it may contain, how it fades, and how it is linked and reviewed.
package notes

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Limits, in characters or items.
const (
	MaxTitle   = 1000
	MaxText    = 20000
	MaxFiles   = 1000
	MaxPath    = 4096
	maxContext = 20000
	maxName    = 500
	maxItems   = 100
)

// ContentFields are what a note says, as against what has become of it.
var ContentFields = []string{"kind", "title", "text", "importance", "tags", "files", "symbols", "alternatives"}

// ID returns the id that goes with a key, in any project, so that links survive an export and an import.
func ID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return "note_" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:12])
}

// Prepare gives a note that has a key its defaults, and says what is wrong with it.
func Prepare(note *houlev1.Note, now time.Time) error {
	note.Id = ID(note.Key)
	note.Kind = cmp.Or(note.Kind, houlev1.NoteKind_NOTE_KIND_OBSERVATION)
	note.Importance = cmp.Or(note.Importance, houlev1.Priority_PRIORITY_NORMAL)
	note.Status = cmp.Or(note.Status, houlev1.NoteStatus_NOTE_STATUS_ACTIVE)
	note.CreatedAt = cmp.Or(note.CreatedAt, timestamppb.New(now))
	note.UpdatedAt = cmp.Or(note.UpdatedAt, timestamppb.New(now))
	note.EnergyWhenUsed = cmp.Or(note.EnergyWhenUsed, newEnergy)
	note.Energy, note.Stale = 0, false
	note.Title, note.Text = text.Line(note.Title), strings.TrimSpace(strings.ReplaceAll(note.Text, "\r\n", "\n"))
	if note.Title == "" {
		first, _, _ := strings.Cut(note.Text, "\n")
		if note.Title = text.Head(text.Line(first), 120); note.Title == note.Text {
			note.Text = ""
		}
	}
	if Retired(note) {
		note.RetiredAt = cmp.Or(note.RetiredAt, note.CreatedAt)
	} else {
		note.RetiredAt = nil
	}
	return cmp.Or(checkContent(note), checkState(note), cleanAnchors(note))
}

func checkContent(note *houlev1.Note) error {
	if note.Title == "" {
		return errors.New("the note is empty: give it a title or a text of at least 1 character")
	}
	return cmp.Or(
		CheckLength("key", note.Key, maxName),
		CheckLength("title", note.Title, MaxTitle),
		CheckLength("text", note.Text, MaxText),
		CheckList("tags", note.Tags, maxItems, maxName),
		CheckList("alternatives", note.Alternatives, maxItems, 2000),
		CheckList("files", note.Files, MaxFiles, MaxPath),
		CheckList("symbols", note.Symbols, maxItems, MaxPath),
	)
}

func checkState(note *houlev1.Note) error {
	switch {
	case houlev1.NoteKind_name[int32(note.Kind)] == "" || houlev1.Priority_name[int32(note.Importance)] == "" ||
		houlev1.NoteStatus_name[int32(note.Status)] == "":
		return errors.New("its kind, importance or status is a number that names none")
	case !fraction(note.EnergyWhenUsed) || slices.ContainsFunc(note.Links, func(link *houlev1.NoteLink) bool { return !fraction(link.Weight) }):
		return errors.New("an energy or a link's weight must be above 0 and at most 1")
	case len(note.Pins) > MaxFiles:
		return fmt.Errorf("it is linked to %d plans and tasks, and the limit is %d", len(note.Pins), MaxFiles)
	}
	return nil
}

func fraction(x float64) bool { return x > 0 && x <= 1 }

// CheckContext says what is wrong with a project context.
func CheckContext(context string) error {
	return CheckLength("project context", context, maxContext)
}

// CheckLength refuses a text that is too long or cannot be stored.
func CheckLength(name, value string, limit int) error {
	if length := utf8.RuneCountInString(value); length > limit {
		return fmt.Errorf("the %s has %d characters, and the limit is %d", name, length, limit)
	}
	if strings.ContainsRune(value, 0) {
		return fmt.Errorf("the %s holds a NUL character, which cannot be stored", name)
	}
	return nil
}

// CheckList refuses a list with too many items, or one that is too long.
func CheckList(name string, items []string, most, longest int) error {
	if len(items) > most {
		return fmt.Errorf("it has %d %s, and the limit is %d", len(items), name, most)
	}
	for _, item := range items {
		if err := CheckLength("longest of its "+name, item, longest); err != nil {
			return err
		}
	}
	return nil
}

func cleanAnchors(note *houlev1.Note) (err error) {
	for i, symbol := range note.Symbols {
		file, name := SplitSymbol(symbol)
		cleaned, err := CleanPaths([]string{file})
		if err != nil || name == "" {
			return fmt.Errorf("write the symbol %q as PATH#NAME, with a path from the top of the repository", symbol)
		}
		note.Symbols[i] = cleaned[0] + "#" + name
	}
	note.Files, err = CleanPaths(note.Files)
	return err
}

// CleanPaths writes paths, folders and globs as git does, each once.
func CleanPaths(files []string) (cleaned []string, err error) {
	seen := map[string]bool{}
	for _, file := range files {
		clean := path.Clean(file)
		if file == "" || path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") {
			return nil, fmt.Errorf("%q is not a path in the repository: write it from the repository's top", file)
		}
		if !seen[clean] {
			seen[clean], cleaned = true, append(cleaned, clean)
		}
	}
	return cleaned, nil
}

// SplitSymbol parts PATH#NAME. A name may itself start with "#", as JavaScript's private ones do.
func SplitSymbol(symbol string) (file, name string) {
	file, name, _ = strings.Cut(symbol, "#")
	return file, name
}

// Paths returns the files that a note is anchored to, directly or through a symbol.
func Paths(note *houlev1.Note) []string {
	files := slices.Clip(note.Files)
	for _, symbol := range note.Symbols {
		if file, _ := SplitSymbol(symbol); !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// Lasting tells knowledge, which holds until someone or the code says otherwise, from a record of what happened,
// which newer records displace.
func Lasting(note *houlev1.Note) bool {
	switch note.Kind {
	case houlev1.NoteKind_NOTE_KIND_CONTEXT, houlev1.NoteKind_NOTE_KIND_OBSERVATION, houlev1.NoteKind_NOTE_KIND_EPISODE:
		return note.Importance >= houlev1.Priority_PRIORITY_HIGH
	}
	return true
}

// Retired says whether a note was superseded or invalidated.
func Retired(note *houlev1.Note) bool {
	return note.Status == houlev1.NoteStatus_NOTE_STATUS_SUPERSEDED || note.Status == houlev1.NoteStatus_NOTE_STATUS_INVALIDATED
}

// NewestFirst orders notes.
func NewestFirst(a, b *houlev1.Note) int {
	return cmp.Or(cmp.Compare(b.CreatedAt.Seconds, a.CreatedAt.Seconds), cmp.Compare(b.CreatedAt.Nanos, a.CreatedAt.Nanos), cmp.Compare(a.Id, b.Id))
}
