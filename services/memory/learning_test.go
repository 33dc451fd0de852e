package memory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// numbered returns distinct lines of a file.
func numbered(word string, count int) (lines string) {
	for i := range count {
		lines += fmt.Sprintf("\t%s(%d)\n", word, i)
	}
	return lines
}

func TestWhatATaskLearnedIsInTheBriefOfARelatedTaskOfTheNextPlan(t *testing.T) {
	p := newProject(t)
	p.register(testbed.Files{"README.md": "A shop\n"})
	p.repo.Git("switch", "-qc", "houle/one")
	lesson := p.agent("r1", "p1", "encoder").add(&houlev1.Note{Kind: gotcha, Title: "Excel needs a byte order mark"})
	choice := p.agent("r1", "p1", "encoder").add(&houlev1.Note{Kind: decision, Title: "Semicolons separate fields", Files: []string{"README.md"}})
	p.land(&houlev1.TaskLanded{RunId: "r1", PlanId: "p1", TaskKey: "encoder", Title: "Write the CSV encoder", Summary: "It streams."},
		testbed.Files{"export/csv.go": "package export\n\nfunc Encode() {}\n"})
	p.settle()
	same(t, "the decision's files", p.note(choice.Id).Files, "README.md", "export/csv.go")
	equal(t, "the lesson leads to the commit", p.note(p.note(lesson.Id).Links[0].NoteId).Origin.TaskKey, "encoder")

	for _, files := range [][]string{{"export/csv.go"}, {"export/"}, nil} {
		brief := p.brief(&houlev1.ComposeContextRequest{PlanId: "p2", TaskKey: "refunds", Text: "Add refunds to the CSV export", Files: files}).Text
		reads(t, brief, "Excel needs a byte order mark", "from unmerged work", "func Encode()", "Write the CSV encoder", "It streams.", "!Houle-Task")
		reads(t, brief, "Semicolons")
	}
	equal(t, "an unrelated task's brief", p.brief(&houlev1.ComposeContextRequest{PlanId: "p2", TaskKey: "x", Text: "Paint a logo", Files: []string{"logo.svg"}}).Text, "")
}

func TestTheWriteBackIsIdempotentAndDrawsUsedNotesCloser(t *testing.T) {
	p := newProject(t)
	p.register(nil)
	p.store(line{Key: "a", Title: "Alpha", CreatedAt: ago(200 * day)}, line{Key: "b", Title: "Beta"}, line{Key: "c", Title: "Gamma"})
	used := []string{p.note("a").Id, p.note("b").Id, "note_unknown"}
	equal(t, "stale before its use", p.note("a").Stale, true)
	events := []*houlev1.Event{
		p.land(&houlev1.TaskLanded{RunId: "r", PlanId: "p", TaskKey: "one", Title: "One", NoteIds: used}, testbed.Files{"1": "1"}),
		p.hear(&houlev1.Event{Kind: &houlev1.Event_TaskLanded{TaskLanded: &houlev1.TaskLanded{RunId: "r", PlanId: "p", TaskKey: "read", Title: "Only read"}}}),
		p.hear(&houlev1.Event{Kind: &houlev1.Event_TaskFailed{TaskFailed: &houlev1.TaskFailed{RunId: "r", PlanId: "p", TaskKey: "two", Title: "Two", Error: "no"}}}),
		p.hear(&houlev1.Event{Kind: &houlev1.Event_RunEnded{RunEnded: &houlev1.RunEnded{RunId: "r", PlanId: "p", Title: "Run"}}}),
	}
	once := p.export()
	for _, event := range events {
		p.hear(event)
	}
	equal(t, "memory after each event came again", p.export(), once)
	equal(t, "stale after its use", p.note("a").Stale, false)
	equal(t, "links of a note that was not used", len(p.note("c").Links), 0)

	first := p.note("a").Links[0].Weight
	same(t, "one use together is not yet a path", keys(p.recall("alpha")), "a")
	p.land(&houlev1.TaskLanded{RunId: "r", PlanId: "p", TaskKey: "three", Title: "Three", NoteIds: used}, testbed.Files{"3": "3"})
	equal(t, "closer", p.note("b").Links[0].Weight > first, true)
	same(t, "two are", keys(p.recall("alpha")), "a", "b")

	notes := p.status().Notes
	equal(t, "notes once the history has the same commits", p.sync().Notes, notes)
}

func TestAFailedTaskLeavesAGotchaAndARunAnEpisode(t *testing.T) {
	p := newProject(t)
	p.hear(&houlev1.Event{Kind: &houlev1.Event_TaskFailed{TaskFailed: &houlev1.TaskFailed{
		RunId: "r", PlanId: "p", TaskKey: "pay", Title: "Take payments", Files: []string{"pay/"},
		Error: "go test failed\n" + strings.Repeat("noise\n", 10000) + "undefined: Stripe",
	}}})
	end := func(state houlev1.RunState) *houlev1.Event {
		return p.hear(&houlev1.Event{Kind: &houlev1.Event_RunEnded{RunEnded: &houlev1.RunEnded{
			RunId: "r", PlanId: "p", Title: "Checkout", Goal: "Customers pay by card", State: state, Landed: 2, Failures: []string{"pay: undefined"},
			Usage: &houlev1.Usage{CostUsd: new(1.5)}, Transitions: []*houlev1.Transition{{To: state, At: timestamppb.Now()}},
		}}})
	}
	failed := end(houlev1.RunState_RUN_STATE_FAILED)
	reads(t, p.note("failure-r-pay").Text, "go test failed", "undefined: Stripe")
	reads(t, p.brief(&houlev1.ComposeContextRequest{PlanId: "q", TaskKey: "x", Text: "Tidy", Files: []string{"pay/card.go"}}).Text,
		"A task failed: Take payments", "go test failed", "undefined: Stripe")
	reads(t, p.brief(&houlev1.ComposeContextRequest{Text: "Let customers pay by transfer"}).Text, "Similar runs", "Checkout", "failed, with 2 tasks landed, for $1.50", "pay: undefined")
	reads(t, p.brief(&houlev1.ComposeContextRequest{TaskKey: "x", Text: "Let customers pay by transfer"}).Text, "!Similar runs")

	end(houlev1.RunState_RUN_STATE_COMPLETED)
	p.hear(failed)
	episode := p.note("episode-r").Episode
	equal(t, "the outcome of a resumed run, with the older event repeated", episode.Outcome, houlev1.RunState_RUN_STATE_COMPLETED)
	equal(t, "its path", len(episode.Path), 1)
}

func TestLessonsAreUnmergedUntilTheirChangesReachTheDefaultBranch(t *testing.T) {
	for name, c := range map[string]struct {
		merge  [][]string
		merged string
	}{
		"not merged":   {nil, ""},
		"merge commit": {[][]string{{"merge", "--no-edit", "run"}}, "one two three"},
		"squash":       {[][]string{{"merge", "--squash", "run"}, {"commit", "-m", "Ship (#12)"}}, "one two three"},
		"rebase":       {[][]string{{"cherry-pick", "run~3..run"}}, "one two three"},
		"one picked":   {[][]string{{"cherry-pick", "run"}}, "three"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.register(testbed.Files{"a.txt": "start\n"})
			p.repo.Git("switch", "-qc", "run")
			tasks := []string{"one", "two", "three"}
			// The second task replaces all that the first wrote, so a squash shows nothing of the first.
			for i, files := range []testbed.Files{{"a.txt": numbered("draft", 5)}, {"a.txt": numbered("final", 9)}, {"logo.png": "\x00\x01"}} {
				p.agent("r", "p", tasks[i]).add(&houlev1.Note{Key: tasks[i], Title: "Lesson " + tasks[i]})
				p.land(&houlev1.TaskLanded{RunId: "r", PlanId: "p", TaskKey: tasks[i], Title: tasks[i]}, files)
			}
			p.repo.Git("switch", "-q", "main")
			p.commit("Go on meanwhile", testbed.Files{"other.txt": "x\n"})
			for _, command := range c.merge {
				p.repo.Git(command...)
			}
			p.commit("Go on afterwards", testbed.Files{"other.txt": "y\n"})
			var merged []string
			for _, key := range tasks {
				if !p.note(key).Unmerged {
					merged = append(merged, key)
				}
			}
			equal(t, "merged", strings.Join(merged, " "), c.merged)
		})
	}
}

func TestDiscardingWorkInvalidatesItsLessonsButNotItsFailures(t *testing.T) {
	p := newProject(t)
	p.register(nil)
	for _, key := range []string{"one", "two"} {
		p.agent("r", "p", key).add(&houlev1.Note{Key: key, Title: "Lesson " + key})
	}
	p.agent("other", "q", "one").add(&houlev1.Note{Key: "elsewhere", Title: "Lesson of another plan"})
	p.land(&houlev1.TaskLanded{RunId: "r", PlanId: "p", TaskKey: "two", Title: "A lesson in a commit"}, testbed.Files{"a": "a"})
	p.hear(&houlev1.Event{Kind: &houlev1.Event_TaskFailed{TaskFailed: &houlev1.TaskFailed{RunId: "r", PlanId: "p", TaskKey: "one", Title: "Lesson", Error: "no"}}})

	p.hear(&houlev1.Event{Kind: &houlev1.Event_WorkDiscarded{WorkDiscarded: &houlev1.WorkDiscarded{RunId: "r", PlanId: "p", TaskKeys: []string{"one"}}}})
	equal(t, "the task's", p.note("one").Status, houlev1.NoteStatus_NOTE_STATUS_INVALIDATED)
	equal(t, "its neighbour's", p.note("two").Status, houlev1.NoteStatus_NOTE_STATUS_ACTIVE)
	equal(t, "the rest of the run", ok(p.DiscardNotes(p.ctx, &houlev1.DiscardNotesRequest{ProjectId: p.id, RunId: "r"})).Invalidated, 2)
	same(t, "what is left", slices.Sorted(slices.Values(keys(p.recall("lesson")))), "elsewhere", "failure-r-one")
}

func TestHistoryBecomesNotesIncrementallyUnderPresentNames(t *testing.T) {
	p := newProject(t)
	p.repo = testbed.NewRepo(t, testbed.Files{"old name é.go": numbered("a", 20)})
	p.repo.Commit("Handle leap seconds\n\nThey broke billing.\n\nSigned-off-by: Houle <houle@localhost>", testbed.Files{"old name é.go": numbered("a", 21)})
	p.repo.Git("mv", "old name é.go", "clock.go")
	p.repo.Commit(":100644 looks like git's own output", nil)
	p.repo.Git("commit", "--allow-empty", "--allow-empty-message", "-m", "")
	equal(t, "notes", p.sync().Notes, 4)
	leap := p.recall("billing")[0].Note
	equal(t, "text", leap.Text, "They broke billing.")
	same(t, "files", leap.Files, "clock.go")

	p.repo.Git("mv", "clock.go", "time.go")
	p.commit("Rename again", nil)
	same(t, "files after a later rename", p.note(leap.Id).Files, "time.go")
	p.repo.Git("commit", "--amend", "-m", "Rename again", "-m", "And say why.")
	equal(t, "notes after an amend", p.sync().Notes, 5)
}

func TestNotesAreMarkedWhenTheirCodeChangesALotOrGoes(t *testing.T) {
	p := newProject(t)
	function := func(name, body string) string { return "func " + name + "() {\n" + body + "}\n" }
	source := func(functions ...string) string { return "package a\n" + strings.Join(functions, "") }
	steady, moving := function("Steady", numbered("s", 30)), function("Moving", numbered("m", 6))
	p.register(testbed.Files{
		"a.go":     source(steady, moving, function("Rewritten", numbered("r", 6)), function("Renamed", numbered("n", 6)), function("Removed", numbered("x", 6))),
		"slow.txt": numbered("v", 10), "gone.txt": "bye\n", "dir/kept.txt": numbered("k", 10), "old/x.txt": "x\n",
	})
	for _, name := range []string{"Steady", "Moving", "Rewritten", "Renamed", "Removed"} {
		p.add(&houlev1.Note{Key: name, Kind: gotcha, Title: name, Symbols: []string{"a.go#" + name}})
	}
	for _, file := range []string{"slow.txt", "gone.txt", "dir/kept.txt", "dir", "old", "future.txt"} {
		p.add(&houlev1.Note{Key: file, Kind: gotcha, Title: "About " + file, Files: []string{file}})
	}
	p.repo.Git("rm", "-qr", "gone.txt", "old")
	p.repo.Git("mv", "dir", "folder")
	p.commit("Change much", testbed.Files{
		"a.go": source(steady, function("Rewritten", numbered("w", 6)), function("Fresh", numbered("n", 6))), "b.go": source(moving),
		"slow.txt": numbered("v", 6) + numbered("u", 4), "future.txt": "hello\n",
	})
	for key, want := range map[string]string{
		"Steady": "[a.go#Steady][]", "Moving": "[b.go#Moving][]", "Renamed": "[a.go#Fresh][]",
		"Rewritten": "[a.go#Rewritten][]a.go#Rewritten has changed by 86%", "Removed": "[a.go#Removed][]a.go#Removed is gone",
		"slow.txt": "[][slow.txt]", "gone.txt": "[][gone.txt]gone.txt is gone", "future.txt": "[][future.txt]",
		"dir/kept.txt": "[][folder/kept.txt]", "dir": "[][folder]", "old": "[][old]old is gone",
	} {
		note := p.note(key)
		equal(t, key, fmt.Sprintf("%v%v%s", note.Symbols, note.Files, note.Review), want)
	}
	reads(t, p.brief(&houlev1.ComposeContextRequest{TaskKey: "t", Files: []string{"a.go"}}).Text, "Needs review: a.go#Removed is gone")

	p.commit("Change a little more", testbed.Files{"slow.txt": numbered("v", 3) + numbered("u", 7), "gone.txt": "bye\n"})
	equal(t, "small changes add up", p.note("slow.txt").Review, "slow.txt has changed by 70%")
	equal(t, "a file that came back", p.note("gone.txt").Review, "")
	p.review("slow.txt", houlev1.NoteVerdict_NOTE_VERDICT_CONFIRM)
	p.commit("And a line", testbed.Files{"slow.txt": numbered("v", 3) + numbered("u", 8)})
	equal(t, "after a confirmation", p.note("slow.txt").Review, "")
	equal(t, "to review", p.status().ToReview, 3)
}

func TestAMethodIsToldFromItsNamesakeInAnotherType(t *testing.T) {
	p := newProject(t)
	files := func(first string) testbed.Files {
		second := numbered("s", 20)
		python := func(class, body string) string {
			return "class " + class + ":\n  def total(self):\n    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n"
		}
		return testbed.Files{
			"a.go":  "package a\nfunc (i *Invoice[K, V]) total() {\n" + first + "}\nfunc (Refund) total() {\n" + second + "}\n",
			"a.py":  python("Invoice", first) + python("Refund", second),
			"a.rs":  "impl<T> Invoice<T> {\nfn total() {\n" + first + "}\n}\nimpl Refund {\nfn total() {\n" + second + "}\n}\n",
			"a.cpp": strings.ReplaceAll("void Invoice::total() {\n"+first+"}\nvoid Refund::total() {\n"+second+"}\n", ")\n", ");\n"),
		}
	}
	p.register(files(numbered("f", 5)))
	for file := range files("") {
		for _, owner := range []string{"Invoice", "Refund"} {
			p.add(&houlev1.Note{Key: file + owner, Kind: gotcha, Title: file + owner, Symbols: []string{file + "#" + owner + ".total"}})
		}
	}
	same(t, "a search", p.search("invoice.total"), "a.go:2 total", "a.py:2 total", "a.rs:2 total", "a.cpp:1 Invoice::total")
	p.commit("Rewrite the invoice's", files(numbered("g", 5)))
	for file := range files("") {
		reads(t, p.note(file+"Invoice").Review, "has changed")
		equal(t, file, p.note(file+"Refund").Review, "")
	}
}
