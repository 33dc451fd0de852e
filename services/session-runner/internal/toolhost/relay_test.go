package toolhost

import (
	"context"
	"io"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/houle-dev/houle/internal/testbed"
)

func TestAServersResourcesAndPromptsReachTheAgent(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	page := func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: request.Params.URI, Text: "Text of " + request.Params.URI}}}, nil
	}
	server.AddResource(&mcp.Resource{Name: "index", URI: "wiki://index"}, page)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "page", URITemplate: "wiki://pages/{name}"}, page)
	server.AddPrompt(&mcp.Prompt{Name: "explain"}, func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "Explain " + request.Params.Arguments["topic"]}}}}, nil
	})
	host, err := Open(t.Context())
	testbed.Must(t, err)
	defer host.Close()
	url := host.Start("wiki", func(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
		return server.Run(ctx, &mcp.IOTransport{Reader: stdin.(io.ReadCloser), Writer: stdout.(io.WriteCloser)})
	}, func(err error) { t.Error(err) })

	for _, version := range []string{"", "2025-06-18"} {
		agent, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url}, &mcp.ClientSessionOptions{ProtocolVersion: version})
		testbed.Must(t, err)
		defer agent.Close()
		for _, uri := range []string{"wiki://index", "wiki://pages/tides"} {
			read, err := agent.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
			if testbed.Must(t, err); read.Contents[0].Text != "Text of "+uri {
				t.Errorf("%s is %q", uri, read.Contents[0].Text)
			}
		}
		prompt, err := agent.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "explain", Arguments: map[string]string{"topic": "tides"}})
		if testbed.Must(t, err); prompt.Messages[0].Content.(*mcp.TextContent).Text != "Explain tides" {
			t.Errorf("the prompt is %+v", prompt.Messages[0].Content)
		}
	}
}
