package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/handwritten"
	"github.com/houle-dev/houle/internal/rpc"
)

// readInput reads a file, or the standard input for "-", of at most limit bytes.
func readInput(path string, limit int) (content []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err == nil {
			defer file.Close()
		}
	}
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(file, int64(limit)+1))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, rpc.Invalid("Cannot read %s: %v.", path, failure.Err)
	}
	if len(content) > limit {
		size := fmt.Sprint(limit>>20, " MiB")
		if limit%(1<<20) != 0 {
			size = fmt.Sprint(float64(limit)/1e6, " MB")
		}
		return nil, rpc.Invalid("%s is too large: the limit for such a file is %s.", path, size)
	}
	return content, err
}

// readText reads prose from a file, or from the standard input for "-".
func readText(path string) (string, error) {
	content, err := readInput(path, 1<<20)
	if err != nil {
		return "", err
	}
	prose, err := handwritten.Text(content)
	if err != nil {
		return "", handwritten.Refuse(path, err)
	}
	return prose, nil
}

// editText lets a person edit a text in a file named after pattern, which store then reads. If the result is
// refused, the file is kept for them.
func editText(ctx context.Context, pattern, text string, store func(path string) error) error {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" && !screen.IsTerminal(os.Stdin) {
		return rpc.Invalid("Set EDITOR, or say what to change another way (see --help).")
	}
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return err
	}
	content := []byte(text)
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	for {
		// As git does, so that EDITOR may hold arguments.
		process := exec.Command("sh", "-c", cmp.Or(editor, "vi")+` "$@"`, "editor", file.Name())
		process.Stdin, process.Stdout, process.Stderr = os.Stdin, os.Stderr, os.Stderr
		if err := process.Run(); err != nil {
			return fmt.Errorf("The editor failed (%w), so nothing has changed. Your text is in %s.", err, file.Name())
		}
		err := store(file.Name())
		if err == nil {
			return os.Remove(file.Name())
		}
		before := content
		content, _ = os.ReadFile(file.Name()) // store has said so if it cannot be read
		if status.Code(err) != codes.InvalidArgument || bytes.Equal(before, content) || !screen.IsTerminal(os.Stdin) {
			return status.Errorf(status.Code(err), "%s Your text is in %s.", rpc.Message(err), file.Name())
		}
		tell("%s", rpc.Message(err))
		if _, err := prompt(ctx, "Press Enter to mend it. "); err != nil {
			return rpc.Invalid("Nothing has changed. Your text is in %s.", file.Name())
		}
	}
}
