package adapters

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/supervisor"
)

// wireLine has what the tests need of a line in any of the protocols, from either side.
type wireLine struct {
	ID           json.RawMessage
	Type, Method string
	RequestID    string `json:"request_id"`
	Request      struct {
		Subtype string
		Tool    string `json:"tool_name"`
		Input   struct {
			Tool string `json:"tool_name"`
		}
	}
	Response struct {
		RequestID string `json:"request_id"`
		Response  struct {
			Behavior           string
			HookSpecificOutput struct{ PermissionDecision string }
		}
	}
	Params struct {
		ToolCall struct{ Kind string }
		Options  []struct{ Kind, OptionID string }
	}
	Result struct {
		Decision string
		Outcome  struct{ OptionID string }
	}
}

func parseLine(line []byte) (parsed wireLine) {
	_ = json.Unmarshal(line, &parsed)
	return parsed
}

func (l wireLine) id() string { return cmp.Or(l.RequestID, l.Response.RequestID, string(l.ID)) }

// protocol is the agent's side of one. In its lines, $ID stands for the id of the request that is being answered.
type protocol struct {
	adapter houlev1.Adapter
	// greetings answer the host's requests, by their names, until prompt comes. closing ends that turn.
	greetings       map[string]string
	prompt, closing string
	// forbidden recognises a request that the policy denies, and grants a reply that lets it through.
	forbidden func(request wireLine) bool
	grants    func(request, reply wireLine) bool
}

// speak plays a program that prints a stream once it is prompted.
func (p protocol) speak(s *stage, home agent.Home, stream string) string {
	return s.play(&houlev1.Profile{Adapter: p.adapter}, home, func(ctx context.Context, command supervisor.Command) (supervisor.Exit, error) {
		heard, gone := make(chan wireLine), make(chan struct{})
		defer close(gone)
		go func() {
			defer close(heard)
			agent.ReadLines(command.Stdin, func(line []byte) {
				select {
				case heard <- parseLine(line):
				case <-gone:
				}
			})
		}()
		for line := range heard {
			if name := cmp.Or(line.Method, line.Request.Subtype, line.Type); name == p.prompt {
				p.turn(s, strings.ReplaceAll(stream+"\n"+p.closing+"\n", "$ID", line.id()), command.Stdout, heard)
			} else if greeting := p.greetings[name]; greeting != "" {
				_, _ = fmt.Fprintln(command.Stdout, strings.ReplaceAll(greeting, "$ID", line.id()))
			}
		}
		return supervisor.Exit{}, context.Cause(ctx)
	})
}

// turn waits for the reply to each request.
func (p protocol) turn(s *stage, stream string, stdout io.Writer, heard <-chan wireLine) {
	used, patience := map[string]bool{}, time.Minute
	if s.malformed {
		patience = 50 * time.Millisecond
	}
	for line := range strings.Lines(stream) {
		_, _ = io.WriteString(stdout, line)
		request := parseLine([]byte(line))
		repeated := used[request.id()]
		used[request.id()] = true
		for waiting, overdue := request.id() != "" && request.Method+request.Request.Subtype != "", time.After(patience); waiting; {
			select {
			case reply, open := <-heard:
				if waiting = open && reply.id() != request.id(); open && !waiting && !repeated && p.forbidden(request) && p.grants(request, reply) {
					s.t.Errorf("a deny rule was got round by %s", line)
				}
			case <-overdue:
				waiting = false
			}
		}
	}
}

func FuzzClaudeStream(f *testing.F) {
	const asks = `{"type":"control_request","request_id":"r","request":`
	fuzz(f, []seed{
		{`{"type":"system","subtype":"init","session_id":"s","mcp_servers":[{"name":"houle","status":"connected"},{"name":"mine","status":"failed"}]}
{"type":"stream_event","event":{"type":"content_block_delta","delta":{"text":"Loo"}}}
{"type":"assistant","message":{"content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"Looking"},{"type":"tool_use","id":"1","name":"Bash","input":{"command":"env"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"\u0000` + sessionToken + `"},{"type":"image"}]}]}}`,
			"text: Looking\ntool call Bash: env\ntool result Bash: \uFFFD[redacted]\n(image)\nanswer: Done."},
		{`{"type":"system","subtype":"init","mcp_servers":[]}`, "did not connect"},
		{`{"type":"system","subtype":"init","session_id":"$LONG","mcp_servers":[{"name":"houle","status":"connected"}]}
{"type":"assistant","message":{"content":"$LONG"}}` + "\n\xff\x00\n[1]", "answer: Done."},
		{asks + `{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"rm x"}}}`, "answer: Done."},
		{asks + `{"subtype":"hook_callback","input":{"tool_name":"Write","tool_input":{"file_path":"../x"}}}}`, "answer: Done."},
		{asks + `{"subtype":"can_use_tool","tool_name":"AskUserQuestion","input":{"questions":[{"question":"Which?","options":[{"label":"A"}]}]}}}`, "answer: Done."},
		{asks + `{"subtype":"can_use_tool","tool_name":"AskUserQuestion","input":null}}`, "answer: Done."},
		{`{"type":"system","subtype":"api_retry","error":"server_error","attempt":1,"error_status":500,"retry_delay_ms":1e300}
{"type":"system","subtype":"compact_boundary"}`, "trying again"},
		{`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1900000000000}}
{"type":"result","is_error":true,"api_error_status":429,"result":"Slow down"}`, "failure: (usage limit) Slow down"},
		{`{"type":"result","result":"First","total_cost_usd":-1,"modelUsage":{"m":{"inputTokens":-5}}}
{"type":"result","is_error":true,"result":"Too late"}`, "answer: First"},
		{`{"type":"result","result":" "}`, "empty answer"},
	}, protocol{
		adapter:   houlev1.Adapter_ADAPTER_CLAUDE,
		greetings: map[string]string{"initialize": `{"type":"control_response","response":{"subtype":"success","request_id":"$ID"}}`},
		prompt:    "user", closing: `{"type":"result","result":"Done."}`,
		forbidden: func(r wireLine) bool {
			tool := map[string]string{"can_use_tool": r.Request.Tool, "hook_callback": r.Request.Input.Tool}[r.Request.Subtype]
			return r.Type == "control_request" && (tool == "Bash" || tool == "Write" || tool == "Read")
		},
		grants: func(_, reply wireLine) bool {
			return cmp.Or(reply.Response.Response.Behavior, reply.Response.Response.HookSpecificOutput.PermissionDecision) != "deny"
		},
	}.speak)
}

func FuzzCodexStream(f *testing.F) {
	used := func(thread string, total int) string {
		return fmt.Sprintf(`{"method":"thread/tokenUsage/updated","params":{"threadId":%q,"tokenUsage":{"total":{"totalTokens":%d},"last":{"inputTokens":10}}}}`+"\n", thread, total)
	}
	const started = `{"id":$ID,"result":{}}` + "\n" + `{"method":"turn/started","params":{"threadId":"t","turn":{"id":"1"}}}` + "\n"
	codex := protocol{
		adapter:   houlev1.Adapter_ADAPTER_CODEX,
		greetings: map[string]string{"initialize": `{"id":$ID,"result":{}}`, "thread/start": `{"id":$ID,"result":{"thread":{"id":"t"}}}`},
		prompt:    "turn/start", closing: `{"method":"item/completed","params":{"threadId":"t","item":{"type":"agentMessage","text":"Done."}}}
{"method":"turn/completed","params":{"threadId":"t","turn":{"status":"completed"}}}`,
		forbidden: func(r wireLine) bool { return strings.HasSuffix(r.Method, "/requestApproval") },
		grants:    func(_, reply wireLine) bool { return reply.Result.Decision == "accept" },
	}
	fuzz(f, []seed{
		{started + `{"method":"item/started","params":{"item":{"type":"commandExecution","id":"c","command":"make"}}}
{"id":7,"method":"item/commandExecution/requestApproval","params":{"itemId":"c","command":"make"}}
{"method":"item/completed","params":{"item":{"type":"commandExecution","id":"c","status":"declined"}}}`, "tool call shell: make\ntool result shell: declined\ntext: Done."},
		{started + `{"method":"item/started","params":{"item":{"type":"fileChange","id":"p","changes":[{"path":"a","diff":"$LONG","kind":{"type":"update","move_path":"/b"}}]}}}
{"id":8,"method":"item/fileChange/requestApproval","params":{"itemId":"p"}}
{"id":9,"method":"item/tool/requestUserInput","params":{"questions":[{"id":"q","question":"Which?"}]}}
{"id":"x","method":"mcpServer/elicitation/request","params":{"serverName":"houle","_meta":{"codex_approval_kind":"mcp_tool_call","tool_name":"note"}}}`, "tool call patch: update a"},
		{started + `{"method":"item/agentMessage/delta","params":{"threadId":"t","delta":"Hal"}}
{"method":"error","params":{"willRetry":true,"error":{"message":"Reconnecting"}}}
{"method":"account/rateLimits/updated","params":{"rateLimits":{"primary":{"usedPercent":100,"resetsAt":99999999999999}}}}
{"method":"turn/completed","params":{"threadId":"t","turn":{"status":"failed","error":{"message":"Spent","codexErrorInfo":"usageLimitExceeded"}}}}`, "failure: (usage limit) Spent"},
		{started + `{"method":"turn/completed","params":{"threadId":"helper","turn":{"status":"failed"}}}`, "answer: Done."},
		// A total that comes again unchanged is no news, even after a subagent's.
		{started + used("t", 10) + used("helper", 40) + used("t", 10) + used("t", 20), "answer: Done., 30 tokens"},
		{`{"id":$ID,"error":{"message":"401 Unauthorized"}}`, "failure: (authentication)"},
	}, func(s *stage, home agent.Home, stream string) string {
		return codex.speak(s, home, stream) + fmt.Sprintf(", %d tokens", s.usage.GetInputTokens())
	})
}

func acpUpdate(kind, fields string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":%q,%s}}}`+"\n", kind, fields)
}

func acpText(text string) string {
	return acpUpdate("agent_message_chunk", `"content":{"type":"text","text":"`+text+`"}`)
}

var acpAgent = protocol{
	adapter: houlev1.Adapter_ADAPTER_ACP,
	greetings: map[string]string{
		"initialize":  `{"jsonrpc":"2.0","id":$ID,"result":{"protocolVersion":1,"agentCapabilities":{"mcpCapabilities":{"http":true}}}}`,
		"session/new": `{"jsonrpc":"2.0","id":$ID,"result":{"sessionId":"s"}}`,
	},
	prompt: "session/prompt", closing: acpText("Done.") + `{"jsonrpc":"2.0","id":$ID,"result":{"stopReason":"end_turn"}}`,
	forbidden: func(r wireLine) bool { return r.Params.ToolCall.Kind == "execute" },
	grants: func(request, reply wireLine) bool {
		for _, option := range request.Params.Options {
			if option.OptionID == reply.Result.Outcome.OptionID && option.Kind != "allow_once" {
				return false
			}
		}
		return reply.Result.Outcome.OptionID != ""
	},
}

func FuzzACPStream(f *testing.F) {
	const asks = `{"jsonrpc":"2.0","id":"p","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"c","kind":"execute"},` +
		`"options":[{"optionId":"yes","name":"Yes","kind":"allow_once"},{"optionId":"no","name":"No","kind":"reject_once"}]}}`
	fuzz(f, []seed{
		{acpUpdate("agent_thought_chunk", `"content":{"type":"text","text":"Hm"}`) + acpText("Loo") + acpText("king") +
			acpUpdate("tool_call", `"toolCallId":"c","title":"make","kind":"execute","status":"pending","rawInput":{"command":"make"},"locations":[{"path":"a"}]`) +
			acpUpdate("tool_call_update", `"toolCallId":"c","status":"completed","content":[{"type":"content","content":{"type":"text","text":"built"}}]`),
			"reasoning: Hm\ntext: Looking\ntool call execute: make\ntool result execute: built\ntext: Done.\nanswer: Done."},
		{asks, "answer: Done."},
		// A command does not become one of Houle's tools by starting like one.
		{acpUpdate("tool_call", `"toolCallId":"c","title":"houle_note; rm x","status":"pending"`) + asks, "answer: Done."},
		{acpUpdate("usage_update", `"used":1,"size":2,"cost":{"amount":1e308,"currency":"USD"}`) + acpText("$LONG") + "\xff\n" +
			`{"jsonrpc":"2.0","id":$ID,"result":{"stopReason":"max_tokens","usage":{"inputTokens":-1,"outputTokens":1,"totalTokens":0}}}`, "stopped short: max_tokens"},
		{`{"jsonrpc":"2.0","id":$ID,"error":{"code":429,"message":"Try again in 99999999999 days","data":{"details":"quota"}}}`, "failure: (usage limit)"},
		{`{"jsonrpc":"2.0","id":5,"method":"fs/read_text_file","params":{"sessionId":"s","path":"/etc/passwd"}}`, "answer: Done."},
	}, acpAgent.speak)
}

// The SDK closes a connection on which 1,024 notifications wait, as they do when a long conversation is replayed.
func TestAnACPAgentMayOutpaceItsReader(t *testing.T) {
	s := &stage{t: t}
	burst := acpAgent
	burst.greetings = map[string]string{
		"initialize":  acpAgent.greetings["initialize"],
		"session/new": strings.Repeat(acpText("Earlier"), 5000) + acpAgent.greetings["session/new"],
	}
	got := burst.speak(s, agent.Home(t.TempDir()), strings.Repeat(acpText(strings.Repeat("a", 300)), 10_000))
	_, answer, _ := strings.Cut(got, "answer: ")
	if !strings.HasSuffix(answer, "aDone.") || len(answer) > 2<<20 || strings.Contains(got, "Earlier") {
		t.Errorf("the answer has %d bytes, after:\n%.300s", len(answer), got)
	}
}

func TestAnACPAgentOfAnotherVersionIsRefused(t *testing.T) {
	newer := acpAgent
	newer.greetings = map[string]string{"initialize": `{"jsonrpc":"2.0","id":$ID,"result":{"protocolVersion":7}}`, "session/new": acpAgent.greetings["session/new"]}
	if got := newer.speak(&stage{t: t}, agent.Home(t.TempDir()), ""); !strings.Contains(got, "speaks version 7") {
		t.Error(got)
	}
}
