// Package skills holds the rules of skills and personas: their SKILL.md form, which tasks get them, and which notes
// might become one.
package skills

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/words"
)

// MaxSkills is how many skills and personas a project may have.
const MaxSkills = 1000

// Prepare gives a skill its defaults, and says what is wrong with it. Name and description follow SKILL.md's rules.
func Prepare(skill *houlev1.Skill) (err error) {
	skill.Kind = cmp.Or(skill.Kind, houlev1.SkillKind_SKILL_KIND_WORKFLOW)
	skill.Description, skill.Instructions = strings.TrimSpace(skill.Description), strings.TrimSpace(skill.Instructions)
	switch name := skill.Name; {
	case name == "" || len(name) > 64 || strings.Contains("-"+name+"-", "--") || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return fmt.Errorf("the name %q must be 1 to 64 lower-case letters and digits, with single hyphens between them", text.Head(name, 80))
	case skill.Description == "":
		return errors.New("it needs a description, which says when to use it")
	case houlev1.SkillKind_name[int32(skill.Kind)] == "":
		return errors.New("its kind is a number that names none")
	}
	if err := yaml.Unmarshal([]byte(skill.FrontMatter), &frontMatter{}); err != nil {
		return fmt.Errorf("its front matter is not a YAML mapping: %w", err)
	}
	skill.Files, err = notes.CleanPaths(skill.Files)
	return cmp.Or(err, notes.CheckLength("description", skill.Description, 1024), notes.CheckLength("body", skill.Instructions, 200000),
		notes.CheckLength("front matter", skill.FrontMatter, 20000), notes.CheckList("files", skill.Files, 100, notes.MaxPath),
		notes.CheckList("tags", skill.Tags, 100, 500), notes.CheckList("notes", skill.NoteIds, 100, 500))
}

// frontMatter keeps Houle's own fields under metadata, as strings, which is where the convention allows them.
// Other fields stay nodes, so that version 1.10 is written back as it was.
type frontMatter struct {
	Name        string               `yaml:"name,omitempty"`
	Description string               `yaml:"description,omitempty"`
	Rest        map[string]yaml.Node `yaml:",inline"`
	Metadata    map[string]yaml.Node `yaml:"metadata,omitempty"`
}

const kindKey, filesKey, tagsKey = "houle-kind", "houle-files", "houle-tags"

// Read parses a SKILL.md file.
func Read(content []byte) (*houlev1.Skill, error) {
	var front frontMatter
	body, err := handwritten.FrontMatter(content, &front)
	if err != nil {
		return nil, err
	}
	take := func(key string) []string {
		defer delete(front.Metadata, key)
		return strings.FieldsFunc(front.Metadata[key].Value, func(r rune) bool { return r == '\n' })
	}
	skill := &houlev1.Skill{
		Name: slug(front.Name), Description: front.Description, Instructions: body,
		Files: take(filesKey), Tags: take(tagsKey),
	}
	if kind := take(kindKey); len(kind) > 0 {
		if skill.Kind = houlev1.SkillKind(houlev1.SkillKind_value["SKILL_KIND_"+strings.ToUpper(kind[0])]); skill.Kind == 0 {
			return nil, fmt.Errorf("%s is %q; it takes workflow, reference or persona", kindKey, kind[0])
		}
	}
	if front.Name, front.Description = "", ""; len(front.Rest)+len(front.Metadata) > 0 {
		skill.FrontMatter, err = encode(front)
	}
	return skill, err
}

// slug makes "pdf-tools" of "PDF Tools", which the convention forbids and people write.
func slug(name string) string {
	parts := strings.FieldsFunc(strings.ToLower(words.Unaccent(name)), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.Join(parts, "-")
}

// Write returns a prepared skill as a SKILL.md file.
func Write(skill *houlev1.Skill) (string, error) {
	var front frontMatter
	if err := yaml.Unmarshal([]byte(skill.FrontMatter), &front); err != nil {
		return "", err
	}
	if front.Name, front.Description = skill.Name, skill.Description; front.Metadata == nil {
		front.Metadata = map[string]yaml.Node{}
	}
	for key, values := range map[string][]string{kindKey: {houlev1.Word(skill.Kind)}, filesKey: skill.Files, tagsKey: skill.Tags} {
		if len(values) > 0 {
			front.Metadata[key] = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.Join(values, "\n")}
		}
	}
	head, err := encode(front)
	return "---\n" + head + "---\n\n" + skill.Instructions + "\n", err
}

func encode(front frontMatter) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(front)
	return out.String(), err
}
