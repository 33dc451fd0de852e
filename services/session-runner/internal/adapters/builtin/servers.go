package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/policy"
)

const (
	connectTimeout = time.Minute
	// maxToolName is the least of the providers' limits.
	maxToolName = 64
)

// connect returns the tools of the session's MCP servers, which last until ctx ends.
func (c *conversation) connect(ctx context.Context) (all []tool, err error) {
	for _, server := range c.Servers {
		tools, err := c.toolsOf(ctx, server)
		if err != nil && server.Name == agent.ServerName {
			return nil, c.NotConnected(err.Error())
		} else if err != nil {
			c.Emit(agent.ServerFailed(server.Name, err.Error()))
		}
		all = append(all, tools...)
	}
	return all, nil
}

func (c *conversation) toolsOf(ctx context.Context, server *houlev1.McpServer) (tools []tool, err error) {
	transport := &mcp.StreamableClientTransport{
		Endpoint: server.Url, HTTPClient: &http.Client{Transport: withHeaders(server.Headers)}, MaxRetries: -1, DisableStandaloneSSE: true,
	}
	starting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "houle"}, nil).Connect(starting, transport, nil)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = client.Close() })
	for listed, err := range client.Tools(starting, nil) {
		if err != nil {
			return nil, err
		}
		offered := tool{listed.Name, listed.Description, listed.InputSchema, policy.Tool, listed.Annotations == nil || !listed.Annotations.ReadOnlyHint, nil}
		if server.Name != agent.ServerName { // whose name ends with what tells it from the others
			offered.name, offered.action = server.Name+"_"+listed.Name, policy.Other
			offered.name = offered.name[max(0, len(offered.name)-maxToolName):]
		}
		offered.run = func(ctx context.Context, input json.RawMessage) (string, error) {
			return c.callTool(ctx, client, listed.Name, input)
		}
		tools = append(tools, offered)
	}
	return tools, nil
}

func (c *conversation) callTool(ctx context.Context, client *mcp.ClientSession, name string, input json.RawMessage) (said string, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.ToolTimeout)
	defer cancel()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: input})
	if err != nil {
		return "", err
	}
	for _, content := range result.Content {
		if words, isText := content.(*mcp.TextContent); isText {
			said += words.Text + "\n"
		}
	}
	if result.IsError {
		return "", errors.New(said)
	}
	return said, nil
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range h {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}
