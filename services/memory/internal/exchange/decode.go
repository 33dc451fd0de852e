package exchange

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// decode reads the API's JSON, and also what people and their scripts write in its place.
func decode(fields map[string]json.RawMessage, into proto.Message) error {
	known := into.ProtoReflect().Descriptor().Fields()
	for name, raw := range fields {
		field := cmp.Or(known.ByJSONName(name), known.ByTextName(name))
		if field == nil {
			var names []string
			for i := range known.Len() {
				names = append(names, known.Get(i).JSONName())
			}
			name = text.Head(name, 80)
			return fmt.Errorf("there is no field %q; the nearest is %q", name, text.Nearest(name, names))
		}
		var err error
		if fields[name], err = strict(raw, field); err != nil {
			return fmt.Errorf("%s is %s; %w", name, text.Head(string(raw), 80), err)
		}
	}
	whole, _ := json.Marshal(fields)
	if protojson.Unmarshal(whole, into) == nil {
		return nil
	}
	// protojson's own message gives a place in text that the user never saw.
	for name, raw := range fields {
		one, _ := json.Marshal(map[string]json.RawMessage{name: raw})
		if protojson.Unmarshal(one, into) != nil {
			return fmt.Errorf("%s cannot be %s: it takes %s", name, text.Head(string(raw), 80), shape(cmp.Or(known.ByJSONName(name), known.ByTextName(name))))
		}
	}
	return errors.New("it gives a field twice, in two spellings")
}

// strict rewrites a value as protojson takes it: "gotcha" for an enum, a date for a time, a number for a text, one
// text for a list, and a text that was cut in the middle of a character.
func strict(raw json.RawMessage, field protoreflect.FieldDescriptor) (json.RawMessage, error) {
	isText, word := field.Kind() == protoreflect.StringKind, ""
	if _, err := strconv.ParseFloat(string(raw), 64); err == nil && isText {
		word = string(raw)
	} else if json.Unmarshal(raw, &word) != nil {
		return raw, nil //nolint:nilerr // it is no text, so protojson judges it
	}
	switch {
	case word == "":
		return json.RawMessage("null"), nil
	case isText && field.IsList():
		return json.Marshal([]string{word})
	case isText:
		return json.Marshal(word)
	case field.Enum() != nil:
		return decodeEnum(word, field.Enum().Values())
	case isTime(field):
		return decodeTime(word)
	}
	return raw, nil
}

func isTime(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().Name() == "Timestamp"
}

func shape(field protoreflect.FieldDescriptor) string {
	switch {
	case field.IsList() && field.Kind() == protoreflect.StringKind:
		return "a list of strings"
	case isTime(field):
		return "a time such as \"2025-03-01T09:30:00Z\""
	case field.Message() != nil:
		return "what `houle note export` writes there"
	}
	return "a " + field.Kind().String()
}

func decodeTime(typed string) (json.RawMessage, error) {
	at, err := houlev1.ParseTime(typed, time.UTC)
	return json.RawMessage(strconv.Quote(at.UTC().Format(time.RFC3339Nano))), err
}

func decodeEnum(typed string, values protoreflect.EnumValueDescriptors) (json.RawMessage, error) {
	prefix := strings.TrimSuffix(string(values.Get(0).Name()), "UNSPECIFIED")
	if value := values.ByName(protoreflect.Name(prefix + strings.TrimPrefix(strings.ToUpper(typed), prefix))); value != nil {
		return json.RawMessage(fmt.Sprint(value.Number())), nil
	}
	var choices []string
	for i := 1; i < values.Len(); i++ {
		choices = append(choices, strings.ToLower(strings.TrimPrefix(string(values.Get(i).Name()), prefix)))
	}
	return nil, errors.New("the choices are " + strings.Join(choices, ", "))
}
