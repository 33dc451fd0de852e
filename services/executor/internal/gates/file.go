package gates

import (
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
)

// FileName is the optional file at a repository's top.
const FileName = "houle.yaml"

// Commands are nil where they are left to detection, and empty where they are turned off.
type Commands struct {
	Setup *string `yaml:"setup"`
	Build *string `yaml:"build"`
	Lint  *string `yaml:"lint"`
	Test  *string `yaml:"test"`
}

type file struct {
	Commands `yaml:",inline"`
	Copy     list `yaml:"copy"`
	// Areas is nil where they are left to detection.
	Areas  []area `yaml:"areas"`
	Commit string `yaml:"commit"`
	Hooks  *bool  `yaml:"hooks"`
}

type area struct {
	Commands `yaml:",inline"`
	Dir      string `yaml:"dir"`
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
	content := strings.ReplaceAll(tree.read(FileName), "\r\n", "\n")
	if content != text.Valid(content) {
		return parsed, rpc.Invalid("%s is not UTF-8 text: save it as UTF-8 and commit.", FileName)
	}
	if err := yaml.UnmarshalWithOptions([]byte(content), &parsed, yaml.DisallowUnknownField()); err != nil {
		return parsed, explain(err)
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

func explain(err error) error {
	if unknown, ok := errors.AsType[*yaml.UnknownFieldError](err); ok {
		nearest := text.Nearest(unknown.Token.Value, []string{"setup", "build", "lint", "test", "copy", "areas", "dir", "commit", "hooks"})
		return rpc.Invalid("%s:%d: there is no setting %q here. Did you mean %q?", FileName, unknown.Token.Position.Line, unknown.Token.Value, nearest)
	}
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return rpc.Invalid("%s:%d: %s. Correct it and commit.", FileName, located.GetToken().Position.Line, located.GetMessage())
	}
	return rpc.Invalid("%s: %v. Correct it and commit.", FileName, err)
}
