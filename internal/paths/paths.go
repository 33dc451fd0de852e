// Package paths compares declared files: paths, folders and globs, relative to a repository's top.
package paths

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Match says whether a file is the pattern, lies beneath it, or matches it as a glob.
func Match(pattern, file string) bool {
	pattern = path.Clean(pattern)
	// The literal comes first: "app/[id]/page.tsx" is a real name.
	return pattern == "." || pattern == file || strings.HasPrefix(file, pattern+"/") ||
		doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
}

// Overlap says whether some file could match a pattern of each list. In doubt, it says yes.
func Overlap(these, those []string) bool {
	return slices.ContainsFunc(these, func(a string) bool {
		return slices.ContainsFunc(those, func(b string) bool { return overlap(segments(a), segments(b)) })
	})
}

func segments(pattern string) []string {
	if pattern = path.Clean(pattern); pattern == "." {
		return nil
	}
	return strings.Split(pattern, "/")
}

func overlap(a, b []string) bool {
	switch {
	case len(a) == 0 || len(b) == 0: // one is a folder of the other
		return true
	case a[0] == "**":
		return endingsAgree(a, b)
	case b[0] == "**":
		return endingsAgree(b, a)
	}
	return namesAgree(a[0], b[0]) && overlap(a[1:], b[1:])
}

// endingsAgree handles "**" at the head of deep, which reaches anything in other unless both end in file names.
func endingsAgree(deep, other []string) bool {
	last, otherLast := deep[len(deep)-1], other[len(other)-1]
	return path.Ext(last) == "" || path.Ext(otherLast) == "" || otherLast[0] == '.' || namesAgree(last, otherLast)
}

func namesAgree(a, b string) bool {
	const special = "*?[]{}"
	if !strings.ContainsAny(a, special) || !strings.ContainsAny(b, special) {
		return a == b || doublestar.MatchUnvalidated(a, b) || doublestar.MatchUnvalidated(b, a)
	}
	startA, startB := a[:strings.IndexAny(a, special)], b[:strings.IndexAny(b, special)]
	endA, endB := a[strings.LastIndexAny(a, special)+1:], b[strings.LastIndexAny(b, special)+1:]
	return (strings.HasPrefix(startA, startB) || strings.HasPrefix(startB, startA)) &&
		(strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}
