// Package mcp offers Houle's API to agents as MCP tools. Each call is one of the RPCs that REST serves, made as an
// agent whatever the token.
package mcp

import (
	"cmp"
	"context"
	"runtime/debug"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"

	"github.com/houle-dev/houle/gateway/internal/access"
	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// pageSize is how many items a list gives an agent at a time.
const pageSize = 20

// Session is one client's.
type Session struct {
	// API is the gateway, with the client's token.
	API grpc.ClientConnInterface
	// Caller is whose that token is.
	Caller *houlev1.Caller
	// Project finds the project to work on. It is asked at each call, so that a failure is one that the agent can read.
	Project func(context.Context) (string, error)
	// URL is where a person opens the app.
	URL string
	// Environment is the shell that runs and checks take their tools from, if the client has one.
	Environment map[string]string
}

// ServeStdio serves the session on the standard input and output, until either ends or ctx does.
func (s Session) ServeStdio(ctx context.Context) error {
	return s.server().Run(ctx, &sdk.StdioTransport{})
}

func (s Session) role() role {
	switch {
	case s.Caller.TaskKey != "":
		return worker
	case s.Caller.PlanId != "":
		return drafter
	}
	return teammate
}

func (s Session) server() *sdk.Server {
	version := "unknown"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "houle", Version: version}, &sdk.ServerOptions{
		Instructions: instructions[s.role()], Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	for _, tool := range tools {
		if tool = tool.of(s.role()); len(tool.actions) > 0 {
			server.AddTool(tool.listing(), func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				answer, err := s.call(context.WithValue(rpc.WithCaller(ctx, s.Caller), toolKey{}, tool.name), tool, call)
				if err != nil {
					return refusal(err), nil
				}
				return answer, nil
			})
		}
	}
	return server
}

func (s Session) call(ctx context.Context, tool tool, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	action, arguments, err := tool.choose(call.Params.Arguments)
	if err != nil {
		return nil, err
	}
	project, err := s.Project(ctx)
	if err != nil {
		return nil, err
	}
	defaults := object{"projectId": project, "pageSize": pageSize, "environment": s.Environment}
	if tool.name == "plan" || tool.name == "task" || tool.name == "step" || tool.name == "ticket" {
		defaults["planId"], defaults["taskKey"] = s.Caller.PlanId, s.Caller.TaskKey
	}
	request, err := action.request(arguments, defaults)
	if err != nil {
		return nil, err
	}
	if start, ok := request.(*houlev1.StartRunRequest); ok {
		return s.run(ctx, call, start)
	}
	for {
		reply := newMessage(action.descriptor().Output())
		if err := s.API.Invoke(asAgent(ctx, call), action.fullMethod(), request, reply); err != nil {
			return nil, err
		} else if !action.reads() || !askForLess(request, reply) {
			return result(reply)
		}
	}
}

func asAgent(ctx context.Context, call *sdk.CallToolRequest) context.Context {
	return access.AsAgent(ctx, cmp.Or(call.ClientInfo(), &sdk.Implementation{}).Name)
}
