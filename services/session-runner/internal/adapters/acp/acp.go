// Package acp drives agents that speak the Agent Client Protocol. OpenCode and Gemini CLI come ready set up.
package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

type object = agent.Object

// maxLineBytes is below the length at which the SDK gives up on the whole connection.
const maxLineBytes = 9 << 20

// dialect is how one agent departs from the protocol's plain reading.
type dialect struct {
	title   string
	command supervisor.Command
	// joins says that a second prompt joins the turn under way. Otherwise a message waits for the turn's end.
	joins bool
	// instructed says that its settings hold the instructions. Otherwise they lead its first message.
	instructed bool
	// served says that they hold the MCP servers too.
	served bool
	// options are the values to choose, by their category.
	options map[sdk.SessionConfigOptionCategory]string
	// trouble has the provider's failures, for an agent that only logs them.
	trouble <-chan *agent.Failure
}

// Any describes an agent that a profile's command starts.
func Any() agent.Driver {
	return agent.Driver{Title: "An ACP agent", KeyVariables: []string{"HOULE_API_KEY"}, Run: func(ctx context.Context, l *agent.Launch) error {
		env := l.Env.With(l.CommandVariables())
		env["HOULE_AGENT_HOME"] = l.Home.Path()
		return run(ctx, l, dialect{
			title: "The agent", command: supervisor.Command{Args: supervisor.Shell(l.Profile.Command), Env: env.List()},
			options: map[sdk.SessionConfigOptionCategory]string{"model": l.Profile.Model, "thought_level": l.Profile.Effort},
		})
	}}
}

// conversation is one life of the program.
type conversation struct {
	*agent.Launch
	dialect
	conn *sdk.Connection
	id   sdk.SessionId
	// held are messages that wait for the turn's end, and prompts counts those under way.
	held    []*agent.Message
	prompts int
	replies chan reply
	// failure is why Houle cancelled the turn, if it did so by itself, and failures counts the provider's in this turn.
	failure   *agent.Failure
	failures  int32
	connected bool
	images    bool

	// mu guards the rest, which the connection's goroutines use too.
	mu sync.Mutex
	// turn ends with the turn under way, and withdraws what it asked. It is nil until the first.
	turn     context.Context
	withdraw context.CancelFunc
	turnState
	usage      *houlev1.Usage
	costBefore float64
}

type reply struct {
	sdk.PromptResponse
	err error
}

func run(ctx context.Context, l *agent.Launch, d dialect) error {
	peer := l.Start(ctx, d.command)
	lines, toLines := io.Pipe()
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		for line := range peer.Lines {
			if len(line) < maxLineBytes {
				_, _ = toLines.Write(line) // it fails once the connection has closed
			}
		}
		_ = toLines.Close()
	}()
	defer func() {
		_ = lines.Close()
		peer.Stop()
		<-gone
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &conversation{Launch: l, dialect: d, replies: make(chan reply), usage: &houlev1.Usage{}}
	c.conn = sdk.NewConnection(c.handle, peer, lines)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))

	err := c.open(ctx)
	if err == nil {
		err = c.converse(ctx)
	}
	if died := c.closed(); died || err == nil {
		_, _ = lines.Close(), peer.Close()
		if <-gone; died {
			return peer.Death(d.title)
		}
	}
	return err
}

func (c *conversation) open(ctx context.Context) error {
	hello, err := sdk.SendRequest[sdk.InitializeResponse](c.conn, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return classify(err)
	}
	able := hello.AgentCapabilities
	c.images = able.PromptCapabilities.Image
	var options []sdk.SessionConfigOption
	if c.Resume == "" {
		made, err := sdk.SendRequest[sdk.NewSessionResponse](c.conn, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: c.Dir, McpServers: c.servers(able)})
		if err != nil {
			return classify(err)
		}
		c.id, options = made.SessionId, made.ConfigOptions
	} else {
		c.id = sdk.SessionId(c.Resume)
		loaded, err := sdk.SendRequest[sdk.LoadSessionResponse](c.conn, ctx, sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: c.id, Cwd: c.Dir, McpServers: c.servers(able)})
		if err != nil {
			return agent.ErrCannotResume
		}
		options = loaded.ConfigOptions
	}
	for _, category := range slices.Sorted(maps.Keys(c.options)) { // the model first, since the efforts depend on it
		if options, err = c.choose(ctx, options, category); err != nil {
			return err
		}
	}
	c.Emit(agent.Began{Session: string(c.id)})
	return nil
}

func (c *conversation) choose(ctx context.Context, options []sdk.SessionConfigOption, category sdk.SessionConfigOptionCategory) ([]sdk.SessionConfigOption, error) {
	value := c.options[category]
	i := slices.IndexFunc(options, func(option sdk.SessionConfigOption) bool {
		return option.Select != nil && option.Select.Category != nil && *option.Select.Category == category
	})
	if value != "" && i < 0 {
		c.Emit(agent.Notice(fmt.Sprintf("%s offers no choice of %s, so %q is not applied.", c.title, category, value)))
	}
	if value == "" || i < 0 {
		return options, nil
	}
	chosen, err := sdk.SendRequest[sdk.SetSessionConfigOptionResponse](c.conn, ctx, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: c.id, ConfigId: options[i].Select.Id, Value: sdk.SessionConfigValueId(value)},
	})
	if err != nil {
		return nil, fmt.Errorf("%s refused the %s %q: %s", c.title, category, value, classify(err))
	}
	return chosen.ConfigOptions, nil
}

func (c *conversation) servers(able sdk.AgentCapabilities) []sdk.McpServer {
	all := []sdk.McpServer{}
	if c.served {
		return all
	}
	for _, server := range c.Servers {
		command, variables := server.Command, server.Variables
		if server.Name == agent.ServerName && !able.McpCapabilities.Http {
			command, variables = []string{c.Env.Find("houle"), "mcp"}, c.Env.Pick("HOULE_URL", "HOULE_TOKEN")
		}
		if len(command) > 0 {
			local := &sdk.McpServerStdio{Name: server.Name, Command: command[0], Args: command[1:], Env: []sdk.EnvVariable{}}
			for name, value := range variables {
				local.Env = append(local.Env, sdk.EnvVariable{Name: name, Value: value})
			}
			all = append(all, sdk.McpServer{Stdio: local})
			continue
		}
		remote := &sdk.McpServerHttpInline{Type: "http", Name: server.Name, Url: server.Url, Headers: []sdk.HttpHeader{}}
		for name, value := range server.Headers {
			remote.Headers = append(remote.Headers, sdk.HttpHeader{Name: name, Value: value})
		}
		all = append(all, sdk.McpServer{Http: remote})
	}
	return all
}

func (c *conversation) converse(ctx context.Context) error {
	for {
		select {
		case input, open := <-c.Inputs:
			if !open {
				return nil
			}
			if message, isMessage := input.(*agent.Message); !isMessage {
				c.cancel(ctx)
			} else if c.held = append(c.held, message); c.prompts == 0 || c.joins {
				c.prompt(ctx)
			}
		case trouble := <-c.trouble:
			c.suffer(ctx, trouble)
		case reply := <-c.replies:
			if c.prompts--; c.prompts > 0 {
				continue
			}
			if _, refused := errors.AsType[*sdk.RequestError](reply.err); reply.err != nil && (!refused || c.closed()) {
				return reply.err
			}
			// The protocol doesn't say whether a server connected, and these agents carry on without.
			if c.connected = c.connected || c.Connected(ctx); !c.connected && reply.err == nil {
				return c.NotConnected("it never called")
			}
			if c.Emit(c.conclude(reply)); len(c.held) > 0 {
				c.prompt(ctx)
			}
		case <-c.conn.Done():
			return io.EOF
		}
	}
}

func (c *conversation) closed() bool {
	select {
	case <-c.conn.Done():
		return true
	default:
		return false
	}
}

// prompt sends the messages that are held.
func (c *conversation) prompt(ctx context.Context) {
	var blocks []sdk.ContentBlock
	if !c.instructed && c.Instructions != "" {
		blocks, c.instructed = append(blocks, sdk.TextBlock(c.Instructions+"\n\n")), true
	}
	for _, message := range c.held {
		if c.Emit(agent.Delivered{Message: message}); message.Text != "" {
			blocks = append(blocks, sdk.TextBlock(message.Text))
		}
		if len(message.Images) > 0 && !c.images {
			c.Emit(agent.Notice(c.title + " takes no images, so it has only the text."))
			continue
		}
		for _, image := range message.Images {
			blocks = append(blocks, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
		}
	}
	if c.held, c.prompts = nil, c.prompts+1; c.prompts == 1 {
		c.mu.Lock()
		c.turn, c.withdraw = context.WithCancel(ctx)
		c.turnState, c.failure, c.failures = turnState{calls: map[sdk.ToolCallId]*call{}}, nil, 0
		c.mu.Unlock()
	}
	go func() {
		response, err := sdk.SendRequest[sdk.PromptResponse](c.conn, ctx, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: c.id, Prompt: blocks})
		select {
		case c.replies <- reply{response, err}:
		case <-ctx.Done():
		}
	}()
}

func (c *conversation) cancel(ctx context.Context) {
	if c.prompts > 0 {
		_ = c.conn.SendNotification(ctx, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: c.id}) // a closed connection shows elsewhere
		c.withdraw()
	}
}

// suffer gives up on a turn whose agent would otherwise sleep through a usage limit, or retry more than it may.
func (c *conversation) suffer(ctx context.Context, trouble *agent.Failure) {
	if c.prompts == 0 || c.failure != nil {
		return
	}
	if c.failures++; c.Profile.Retries != nil && c.failures > *c.Profile.Retries || agent.LimitIn(trouble.Message) != nil {
		c.failure = trouble
		c.cancel(ctx)
	} else {
		c.Emit(agent.Retrying{Why: trouble.Message})
	}
}

func (c *conversation) conclude(r reply) agent.TurnEnded {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.withdraw()
	c.flush()
	if used := r.Usage; used != nil {
		c.usage.InputTokens, c.usage.OutputTokens = c.usage.InputTokens+used.InputTokens, c.usage.OutputTokens+used.OutputTokens
		c.usage.CachedTokens += *cmp.Or(used.CachedReadTokens, new(int64))
		c.report()
	}
	switch {
	case c.failure != nil:
		return agent.TurnEnded{Failure: c.failure}
	case r.err != nil:
		return agent.TurnEnded{Failure: classify(r.err)}
	case r.StopReason == sdk.StopReasonCancelled:
		return agent.TurnEnded{Interrupted: true}
	case r.StopReason != sdk.StopReasonEndTurn:
		return agent.TurnEnded{Answer: c.answer, Failure: agent.Fail(houlev1.JobOutcome_JOB_OUTCOME_FAILED, "%s stopped short: %s.", c.title, r.StopReason)}
	}
	return agent.TurnEnded{Answer: c.answer}
}

func classify(err error) *agent.Failure {
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	if !refused {
		return agent.Classify(err.Error())
	}
	var data struct{ Details string }
	if _ = json.Unmarshal(refusal.Data, &data); data.Details != "" {
		refusal.Message += ": " + data.Details
	}
	// Gemini CLI gives the HTTP status as the code.
	return agent.Classify(refusal.Message, fmt.Sprint(refusal.Code))
}
