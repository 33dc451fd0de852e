package handwritten

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/houle-dev/houle/internal/text"
)

// Settings decodes a YAML file into a struct, which must have a field for each key. known lists those, for a suggestion.
func Settings(name string, content []byte, into any, known string) error {
	source, err := Data(content)
	if err == nil {
		err = decode(source, into, strings.Fields(known))
	}
	if err != nil {
		return Refuse(name, err)
	}
	return nil
}

// decode passes over keys that it has no field for, unless it is told the known ones.
func decode(source string, into any, known []string) error {
	documents, err := YAML(source)
	switch {
	case err != nil || len(documents) == 0:
		return err
	case len(documents) > 1:
		return FaultAt(documents[1].Line, "A second document starts here, and only one is read. Remove the --- before it.")
	case documents[0].Kind != yaml.MappingNode:
		return FaultAt(documents[0].Line, "This takes settings, each on a line such as `name: value`, with an ordinary space after the colon.")
	}
	// Only a decoder can refuse unknown keys. It reads the empty documents too, which set nothing.
	decoder := yaml.NewDecoder(strings.NewReader(source))
	decoder.KnownFields(known != nil)
	for err == nil {
		err = decoder.Decode(into)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	line, message := located(err)
	switch found := regexp.MustCompile(`^field (.*) not found in|^cannot unmarshal !!(\w+)`).FindStringSubmatch(message); {
	case found == nil:
		return FaultAt(line, "This is not valid YAML: %s.", message)
	case found[1] != "":
		return FaultAt(line, "There is no setting %q here. Did you mean %q?", text.Head(found[1], 80), text.Nearest(text.Head(found[1], 80), known))
	case found[2] == "seq" || found[2] == "map":
		return FaultAt(line, "This setting takes another kind of value. Text that starts with [ or { needs quotes.")
	}
	return FaultAt(line, "This setting takes another kind of value.")
}
