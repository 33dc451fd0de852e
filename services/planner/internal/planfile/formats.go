package planfile

import (
	"path"
	"slices"
	"strings"
)

// parse recognises the file's format by what it holds. Its name only settles a doubt.
func (f *file) parse(source string) error {
	tag := f.tag
	f.tag = ""
	extension := strings.ToLower(path.Ext(f.name))
	yamlName := extension == ".yaml" || extension == ".yml"
	read := f.readYAML
	source = unfenced(source)
	start := strings.TrimLeft(source, " \t\n")
	if strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(start, "["), " \t\n"), "{") || (start != "" && strings.HasPrefix(extension, ".json")) {
		documents, err := parseJSON(source)
		if err != nil && !yamlName {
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
	return faultAt(0, "Only Task Master's files have tags, and this is not one. Import it without a tag.")
}

// unfenced returns what is inside a code fence that holds the whole file, as when it is copied from a chat.
func unfenced(source string) string {
	first, inside, _ := strings.Cut(strings.TrimRight(source, " \n"), "\n")
	if inside, closed := strings.CutSuffix(inside, "\n```"); closed && strings.HasPrefix(first, "```") && !strings.Contains(inside, "\n```") {
		return "\n" + inside + "\n"
	}
	return source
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
	return faultAt(documents[1].line, "A second plan starts here. Keep one in each file.")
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
