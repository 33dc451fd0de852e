// Package text makes arbitrary bytes safe to store and to show, and cuts them to size.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/charmbracelet/x/ansi"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Valid returns s as Postgres and protobuf accept it: UTF-8 without NUL.
func Valid(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// Decode returns a file's text, in the encoding that its byte-order mark names, or else as it is.
func Decode(content []byte) string {
	decoded, _, _ := transform.Bytes(encoding.BOMOverride(transform.Nop), content) // the decoders replace what they cannot read
	return string(decoded)
}

// Printable drops what a terminal would obey rather than show. Line feeds and tabs stay.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, ansi.Strip(Valid(s)))
}

// Line returns s as one printable line.
func Line(s string) string {
	return strings.Join(strings.Fields(Printable(s)), " ")
}

// Head returns the start of s, at most size bytes and a mark where it was cut.
func Head(s string, size int) string {
	if len(s) <= size {
		return s
	}
	size = max(size, 0)
	for size > 0 && !utf8.RuneStart(s[size]) {
		size--
	}
	return s[:size] + "…"
}

// Tail returns the end of s, at most size bytes and a mark where it was cut.
func Tail(s string, size int) string {
	if len(s) <= size {
		return s
	}
	from := len(s) - max(size, 0)
	for from < len(s) && !utf8.RuneStart(s[from]) {
		from++
	}
	return "…" + s[from:]
}

// Ends cuts the middle out of s. An error's first words say what failed, and its last how.
func Ends(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return Head(s, size/3) + "\n" + Tail(s, size*2/3)
}

// Count returns "1 task" or "3 tasks".
func Count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items with commas, and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Nearest returns the name that takes the fewest edits to make from typed, or "" if there are no names.
func Nearest(typed string, names []string) string {
	nearest, least := "", 0
	for _, name := range names {
		edits := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
		if nearest == "" || edits < least {
			nearest, least = name, edits
		}
	}
	return nearest
}
