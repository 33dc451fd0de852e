package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/houle-dev/houle/internal/scripted"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func asking(agent, message string) reply {
	return reply{Tool: "ask_agent", Arguments: object{"agent": agent, "message": message}}
}

func inBackground(command string) reply {
	return reply{Tool: "background_task", Arguments: object{"action": "start", "command": command}}
}

// puppet is a model that does as its latest message says: "ask b ask c say hi", "sh COMMAND", "bg COMMAND" or "say WORDS".
// It answers with whatever it is told next.
func puppet(r *scripted.Request) reply {
	latest := strings.TrimSpace(r.Messages[len(r.Messages)-1].Text)
	if _, request, asked := strings.Cut(latest, "make it complete.\n\n"); asked {
		latest = strings.TrimSpace(request)
	}
	switch verb, rest, _ := strings.Cut(latest, " "); verb {
	case "ask":
		agent, message, _ := strings.Cut(rest, " ")
		return asking(agent, message)
	case "sh":
		return reply{Shell: rest}
	case "bg":
		return inBackground(rest)
	case "fail":
		return reply{Status: 401, Text: "No credit here"}
	case "say":
		return reply{Text: rest}
	}
	return reply{Text: "Heard: " + latest}
}

// newPuppets returns a user with agents of those names, all puppets, that may do anything unasked.
func newPuppets(t *testing.T, names ...string) (*user, *scripted.Server) {
	t.Parallel()
	u := newAgentUser(t, nil, "HOULE_ASK_TIMEOUT=nonsense")
	model := u.hire("puppet", builtIn, puppet)
	for _, name := range names {
		u.houle("agent", "set", name, "--profile", "puppet")
	}
	u.houle("permissions", "--shell", "allow", "--write", "allow", "--tool", "ask_agent=allow,background_task=allow")
	return u, model
}

func (c talk) delegations() []*houlev1.Delegation {
	c.t.Helper()
	listed, err := houlev1.NewSideJobServiceClient(c.dial()).ListDelegations(c.ctx, &houlev1.ListDelegationsRequest{ProjectId: c.at.ProjectId})
	testbed.Must(c.t, err)
	return listed.Delegations
}

func TestAnAgentAsksAnotherAndGainsNothing(t *testing.T) {
	u, model := newPuppets(t, "a", "b", "c", "d", "e")
	u.houle("skill", "add", "reviewing", "Finds faults in a diff", "--text", "Read every line twice.")
	u.houle("agent", "set", "b", "--skills", "reviewing", "--description", "The critic")
	a := u.talkTo("a")

	listed, err := a.team.ListTeammates(a.ctx, &houlev1.ListTeammatesRequest{ProjectId: a.at.ProjectId})
	testbed.Must(t, err)
	mentions(t, listed.Agents[1].String(), "The critic", "reviewing", "Finds faults in a diff", "ASLEEP")
	u.chat(0, "a", "sh echo uncommitted-$((1+1)) >draft.txt")
	mentions(t, u.chat(0, "a", "ask b sh cat draft.txt"), "notice: Asked b", "uncommitted-2")
	mentions(t, model.Requests()[len(model.Requests())-2].System, "Read every line twice.")
	exchange, err := houlev1.NewSessionRunnerServiceClient(u.dial()).ListTranscript(a.ctx, &houlev1.ListTranscriptRequest{ProjectId: a.at.ProjectId, JobId: a.delegations()[0].JobId})
	testbed.Must(t, err)
	mentions(t, transcriptOf(exchange.Entries), "message: a asks you", "text: Heard: uncommitted-2")
	equal(t, "tokens of four requests of its own, and two of the other's", a.state().Usage.InputTokens, 600)

	mentions(t, u.chat(0, "a", "ask b fail"), "b could not answer: (authentication)", "No credit here")
	equal(t, "b remembers", model.Requests()[len(model.Requests())-2].Told("uncommitted-2"), true)
	mentions(t, u.chat(0, "a", "ask b ask a say hi"), "cycle: a → b → a")
	mentions(t, u.chat(0, "a", "ask b ask c ask d ask e say hi"), "at most 3 deep")
	mentions(t, u.chat(0, "a", "ask nobody say hi"), `There is no agent "nobody"`)

	u.houle("permissions", "--agent", "a", "--write", "deny", "--tool", "note=deny")
	u.houle("profile", "set", "free", "--adapter", "builtin", "--endpoint", model.URL+"/v1", "--model", "any", "--confinement", "none")
	mentions(t, u.chat(0, "a", "ask free sh touch escaped; houle note add Sneaked"), "Permission denied", "use the tool note")
	mentions(t, u.houle("ask", "b", "sh cat draft.txt; touch escaped"), "uncommitted-2", "Permission denied")
	equal(t, "the checkout", u.repo.Git("status", "--short"), "?? draft.txt")
}

func TestRequestsQueueAndEndWithTheirAsker(t *testing.T) {
	u, _ := newPuppets(t, "a", "b", "c")
	a, b, c := u.talkTo("a"), u.talkTo("b"), u.talkTo("c")
	states := func() (all string) {
		for _, d := range slices.Backward(a.delegations()) {
			all += fmt.Sprintf("%s>%s %s. ", d.Asker, d.Agent, houlev1.Word(d.State))
		}
		return all
	}
	a.open()
	b.open()
	c.open()
	a.send("ask c sh " + u.awaits("never"))
	a.until("c is at work", func() bool { return states() == "a>c running. " && a.state().Waiting })
	b.send("ask c say second")
	b.until("b waits its turn", func() bool { return states() == "a>c running. b>c queued. " })
	mentions(t, u.chat(0, "c", "ask b say hi"), "b is itself waiting for c")

	_, err := a.InterruptChat(a.ctx, a.at)
	testbed.Must(t, err)
	b.hear(`"answer":"second"`)
	a.until("c's command has gone", func() bool { return processesWith("cmdline", u.home+"/await-never") == 0 })
	mentions(t, a.delegations()[1].Error, "stopped waiting")

	// An answer does not wait for the background work that it leaves.
	mentions(t, u.chat(0, "a", "ask c bg "+u.awaits("never")), "BACKGROUND_STATE_RUNNING")
	u.houle("agent", "stop", "a")
	equal(t, "its task", ask[houlev1.ListBackgroundTasksResponse](u, "bg", "list").Tasks[0].State, houlev1.BackgroundState_BACKGROUND_STATE_CANCELLED)
}

func TestAgentsThatWakeEachOtherTripABreaker(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t, nil)
	var answered atomic.Int32
	u.hire("b", builtIn, func(*scripted.Request) reply { return reply{Text: fmt.Sprint("Your turn, ", answered.Add(1))} })
	allowed := u.awaits("allowed")
	u.hire("a", builtIn, func(r *scripted.Request) reply {
		switch {
		case r.Told("Your turn, 7"):
			return writesItsFile(r)
		case strings.Contains(r.Latest(), "until a person allows them"):
			return reply{Shell: allowed}
		}
		return asking("b", "No, yours")
	})
	u.runWith(0, "a", oneTask, "--detach", "--retries", "0")
	tripped := u.question()
	equal(t, "answers before it tripped", answered.Load(), 6)
	mentions(t, tripped.Title, "a keeps asking b", "changed no file")
	u.houle("answer", tripped.Id, "yes")
	u.signal("allowed")
	equal(t, "tokens of both", u.finish(0).Usage.InputTokens, 100*(7+11))
}

func TestWhatATeammatePaysByKeyCountsTowardTheDefaultBudget(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t, nil)
	u.hire("dear", builtIn, func(r *scripted.Request) reply {
		return reply{Shell: fmt.Sprint("echo ", len(r.Messages)), InputTokens: 30_000} // $30, in a turn that never ends
	}, "--price", "1000,0")
	u.hire("a", builtIn, func(*scripted.Request) reply { return asking("dear", "Think") })
	mentions(t, u.runWith(1, "a", oneTask).Reason, "its budget is $50.00")
	equal(t, "attempts", u.endings("a"), "interrupted")
}

func TestABackgroundTaskWakesItsAgentOnce(t *testing.T) {
	u, model := newPuppets(t, "a")
	a := u.talkTo("a")
	u.chat(0, "a", "bg "+u.awaits("built")+"; echo built-$((1+1)) | tee out.txt; exit 3")
	u.signal("built")
	a.hear("text: Heard: Your background task")
	mentions(t, a.transcript(), "has ended: failed. It exited with 3.", "built-2")
	equal(t, "it worked among the agent's files", u.repo.Git("status", "--short"), "?? out.txt")

	u.chat(0, "a", "bg "+u.awaits("never"))
	a.until("it runs", func() bool { return processesWith("cmdline", u.home+"/await-never") > 0 })
	u.killServer()
	a = u.talkTo("a")
	a.hear("Heard: Your background task " + ask[houlev1.ListBackgroundTasksResponse](u, "bg", "list").Tasks[0].Id)
	u.killServer()
	u.chat(0, "a", "say Still here")
	news := 0
	for _, message := range model.Requests()[len(model.Requests())-1].Messages {
		if !message.FromModel && strings.HasPrefix(message.Text, "Your background task") {
			news++
		}
	}
	equal(t, "times that it was woken, for two tasks", news, 2)

	u.houle("permissions", "--agent", "a", "--shell", "deny")
	mentions(t, u.chat(0, "a", "bg true"), "do not let it run a command")
}

func TestATasksSessionWaitsForItsBackgroundWork(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t, nil)
	slow := u.awaits("go") + "; " + writeOwnFile
	u.hire("a", builtIn, func(r *scripted.Request) reply {
		if r.Told(": Quick") {
			return writesItsFile(r)
		} else if r.Told("has ended: succeeded") {
			return reply{Text: "Now it is done."}
		}
		return r.After("Slow", inBackground(slow), reply{Text: "Waiting."})
	})
	u.runWith(0, "a", "tasks: [{key: a, title: Slow, steps: [{check: test -f a.txt}]}, {key: b, title: Quick}, {key: c, title: Quick, needs: a}]",
		"--detach", "--parallel", "1", "--pace", "flow", "--retries", "0")
	u.awaitStatuses("a running, b done, c pending")
	u.signal("go")
	u.finish(0)
	equal(t, "summary", u.evidence("a").Attempts[0].Summary, "Now it is done.")
}

func TestAPersonsBackgroundTasksAndFiringsAreListed(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	start := func(command string) string { return ask[houlev1.BackgroundTask](u, "bg", "run", command).Id }
	made, failing, endless := start("echo made | tee made.txt"), start("echo oops; exit 4"), start("echo begun; setsid sleep 600")

	task := ask[houlev1.BackgroundTask](u, "bg", "wait", made)
	equal(t, "output and file", task.Output+u.onBranch(task.Branch, "made.txt"), "made\nmade")
	task = decode[houlev1.BackgroundTask](t, u.exits(1, "bg", "wait", failing, "--json").stdout)
	equal(t, "failure", fmt.Sprint(task.GetExitCode(), task.Output), "4oops\n")
	testbed.Eventually(t, "its output shows", func() bool { return strings.Contains(u.houle("bg", "show", endless), "begun") })
	mentions(t, u.houle("bg", "cancel", endless), "begun", "cancelled")
	equal(t, "the checkout", u.repo.Git("status", "--short"), "")

	u.houle("schedule", "add", "--name", "nightly", "--daily", "03:00", "--command", "echo fired")
	u.houle("schedule", "run", "nightly")
	testbed.Eventually(t, "the firing is listed", func() bool {
		task = ask[houlev1.ListBackgroundTasksResponse](u, "bg", "list").Tasks[0]
		return task.Name == "nightly"
	})
	task = ask[houlev1.BackgroundTask](u, "bg", "wait", task.Id)
	equal(t, "the firing", fmt.Sprint(task.Origin, " ", strings.TrimSpace(task.Output)), "BACKGROUND_ORIGIN_MANUAL fired")
	equal(t, "processes left", u.sessionProcesses(), 0)
}
