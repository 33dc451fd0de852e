package mcp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
)

// choose returns the action that a call's arguments name, and the rest of them.
func (t tool) choose(raw json.RawMessage) (action, map[string]json.RawMessage, error) {
	given := map[string]json.RawMessage{}
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return action{}, nil, rpc.Invalid("The arguments must be a JSON object.")
	}
	if t.actions[0].name == "" {
		return t.actions[0], given, nil
	}
	var name string
	_ = json.Unmarshal(given["action"], &name) // anything but a string names no action
	delete(given, "action")
	if i := slices.Index(t.actionNames(), name); i >= 0 {
		return t.actions[i], given, nil
	}
	return action{}, nil, rpc.Invalid("In this session, the action of %s is one of: %s.", t.name, strings.Join(t.actionNames(), ", "))
}

// request builds an action's request from its arguments. defaults fill the fields that it has and they leave out.
func (a action) request(given map[string]json.RawMessage, defaults object) (proto.Message, error) {
	input, fields := a.descriptor().Input(), object{}
	for name, value := range defaults {
		if input.Fields().ByJSONName(name) != nil {
			fields[name] = value
		}
	}
	for _, argument := range a.arguments() {
		value := json.RawMessage(argument.fixed)
		if argument.fixed == "" {
			value = given[argument.name]
			delete(given, argument.name)
		}
		if coerced := coerce(argument.field, value); coerced != nil {
			within := fields
			for _, step := range argument.path[:len(argument.path)-1] {
				if within[step] == nil {
					within[step] = object{}
				}
				within = within[step].(object)
			}
			within[argument.path[len(argument.path)-1]] = coerced
		}
	}
	for name, value := range given {
		if !isBlank(value) {
			return nil, rpc.Invalid("%q is not an argument here. The arguments are: %s.", text.Head(name, 60), cmp.Or(strings.Join(a.argumentNames(), ", "), "none"))
		}
	}
	encoded, err := json.Marshal(fields)
	request := newMessage(input)
	if err = cmp.Or(err, protojson.Unmarshal(encoded, request)); err != nil {
		_, cause, _ := strings.Cut(err.Error(), "): ") // after a position in JSON that the caller never saw
		return nil, rpc.Invalid("The arguments do not fit the tool's schema: %s.", text.Head(cmp.Or(cause, err.Error()), 300))
	}
	return request, nil
}

// isBlank recognises what some models send for every argument that they do not mean to give.
func isBlank(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`, "[]"}, string(value))
}

// coerce takes a value as a model is apt to write it: one item for a list, or JSON inside a string. It returns nil
// for one that says nothing.
func coerce(field protoreflect.FieldDescriptor, value json.RawMessage) any {
	var quoted string
	if structured := field.IsList() || field.Message() != nil; structured && json.Unmarshal(value, &quoted) == nil && json.Valid([]byte(quoted)) {
		if quoted = strings.TrimSpace(quoted); quoted[0] == '[' || quoted[0] == '{' {
			value = json.RawMessage(quoted)
		}
	}
	if isBlank(value) {
		return nil
	} else if !field.IsList() {
		return coerceOne(field, value)
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		items = []json.RawMessage{value}
	}
	list := []any{}
	for _, item := range items {
		if coerced := coerceOne(field, item); coerced != nil {
			list = append(list, coerced)
		}
	}
	return list
}

// coerceOne takes 12 for "12", "true" for true, "high" for PRIORITY_HIGH and "1h" for "3600s", at any depth.
func coerceOne(field protoreflect.FieldDescriptor, value json.RawMessage) any {
	var word string
	var given map[string]json.RawMessage
	isString := json.Unmarshal(value, &word) == nil
	switch kind := field.Kind(); {
	case isBlank(value):
		return nil
	case kind == protoreflect.StringKind && value[0] >= '0' && value[0] <= '9':
		return string(value)
	case kind == protoreflect.BoolKind && (word == "true" || word == "false"):
		return word == "true"
	case kind == protoreflect.BytesKind && isString:
		return []byte(word)
	case kind == protoreflect.EnumKind && isString:
		prefix := strings.TrimSuffix(string(field.Enum().Values().Get(0).Name()), "UNSPECIFIED")
		return prefix + strings.TrimPrefix(strings.ToUpper(word), prefix)
	case kind != protoreflect.MessageKind || field.IsMap():
	case field.Message().FullName() == "google.protobuf.Duration":
		if duration, err := time.ParseDuration(word); err == nil {
			return strconv.FormatFloat(duration.Seconds(), 'f', -1, 64) + "s"
		}
	case json.Unmarshal(value, &given) == nil:
		return coerceFields(field.Message(), given)
	}
	return value
}

func coerceFields(message protoreflect.MessageDescriptor, given map[string]json.RawMessage) any {
	fields := object{}
	for name, value := range given {
		if field := message.Fields().ByJSONName(name); field == nil {
			fields[name] = value // which is then refused by its name
		} else if coerced := coerce(field, value); coerced != nil {
			fields[name] = coerced
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

func newMessage(descriptor protoreflect.MessageDescriptor) proto.Message {
	known, _ := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName()) // it comes from the same registry
	return known.New().Interface()
}
