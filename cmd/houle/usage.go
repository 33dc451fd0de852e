package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
)

// explainUsage rewords what cobra says of a command line that it refuses.
func explainUsage(command *cobra.Command, err error) string {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		return fmt.Sprintf("There is no flag --%s. Did you mean --%s?", unknown.GetSpecifiedName(), text.Nearest(unknown.GetSpecifiedName(), names))
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Sprintf("--%s cannot be %q: %v.", invalid.GetFlag().Name, invalid.GetValue(), invalid.Unwrap())
	}
	_, wanted, _ := strings.Cut(command.Use, " ")
	given, message := command.Flags().Args(), rpc.Message(err)
	flags := func(group string) string { return "--" + strings.ReplaceAll(group, " ", ", --") }
	if found := regexp.MustCompile(`^at least one of the flags in the group \[(.*)\] is required`).FindStringSubmatch(message); found != nil {
		if !strings.Contains(found[1], " ") {
			return fmt.Sprintf("This needs --%s.", found[1])
		}
		return fmt.Sprintf("This needs one of %s.", flags(found[1]))
	}
	if found := regexp.MustCompile(`none of the others can be; \[(.*)\] were all set`).FindStringSubmatch(message); found != nil {
		return fmt.Sprintf("Give only one of %s.", flags(found[1]))
	}
	switch {
	case strings.HasPrefix(message, "unknown command"):
		return fmt.Sprintf("This takes no argument, and was given %q.", given[0])
	case !strings.Contains(message, "arg(s)"):
		return message
	case len(given) == 0:
		return fmt.Sprintf("This needs %s.", wanted)
	case len(given) > len(strings.Fields(wanted)):
		return fmt.Sprintf("This takes %s, and was given %s. Words that belong together need quotes.", wanted, text.Count(len(given), "argument"))
	}
	return fmt.Sprintf("This needs %s, and was given only %s.", wanted, text.Count(len(given), "argument"))
}
