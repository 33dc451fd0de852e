//go:build full && linux

package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/houle-dev/houle/internal/scripted"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// This file is what a run promises, kept with a real agent at work.

func unreportedStepsAreAskedForOnce(u *user) {
	model := u.hire("claude", claude, func(r *scripted.Request) reply {
		if r.Since("Write the file") > 1 {
			return reply{Text: "I will not say."}
		}
		return writesItsFile(r)
	})
	u.runWith(1, "claude", "tasks: [{key: a, title: Write the file, steps: [{do: Look it over}]}]", "--retries", "0")
	equal(u.t, "attempts", u.endings("a"), "unreported, failed")
	requests := model.Requests()
	equal(u.t, "requests", len(requests), 3)
	mentions(u.t, requests[2].Latest(), "houle step")
	equal(u.t, "the conversation went on", requests[2].Told("written-42"), true)
	equal(u.t, "tokens of the second attempt alone", u.evidence("a").Attempts[1].Usage.InputTokens, 100)
}

func aBudgetPausesMidTurnAndIsRaised(u *user, kind agentKind, flags ...string) {
	var raised atomic.Bool
	u.hire("spender", kind, func(r *scripted.Request) reply {
		if raised.Load() && r.Told("spent-2") {
			return writesItsFile(r)
		}
		return reply{Shell: fmt.Sprintf("echo spent-$((1+1)) %d", len(r.Messages)), InputTokens: 100_000} // 20 cents, in a turn that never ends
	}, flags...)
	u.runWith(0, "spender", oneTask, "--budget", "0.5", "--retries", "0", "--detach")
	paused := u.await("it pauses", func(run *houlev1.Run) bool {
		return run.State == houlev1.RunState_RUN_STATE_PAUSED && statuses(run) == "a pending"
	})
	mentions(u.t, paused.Reason, "budget is $0.50", "--budget")
	raised.Store(true)
	u.houle("runs", "resume", "--budget", "100")
	if cost, before := u.finish(0).Usage.GetCostUsd(), paused.Usage.GetCostUsd(); before < 0.5 || cost <= before || cost > before+0.1 {
		u.t.Errorf("it had cost $%.2f when it paused, and $%.2f after two small requests more", before, cost)
	}
}

func aUsageLimitSpendsNoRetryAndResumes(u *user) {
	var resets atomic.Int64
	model := u.hire("codex", codex, func(r *scripted.Request) reply {
		if !r.Told("first-2") {
			return reply{Shell: "echo first-$((1+1)) | tee early.txt"}
		} else if resets.CompareAndSwap(0, time.Now().Add(4*time.Second).Unix()) {
			return reply{Status: 429, Text: "The usage limit has been reached", ResetsAt: time.Unix(resets.Load(), 0)}
		} else if time.Now().Unix() < resets.Load() {
			return reply{Status: 400, Text: "It came back before the limit had ended"}
		}
		return writesItsFile(r)
	})
	run := u.runWith(0, "codex", oneTask, "--retries", "0")
	equal(u.t, "attempts", u.endings("a"), "interrupted, landed")
	equal(u.t, "the work from before the limit", u.onBranch(run.Branch, "early.txt"), "first-2")
	equal(u.t, "requests, of which a new conversation would have needed one more", len(model.Requests()), 4)
	equal(u.t, "tokens", run.Usage.InputTokens, 300)
	equal(u.t, "a cost that Codex never gave", run.Usage.CostUsd == nil, true)
}

func aFallbackTakesOverAndARejectedKeyPauses(u *user) {
	u.hire("codex", codex, func(*scripted.Request) reply {
		return reply{Status: 429, Text: "The usage limit has been reached", ResetsAt: time.Now().Add(time.Hour)}
	})
	u.hire("claude", claude, func(r *scripted.Request) reply {
		if r.Key == madeUpKey {
			return reply{Status: 401, Text: "invalid x-api-key"}
		}
		return writesItsFile(r)
	}, "--retries", "9")
	u.runWith(0, "codex", oneTask, "--fallback-agent", "claude", "--retries", "0", "--detach")
	paused := u.await("it pauses", func(run *houlev1.Run) bool { return run.State == houlev1.RunState_RUN_STATE_PAUSED })
	mentions(u.t, paused.Reason, "rejected the credentials of claude", "401")
	u.typing(0, "sk-made-up-and-newer-than-the-other", "secret", "set", "key")
	u.houle("runs", "resume")
	u.finish(0)
	equal(u.t, "attempts", u.endings("a"), "interrupted, interrupted, landed")
	equal(u.t, "who did it", u.evidence("a").Attempts[2].Agent.Name, "claude")
}

func theGuardHintsMidTurnThenStops(u *user) {
	model := u.hire("claude", claude, func(*scripted.Request) reply { return reply{Shell: "echo again"} })
	u.runWith(1, "claude", oneTask, "--retries", "0")
	logs := u.logs("a")
	mentions(u.t, logs, "sending a hint", "interrupting it", "neither a hint nor an interruption helped", "message: Houle noticed that you called `Bash echo again` 3 times")
	if before, _, _ := strings.Cut(logs, "interrupting it"); !strings.Contains(before, "message: Houle noticed") {
		u.t.Errorf("the hint waited for the turn's end:\n%s", logs)
	}
	equal(u.t, "the model was told", model.Requests()[len(model.Requests())-1].Told("Try another approach"), true)
	equal(u.t, "processes left", u.sessionProcesses(), 0)
}

func theTaskIsRecalledAfterACompaction(kind agentKind) func(*user) {
	return func(u *user) {
		var requests atomic.Int32
		u.hire("worker", kind, func(r *scripted.Request) reply {
			switch count := requests.Add(1); {
			case strings.Contains(r.Latest(), "<summary>") && !r.Told("Nothing of note") || strings.Contains(r.Latest(), "CHECKPOINT COMPACTION"): // how each asks for a summary
				return reply{Text: "<summary>Nothing of note.</summary>"}
			case count == 2:
				return reply{Shell: "echo full", InputTokens: 990_000}
			case r.Told("Nothing of note") && r.Told("Your task is still"):
				return writesItsFile(r)
			default:
				return reply{Shell: fmt.Sprint("echo ", count)}
			}
		})
		u.runWith(0, "worker", oneTask, "--retries", "0", "--timeout", "3m")
		_, after, _ := strings.Cut(u.logs("a"), "The agent compacted its context.")
		mentions(u.t, after, "message: ", "Write the file")
	}
}

func aQuestionGoesToTheInboxAndFreesTheSlot(u *user) {
	u.hire("claude", claude, func(r *scripted.Request) reply {
		if !r.Told("# Task a:") {
			return writesItsFile(r)
		}
		question := object{"question": "Which colour?", "header": "Colour", "multiSelect": false, "options": []object{{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cold"}}}
		if r.Since("# Task a:") == 0 {
			return reply{Tool: "AskUserQuestion", Arguments: object{"questions": []object{question}}}
		} else if !r.Told("Green, in fact") {
			return reply{Text: "Nobody told me."}
		}
		return writesItsFile(r)
	})
	u.runWith(0, "claude", "tasks: [{key: a, title: Choose a colour}, {key: b, title: Other}, {key: c, title: Last, needs: a}]",
		"--parallel", "1", "--pace", "flow", "--retries", "0", "--detach")
	asked := u.question()
	equal(u.t, "question", fmt.Sprintln(asked.TaskKey, asked.Title, asked.Choices), "a Which colour? [Red Blue]\n")
	mentions(u.t, u.houle("inbox"), "Which colour?")
	u.awaitStatuses("a running, b done, c pending")
	u.houle("answer", asked.Id, "Green, in fact")
	u.finish(0)
}

func draftsIsCorrectedOnceAndThePlanRuns(kind agentKind) func(*user) {
	return func(u *user) {
		submit := func(plan string) reply {
			return reply{Tool: "plan", Arguments: object{"action": "submit", "content": plan}}
		}
		model := u.hire("planner", kind, func(r *scripted.Request) reply {
			if r.Told("hello.txt") && r.Told("Say hello") && !r.Told("helo") {
				return writesItsFile(r)
			}
			return r.After("Greet people", reply{Shell: "touch stray"}, submit(strings.Replace(greetingPlan, "key: hello,", "key: hello, needs: helo,", 1)), submit(greetingPlan), reply{Text: "Drafted."})
		})
		run := ask[houlev1.Run](u, "do", "Greet people", "--agent", "planner", "--yes")
		equal(u.t, "landed", u.onBranch(run.Branch, "hello.txt"), "hello")
		mentions(u.t, model.Requests()[1].Latest(), "Permission denied")
		mentions(u.t, model.Requests()[2].Latest(), `needs "helo"`)
	}
}

func aTicketsAssistantChangesOnlyItsTicket(u *user) {
	u.houle("ticket", "add", "Greet visitors")
	u.houle("ticket", "add", "Another")
	edit := func(ticket int, description string) reply {
		return reply{Tool: "ticket", Arguments: object{"action": "edit", "planId": fmt.Sprint(ticket), "description": description}}
	}
	u.hire("claude", claude, func(r *scripted.Request) reply {
		if r.Told("And then") {
			return reply{Text: fmt.Sprint("I remember ", r.Told("only its own plan"))}
		}
		return r.After("Make it precise", edit(1, "In English"), edit(2, "Mine too"), reply{Text: "Edited."})
	})
	mentions(u.t, u.houle("ticket", "chat", "1", "Make it precise", "--agent", "claude"), "Edited.")
	mentions(u.t, u.houle("ticket", "chat", "1", "And then?", "--agent", "claude"), "I remember true")
	equal(u.t, "the tickets", ask[houlev1.Plan](u, "ticket", "show", "1").Goal+"/"+ask[houlev1.Plan](u, "ticket", "show", "2").Goal, "In English/")
}
