package mcp

import (
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/houle-dev/houle/gateway/internal/access"
)

type object = map[string]any

// unlisted are the fields of nested messages that only Houle sets, or that are too many to list.
var unlisted = strings.Fields("status reason wave commit revision claimedBy imported sourceDigest progress options")

// argument is one field of an action.
type argument struct {
	name  string
	path  []string
	field protoreflect.FieldDescriptor
	// fixed is its value as JSON, if the caller has no say in it.
	fixed string
}

func (a action) fullMethod() string {
	return "/houle.v1." + strings.Replace(a.method, "/", "Service/", 1)
}

func (a action) descriptor() protoreflect.MethodDescriptor {
	method, err := access.Method(a.fullMethod())
	if err != nil {
		panic(err) // the table is wrong, which any test of it shows
	}
	return method
}

func (a action) arguments() (arguments []argument) {
	for entry := range strings.FieldsSeq(a.fields) {
		entry, fixed, _ := strings.Cut(entry, ":")
		name, path, renamed := strings.Cut(entry, "=")
		if !renamed {
			name, path = entry[strings.LastIndex(entry, ".")+1:], entry
		}
		argument, message := argument{name: name, path: strings.Split(path, "."), fixed: fixed}, a.descriptor().Input()
		for _, step := range argument.path {
			argument.field = message.Fields().ByJSONName(step)
			message = argument.field.Message()
		}
		arguments = append(arguments, argument)
	}
	return arguments
}

func (a action) argumentNames() (names []string) {
	for _, argument := range a.arguments() {
		if argument.fixed == "" {
			names = append(names, argument.name)
		}
	}
	return names
}

// of returns the tool with only the actions that a role has.
func (t tool) of(r role) tool {
	t.actions = slices.DeleteFunc(slices.Clone(t.actions), func(a action) bool { return a.roles&r == 0 })
	return t
}

func (t tool) actionNames() (names []string) {
	for _, action := range t.actions {
		names = append(names, action.name)
	}
	return names
}

// listing describes a tool. Its schema is flat, since several providers refuse one that starts with a choice.
func (t tool) listing() *sdk.Tool {
	properties, lines, readOnly := object{}, []string{t.about}, t.reads()
	schema := object{"type": "object", "properties": properties}
	for _, action := range t.actions {
		for _, argument := range action.arguments() {
			if argument.fixed == "" {
				properties[argument.name] = schemaOf(argument.field)
			}
		}
		if action.name != "" {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s(%s): %s", action.name, strings.Join(action.argumentNames(), ", "), action.about), ": "))
			properties["action"], schema["required"] = object{"type": "string", "enum": t.actionNames()}, []string{"action"}
		}
	}
	return &sdk.Tool{Name: t.name, Description: strings.Join(lines, "\n"), InputSchema: schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}}
}

func schemaOf(field protoreflect.FieldDescriptor) object {
	schema := object{"type": "string"}
	switch field.Kind() {
	case protoreflect.BoolKind:
		schema["type"] = "boolean"
	case protoreflect.Int32Kind:
		schema["type"] = "integer"
	case protoreflect.EnumKind:
		var names []protoreflect.Name
		for i, values := 1, field.Enum().Values(); i < values.Len(); i++ {
			names = append(names, values.Get(i).Name())
		}
		schema["enum"] = names
	case protoreflect.MessageKind:
		if message := field.Message(); message.ParentFile().Package() != "google.protobuf" { // times are strings
			properties := object{}
			for i := range message.Fields().Len() {
				if inner := message.Fields().Get(i); !slices.Contains(unlisted, inner.JSONName()) {
					properties[inner.JSONName()] = schemaOf(inner)
				}
			}
			schema = object{"type": "object", "properties": properties}
		}
	}
	if field.IsList() {
		return object{"type": "array", "items": schema}
	}
	return schema
}
