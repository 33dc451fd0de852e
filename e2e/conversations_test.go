package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	conversationRunning = houlev1.ConversationState_CONVERSATION_STATE_RUNNING
	conversationStopped = houlev1.ConversationState_CONVERSATION_STATE_STOPPED
)

func TestAChatOutlastsRestartsAndStartsAfresh(t *testing.T) {
	u, model := newPuppets(t, "a")
	a := u.talkTo("a")
	latest := func() *scripted.Request { return model.Requests()[len(model.Requests())-1] }
	_, err := a.GetConversation(a.ctx, a.at)
	equal(t, "no session", status.Code(err), codes.NotFound)
	equal(t, "opening twice", a.open().JobId, a.open().JobId)
	picture, err := os.ReadFile(u.picture())
	testbed.Must(t, err)
	image, err := a.AddImage(a.ctx, &houlev1.AddImageRequest{ProjectId: a.at.ProjectId, Agent: "a", Data: picture})
	testbed.Must(t, err)
	_, err = a.AddImage(a.ctx, &houlev1.AddImageRequest{ProjectId: a.at.ProjectId, Agent: "a", Data: []byte("<svg onload=alert(1)>")})
	equal(t, "what is no picture", status.Code(err), codes.InvalidArgument)
	_, err = a.SaveDraft(a.ctx, &houlev1.SaveDraftRequest{ProjectId: a.at.ProjectId, Agent: "a", Draft: &houlev1.Draft{Text: "Half a thou", ImageIds: []string{image.Id}}})
	testbed.Must(t, err)

	u.killServer()
	a = u.talkTo("a")
	a.until("it shows as stopped", func() bool { return a.state().State == conversationStopped })
	kept, err := a.GetImage(a.ctx, &houlev1.GetImageRequest{ProjectId: a.at.ProjectId, Agent: "a", ImageId: a.state().Draft.ImageIds[0]})
	testbed.Must(t, err)
	equal(t, "the draft", a.state().Draft.Text+kept.MediaType+string(kept.Data), "Half a thouimage/png"+string(picture))
	a.send("say First")
	a.hear("text: First")
	equal(t, "the draft once sent", a.state().Draft.GetText(), "")
	lacks(t, a.transcript(), "restore")

	u.killServer()
	mentions(t, u.typing(0, "say Second\n", "chat", "a"), "> say First", "Second")
	equal(t, "it remembers", latest().Told("say First"), true)
	u.houle("profile", "set", "puppet", "--model", "newer")
	u.chat(0, "a", "say Third", "--fresh")
	equal(t, "after a fresh start", fmt.Sprint(latest().Model, latest().Told("say First")), "newerfalse")

	a = u.talkTo("a")
	var paged string
	for page := (&houlev1.ListChatEntriesRequest{ProjectId: a.at.ProjectId, Agent: "a", PageSize: 3}); page.Before != 1; {
		listed, err := a.ListChatEntries(a.ctx, page)
		testbed.Must(t, err)
		paged, page.Before = transcriptOf(listed.Entries)+paged, listed.Entries[0].Number
	}
	equal(t, "the pages together", paged, a.transcript())

	u.houle("agent", "set", "a", "--effort", "high")
	equal(t, "once its agent is replaced", a.state().State, conversationStopped)
	testbed.Must(t, os.RemoveAll(filepath.Join(u.state, "workspaces", "projects", a.at.ProjectId, "homes", "chat_a")))
	mentions(t, u.chat(0, "a", "say Fourth")+a.transcript(), "could not restore", "text: Fourth")
	equal(t, "the agent's own effort", latest().Effort, "high")
	u.houle("agent", "remove", "a")
	equal(t, "once its agent is removed", a.state().State, conversationStopped)
}

func TestAChatKeepsItsPromptsAndIsFollowedOverREST(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t, testbed.Files{"main.txt": "one two\n"})
	edit := func(path string) reply {
		return reply{Tool: "edit", Arguments: object{"path": path, "old": "two", "new": "2"}}
	}
	u.hire("a", builtIn, func(r *scripted.Request) reply {
		if r.Told("Think") {
			return reply{Reasoning: "Only thoughts"}
		}
		return r.After("Go", reply{Tool: "search", Arguments: object{"pattern": "tw+o"}}, edit("main.txt"), edit(u.file("outside.txt", "two")),
			reply{Tool: "read", Arguments: object{"path": "main.txt"}}, reply{Shell: "git -c user.name=A -c user.email=a@example.com commit -qam Edit && houle note add Noted"}, reply{Text: "Finished, " + madeUpKey})
	})
	u.houle("permissions", "--tool", "note=ask")
	a := u.talkTo("a")
	a.open()
	request, err := http.NewRequestWithContext(a.ctx, http.MethodGet, fmt.Sprintf("%s/v1/projects/%s/conversations/a:watch", ask[houlev1.ServerStatus](u, "status").Url, a.at.ProjectId), nil)
	testbed.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+ask[houlev1.Token](u, "token").Token)
	response, err := http.DefaultClient.Do(request)
	testbed.Must(t, err)
	defer response.Body.Close()

	a.send("Go")
	var followed, asked string
	for lines := bufio.NewScanner(response.Body); !strings.Contains(followed, "Finished") && lines.Scan(); {
		update := decode[houlev1.ConversationUpdate](t, strings.TrimSuffix(strings.TrimPrefix(lines.Text(), `{"result":`), "}"))
		followed += transcriptOf(update.Entries)
		lacks(t, update.Partial, madeUpKey[:8])
		for _, question := range update.Questions {
			if !strings.Contains(asked, question.Title) {
				asked += question.Title + " "
				u.houle("answer", question.Id, "yes")
				u.exits(2, "answer", question.Id, "no")
			}
		}
	}
	equal(t, "prompts", asked, "a wants to change files. a wants to run a command. a wants to use the tool note. ")
	mentions(t, followed, "main.txt:1:one two", "deny write of "+u.home, "tool result read: one 2", "Finished, [redacted]")
	equal(t, "the commit", u.repo.Git("log", "-1", "--format=%s"), "Edit")
	mentions(t, u.houle("note", "list"), "Noted")
	mentions(t, u.chat(0, "a", "Think"), "text: Only thoughts")
}

// attached is `houle term` at a terminal.
type attached struct {
	*os.File
	t     testing.TB
	wait  func() error
	mu    sync.Mutex
	shown strings.Builder
}

func (u *user) attach(agent string) *attached {
	command := u.command(u.t.Context(), "term", agent)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Cols: 100, Rows: 30})
	testbed.Must(u.t, err)
	u.t.Cleanup(func() { _ = terminal.Close() })
	a := &attached{File: terminal, t: u.t, wait: command.Wait}
	go func() { _, _ = io.Copy(writerFunc(a.show), terminal) }()
	return a
}

type writerFunc func([]byte)

func (w writerFunc) Write(data []byte) (int, error) { w(data); return len(data), nil }

func (a *attached) show(data []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.shown.Write(data)
}

func (a *attached) screen() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.Join(strings.Fields(text.Printable(a.shown.String())), "")
}

// sees waits for a phrase, however it is spaced.
func (a *attached) sees(phrase string) {
	a.t.Helper()
	defer func() {
		if a.t.Failed() {
			a.t.Log(text.Tail(a.screen(), 3000))
		}
	}()
	testbed.Eventually(a.t, "the terminal shows "+phrase, func() bool { return strings.Contains(a.screen(), strings.ReplaceAll(phrase, " ", "")) })
}

func (a *attached) types(keys string) {
	_, err := a.WriteString(keys)
	testbed.Must(a.t, err)
}

func TestATerminalDetachesResizesAndStopsWhole(t *testing.T) {
	u, _ := newPuppets(t, "a")
	u.houle("profile", "set", "shell", "--adapter", "command", "--command", "sh")
	mentions(t, u.exits(2, "chat", "shell", "Hello").stderr, "cannot chat", "houle term shell")
	mentions(t, u.exits(2, "term", "a", "--detach").stderr, "no interface of its own")
	const size = `node -p 'process.stdout.columns + "x" + process.stdout.rows'` + "\r"

	first := u.attach("shell")
	first.sees("detaches")
	first.types("setsid sleep 600 & cat " + u.state + "/private/token; " + size)
	first.sees("Permission denied")
	first.sees("100x30")
	testbed.Must(t, pty.Setsize(first.File, &pty.Winsize{Cols: 77, Rows: 22}))
	first.types(`node -e 'setInterval(() => process.stdout.getWindowSize()[0] == 77 && process.exit(), 20)'; ` + size)
	first.sees("77x22")
	first.types("\x1d")
	testbed.Must(t, first.wait())

	shell := u.talkTo("shell")
	equal(t, "detached", shell.state().State, conversationRunning)
	second := u.attach("shell")
	second.sees("77x22")
	u.houle("agent", "stop", "shell")
	equal(t, "processes left", u.sessionProcesses(), 0)
	testbed.Must(t, second.wait())

	u.houle("term", "shell", "--detach")
	u.houle("profile", "set", "shell", "--adapter", "acp", "--command", "echo No such model >&2; exit 7")
	mentions(t, u.exits(1, "chat", "shell", "Hello").stderr, "failed to start", "exited with 7", "No such model")
	equal(t, "the chat that replaced it", fmt.Sprint(shell.state().Kind, shell.state().State), "CONVERSATION_KIND_CHAT CONVERSATION_STATE_FAILED_TO_START")
	equal(t, "processes left", u.sessionProcesses(), 0)
}
