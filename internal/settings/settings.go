// Package settings reads the small YAML files that people write by hand, and says where one is wrong.
package settings

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
)

// Read decodes a file into a struct, which must have a field for each key. known lists those, for a suggestion.
func Read(name, content string, into any, known string) error {
	if content != text.Valid(content) {
		return rpc.Invalid("%s is not UTF-8 text: save it as UTF-8.", name)
	}
	decoder := yaml.NewDecoder(strings.NewReader(content))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	located := regexp.MustCompile(`line (\d+): (?:field (.*) not found in|cannot unmarshal !!(\w+)|(.*))`).FindStringSubmatch(err.Error())
	switch {
	case located == nil:
		return rpc.Invalid("%s:1: %s.", name, strings.TrimPrefix(err.Error(), "yaml: "))
	case located[2] != "":
		return rpc.Invalid("%s:%s: there is no setting %q here. Did you mean %q?", name, located[1], located[2], text.Nearest(located[2], strings.Fields(known)))
	case located[3] == "seq" || located[3] == "map":
		return rpc.Invalid("%s:%s: this setting takes another kind of value. Text that starts with [ or { needs quotes.", name, located[1])
	case located[3] != "":
		return rpc.Invalid("%s:%s: this setting takes another kind of value.", name, located[1])
	}
	return rpc.Invalid("%s:%s: %s. Text that holds \": \" needs quotes, and lines are indented with spaces.", name, located[1], located[4])
}
