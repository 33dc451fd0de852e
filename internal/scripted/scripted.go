// Package scripted is a model server for tests. It speaks the APIs of Anthropic, OpenAI and Google on loopback, so
// that the real agent programs run unchanged, and answers each request as a test's script says.
package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

// Script decides the model's next reply. It may be called by several sessions at once, and may block.
type Script func(*Request) Reply

// Reply is what the model does next. The zero value is an empty answer.
type Reply struct {
	Text, Reasoning string
	// Shell is a command, for whichever shell tool the agent has.
	Shell string
	// Tool is called with Arguments. It is one of the agent's own or one of Houle's, by its plain name.
	Tool      string
	Arguments Object
	// Status makes the request fail, with Text as the provider's message.
	Status int
	// ResetsAt makes a 429 a usage limit that ends then.
	ResetsAt time.Time
	// InputTokens is what the reply claims to have read: 100.
	InputTokens int
}

// Object is a JSON object.
type Object = map[string]any

// Request is what an agent sent, whatever the API.
type Request struct {
	// Context ends when the agent hangs up.
	Context            context.Context
	Model, Effort, Key string
	// System is the instructions, and Tools the names of the tools that were offered.
	System   string
	Tools    []string
	Messages []Message
}

// Message is one of the model's replies, or something that it was told: a user's words or a tool's result.
type Message struct {
	FromModel bool
	Text      string
	Images    int
}

// Since counts the model's replies since it was last told something that holds a phrase. It is -1 if it never was.
func (r *Request) Since(phrase string) int {
	replies := 0
	for i, message := range slices.Backward(r.Messages) {
		if !message.FromModel && strings.Contains(message.Text, phrase) {
			return replies
		} else if message.FromModel && (i == 0 || !r.Messages[i-1].FromModel) {
			replies++
		}
	}
	return -1
}

// Told says whether the model was ever told something that holds a phrase.
func (r *Request) Told(phrase string) bool { return r.Since(phrase) >= 0 }

// Latest returns what the model has been told since its last reply.
func (r *Request) Latest() (text string) {
	for _, message := range slices.Backward(r.Messages) {
		if message.FromModel {
			break
		}
		text = message.Text + "\n" + text
	}
	return strings.TrimSpace(text)
}

// After gives replies in turn, from when the model was last told a phrase. The last is repeated.
func (r *Request) After(phrase string, replies ...Reply) Reply {
	if since := r.Since(phrase); since >= 0 {
		return replies[min(since, len(replies)-1)]
	}
	return Reply{Status: http.StatusTeapot, Text: fmt.Sprintf("The script expected to be told %q.", phrase)}
}

// Server is a model's API.
type Server struct {
	// URL has no path. OpenAI's clients want URL + "/v1".
	URL string

	script   Script
	mu       sync.Mutex
	requests []*Request
}

// Start serves a script until the test ends.
func Start(t testing.TB, script Script) *Server {
	s := &Server{script: script}
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Handler serves a script, for a caller that listens by itself.
func Handler(script Script) http.Handler { return &Server{script: script} }

// Requests returns those that the script has been given so far.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// api is one provider's way of putting things.
type api struct {
	read  func(body []byte) *Request
	write func(events stream, request *Request, reply Reply, id string)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var spoken api
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		spoken = api{readMessages, writeMessages}
	case strings.HasSuffix(path, "/responses") && r.Method == http.MethodPost:
		spoken = api{readResponses, writeResponses}
	case strings.HasSuffix(path, "/chat/completions"):
		spoken = api{readCompletions, writeCompletions}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		spoken = api{readGemini, writeGemini}
	case strings.HasSuffix(path, "/v1/models"):
		_, _ = io.WriteString(w, `{"data":[{"id":"scripted-1"},{"id":"scripted-2"}]}`)
		return
	default:
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)                                                                      // a request that was cut short has nobody to answer
	if decoder, err := zstd.NewReader(nil); err == nil && r.Header.Get("Content-Encoding") == "zstd" { // Codex, on a subscription
		body, _ = decoder.DecodeAll(body, nil)
	}
	request := spoken.read(body)
	request.Context = r.Context()
	request.Key = cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if _, named, found := strings.Cut(r.URL.Path, "/models/"); found {
		request.Model, _, _ = strings.Cut(named, ":")
	}
	// With no tools, an agent wants a title or a summary, which is no part of the conversation.
	reply := Reply{Text: "A summary."}
	if len(request.Tools) > 0 {
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		reply = s.script(request).naming(request.Tools)
	}
	if reply.Status != 0 {
		fail(w, reply)
		return
	}
	reply.InputTokens = cmp.Or(reply.InputTokens, 100)
	w.Header().Set("Content-Type", "text/event-stream")
	spoken.write(stream{w}, request, reply, fmt.Sprint(time.Now().UnixNano()))
}

// naming gives a reply's tool the name under which it was offered. Some agents run tools that they never offered,
// which no real model would call, so that is an error here.
func (r Reply) naming(offered []string) Reply {
	names := []string{r.Tool, "mcp__houle__" + r.Tool, "mcp__houle." + r.Tool, "mcp_houle_" + r.Tool, "houle_" + r.Tool}
	if r.Shell != "" {
		names = []string{"Bash", "bash", "shell", "run_shell_command", "exec_command", "exec"}
	} else if r.Tool == "" {
		return r
	}
	i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(offered, name) })
	if i < 0 {
		return Reply{Text: fmt.Sprintf("I was not offered %s.", cmp.Or(r.Tool, "a shell"))}
	}
	switch r.Tool = names[i]; {
	case r.Shell == "" && r.Arguments == nil:
		r.Arguments = Object{}
	case r.Shell == "":
	case r.Tool == "exec_command":
		r.Arguments = Object{"cmd": r.Shell, "login": false}
	case r.Tool == "exec":
		r.Arguments = Object{"code": fmt.Sprintf("text((await tools.exec_command(%s)).output)", encode(Object{"cmd": r.Shell, "login": false}))}
	default:
		r.Arguments = Object{"command": r.Shell, "description": "Run a command"}
	}
	return r
}

func fail(w http.ResponseWriter, reply Reply) {
	kinds := map[int]string{401: "authentication_error", 429: "rate_limit_error", 500: "api_error", 529: "overloaded_error"}
	failure := Object{"type": cmp.Or(kinds[reply.Status], "invalid_request_error"), "message": reply.Text, "code": reply.Status}
	w.Header().Set("Content-Type", "application/json")
	if !reply.ResetsAt.IsZero() {
		failure["type"], failure["resets_at"] = "usage_limit_reached", reply.ResetsAt.Unix()
		for name, value := range map[string]any{
			"x-codex-primary-used-percent": 100, "x-codex-primary-window-minutes": 300, "x-codex-primary-reset-at": reply.ResetsAt.Unix(),
			"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": reply.ResetsAt.Unix(),
			"retry-after": int(time.Until(reply.ResetsAt).Seconds()) + 1,
		} {
			w.Header().Set(name, fmt.Sprint(value))
		}
	}
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, encode(Object{"type": "error", "error": failure}))
}

// stream writes server-sent events.
type stream struct{ w http.ResponseWriter }

func (s stream) send(event Object) {
	if kind, named := event["type"]; named {
		_, _ = fmt.Fprintf(s.w, "event: %s\n", kind)
	}
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", encode(event))
	_ = http.NewResponseController(s.w).Flush()
}

func encode(value any) string {
	encoded, _ := json.Marshal(value) // scripts give plain values
	return string(encoded)
}

// content is a message's, in any of the APIs: a string, or parts that may nest.
type content Message

func (c *content) UnmarshalJSON(data []byte) error {
	var value any
	err := json.Unmarshal(data, &value)
	c.add(value)
	return err
}

func (c *content) add(value any) {
	switch value := value.(type) {
	case string:
		c.Text += value + "\n"
	case []any:
		for _, part := range value {
			c.add(part)
		}
	case Object:
		if kind, _ := value["type"].(string); strings.Contains(kind, "image") || value["inlineData"] != nil {
			c.Images++
		}
		for _, key := range []string{"text", "content", "parts", "functionResponse", "response", "output", "error"} {
			c.add(value[key])
		}
	}
}

func (r *Request) add(role string, said content) {
	if role == "system" && len(r.Messages) == 0 || role == "developer" {
		r.System += said.Text
		return
	}
	said.FromModel = role == "assistant" || role == "model"
	r.Messages = append(r.Messages, Message(said))
}

// halves cuts a text in two, so that an agent must put a stream together.
func halves(text string) []string {
	if first, rest, found := strings.Cut(text, " "); found {
		return []string{first + " ", rest}
	}
	return []string{text}
}
