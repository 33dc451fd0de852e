package gates

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/rpc"
)

// FileName is the optional file at a repository's top.
const FileName = "houle.yaml"

// Commands are nil where they are left to detection, and empty where they are turned off.
type Commands struct {
	Setup *string `yaml:"setup,omitempty"`
	Build *string `yaml:"build,omitempty"`
	Lint  *string `yaml:"lint,omitempty"`
	Test  *string `yaml:"test,omitempty"`
}

type file struct {
	Commands `yaml:",inline"`
	Copy     list `yaml:"copy,omitempty"`
	// Areas is nil where they are left to detection.
	Areas  []area `yaml:"areas,omitempty"`
	Commit string `yaml:"commit,omitempty"`
	Hooks  *bool  `yaml:"hooks,omitempty"`
}

type area struct {
	Dir      string `yaml:"dir"`
	Commands `yaml:",inline"`
}

// list also takes a single string.
type list []string

func (l *list) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*l = list{one}
		return nil
	}
	return decode((*[]string)(l))
}

func parse(tree Tree) (parsed file, err error) {
	if tree.has("houle.yml") && !tree.has(FileName) {
		return parsed, rpc.Invalid("The repository has houle.yml, but Houle reads %s: rename it and commit.", FileName)
	}
	if err := handwritten.Settings(FileName, []byte(tree.read(FileName)), &parsed, "setup build lint test copy areas dir commit hooks"); err != nil {
		return parsed, err
	}
	bare := strings.NewReplacer("{title}", "", "{key}", "", "{plan}", "", "{author}", "").Replace(parsed.Commit)
	if unknown := regexp.MustCompile(`\{\w+\}`).FindString(bare); unknown != "" {
		return parsed, rpc.Invalid("%s: commit has %s, but only {title}, {key}, {plan} and {author} are filled in.", FileName, unknown)
	}
	for i, name := range parsed.Copy {
		if parsed.Copy[i] = path.Clean(name); !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), ".git") {
			return parsed, rpc.Invalid("%s: copy names %q, which is not a file of the repository's folder.", FileName, name)
		}
	}
	for i, area := range parsed.Areas {
		if parsed.Areas[i].Dir = path.Clean(area.Dir); len(tree.within(parsed.Areas[i].Dir).Files) == 0 {
			return parsed, rpc.Invalid("%s: area %d has the dir %q, which is not a folder of the commit that the run starts from.", FileName, i+1, area.Dir)
		}
	}
	return parsed, nil
}
