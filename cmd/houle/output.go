package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
)

// asJSON is the --json flag, which every command takes.
var asJSON bool

// show prints a command's result: the message with --json, and otherwise whatever forPeople prints.
func show(message proto.Message, forPeople func()) error {
	if !asJSON {
		forPeople()
		return nil
	}
	encoded, err := rpc.JSON.Marshal(message)
	if err != nil {
		return err
	}
	// protojson varies its own spacing from build to build.
	var indented bytes.Buffer
	if err := json.Indent(&indented, encoded, "", "  "); err != nil {
		return err
	}
	_, err = fmt.Println(indented.String())
	return err
}

// say prints a line of a result. Whatever is in it stays text.
func say(format string, args ...any) {
	fmt.Println(text.Printable(fmt.Sprintf(format, args...)))
}

// tell prints progress or a warning, which never goes to stdout.
func tell(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.Printable(fmt.Sprintf(format, args...)))
}

func warn(warnings []string) {
	for _, warning := range warnings {
		tell("Note: %s", warning)
	}
}

// showLine prints a call's result as one line, unless it failed.
func showLine(message proto.Message, err error, format string, args ...any) error {
	if err != nil {
		return err
	}
	return show(message, func() { say(format, args...) })
}
