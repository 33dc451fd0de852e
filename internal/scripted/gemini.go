package scripted

import (
	"encoding/json"
	"strings"
)

func readGemini(body []byte) *Request {
	var sent struct {
		SystemInstruction content
		GenerationConfig  struct {
			ThinkingConfig struct{ ThinkingLevel string }
		}
		Tools []struct {
			FunctionDeclarations []struct{ Name string }
		}
		Contents []struct {
			Role  string
			Parts content
		}
	}
	_ = json.Unmarshal(body, &sent) // what is missing shows in the test
	request := &Request{System: sent.SystemInstruction.Text, Effort: strings.ToLower(sent.GenerationConfig.ThinkingConfig.ThinkingLevel)}
	for _, group := range sent.Tools {
		for _, tool := range group.FunctionDeclarations {
			request.Tools = append(request.Tools, tool.Name)
		}
	}
	for _, message := range sent.Contents {
		request.add(message.Role, message.Parts)
	}
	return request
}

func writeGemini(events stream, _ *Request, reply Reply, _ string) {
	var parts []Object
	if reply.Reasoning != "" {
		parts = append(parts, Object{"text": reply.Reasoning, "thought": true})
	}
	if reply.Tool == "" || reply.Text != "" {
		parts = append(parts, Object{"text": reply.Text})
	}
	if reply.Tool != "" {
		parts = append(parts, Object{"functionCall": Object{"name": reply.Tool, "args": reply.Arguments}})
	}
	events.send(Object{
		"candidates":    []Object{{"content": Object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": Object{"promptTokenCount": reply.InputTokens, "candidatesTokenCount": 20, "totalTokenCount": reply.InputTokens + 20},
	})
}
