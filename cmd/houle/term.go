package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// plainScreen undoes the modes that an agent's interface may have left on: the other screen, a hidden cursor, the
// mouse, focus reports, bracketed paste and extended keys.
const plainScreen = "\x1b[?1049l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[>4m\x1b[0m\r\n"

// detachKeys are Ctrl-], as it is sent plainly and under the two protocols for extended keys.
var detachKeys = []string{"\x1d", "\x1b[93;5u", "\x1b[27;5;93~"}

var errDetached = errors.New("detached")

func termCommand() *cobra.Command {
	request := &houlev1.OpenConversationRequest{Kind: houlev1.ConversationKind_CONVERSATION_KIND_TERMINAL}
	command := &cobra.Command{Use: "term AGENT", Short: "Attach to an agent's own interface, confined; Ctrl-] detaches", Args: cobra.ExactArgs(1)}
	detach := command.Flags().Bool("detach", false, "start it, and return")
	command.Flags().BoolVar(&request.Fresh, "fresh", false, "start again, with the current configuration and no memory of the conversation")
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		attach := !*detach && !asJSON
		if attach && !screen.IsTerminal(os.Stdin) {
			return rpc.Invalid("`houle term` needs a terminal. Use --detach, or `houle chat %s MESSAGE`.", args[0])
		}
		request.Agent, request.Size = args[0], terminalSize()
		opened, err := c.openConversation(ctx, request)
		if err != nil || !attach {
			return showLine(opened, err, "Started. To attach: houle term %s", args[0])
		}
		tell("Ctrl-] detaches.")
		err = c.attachTerminal(ctx, args[0])
		if errors.Is(err, errDetached) {
			tell("To come back: houle term %s\nTo end it: houle agent stop %[1]s", args[0])
			return nil
		}
		return err
	})
	return command
}

func terminalSize() *houlev1.TerminalSize {
	columns, rows, err := term.GetSize(int(os.Stdin.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return nil
	}
	return &houlev1.TerminalSize{Columns: int32(min(columns, 2000)), Rows: int32(min(rows, 2000))}
}

// attachTerminal returns errDetached when the person leaves, and nil when the session ends.
func (c *client) attachTerminal(ctx context.Context, agent string) error {
	ctx, detach := context.WithCancel(ctx)
	defer detach()
	output, err := c.conversations.WatchTerminal(ctx, &houlev1.WatchTerminalRequest{ProjectId: c.project.Id, Agent: agent})
	if err != nil {
		return err
	}
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return err
	}
	defer term.Restore(int(os.Stdin.Fd()), cooked) //nolint:errcheck // it fails only if the terminal has gone
	defer fmt.Print(plainScreen)
	write := func(data []byte, size *houlev1.TerminalSize) { // a session that has ended shows in the output
		_, _ = c.conversations.WriteTerminal(ctx, &houlev1.WriteTerminalRequest{ProjectId: c.project.Id, Agent: agent, Data: data, Size: size})
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		for ; ; <-resized {
			write(nil, terminalSize())
		}
	}()
	go func() {
		defer detach()
		for keys := make([]byte, 4096); ; {
			count, err := os.Stdin.Read(keys)
			typed, leaving := keys[:count], err != nil
			for _, key := range detachKeys {
				before, _, found := bytes.Cut(typed, []byte(key))
				typed, leaving = before, leaving || found
			}
			if write(typed, nil); leaving {
				return
			}
		}
	}()
	for {
		printed, err := output.Recv()
		if ctx.Err() != nil {
			return errDetached
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if _, err := os.Stdout.Write(printed.Data); err != nil {
			return err
		}
	}
}
