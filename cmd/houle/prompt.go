package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
)

var typed = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

// prompt asks for a line. It fails at the end of the input, and on Ctrl-C.
func prompt(ctx context.Context, question string) (string, error) {
	fmt.Fprint(os.Stderr, question)
	var line string
	read := make(chan error, 1)
	go func() {
		var err error
		if line, err = typed().ReadString('\n'); line != "" {
			err = nil
		}
		read <- err
	}()
	select {
	case err := <-read:
		return strings.TrimSpace(line), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// readHidden reads a secret: a line typed unseen, or else the whole standard input.
func readHidden(question string) (string, error) {
	if !screen.IsTerminal(os.Stdin) {
		secret, err := readText("-")
		return strings.TrimSpace(secret), err
	}
	fmt.Fprint(os.Stderr, question)
	defer fmt.Fprintln(os.Stderr)
	secret, err := term.ReadPassword(int(os.Stdin.Fd()))
	return strings.TrimSpace(string(secret)), err
}
