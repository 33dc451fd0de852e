// Markdown writes docs/api-reference.md from the output of `buf build`, which has the protos' comments.
package main

import (
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/houle-dev/houle/gateway/internal/access"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const preamble = `# API reference

<!-- Written by scripts/generate. -->

Every public call of the package houle.v1, then the messages that they carry. [The API](api.md) has the conventions, and
[Security](security.md#users-and-roles) the roles: a call is open to the role that it names, and to those above it.
`

// used holds the messages and enums that the calls lead to, by name.
var used = map[string]protoreflect.Descriptor{}

func main() {
	var set descriptorpb.FileDescriptorSet
	image, err := io.ReadAll(os.Stdin)
	if err == nil {
		err = proto.Unmarshal(image, &set)
	}
	if err != nil {
		log.Fatal(err)
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		log.Fatal(err)
	}
	calls := map[string]string{}
	for _, compiled := range access.Methods() {
		found, err := files.FindDescriptorByName(compiled.FullName())
		if err != nil {
			log.Fatal(err)
		}
		if method := found.(protoreflect.MethodDescriptor); access.IsPublic(method) {
			calls[string(method.Parent().Name())] += describeCall(method)
		}
	}
	fmt.Print(preamble)
	for _, service := range slices.Sorted(maps.Keys(calls)) {
		fmt.Printf("\n## %s\n\n| Call and route | For | Takes, and gives | Does |\n|---|---|---|---|\n%s", service, calls[service])
	}
	fmt.Print("\n## Messages\n")
	for _, name := range slices.Sorted(maps.Keys(used)) {
		fmt.Printf("\n### %s\n\n%s\n", name, strings.TrimSpace(comment(used[name])+"\n\n"+describeType(used[name])))
	}
}

func describeCall(method protoreflect.MethodDescriptor) string {
	rule, routes, reply := access.Route(method), "", link(method.Output())
	for _, binding := range slices.Insert(slices.Clone(rule.GetAdditionalBindings()), 0, rule) {
		binding := binding.ProtoReflect()
		verb := binding.WhichOneof(binding.Descriptor().Oneofs().ByName("pattern"))
		routes += fmt.Sprintf("<br>`%s %s`", strings.ToUpper(string(verb.Name())), binding.Get(verb))
	}
	if method.IsStreamingServer() {
		reply = "a stream of " + reply
	}
	return row("**"+string(method.Name())+"**"+routes, access.Who(method), link(method.Input())+"<br>"+reply, comment(method))
}

func describeType(described protoreflect.Descriptor) (rows string) {
	if enum, ok := described.(protoreflect.EnumDescriptor); ok {
		for i := range enum.Values().Len() {
			rows += row("`"+string(enum.Values().Get(i).Name())+"`", comment(enum.Values().Get(i)))
		}
		return "| Value | Meaning |\n|---|---|\n" + rows
	}
	fields := described.(protoreflect.MessageDescriptor).Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		rules := limits(proto.GetExtension(field.Options(), validate.E_Field).(*validate.FieldRules).ProtoReflect())
		if oneof := field.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
			rules = append(rules, "one choice of "+string(oneof.Name()))
		}
		if proto.GetExtension(field.Options(), houlev1.E_ServerAdmin).(bool) {
			rules = append(rules, "set only by a server admin")
		}
		rows += row("`"+field.JSONName()+"`", strings.Join(append([]string{typeOf(field)}, rules...), ", "), comment(field))
	}
	if rows == "" {
		return "It has no fields."
	}
	return "| Field | Type and limits | Meaning |\n|---|---|---|\n" + rows
}

func typeOf(field protoreflect.FieldDescriptor) string {
	name := field.Kind().String()
	switch {
	case field.IsMap():
		return "map of " + typeOf(field.MapValue())
	case field.Message() != nil:
		name = link(field.Message())
	case field.Enum() != nil:
		name = link(field.Enum())
	}
	if field.IsList() {
		return "list of " + name
	}
	return name
}

// link notes that a type is used, and so are those of its fields.
func link(described protoreflect.Descriptor) string {
	name, isOwn := strings.CutPrefix(string(described.FullName()), "houle.v1.")
	if !isOwn {
		return strings.ToLower(string(described.Name()))
	}
	if used[name] == nil {
		used[name] = described
		describeType(described)
	}
	return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(strings.ReplaceAll(name, ".", "")))
}

// wording has protovalidate's rules that are worth saying.
var wording = map[protoreflect.Name]string{
	"pattern": "matching `%v`", "min_items": "%v or more", "max_items": "at most %v", "max_pairs": "at most %v",
	"min_len": "length from %v", "max_len": "length up to %v", "max_bytes": "up to %v bytes", "gt": "over %v", "gte": "from %v", "lt": "under %v", "lte": "up to %v",
}

func limits(rules protoreflect.Message) (said []string) {
	for i, fields := 0, rules.Descriptor().Fields(); i < fields.Len(); i++ {
		field := fields.Get(i)
		if !rules.Has(field) || field.IsList() {
			continue
		}
		switch value, words := rules.Get(field), wording[field.Name()]; {
		case field.Name() == "required":
			said = append(said, "required")
		case words != "" && field.Message() != nil: // a duration
			said = append(said, fmt.Sprintf(words+" s", value.Message().Get(field.Message().Fields().ByName("seconds"))))
		case field.Name() == "gt" || field.Name() == "gte":
			said = slices.Insert(said, 0, fmt.Sprintf(words, value))
		case words != "":
			said = append(said, fmt.Sprintf(words, value))
		case field.Message() != nil:
			for _, limit := range limits(value.Message()) {
				said = append(said, map[protoreflect.Name]string{"items": "each ", "keys": "each key ", "values": "each value "}[field.Name()]+limit)
			}
		}
	}
	return said
}

func comment(described protoreflect.Descriptor) string {
	return strings.Join(strings.Fields(described.ParentFile().SourceLocations().ByDescriptor(described).LeadingComments), " ")
}

func row(cells ...string) (line string) {
	for _, cell := range cells {
		line += "| " + strings.ReplaceAll(cell, "|", `\|`) + " "
	}
	return line + "|\n"
}
