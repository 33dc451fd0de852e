package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

type enum interface {
	~int32
	protoreflect.Enum
}

type enumValue[E enum] struct{ value *E }

// enumFlag reads an enum in the words of houlev1.Word.
func enumFlag[E enum](value *E) pflag.Value { return enumValue[E]{value} }

func (e enumValue[E]) Type() string { return "word" }

func (e enumValue[E]) String() string {
	if *e.value == 0 {
		return ""
	}
	return houlev1.Word(*e.value)
}

func (e enumValue[E]) Set(typed string) error {
	var words []string
	for i, values := 1, (*e.value).Descriptor().Values(); i < values.Len(); i++ {
		value := E(values.Get(i).Number())
		if any(value) == houlev1.Role_ROLE_SERVICE { // no person has it
			continue
		}
		if words = append(words, houlev1.Word(value)); strings.EqualFold(typed, houlev1.Word(value)) {
			*e.value = value
			return nil
		}
	}
	return fmt.Errorf("the choices are %s", strings.Join(words, ", "))
}

// optionalString sets a field only if its flag is given, so that an empty value can clear it.
func optionalString(flags *pflag.FlagSet, field **string, name, usage string) {
	flags.Func(name, usage, func(value string) error {
		*field = &value
		return nil
	})
}

func optionalBool(flags *pflag.FlagSet, field **bool, name, usage string) {
	flags.BoolFunc(name, usage+"; =false undoes it", func(typed string) error {
		value, err := strconv.ParseBool(typed)
		*field = &value
		return err
	})
}

// listEdit adds --add-NOUN, --remove-NOUN and --clear-NOUNs. list is how the first two read their values.
func listEdit(flags *pflag.FlagSet, list func(*[]string, string, []string, string), noun string) *houlev1.ListEdit {
	edit := &houlev1.ListEdit{}
	list(&edit.Add, "add-"+noun, nil, "add a `"+noun+"`; repeat it for more")
	list(&edit.Remove, "remove-"+noun, nil, "remove a `"+noun+"`")
	flags.BoolVar(&edit.Clear, "clear-"+noun+"s", false, "remove every "+noun+" first, to replace or reorder them")
	return edit
}

func revisionFlag(flags *pflag.FlagSet, revision *int32) {
	flags.Int32Var(revision, "if-revision", 0, "refuse if someone has edited it since this `revision`")
}

// anyGiven says whether one of a command's own flags was given.
func anyGiven(command *cobra.Command) (given bool) {
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) { given = given || flag.Changed })
	return given
}

// applyFlags copies the fields whose flags were given, which have the same names, so that "" clears one.
func applyFlags(command *cobra.Command, to, given proto.Message) {
	fields := given.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); command.Flags().Changed(strings.ReplaceAll(string(field.Name()), "_", "-")) {
			copyField(to, given, field)
		}
	}
}

func copyField(to, from proto.Message, field protoreflect.FieldDescriptor) {
	if to.ProtoReflect().Clear(field); from.ProtoReflect().Has(field) {
		to.ProtoReflect().Set(field, from.ProtoReflect().Get(field))
	}
}

// enumList reads a repeated flag, each value in the words of houlev1.Word.
func enumList[E enum](values *[]E) func(string) error {
	return func(typed string) error {
		var value E
		err := enumFlag(&value).Set(typed)
		*values = append(*values, value)
		return err
	}
}

func needsAChange(command *cobra.Command, _ []string) error {
	if !anyGiven(command) {
		return errors.New("Say what to change, with one of the command's flags.")
	}
	return nil
}
