package planfile

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/planner/internal/plan"
)

type yamlParser struct {
	// room is how much more may be read. Aliases can make a small file stand for a huge one.
	room int
}

// parseYAML returns the documents of a YAML file that are not empty.
func parseYAML(source string) (documents []*node, err error) {
	if strings.Count(source, "- key:") > plan.MaxTasks { // which takes seconds to find out by parsing
		return nil, plan.TooManyTasks()
	}
	parsed, err := handwritten.YAML(source)
	if err != nil {
		return nil, err
	}
	parser := &yamlParser{room: 20*len(source) + 1<<24}
	for _, raw := range parsed {
		document, err := parser.value(raw, 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func (p *yamlParser) value(raw *yaml.Node, depth int) (*node, error) {
	if p.room -= len(raw.Value) + 16; p.room < 0 || depth > 100 {
		return nil, handwritten.FaultAt(raw.Line, "The file's aliases or nesting go too deep. Write the plan out more plainly.")
	}
	n := &node{line: raw.Line}
	switch raw.Kind {
	case yaml.AliasNode:
		return p.value(raw.Alias, depth+1)
	case yaml.ScalarNode:
		if raw.Tag != "!!null" {
			n.kind, n.text = scalar, text.Valid(raw.Value)
		}
		return n, nil
	case yaml.MappingNode:
		n.kind = mapping
	default:
		n.kind = sequence
	}
	n.items = make([]*node, 0, len(raw.Content))
	for _, child := range raw.Content {
		item, err := p.value(child, depth+1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	return merged(n), nil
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
