package scripted

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
)

// offer is a tool of the Responses API, or a namespace of them.
type offer struct {
	Type, Name string
	Tools      []offer
}

func (r *Request) offer(prefix string, tools []offer) {
	for _, tool := range tools {
		if tool.Type != "namespace" {
			r.Tools = append(r.Tools, prefix+cmp.Or(tool.Name, tool.Type))
		} else if tool.Name == "functions" {
			r.offer("", tool.Tools)
		} else {
			r.offer(tool.Name+".", tool.Tools)
		}
	}
}

func readResponses(body []byte) *Request {
	var sent struct {
		Model, Instructions string
		Reasoning           struct{ Effort string }
		Tools               []offer
		Input               []struct {
			Type, Role      string
			Content, Output content
			Tools           []offer
		}
	}
	_ = json.Unmarshal(body, &sent) // what is missing shows in the test
	request := &Request{Model: sent.Model, Effort: sent.Reasoning.Effort, System: sent.Instructions}
	request.offer("", sent.Tools)
	for _, item := range sent.Input {
		switch request.offer("", item.Tools); {
		case strings.HasSuffix(item.Type, "_output"):
			request.add("tool", item.Output)
		case item.Type != "additional_tools":
			request.add(cmp.Or(item.Role, "assistant"), item.Content)
		}
	}
	return request
}

func writeResponses(events stream, _ *Request, reply Reply, id string) {
	events.send(Object{"type": "response.created", "response": Object{"id": "resp_" + id}})
	done := func(item Object) { events.send(Object{"type": "response.output_item.done", "item": item}) }
	if reply.Reasoning != "" {
		done(Object{"type": "reasoning", "id": "rs_" + id, "summary": []Object{{"type": "summary_text", "text": reply.Reasoning}}})
	}
	if reply.Text != "" {
		message := Object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []Object{}}
		events.send(Object{"type": "response.output_item.added", "item": message})
		for _, half := range halves(reply.Text) {
			events.send(Object{"type": "response.output_text.delta", "item_id": message["id"], "delta": half})
		}
		message["content"] = []Object{{"type": "output_text", "text": reply.Text}}
		done(message)
	}
	call := Object{"type": "function_call", "call_id": "call_" + id, "name": reply.Tool, "arguments": encode(reply.Arguments)}
	if namespace, name, found := strings.Cut(reply.Tool, "."); found {
		call["namespace"], call["name"] = namespace, name
	} else if code, freeform := reply.Arguments["code"]; freeform {
		call = Object{"type": "custom_tool_call", "call_id": "call_" + id, "name": reply.Tool, "input": code}
	}
	if reply.Tool != "" {
		done(call)
	}
	events.send(Object{"type": "response.completed", "response": Object{"id": "resp_" + id, "usage": Object{
		"input_tokens": reply.InputTokens, "output_tokens": 20, "total_tokens": reply.InputTokens + 20,
	}}})
}

func readCompletions(body []byte) *Request {
	var sent struct {
		Model    string
		Effort   string `json:"reasoning_effort"`
		Tools    []struct{ Function struct{ Name string } }
		Messages []struct {
			Role    string
			Content content
		}
	}
	_ = json.Unmarshal(body, &sent) // what is missing shows in the test
	request := &Request{Model: sent.Model, Effort: sent.Effort}
	for _, tool := range sent.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, message := range sent.Messages {
		request.add(message.Role, message.Content)
	}
	return request
}

func writeCompletions(events stream, _ *Request, reply Reply, id string) {
	chunk := func(delta Object) { events.send(Object{"id": id, "choices": []Object{{"index": 0, "delta": delta}}}) }
	chunk(Object{"role": "assistant", "reasoning_content": reply.Reasoning})
	for _, half := range halves(reply.Text) {
		chunk(Object{"content": half})
	}
	finish := "stop"
	if reply.Tool != "" {
		finish = "tool_calls"
		chunk(Object{"tool_calls": []Object{{"index": 0, "id": "call_" + id, "type": "function", "function": Object{"name": reply.Tool, "arguments": ""}}}})
		for _, half := range halves(encode(reply.Arguments)) {
			chunk(Object{"tool_calls": []Object{{"index": 0, "function": Object{"arguments": half}}}})
		}
	}
	events.send(Object{
		"id": id, "choices": []Object{{"index": 0, "delta": Object{}, "finish_reason": finish}},
		"usage": Object{"prompt_tokens": reply.InputTokens, "completion_tokens": 20, "total_tokens": reply.InputTokens + 20},
	})
	_, _ = io.WriteString(events.w, "data: [DONE]\n\n")
}
