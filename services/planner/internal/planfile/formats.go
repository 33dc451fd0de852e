package planfile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/handwritten"
)

// parse recognises the file's format by what it holds. Its name only settles a doubt.
func (f *file) parse(source string) error {
	tag := f.tag
	f.tag = ""
	extension := strings.ToLower(path.Ext(f.name))
	yamlName := extension == ".yaml" || extension == ".yml"
	read := f.readYAML
	if startsAsJSON(source) || (strings.TrimSpace(source) != "" && strings.HasPrefix(extension, ".json")) {
		documents, err := parseJSON(source)
		if err != nil && (!yamlName || strings.HasSuffix(err.Error(), noComments)) { // YAML would take a comment for a field's name
			return err
		}
		if lists := taskMasterLists(documents); err == nil && len(lists) > 0 {
			return f.readTaskMaster(lists, tag)
		}
		if err == nil {
			read = func(string) error { return f.readJSON(documents) }
		}
	} else if extension == ".md" || extension == ".markdown" || (!yamlName && isChecklist(source)) {
		read = f.readMarkdown
	}
	if err := read(source); err != nil || tag == "" {
		return err
	}
	return handwritten.FaultAt(0, "Only Task Master's files have tags, and this is not one. Import it without a tag.")
}

// startsAsJSON looks for an object or a list of objects, after any comments of the kind that people put in JSON.
func startsAsJSON(source string) bool {
	return regexp.MustCompile(`\A(?:\s|//.*\n|/\*(?s:.*?)\*/)*(?:\[\s*)?\{`).MatchString(source)
}

func (f *file) readYAML(source string) error {
	documents, err := parseYAML(source)
	if err != nil {
		return err
	}
	return f.readOne(documents)
}

func (f *file) readJSON(documents []*node) error {
	if documents[0].is(sequence) { // as `bd list --json` prints them
		documents = documents[0].items
	}
	if slices.ContainsFunc(documents, func(issue *node) bool { return issue.get("id") != nil && issue.get("tasks") == nil }) {
		return f.readBeads(documents)
	}
	return f.readOne(documents)
}

func (f *file) readOne(documents []*node) error {
	if len(documents) == 0 {
		return nil
	}
	if err := f.readHoule(documents[0]); err != nil || len(documents) == 1 {
		return err
	}
	return handwritten.FaultAt(documents[1].line, "A second plan starts here. Keep one in each file.")
}

func isChecklist(source string) (found bool) {
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "tasks:") {
			return false
		}
		if !found {
			read := readLine(line)
			found = read.mark != "" || read.id != ""
		}
	}
	return found
}
