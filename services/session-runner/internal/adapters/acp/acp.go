// Package acp drives agents that speak the Agent Client Protocol. OpenCode and Gemini CLI come ready set up.
package acp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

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
	// watch starts to follow what the agent tells only outside the protocol: its usage, and its provider's failures.
	watch func(ctx context.Context, session string, troubles chan<- trouble) error
}

// trouble is a provider's failure. Unless it is final the agent tries again after a while, if it is not made to give up.
type trouble struct {
	*agent.Failure
	final, giveUp bool
	after         time.Duration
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
	held     []*agent.Message
	prompts  int
	replies  chan reply
	troubles chan trouble
	// failure is what has ended the turn, as far as watch has told.
	failure   *agent.Failure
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
	c := &conversation{Launch: l, dialect: d, replies: make(chan reply), troubles: make(chan trouble, 16), usage: &houlev1.Usage{}}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		for line := range peer.Lines {
			if !c.notified(line) && len(line) < maxLineBytes {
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
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("%s speaks version %d of the Agent Client Protocol, and Houle version %d.", c.title, hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	} else if c.Resume != "" && !able.LoadSession {
		return agent.ErrCannotResume
	}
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
	if c.watch != nil {
		if err := c.watch(ctx, string(c.id), c.troubles); err != nil {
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
		return nil, fmt.Errorf("%s refused the %s %q: %w", c.title, category, value, classify(err))
	}
	return chosen.ConfigOptions, nil
}

func (c *conversation) servers(able sdk.AgentCapabilities) []sdk.McpServer {
	all := []sdk.McpServer{}
	if c.served {
		return all
	}
	for _, server := range c.Servers {
		if !able.McpCapabilities.Http && server.Name == agent.ServerName {
			all = append(all, sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: server.Name, Command: c.Env.Find("houle"), Args: []string{"mcp"}, Env: []sdk.EnvVariable{
				{Name: "HOULE_URL", Value: c.Env["HOULE_URL"]}, {Name: "HOULE_TOKEN", Value: c.Env["HOULE_TOKEN"]},
			}}})
			continue
		} else if !able.McpCapabilities.Http {
			c.Emit(agent.ServerFailed(server.Name, "this agent cannot reach one over HTTP"))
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
