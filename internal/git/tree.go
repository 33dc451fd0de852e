package git

import "strings"

// Entry is a file or a submodule of a tree.
type Entry struct {
	Mode, Object, Path string
}

// IsSubmodule says whether Object is a commit of another repository.
func (e Entry) IsSubmodule() bool { return e.Mode == "160000" }

// Entries reads the output of ls-tree -z.
func Entries(output string) (entries []Entry) {
	for _, line := range Fields(output) {
		facts, path, _ := strings.Cut(line, "\t")
		entries = append(entries, Entry{Mode: facts[:strings.IndexByte(facts, ' ')], Object: facts[strings.LastIndexByte(facts, ' ')+1:], Path: path})
	}
	return entries
}
