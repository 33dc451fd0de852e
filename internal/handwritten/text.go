// Package handwritten reads the files that people write and save themselves, and says where one is wrong.
package handwritten

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
)

// Fault is something wrong at a line of a file, or with all of it for line 0.
type Fault struct {
	Line    int
	Message string
}

func (f *Fault) Error() string {
	if f.Line == 0 {
		return f.Message
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Message)
}

// FaultAt returns a Fault.
func FaultAt(line int, format string, args ...any) error {
	return &Fault{line, fmt.Sprintf(format, args...)}
}

// Refuse returns the error that a person gets for a file: its name, the line if that is known, and the cause.
func Refuse(name string, err error) error {
	if fault, ok := errors.AsType[*Fault](err); ok && fault.Line > 0 {
		return rpc.Invalid("%s:%d: %s", name, fault.Line, fault.Message)
	}
	return rpc.Invalid("%s: %v", name, err)
}

// Text returns a file as UTF-8 whose lines end in line feeds.
func Text(content []byte) (string, error) {
	source := strings.ReplaceAll(strings.ReplaceAll(text.Decode(content), "\r\n", "\n"), "\r", "\n")
	number := 0
	for line := range strings.Lines(source) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", FaultAt(number, "This is not UTF-8 text. Save the file as UTF-8.")
		}
	}
	return source, nil
}

// Data is Text for a file that a program reads. It refuses one with an unresolved merge, and takes off a code fence
// that holds all of it, as when it is copied from a chat. Lines keep their numbers.
func Data(content []byte) (string, error) {
	source, err := Text(content)
	if err != nil {
		return "", err
	}
	number, opened := 0, 0
	for line := range strings.Lines(source) {
		if number++; strings.HasPrefix(line, "<<<<<<<") {
			opened = number
		} else if strings.HasPrefix(line, ">>>>>>>") && opened > 0 {
			return "", FaultAt(opened, "The file has merge conflict markers, from here to line %d. Resolve the conflict first.", number)
		}
	}
	first, inside, _ := strings.Cut(strings.TrimRight(source, " \n"), "\n")
	if inside, closed := strings.CutSuffix(inside, "\n```"); closed && strings.HasPrefix(first, "```") && !strings.Contains(inside, "\n```") {
		return "\n" + inside + "\n", nil
	}
	return source, nil
}
