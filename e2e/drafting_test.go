package e2e

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const greetingPlan = `title: Greet
tasks:
  - {key: hello, title: Say hello, steps: [{do: Write it, check: test -f hello.txt}]}
`

// plannerAndWorker is an agent that runs planning when it is given no task, and otherwise writes its task's file.
func (u *user) plannerAndWorker(planning string) string {
	return u.script("agent", fmt.Sprintf("if [ -n \"$HOULE_TASK\" ]; then %s; exit; fi\n%s", writeOwnFile, planning))
}

func submit(plan string, flags ...string) string {
	return fmt.Sprintf("houle plan submit %s 2>&1 <<'PLAN' || true\n%sPLAN\n", strings.Join(flags, " "), plan)
}

func TestDraftIsStoredOnlyOnceSoundAndAnswered(t *testing.T) {
	t.Parallel()
	u := newUser(t, testbed.Files{"README": "hi", "houle.yaml": "test: test -f README"})
	u.houle("ticket", "add", "Another")
	weak := greetingPlan + "  - {key: docs, title: Document, status: done, steps: [{do: Mention it, check: test -f README}]}\n"
	agent := u.plannerAndWorker(`grep -e 'Be polite' -e 'test: ' "$HOULE_BRIEF"
touch stray 2>/dev/null || echo cannot write
houle plan approve 2 2>&1 || houle ticket edit 1 --title Mine 2>&1 || houle schedule add --name x --every 1h --command true 2>&1 || true
` + submit(strings.Replace(weak, "title: Document", "title: Document, needs: helo", 1)) + submit(weak) + "houle plan show 2\n" +
		submit(weak, "--answer", "'already-passes/docs=It guards the file'"))

	drafted := u.exits(0, "do", "--from", u.file("spec.md", "\uFEFF# Greeting\r\nBe polite.\r\n"), "--agent-cmd", agent)
	mentions(t, drafted.stderr, "Be polite.", "- test: `test -f README`", "cannot write", "may not call ApprovePlan", "only its own plan", "may not call CreateSchedule",
		`draft:4: Task docs needs "helo"`, "already-passes/docs/1:", "not stored yet", "not planned", "The plan is stored",
		"Wave 1", "$ test -f hello.txt", "The agent's answer: It guards the file")
	mentions(t, drafted.stdout, "stays a draft")
	plan := ask[houlev1.Plan](u, "plan", "show", "2")
	equal(t, "plan", fmt.Sprint(plan.Title, plan.Goal, plan.Approved, plan.FinishedCount, len(ask[houlev1.ListRunsResponse](u, "runs", "list").Runs)), "Greet# Greeting\nBe polite.false 0 0")
}

func TestTicketIsDiscussedPlannedAndFollowsItsRun(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.houle("ticket", "add", "Greet visitors", "-p", "high", "-l", "web")
	assistant := u.script("assistant", `grep -q 'Make it precise' "$HOULE_BRIEF"; houle ticket edit 1 --description 'In English' >/dev/null; echo Edited.`)
	mentions(t, u.houle("ticket", "chat", "1", "Make it precise", "--agent-cmd", assistant), "Edited.")

	run := ask[houlev1.Run](u, "do", "#1", "--yes", "--agent-cmd", u.plannerAndWorker(submit(greetingPlan)))
	equal(t, "landed", u.onBranch(run.Branch, "hello.txt"), "hello")
	ticket := ask[houlev1.Plan](u, "ticket", "show", "1")
	equal(t, "ticket", fmt.Sprint(ticket.Title, ticket.Goal, ticket.Labels, ticket.Priority, ticket.Status), "Greet visitorsIn English[web] PRIORITY_HIGH PLAN_STATUS_DONE")
	equal(t, "backlog", u.houle("ticket", "list"), "")
}

func TestPersonRevisesEditsAndApprovesAtATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.env = append(u.env, "EDITOR=sed -i s/Say.bye/Wave/")
	agent := u.plannerAndWorker("if grep -q 'Say goodbye too' \"$HOULE_BRIEF\"; then\n" +
		submit(greetingPlan+"  - {key: bye, title: Say bye, needs: hello, steps: [{check: test -f bye.txt}]}\n") + "else\n" + submit(greetingPlan) + "fi")
	command := u.command(t.Context(), "do", "Greet people", "--agent-cmd", agent)
	terminal, err := pty.Start(command)
	testbed.Must(t, err)
	defer terminal.Close()
	var shown strings.Builder
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(&shown, terminal) })
	_, err = terminal.WriteString("what\nr\nSay goodbye too\ne\na\n")
	testbed.Must(t, err)
	err = command.Wait()
	reading.Wait()
	if err != nil {
		t.Fatal(err, shown.String())
	}
	mentions(t, shown.String(), "hello → bye")
	equal(t, "commits", u.repo.Git("log", "--format=%s", "main..houle/greet"), "Wave\nSay hello")
}

func TestDraftDoesNotOverwriteAnEditUnseen(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.houle("ticket", "add", "Greet")
	agent := u.script("agent", "houle ticket edit 1 --add-label started\nawait edited\n"+submit(greetingPlan))
	drafted := make(chan outcome)
	go func() { drafted <- u.try("plan", "draft", "1", "--agent-cmd", agent) }()
	testbed.Eventually(t, "the agent has started", func() bool { return len(ask[houlev1.Plan](u, "plan", "show", "1").Labels) > 0 })
	mentions(t, u.exits(2, "plan", "draft", "1", "--agent-cmd", "true").stderr, "already at work")
	u.houle("task", "add", "1", "Mine")
	u.signal("edited")
	mentions(t, (<-drafted).stderr, "edited meanwhile")
	equal(t, "task", ask[houlev1.Plan](u, "plan", "show", "1").Tasks[0].Title, "Mine")
}

func TestDraftingThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.exits(2, "do", "Anything") // no agent is installed
	mentions(t, u.exits(2, "do", u.file("spec.md", "Export orders"), "--agent-cmd", "true").stderr, "is a file", "--from")
	equal(t, "tickets left behind", u.houle("plan", "list"), "")
	mentions(t, u.exits(1, "do", "Anything", "--agent-cmd", "echo Which format?").stderr, "Which format?", "without handing in a plan")
	mentions(t, u.exits(1, "do", "Anything", "--agent-cmd", "echo No credit >&2; exit 1").stderr, "No credit", "houle plan draft")
	mentions(t, u.exits(2, "run", "3", "--agent-cmd", "true").stderr, "houle do '#3'")
}

func TestRefinedChecksSurviveTheNextImport(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	file := u.file("tasks.md", "- [ ] T001 Say hello\n- [ ] T002 Say bye\n")
	u.houle("plan", "import", file)
	u.houle("plan", "approve", "1")
	mentions(t, u.exits(1, "plan", "check", "1", "--strict").stdout, "no-check/T001", "no-check/T002")
	refined := ask[houlev1.Plan](u, "plan", "refine", "1", "--agent-cmd", `houle step add 1 T002 'It is said' --check 'test -f T002.txt'`)
	equal(t, "approved", refined.Approved, false)

	u.file("tasks.md", "- [x] T001 Say hello\n- [ ] T002 Say bye\n")
	again := ask[houlev1.Plan](u, "plan", "import", file)
	equal(t, "plan", fmt.Sprint(again.Number, again.FinishedCount, again.Tasks[1].Steps[0].Check), "1 1test -f T002.txt")
	u.exits(0, "plan", "check", "1", "--strict")
}
