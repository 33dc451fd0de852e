package houlev1

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Word returns an enum's value as people say it: "post run" for RUN_STATE_POST_RUN.
func Word(value protoreflect.Enum) string {
	values := value.Descriptor().Values()
	known := values.ByNumber(value.Number())
	if known == nil {
		return "unknown"
	}
	prefix := strings.TrimSuffix(string(values.Get(0).Name()), "UNSPECIFIED")
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(string(known.Name()), prefix), "_", " "))
}
