package adapters

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// checkHistory holds a request to what servers demand: each call has JSON for its arguments, and then its result.
func checkHistory(t *testing.T, body io.Reader) {
	var request struct {
		Messages []struct {
			Answers string `json:"tool_call_id"`
			Calls   []struct {
				ID       string
				Function struct{ Arguments string }
			} `json:"tool_calls"`
		}
	}
	if err := json.NewDecoder(body).Decode(&request); err != nil {
		t.Error(err)
	}
	for i, message := range request.Messages {
		for n, call := range message.Calls {
			if result := i + 1 + n; !json.Valid([]byte(call.Function.Arguments)) || call.ID == "" || result >= len(request.Messages) || request.Messages[result].Answers != call.ID {
				t.Errorf("a server would refuse the call %+v", call)
			}
		}
	}
}

func FuzzChatCompletionsStream(f *testing.F) {
	delta := func(fields string) string { return `data: {"choices":[{"delta":{` + fields + "}}]}\n\n" }
	call := func(fields string) string { return delta(`"tool_calls":[{` + fields + `}]`) }
	const done = "data: [DONE]\n\n"

	// The first reply is the stream, and any other an answer.
	type script struct {
		t       *testing.T
		stream  string
		replies atomic.Int32
	}
	var current atomic.Pointer[script]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		script := current.Load()
		checkHistory(script.t, r.Body)
		reply := script.stream
		if script.replies.Add(1) > 1 {
			reply = delta(`"content":"Done."`) + done
		}
		if !strings.HasPrefix(reply, "{") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		_, _ = io.WriteString(w, reply)
	}))
	f.Cleanup(server.Close)

	fuzz(f, []seed{
		{": ping\r\n" + delta(`"reasoning_content":"Hm"`) + delta(`"content":"Hel"`) + delta(`"content":"lo"`) +
			`data: {"usage":{"prompt_tokens":9,"prompt_tokens_details":{"cached_tokens":2},"cost":0.5}}` + "\n" + done, "reasoning: Hm\ntext: Hello\nanswer: Hello, 7 tokens"},
		{delta(`"reasoning":"$LONG"`) + `data: {"usage":{"prompt_tokens":1,"prompt_tokens_details":{"cached_tokens":2},"cost":-1}}` + "\n" + done, "answer: éé"},
		{`{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"shell","arguments":"{\"command\":\"rm x\"}"}},{"id":"b","function":{"name":"read"}}]}}]}`,
			"tool call shell: rm x\ntool result shell: There is no tool \"shell\"\ntool call read: {}"},
		// Calls may be numbered from 1, take turns, all be numbered 0, or have no ids.
		{call(`"index":1,"id":"a","function":{"name":"x","arguments":"[1"}`) + call(`"index":1,"function":{"arguments":",2]"}`) + done, "tool call x: [1,2]"},
		{call(`"index":0,"id":"a","function":{"name":"x","arguments":"[1"}`) + call(`"index":1,"id":"b","function":{"name":"y","arguments":"[2"}`) +
			call(`"index":0,"function":{"arguments":"]"}`) + call(`"index":1,"function":{"arguments":"]"}`) + done, "tool call y: [2]\n"},
		{call(`"id":"a","function":{"name":"x","arguments":"1"}`) + call(`"id":"b","function":{"name":"y"}`) + call(`"function":{"arguments":"2"}`) + done, "tool call y: 2"},
		{call(`"function":{"name":"x","arguments":"{\"cut"}`) + done, "answer: Done."},
		{delta(`"content":"Print [DONE] and"`), "failure: (overloaded) The model's reply was cut short."},
		{`data: {"choices": [{"delta": {"content": "Whole"}, "finish_reason": "stop"}]}`, "answer: Whole"},
		{`data: {"choices":[{"delta":{"content":"Half of"},"finish_reason":"length"}]}` + "\n" + done, "failure: (failed) The model stopped short: length."},
		{`data: {"error":{"message":"Rate limit. Try again in 3s"}}` + "\n\xff\x00", "failure: (usage limit)"},
		{done, "empty answer"},
	}, func(s *stage, home agent.Home, stream string) string {
		current.Store(&script{t: s.t, stream: stream})
		profile := &houlev1.Profile{Adapter: houlev1.Adapter_ADAPTER_BUILTIN, Endpoint: server.URL, Retries: new(int32)}
		return s.play(profile, home, func(_ context.Context, command supervisor.Command) (supervisor.Exit, error) {
			s.t.Errorf("a deny rule was got round by %q", command.Args)
			return supervisor.Exit{}, nil
		}) + fmt.Sprintf(", %d tokens", s.usage.GetInputTokens())
	})
}
