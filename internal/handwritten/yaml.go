package handwritten

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/houle-dev/houle/internal/text"
)

// YAML returns the documents of a file that are not empty. It refuses one of which YAML would silently drop a part.
func YAML(source string) (documents []*yaml.Node, err error) {
	lines := strings.Split(source, "\n")
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explainSyntax(err, lines)
		}
		top := document.Content[0]
		if err := checkWhole(top, lines); err != nil {
			return nil, err
		}
		if top.Tag != "!!null" {
			documents = append(documents, top)
		}
	}
}

// checkWhole looks at unquoted text: YAML reads `! grep x` as `grep x`, and `Fix #12` as `Fix`.
func checkWhole(node *yaml.Node, lines []string) error {
	for _, child := range node.Content {
		if err := checkWhole(child, lines); err != nil {
			return err
		}
	}
	if node.Kind != yaml.ScalarNode || node.Line > len(lines) || node.Style&^yaml.TaggedStyle != 0 {
		return nil
	}
	if line := lines[node.Line-1]; strings.Contains(line, "!") && !strings.Contains(line, "!!") {
		if runes := []rune(line); node.Column <= len(runes) && runes[node.Column-1] == '!' {
			return FaultAt(node.Line, `YAML drops a "!" at the start of a value. Put the whole value in quotes.`)
		}
	}
	if comment := node.LineComment; len(comment) > 1 && comment[1] >= '0' && comment[1] <= '9' {
		return FaultAt(node.Line, "YAML reads %q as a comment. Put the whole value in quotes, or a space after the #.", text.Head(comment, 40))
	}
	return nil
}

// located takes apart the first of the library's errors.
func located(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = several.Errors[0]
	}
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return line, message
}

func explainSyntax(err error, lines []string) error {
	line, message := located(err)
	// The library names the line of the fault, or the one before or after it.
	near := "\n" + strings.Join(lines[min(max(line-2, 0), len(lines)):min(line+1, len(lines))], "\n")
	remedy := "Check the indentation, and put text that holds punctuation in quotes."
	switch {
	case strings.Contains(message, "control characters"):
		remedy = "Remove them: text that is copied from a terminal may hold its colour codes."
	case strings.Contains(near, "\u00a0"):
		remedy = "Replace the no-break spaces here with ordinary ones."
	case strings.Contains(strings.ReplaceAll(near, " ", ""), "\n\t"):
		remedy = "Indent with spaces, not tabs."
	case strings.Contains(strings.ReplaceAll(near, " ", ""), "\n//"):
		remedy = "A comment starts with #, not //."
	case strings.Contains(message, "mapping values are not allowed"):
		remedy = `Put text that holds ": " in quotes, and line the fields up.`
	}
	return FaultAt(line, "This is not valid YAML: %s. %s", message, remedy)
}
