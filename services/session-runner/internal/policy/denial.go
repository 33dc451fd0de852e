package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

var denialForms = sync.OnceValues(func() (words, path *regexp.Regexp) {
	return regexp.MustCompile(`(?i)permission denied|EACCES|operation not permitted|AccessDenied`),
		regexp.MustCompile(`['"‘](/[^'"’\n]+)['"’]|(?:^|[\s(=]|unix://)(/[^\s:'"’,)]+)`)
})

// Explain returns a line to add to a failure's output if it looks like the sandbox's doing, and else "".
func (p Policy) Explain(output string) string {
	if p.Confinement != houlev1.Confinement_CONFINEMENT_UNSPECIFIED {
		return ""
	}
	words, paths := denialForms()
	for line := range strings.Lines(output) {
		if !words.MatchString(line) {
			continue
		}
		found := paths.FindAllStringSubmatch(line, -1)
		if len(found) == 0 {
			continue
		}
		last := found[len(found)-1] // an earlier one is usually the program that complains
		path, option := filepath.Clean(last[1]+last[2]), "--write"
		info, err := os.Stat(path)
		grant, first := path, ""
		switch {
		case err != nil && p.Files.CanRead(path) && p.Files.Shelters(filepath.Dir(path)):
			first = ", since a job can create nothing directly in a folder that holds protected files; have the command use $TMPDIR, or create it yourself"
		case p.Files.CanWrite(path):
			continue
		case !p.Files.CanRead(path):
			option = "--read"
		case err != nil: // it was to be created
			grant = filepath.Dir(path)
		case info.Mode().Type() == os.ModeSocket:
			option = "--socket"
		}
		if !p.grantable(grant, option != "--read") {
			return fmt.Sprintf("\nHoule's sandbox keeps jobs from %s.", path)
		}
		return fmt.Sprintf("\nHoule's sandbox may have denied %s%s. To allow it: houle grant %s '%s'", path, first, option, strings.ReplaceAll(grant, "'", `'\''`))
	}
	return ""
}
