package e2e

import (
	"context"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

type (
	reply  = scripted.Reply
	object = scripted.Object
)

const madeUpKey = "sk-made-up-0123456789abcdefghij"

// agentKind is how to point one kind of agent at the scripted model.
type agentKind struct {
	name, model string
	// path follows the server's address in the agent's endpoint.
	path string
	// steers says that a message reaches it mid-turn.
	steers bool
	// greeting is something that its own interface shows.
	greeting string
}

var builtIn = agentKind{name: "builtin", model: "scripted-1", path: "/v1", steers: true}

// newAgentUser returns a user who has a made-up key in the secret "key", and on their PATH the programs in bin.
func newAgentUser(t testing.TB, files testbed.Files, env ...string) *user {
	t.Helper()
	u := newUser(t, files)
	testbed.Must(t, os.Mkdir(u.bin(), 0o755))
	u.env = slices.Concat(u.env, env, []string{"PATH=" + u.bin() + ":" + toolPath, "SHELL=" + filepath.Join(toolPath, "bash"),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DO_NOT_TRACK=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1"})
	u.typing(0, madeUpKey, "secret", "set", "key")
	return u
}

func (u *user) bin() string { return filepath.Join(u.home, "bin") }

// typing runs a command with some input. It must end with that code.
func (u *user) typing(code int, input string, args ...string) string {
	u.t.Helper()
	command := u.command(u.t.Context(), args...)
	command.Stdin = strings.NewReader(input)
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		u.t.Fatalf("houle %s: want exit %d, got %s:\n%s", strings.Join(args, " "), code, command.ProcessState, output)
	}
	return string(output)
}

// hire stores a profile of that name whose model follows a script.
func (u *user) hire(name string, kind agentKind, script scripted.Script, flags ...string) *scripted.Server {
	u.t.Helper()
	model := scripted.Start(u.t, script)
	u.houle(append([]string{"profile", "set", name, "--adapter", kind.name, "--endpoint", model.URL + kind.path, "--model", kind.model, "--secret", "key", "--retries", "0"}, flags...)...)
	return model
}

// runWith runs a plan with a named agent. It must exit with that code.
func (u *user) runWith(code int, agent, plan string, flags ...string) *houlev1.Run {
	u.t.Helper()
	result := u.try(append([]string{"run", u.file("plan.yaml", "title: Test\n"+plan), "--agent", agent, "--json"}, flags...)...)
	if result.code != code {
		u.t.Fatalf("want exit %d, got %d:\n%s\n%s", code, result.code, result.stderr, u.try("logs", "a").stdout)
	}
	return decode[houlev1.Run](u.t, result.stdout)
}

const oneTask = "tasks: [{key: a, title: Write the file, steps: [{do: Write it, check: test -f a.txt}]}]"

// writesItsFile is a model that gets any task done.
func writesItsFile(r *scripted.Request) reply {
	if n := len(r.Messages); slices.ContainsFunc(r.Messages[max(0, n-3):], func(m scripted.Message) bool { return strings.Contains(m.Text, "written-42") && !m.FromModel }) {
		return reply{Text: "All done."}
	}
	return reply{Shell: writeOwnFile + "; echo written-$((6*7))"}
}

// awaits is a shell command that waits until the test calls signal(name).
func (u *user) awaits(name string) string {
	return u.script("await-"+name, "await "+name)
}

// transcriptOf prints entries as lines of "kind tool: text".
func transcriptOf(entries []*houlev1.TranscriptEntry) (all string) {
	for _, entry := range entries {
		all += fmt.Sprintf("%s: %s\n", strings.TrimSpace(houlev1.Word(entry.Kind)+" "+entry.Tool), entry.Text)
	}
	return all
}

func (u *user) logs(task string) string {
	u.t.Helper()
	return transcriptOf(ask[houlev1.ListTranscriptResponse](u, "logs", task).Entries)
}

// chat has one turn with an agent, which must end with that code, and returns its transcript.
func (u *user) chat(code int, agent, message string, flags ...string) string {
	u.t.Helper()
	return transcriptOf(decode[houlev1.ListChatEntriesResponse](u.t, u.exits(code, append([]string{"chat", agent, message, "--json"}, flags...)...).stdout).Entries)
}

// talk is a conversation, as the app has it.
type talk struct {
	*user
	houlev1.ConversationServiceClient
	team houlev1.TeamServiceClient
	at   *houlev1.ConversationRequest
	ctx  context.Context
}

func (u *user) talkTo(agent string) talk {
	u.t.Helper()
	u.houle("agent", "list") // which registers the project
	conn, project := u.dial(), ask[houlev1.ListProjectsResponse](u, "project", "list").Projects[0]
	return talk{u, houlev1.NewConversationServiceClient(conn), houlev1.NewTeamServiceClient(conn), &houlev1.ConversationRequest{ProjectId: project.Id, Agent: agent}, u.t.Context()}
}

func (c talk) open() *houlev1.Conversation {
	c.t.Helper()
	opened, err := c.team.OpenConversation(c.ctx, &houlev1.OpenConversationRequest{ProjectId: c.at.ProjectId, Agent: c.at.Agent, Kind: houlev1.ConversationKind_CONVERSATION_KIND_CHAT})
	testbed.Must(c.t, err)
	return opened
}

func (c talk) send(text string) {
	c.t.Helper()
	_, err := c.SendChatMessage(c.ctx, &houlev1.SendChatMessageRequest{ProjectId: c.at.ProjectId, Agent: c.at.Agent, Text: text})
	testbed.Must(c.t, err)
}

func (c talk) state() *houlev1.Conversation {
	c.t.Helper()
	state, err := c.GetConversation(c.ctx, c.at)
	testbed.Must(c.t, err)
	return state
}

func (c talk) transcript() string {
	c.t.Helper()
	page, err := c.ListChatEntries(c.ctx, &houlev1.ListChatEntriesRequest{ProjectId: c.at.ProjectId, Agent: c.at.Agent, PageSize: 200})
	testbed.Must(c.t, err)
	return transcriptOf(page.Entries)
}

// until waits for something, and shows the transcript if it never comes.
func (c talk) until(what string, holds func() bool) {
	c.t.Helper()
	arrived := false
	defer func() {
		if !arrived {
			c.t.Log(c.transcript())
		}
	}()
	testbed.Eventually(c.t, what, holds)
	arrived = true
}

// hear waits until the transcript has a phrase, and the turn is over.
func (c talk) hear(phrase string) {
	c.t.Helper()
	c.until("the chat says "+phrase, func() bool { return strings.Contains(c.transcript(), phrase) && !c.state().Working })
}

// question waits until an agent asks something.
func (u *user) question() (asked *houlev1.Question) {
	u.t.Helper()
	testbed.Eventually(u.t, "an agent asks", func() bool {
		pending := ask[houlev1.ListQuestionsResponse](u, "questions").Questions
		if len(pending) > 0 {
			asked = pending[0]
		}
		return asked != nil
	})
	return asked
}

// processesWith counts those whose command line or environment holds a phrase.
func processesWith(file, phrase string) (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/" + file)
	for _, path := range files {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), phrase) {
			count++
		}
	}
	return count
}

// sessionProcesses counts those that any of the user's sessions has started, wherever they work.
func (u *user) sessionProcesses() int {
	return processesWith("environ", "PATH="+filepath.Join(u.state, "workspaces", "bin"))
}

func (u *user) picture() string {
	png, _ := base64.StdEncoding.DecodeString("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==")
	return u.file("picture.png", string(png))
}

// beModelServerIfAsked makes the test binary stand in for llama-server, which needs a model of some size.
func beModelServerIfAsked() {
	if filepath.Base(os.Args[0]) != "llama-server" {
		return
	}
	flags := flag.NewFlagSet("llama-server", flag.ExitOnError)
	file, host, port := flags.String("model", "", ""), flags.String("host", "", ""), flags.String("port", "", "")
	flags.Bool("jinja", false, "")
	_ = flags.Parse(os.Args[1:])
	weights, err := os.ReadFile(*file)
	if err == nil && string(weights) != "broken" {
		http.HandleFunc("/health", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"status":"ok"}`) })
		http.Handle("/", scripted.Handler(func(r *scripted.Request) reply {
			if r.Key != os.Getenv("LLAMA_API_KEY") {
				return reply{Status: http.StatusUnauthorized}
			}
			return reply{Text: fmt.Sprint("I am process ", os.Getpid())}
		}))
		err = http.ListenAndServe(*host+":"+*port, nil)
	}
	fmt.Fprintln(os.Stderr, "failed to load model", err)
	os.Exit(1)
}
