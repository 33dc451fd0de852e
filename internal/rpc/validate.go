package rpc

import (
	"errors"
	"regexp"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/internal/text"
)

func validate(request any) error {
	message := request.(proto.Message)
	if field := fieldWithNUL(message.ProtoReflect()); field != nil {
		return Invalid("%s holds a NUL character, which cannot be stored.", field.JSONName())
	}
	err := protovalidate.Validate(message)
	if invalid, ok := errors.AsType[*protovalidate.ValidationError](err); ok {
		return explain(invalid.Violations[0])
	}
	return err
}

// explain names the field as JSON does, which is how people see it.
func explain(violation *protovalidate.Violation) error {
	path := regexp.MustCompile(`\[.*?\]|_[a-z]`).ReplaceAllStringFunc(protovalidate.FieldPathString(violation.Proto.GetField()), func(part string) string {
		if part[0] == '[' { // an index, or a map's key
			return text.Head(part, 80)
		}
		return strings.ToUpper(part[1:])
	})
	shorter := strings.NewReplacer("greater than or equal to", "at least", "less than or equal to", "at most", "greater than", "more than")
	return Invalid("%s: %s.", path, shorter.Replace(violation.Proto.GetMessage()))
}

// fieldWithNUL finds a string that protobuf allows and Postgres does not.
func fieldWithNUL(message protoreflect.Message) (found protoreflect.FieldDescriptor) {
	inspect := func(field protoreflect.FieldDescriptor, kind protoreflect.Kind, value protoreflect.Value) bool {
		if kind == protoreflect.MessageKind {
			found = fieldWithNUL(value.Message())
		} else if kind == protoreflect.StringKind && strings.ContainsRune(value.String(), 0) {
			found = field
		}
		return found == nil
	}
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.IsMap():
			value.Map().Range(func(_ protoreflect.MapKey, item protoreflect.Value) bool {
				return inspect(field, field.MapValue().Kind(), item)
			})
		case field.IsList():
			for i := 0; i < value.List().Len() && found == nil; i++ {
				inspect(field, field.Kind(), value.List().Get(i))
			}
		default:
			inspect(field, field.Kind(), value)
		}
		return found == nil
	})
	return found
}
