package sandbox

import (
	"cmp"
	"slices"
	"strings"
)

// Seatbelt writes a policy as a profile for macOS's sandbox-exec.
func Seatbelt(p Policy) string {
	type rule struct{ verdict, path string }
	var rules []rule
	add := func(verdict string, paths []string) {
		for _, path := range resolveAll(paths) {
			rules = append(rules, rule{verdict, path})
		}
	}
	add("deny file-read-data file-write*", p.Hidden)
	add("allow file-read-data", p.Read)
	add("allow file-read-data file-write* network-outbound", p.Write)
	add("deny file-write*", p.ReadOnly)
	add("deny file-write-unlink", p.NoDelete)
	// The last rule that matches decides, so deeper paths come later.
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(len(a.path), len(b.path)) })

	lines := []string{
		"(version 1)", "(allow default)", "(deny file-write*)", "(deny signal)", "(allow signal (target same-sandbox))",
		`(deny network-outbound (subpath "/"))`, `(allow network-outbound (literal "/private/var/run/mDNSResponder"))`,
		`(allow file-write* (literal "/dev/null") (literal "/dev/ptmx") (regex #"^/dev/tty") (subpath "/dev/fd"))`,
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, rule := range rules {
		lines = append(lines, "("+rule.verdict+` (subpath "`+quote.Replace(rule.path)+`"))`)
	}
	return strings.Join(lines, "\n")
}
