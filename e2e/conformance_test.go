package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// This file is the suite that every adapter passes. The real programs' turn is in real_agents_test.go.

func TestTheBuiltInAgentConforms(t *testing.T) {
	t.Parallel()
	conform(t, builtIn, func(*user) {})
}

func conform(t *testing.T, kind agentKind, install func(*user)) {
	for name, check := range map[string]func(*user, agentKind){"run": conformsInARun, "chat": conformsInAChat, "plugin": usesThePinboard} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newAgentUser(t, testbed.Files{"AGENTS.md": "The repository's own rule.\n", "CLAUDE.md": "The repository's own rule.\n"})
			install(u)
			check(u, kind)
		})
	}
}

// conformsInARun has a plan run under the sandbox, with a hint on the way and a step reported over MCP.
func conformsInARun(u *user, kind agentKind) {
	t := u.t
	testbed.Must(t, os.Mkdir(filepath.Join(u.home, ".ssh"), 0o700))
	u.file(".ssh/id", "private key")
	work := u.script("work", fmt.Sprintf(`cat %[1]s/.ssh/id 2>/dev/null || echo key hidden
cat %[2]s/private/token 2>/dev/null || echo state hidden
touch %[1]s/stray 2>/dev/null || touch %[3]s/stray 2>/dev/null || echo outside unwritable
echo "token $HOULE_TOKEN" && echo a >a.txt && git add a.txt && git commit -qm 'Add a'`, u.home, u.state, u.repo.Dir))
	sent := u.awaits("sent")
	model := u.hire("worker", kind, func(r *scripted.Request) reply {
		if r.Told("Use the script") {
			return r.After("Use the script", reply{Reasoning: "Let me see.", Shell: work}, reply{Tool: "step", Arguments: object{"action": "done", "number": 2}}, reply{Text: "All done."})
		} else if !kind.steers && r.Since("Write the file") > 0 {
			return reply{Text: "I have nothing to go on."}
		}
		return reply{Shell: fmt.Sprintf("%s; echo %d", sent, len(r.Messages))} // a turn that only the hint can end
	}, "--effort", "low")
	u.runWith(0, "worker", "tasks: [{key: a, title: Write the file, steps: [{do: Write it, check: test -f a.txt}, {do: Look it over}]}]", "--detach", "--retries", "0")
	u.await("the model is asked", func(*houlev1.Run) bool { return len(model.Requests()) > 0 })
	u.houle("runs", "message", "a", "Use the script")
	u.signal("sent")
	if result := u.try("runs", "watch"); result.code != 0 {
		t.Fatal(result, u.logs("a"))
	}

	logs, run := u.logs("a"), ask[houlev1.Run](u, "runs", "show")
	mentions(t, logs, "key hidden", "state hidden", "outside unwritable", "token [redacted]", "reasoning: ", "Let me see.", "tool call step:", "tool result step:", "text: All done.")
	equal(t, "deliveries of the hint", strings.Count(logs, "message: Use the script"), 1)
	equal(t, "attempts", u.endings("a"), "landed")
	mentions(t, u.repo.Git("log", "-1", run.Branch), "Add a")
	if usage := run.Usage; usage.GetInputTokens() == 0 || usage.GetOutputTokens() == 0 {
		t.Errorf("no usage was counted: %v", usage)
	}
	first := model.Requests()[0]
	equal(t, "model, effort and key", fmt.Sprintln(first.Model, first.Effort, first.Key), fmt.Sprintln(kind.model, "low", madeUpKey))
	if !strings.Contains(first.System, "The repository's own rule.") && !first.Told("The repository's own rule.") {
		t.Error("the repository's instructions did not reach the model")
	}
	equal(t, "processes left", u.sessionProcesses(), 0)
}

// conformsInAChat goes through failures, an image, permissions, an interruption, a stop and a resume.
func conformsInAChat(u *user, kind agentKind) {
	t := u.t
	marker := fmt.Sprintf("600.%d%d", os.Getpid(), len(kind.name)*1000+int(kind.name[1]))
	replies := map[string][]reply{
		"Case 401":      {{Status: 401, Text: "This key is no good"}},
		"Case 429":      {{Status: 429, Text: "Rate limit reached, slow down"}},
		"Case 500":      {{Status: 500, Text: "Internal server error"}},
		"Case empty":    {{}},
		"Case allowed":  {{Shell: "touch allowed"}, {Text: "I touched it."}},
		"Case refused":  {{Shell: "touch refused"}, {Text: "I was refused."}},
		"Case harmless": {{Shell: "ls"}, {Text: "I was not to look."}},
		"Case tool":     {{Tool: "note", Arguments: object{"action": "add", "title": "Forbidden", "text": "No"}}, {Text: "No note."}},
		"Case linger":   {{Shell: u.script("linger", "setsid sleep "+marker+" >/dev/null 2>&1 &\nsleep "+marker)}, {Text: "Over."}},
	}
	model := u.hire("mate", kind, func(r *scripted.Request) reply {
		for _, message := range slices.Backward(r.Messages) { // some agents join a failed turn's message to the next
			if at := strings.LastIndex(message.Text, "Case "); at >= 0 && !message.FromModel {
				name := "Case " + strings.Trim(strings.Fields(message.Text[at:])[1], `"\`)
				if scripted := replies[name]; scripted != nil {
					return r.After(name, scripted...)
				}
				return reply{Text: fmt.Sprintf("I see %d image, and remember %t.", message.Images, r.Told("Case image"))}
			}
		}
		return reply{Text: "Hello."}
	})
	u.houle("permissions", "--shell", "ask", "--tool", "note=deny")
	u.houle("context", "set", u.file("context.md", "The project's own context."))
	mentions(t, u.chat(0, "mate", "Case image", "--image", u.picture()), "I see 1 image")
	if first := model.Requests()[0]; !strings.Contains(first.System, "The project's own context.") && !first.Told("The project's own context.") {
		t.Error("Houle's instructions did not reach the model")
	}
	mentions(t, u.chat(1, "mate", "Case 401"), "error: (authentication)", "This key is no good")
	mentions(t, u.chat(1, "mate", "Case 429"), "error: (usage limit)")
	mentions(t, u.chat(1, "mate", "Case 500"), "error: (overloaded)")
	mentions(t, u.chat(1, "mate", "Case empty"), "error: ", "empty")

	mate := u.talkTo("mate")
	for _, verdict := range [][3]string{{"allowed", "yes", "I touched it."}, {"refused", "no", "I was refused."}, {"harmless", "no", "I was not to look."}} {
		mate.send("Case " + verdict[0])
		asked := u.question()
		mentions(t, asked.Title+asked.Detail, "mate wants to run a command.", replies["Case "+verdict[0]][0].Shell)
		u.houle("answer", asked.Id, verdict[1])
		mate.hear(verdict[2])
	}
	equal(t, "what was written", u.repo.Git("status", "--short"), "?? allowed")
	mentions(t, u.chat(0, "mate", "Case tool"), "No note.")
	lacks(t, u.houle("note", "list"), "Forbidden")

	mate.send("Case linger")
	u.houle("answer", u.question().Id, "always")
	mate.until("both commands run", func() bool { return processesWith("cmdline", "sleep\x00"+marker) == 2 })
	_, err := mate.InterruptChat(mate.ctx, mate.at)
	testbed.Must(t, err)
	mate.hear("The turn was interrupted.")
	mate.until("the command has gone", func() bool { return processesWith("cmdline", "sleep\x00"+marker) < 2 })
	left := processesWith("cmdline", "sleep\x00"+marker)
	mate.send("Case linger")
	mate.until("they run again, unasked", func() bool { return processesWith("cmdline", "sleep\x00"+marker) >= max(left, 2) })
	for range 2 {
		equal(t, "state", ask[houlev1.Conversation](u, "agent", "stop", "mate").State, houlev1.ConversationState_CONVERSATION_STATE_STOPPED)
		equal(t, "processes left", u.sessionProcesses(), 0)
	}

	u.houle("profile", "set", "mate", "--effort", "high")
	resumed := u.chat(0, "mate", "Case resumed")
	mentions(t, resumed, "remember true")
	lacks(t, mate.transcript(), "could not restore")
	equal(t, "effort on resuming", model.Requests()[len(model.Requests())-1].Effort, "high")
	lacks(t, mate.transcript(), madeUpKey)
}
