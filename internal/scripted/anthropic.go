package scripted

import "encoding/json"

func readMessages(body []byte) *Request {
	var sent struct {
		Model        string
		System       content
		OutputConfig struct{ Effort string } `json:"output_config"`
		Tools        []struct{ Name string }
		Messages     []struct {
			Role    string
			Content content
		}
	}
	_ = json.Unmarshal(body, &sent) // what is missing shows in the test
	request := &Request{Model: sent.Model, Effort: sent.OutputConfig.Effort, System: sent.System.Text}
	for _, tool := range sent.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, message := range sent.Messages {
		request.add(message.Role, message.Content)
	}
	return request
}

func writeMessages(events stream, request *Request, reply Reply, id string) {
	events.send(Object{"type": "message_start", "message": Object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": request.Model, "content": []any{},
		"usage": Object{"input_tokens": reply.InputTokens, "output_tokens": 1},
	}})
	index, stop := 0, "end_turn"
	block := func(start Object, deltas ...Object) {
		events.send(Object{"type": "content_block_start", "index": index, "content_block": start})
		for _, delta := range deltas {
			events.send(Object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		events.send(Object{"type": "content_block_stop", "index": index})
		index++
	}
	if reply.Reasoning != "" {
		block(Object{"type": "thinking", "thinking": ""}, Object{"type": "thinking_delta", "thinking": reply.Reasoning}, Object{"type": "signature_delta", "signature": id})
	}
	if reply.Text != "" {
		var deltas []Object
		for _, half := range halves(reply.Text) {
			deltas = append(deltas, Object{"type": "text_delta", "text": half})
		}
		block(Object{"type": "text", "text": ""}, deltas...)
	}
	if reply.Tool != "" {
		stop = "tool_use"
		block(Object{"type": "tool_use", "id": "toolu_" + id, "name": reply.Tool, "input": Object{}}, Object{"type": "input_json_delta", "partial_json": encode(reply.Arguments)})
	}
	events.send(Object{"type": "message_delta", "delta": Object{"stop_reason": stop}, "usage": Object{"output_tokens": 20}})
	events.send(Object{"type": "message_stop"})
}
