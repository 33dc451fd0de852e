package planfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

type yamlParser struct {
	lines []string
	// room is how much more may be read. Aliases can make a small file stand for a huge one.
	room int
}

// parseYAML returns the documents of a YAML file that are not empty.
func parseYAML(source string) (documents []*node, err error) {
	if strings.Count(source, "- key:") > plan.MaxTasks { // which takes seconds to find out by parsing
		return nil, plan.TooManyTasks()
	}
	parser := &yamlParser{lines: strings.Split(source, "\n"), room: 20*len(source) + 1<<24}
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		var raw yaml.Node
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, parser.explain(err)
		}
		document, err := parser.value(raw.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if !document.is(null) {
			documents = append(documents, document)
		}
	}
}

func (p *yamlParser) value(raw *yaml.Node, depth int) (*node, error) {
	if p.room -= len(raw.Value) + 16; p.room < 0 || depth > 100 {
		return nil, faultAt(raw.Line, "The file's aliases or nesting go too deep. Write the plan out more plainly.")
	}
	n := &node{line: raw.Line}
	switch raw.Kind {
	case yaml.AliasNode:
		return p.value(raw.Alias, depth+1)
	case yaml.ScalarNode:
		if raw.Tag != "!!null" {
			n.kind, n.text = scalar, text.Valid(raw.Value)
		}
		return n, p.checkWhole(raw)
	case yaml.MappingNode:
		n.kind = mapping
	default:
		n.kind = sequence
	}
	for _, child := range raw.Content {
		item, err := p.value(child, depth+1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	return merged(n), nil
}

// checkWhole refuses unquoted text of which YAML would drop a part. It reads `! grep x` as `grep x`, and
// `Fix #12` as `Fix`.
func (p *yamlParser) checkWhole(raw *yaml.Node) error {
	if raw.Line > len(p.lines) || raw.Style&^yaml.TaggedStyle != 0 {
		return nil
	}
	line := p.lines[raw.Line-1]
	if strings.Contains(line, "!") && !strings.Contains(line, "!!") {
		if runes := []rune(line); raw.Column <= len(runes) && runes[raw.Column-1] == '!' {
			return faultAt(raw.Line, `YAML drops a "!" at the start of a value. Put the whole value in quotes.`)
		}
	}
	if comment := raw.LineComment; len(comment) > 1 && comment[1] >= '0' && comment[1] <= '9' {
		return faultAt(raw.Line, "YAML reads %q as a comment. Put the whole value in quotes, or a space after the #.", text.Head(comment, 40))
	}
	return nil
}

// merged resolves a mapping's "<<" key, whose mappings give the fields that it lacks.
func merged(n *node) *node {
	for i := 0; n.is(mapping) && i < len(n.items); i += 2 {
		if n.items[i].text != "<<" {
			continue
		}
		bases := n.items[i+1].list()
		n.items = append(n.items[:i], n.items[i+2:]...)
		for _, base := range bases {
			for key, value := range base.fields() {
				if n.get(key.text) == nil {
					n.items = append(n.items, key, value)
				}
			}
		}
		break
	}
	return n
}

func (p *yamlParser) explain(err error) error {
	line, message := 0, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	remedy := "Check the indentation, and put text that holds punctuation in quotes."
	if near := strings.Join(p.lines[min(max(line-2, 0), len(p.lines)):min(line, len(p.lines))], ""); strings.Contains(near, "\u00a0") {
		remedy = "Replace the no-break spaces here with ordinary ones."
	} else if strings.Contains(message, "mapping values are not allowed") {
		remedy = `Put text that holds ": " in quotes, and line a task's fields up.`
	} else if line > 0 && line <= len(p.lines) && strings.HasPrefix(strings.TrimLeft(p.lines[line-1], " "), "\t") {
		remedy = "Indent with spaces, not tabs."
	}
	return faultAt(line, "This is not valid YAML: %s. %s", message, remedy)
}
