package planfile

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/text"
)

type jsonParser struct {
	*jsontext.Decoder
	source       string
	offset, line int
}

// parseJSON returns the values of a JSON or JSON Lines file.
func parseJSON(source string) (documents []*node, err error) {
	// Other tools cut strings in the middle of a surrogate pair. Houle's own format names a repeated field itself.
	decoder := jsontext.NewDecoder(strings.NewReader(source), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	parser := &jsonParser{Decoder: decoder, source: source, line: 1}
	for {
		document, err := parser.value()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return documents, parser.explain(syntax)
		} else if errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		documents = append(documents, document)
	}
}

const noComments = "JSON has no comments. Remove this one, or write the plan in YAML, where they start with #."

func (p *jsonParser) explain(syntax *jsontext.SyntacticError) error {
	line := p.lineAt(syntax.ByteOffset)
	if rest := p.source[min(int(syntax.ByteOffset), len(p.source)):]; strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") {
		return handwritten.FaultAt(line, noComments)
	}
	return handwritten.FaultAt(line, "This is not valid JSON: %v. JSON allows neither comments nor a comma after the last item.", syntax.Err)
}

func (p *jsonParser) value() (*node, error) {
	token, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{line: p.lineAt(p.InputOffset())}
	switch token.Kind() {
	case 'n':
		return n, nil
	case '{':
		n.kind = mapping
	case '[':
		n.kind = sequence
	default:
		n.kind, n.text = scalar, text.Valid(token.String())
		return n, nil
	}
	for p.PeekKind() != '}' && p.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	_, err = p.ReadToken()
	return n, err
}

// lineAt counts on from the last offset that it was given.
func (p *jsonParser) lineAt(offset int64) int {
	end := min(max(int(offset), p.offset), len(p.source))
	p.line += strings.Count(p.source[p.offset:end], "\n")
	p.offset = end
	return p.line
}
