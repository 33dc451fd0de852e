package toolhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/houle-dev/houle/services/session-runner/internal/plugins"
)

// connect returns a server whose tools, resources and prompts are those at the other end of transport.
func connect(ctx context.Context, name string, transport mcp.Transport) (relay *mcp.Server, err error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "houle"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	defer func() {
		if refusal := recover(); refusal != nil { // which is how the SDK answers a schema or an address that MCP forbids
			err = fmt.Errorf("%v", refusal)
		}
	}()
	offers := cmp.Or(session.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
	relay = mcp.NewServer(&mcp.Implementation{Name: name}, &mcp.ServerOptions{Instructions: session.InitializeResult().Instructions})
	read := func(ctx context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return session.ReadResource(ctx, &mcp.ReadResourceParams{URI: request.Params.URI})
	}
	prompt := func(ctx context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return session.GetPrompt(ctx, &mcp.GetPromptParams{Name: request.Params.Name, Arguments: request.Params.Arguments})
	}
	return relay, cmp.Or(
		each(offers.Tools != nil, session.Tools(ctx, nil), func(tool *mcp.Tool) { relayTool(relay, session, name, *tool) }),
		each(offers.Resources != nil, session.Resources(ctx, nil), func(resource *mcp.Resource) { relay.AddResource(resource, read) }),
		each(offers.Resources != nil, session.ResourceTemplates(ctx, nil), func(template *mcp.ResourceTemplate) { relay.AddResourceTemplate(template, read) }),
		each(offers.Prompts != nil, session.Prompts(ctx, nil), func(listed *mcp.Prompt) { relay.AddPrompt(listed, prompt) }),
	)
}

// each adds what a server lists, if it offers that kind of thing. Many that have resources cannot list templates.
func each[T any](offered bool, list iter.Seq2[T, error], add func(T)) error {
	if !offered {
		return nil
	}
	for item, err := range list {
		if refusal, _ := errors.AsType[*jsonrpc.Error](err); refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound {
			return nil
		} else if err != nil {
			return err
		}
		add(item)
	}
	return nil
}

func relayTool(relay *mcp.Server, session *mcp.ClientSession, server string, tool mcp.Tool) {
	own := tool.Name
	tool.Name = plugins.ToolName(server, own)
	relay.AddTool(&tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call := &mcp.CallToolParams{Name: own}
		if len(request.Params.Arguments) > 0 {
			call.Arguments = request.Params.Arguments
		}
		return session.CallTool(ctx, call)
	})
}
