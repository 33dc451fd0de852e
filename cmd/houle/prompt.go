package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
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
