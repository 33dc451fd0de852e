package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	chatHelp = "Type a message, even mid-turn. /interrupt ends the turn, /image PATH attaches one, /stop ends the session. Ctrl-D leaves it running."
	// recentEntries is how much of an earlier conversation is shown on opening it.
	recentEntries = 20
)

// chatting is a person's side of a chat.
type chatting struct {
	*client
	address *houlev1.ConversationRequest
	images  []string
	// awaited counts the messages that have been sent, and that the transcript has yet to show.
	awaited   int
	state     *houlev1.Conversation
	questions []*houlev1.Question
	// said is all that has come since the chat was opened.
	said houlev1.ListChatEntriesResponse
}

func chatCommand() *cobra.Command {
	var fresh bool
	var images []string
	command := &cobra.Command{
		Use: "chat AGENT [MESSAGE]", Short: "Talk to an agent in your checkout; with a message, for one turn", Args: cobra.MinimumNArgs(1),
		Long: "Talk to an agent in your checkout. With a message, it prints that turn and returns.\n\n" + chatHelp,
	}
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) error {
		opened, err := c.openConversation(ctx, &houlev1.OpenConversationRequest{Agent: args[0], Kind: houlev1.ConversationKind_CONVERSATION_KIND_CHAT, Fresh: fresh})
		if err != nil {
			return err
		}
		chat := &chatting{client: c, address: &houlev1.ConversationRequest{ProjectId: c.project.Id, Agent: args[0]}, state: opened}
		for _, path := range images {
			if err := chat.attach(ctx, path); err != nil {
				return err
			}
		}
		return chat.run(ctx, strings.Join(args[1:], " "))
	})
	command.Flags().BoolVar(&fresh, "fresh", false, "start again, with the current configuration and no memory of the conversation")
	command.Flags().StringArrayVar(&images, "image", nil, "attach this `file` to the first message")
	return command
}

func (c *client) openConversation(ctx context.Context, request *houlev1.OpenConversationRequest) (*houlev1.Conversation, error) {
	request.ProjectId, request.Environment = c.project.Id, shellEnvironment()
	opened, err := c.team.OpenConversation(ctx, request)
	if opened.GetState() == houlev1.ConversationState_CONVERSATION_STATE_FAILED_TO_START {
		return nil, fmt.Errorf("%s failed to start: %s", request.Agent, opened.Error)
	}
	return opened, err
}

func (c *chatting) run(ctx context.Context, only string) error {
	watch := &houlev1.WatchConversationRequest{ProjectId: c.address.ProjectId, Agent: c.address.Agent}
	recent, err := c.conversations.ListChatEntries(ctx, &houlev1.ListChatEntriesRequest{ProjectId: watch.ProjectId, Agent: watch.Agent, PageSize: recentEntries})
	if err != nil {
		return err
	}
	for _, entry := range recent.Entries {
		if watch.After = entry.Number; only == "" {
			printChatEntry(entry)
		}
	}
	if only == "" {
		tell("%s", chatHelp)
	} else if err := c.send(ctx, only); err != nil {
		return err
	}
	stream, err := c.conversations.WatchConversation(ctx, watch)
	if err != nil {
		return err
	}
	updates, lines, broken := make(chan *houlev1.ConversationUpdate), typedLines(ctx), make(chan error, 1)
	go func() {
		update, err := stream.Recv()
		for ; err == nil; update, err = stream.Recv() {
			updates <- update
		}
		broken <- err
	}()
	// When its input is a file, or a message was given, it leaves once the agent has nothing more to say.
	for lines != nil && only == "" || c.awaited > 0 || c.state.Working {
		listening := lines
		if only != "" && len(c.questions) == 0 {
			listening = nil
		}
		select {
		case update := <-updates:
			if c.take(update); c.state.State != houlev1.ConversationState_CONVERSATION_STATE_RUNNING && c.state.State != houlev1.ConversationState_CONVERSATION_STATE_STOPPING {
				tell("%s has stopped.", c.address.Agent)
				return c.conclude(true)
			}
		case line, more := <-listening:
			if !more && screen.IsTerminal(os.Stdin) {
				return c.conclude(false)
			} else if !more {
				lines = nil
			} else if err := c.obey(ctx, line); err != nil {
				tell("%s", rpc.Message(err))
			}
		case err := <-broken:
			if ctx.Err() == nil {
				return err
			}
			tell("\n%s goes on. To end it: houle agent stop %[1]s", c.address.Agent)
			return nil
		}
	}
	return c.conclude(true)
}

func typedLines(ctx context.Context) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for line, err := prompt(ctx, ""); err == nil; line, err = prompt(ctx, "") {
			lines <- line
		}
	}()
	return lines
}

// conclude fails, if it is to judge, when the last thing said was an error.
func (c *chatting) conclude(judge bool) error {
	err := show(&c.said, func() {})
	if count := len(c.said.Entries); judge && count > 0 && c.said.Entries[count-1].Kind == houlev1.EntryKind_ENTRY_KIND_ERROR {
		return cmp.Or(err, error(exitFailed))
	}
	return err
}

func (c *chatting) take(update *houlev1.ConversationUpdate) {
	for _, entry := range update.Entries {
		if c.said.Entries = append(c.said.Entries, entry); entry.Kind == houlev1.EntryKind_ENTRY_KIND_MESSAGE && c.awaited > 0 {
			c.awaited-- // the person has just typed it
		} else {
			printChatEntry(entry)
		}
	}
	if len(update.Entries) > 0 && !update.Conversation.Working && update.Entries[len(update.Entries)-1].Kind == houlev1.EntryKind_ENTRY_KIND_ERROR {
		c.awaited = 0 // any that it lacks have bounced
	}
	if len(update.Questions) > 0 && !slices.ContainsFunc(c.questions[:min(1, len(c.questions))], func(q *houlev1.Question) bool { return q.Id == update.Questions[0].Id }) {
		tell("%s\n%s?", describeQuestion(update.Questions[0]), answersTo(update.Questions[0]))
	}
	c.state, c.questions = update.Conversation, update.Questions
}

func printChatEntry(entry *houlev1.TranscriptEntry) {
	switch {
	case asJSON:
	case entry.Kind == houlev1.EntryKind_ENTRY_KIND_TEXT:
		say("%s", entry.Text)
	case entry.Kind == houlev1.EntryKind_ENTRY_KIND_MESSAGE:
		say("> %s", entry.Text)
	case entry.Kind == houlev1.EntryKind_ENTRY_KIND_ERROR || entry.Kind == houlev1.EntryKind_ENTRY_KIND_NOTICE:
		tell("%s", entry.Text)
	default:
		fmt.Println(screen.Dim.Of("  %s: %s", cmp.Or(entry.Tool, houlev1.Word(entry.Kind)), text.Head(text.Line(text.Head(entry.Text, 1000)), 160)))
	}
}

func (c *chatting) obey(ctx context.Context, line string) (err error) {
	switch word, rest, _ := strings.Cut(line, " "); {
	case line == "":
	case word == "/interrupt":
		_, err = c.conversations.InterruptChat(ctx, c.address)
	case word == "/stop":
		_, err = c.conversations.StopConversation(ctx, c.address)
	case word == "/image":
		err = c.attach(ctx, rest)
	case len(c.questions) > 0:
		_, err = c.answer(ctx, c.questions[0], line)
	default:
		err = c.send(ctx, line)
	}
	return err
}

func (c *chatting) attach(ctx context.Context, path string) error {
	data, err := readInput(path, 3_750_000)
	if err != nil {
		return err
	}
	image, err := c.conversations.AddImage(ctx, &houlev1.AddImageRequest{ProjectId: c.address.ProjectId, Agent: c.address.Agent, Data: data})
	if err == nil {
		c.images = append(c.images, image.Id)
	}
	return err
}

func (c *chatting) send(ctx context.Context, message string) error {
	_, err := c.conversations.SendChatMessage(ctx, &houlev1.SendChatMessageRequest{ProjectId: c.address.ProjectId, Agent: c.address.Agent, Text: text.Valid(message), ImageIds: c.images})
	if err == nil {
		c.images, c.awaited = nil, c.awaited+1
	}
	return err
}

func askCommand() *cobra.Command {
	return &cobra.Command{
		Use: "ask AGENT MESSAGE", Short: "Ask an agent one thing about your files, which it cannot change", Args: cobra.MinimumNArgs(2),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			answer, err := c.team.AskAgent(ctx, &houlev1.AskAgentRequest{ProjectId: c.project.Id, Agent: args[0], Message: strings.Join(args[1:], " "), Environment: shellEnvironment()})
			return showLine(answer, err, "%s", answer.GetAnswer())
		}),
	}
}
