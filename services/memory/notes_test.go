package memory_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/grpc/codes"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory"
)

func TestABadNoteIsRefusedWithItsLimit(t *testing.T) {
	p := newProject(t)
	for want, note := range map[string]*houlev1.Note{
		"The note is empty": {Title: " \n"},
		"The text has 20001 characters, and the limit is 20000": {Title: "x", Text: strings.Repeat("é", 20001)},
		"not a path in the repository":                          {Title: "x", Files: []string{"../elsewhere"}},
		"PATH#NAME":                                             {Title: "x", Symbols: []string{"Parse"}},
	} {
		_, err := p.CreateNote(p.ctx, &houlev1.CreateNoteRequest{ProjectId: p.id, Note: note})
		refused(t, err, codes.InvalidArgument, want)
	}
	_, err := p.CreateNote(p.ctx, &houlev1.CreateNoteRequest{ProjectId: p.id, Note: &houlev1.Note{Title: "x"}, Supersedes: "nothing"})
	refused(t, err, codes.NotFound, "nothing")
	equal(t, "what was stored", p.export(), "")

	p.add(&houlev1.Note{Key: "long", Title: "x", Text: strings.Repeat("é", 20000)})
	_, err = p.UpdateNote(p.ctx, &houlev1.UpdateNoteRequest{ProjectId: p.id, NoteId: "long", Note: &houlev1.Note{}, Fields: []string{"title", "text"}})
	refused(t, err, codes.InvalidArgument, "empty")
	equal(t, "the title after a refused edit", p.note("long").Title, "x")
}

func TestABadLineIsRefusedWithItsPlaceAndNothingIsStored(t *testing.T) {
	p := newProject(t)
	for bad, want := range map[string]string{
		`{"title": "cut`:                                 "whole JSON object",
		`["title"]`:                                      "not a list",
		`{"titel": "x"}`:                                 `the nearest is "title"`,
		`{"title": "x", "kind": "warning"}`:              "gotcha, guideline",
		`{"title": "x", "kind": 99}`:                     "names none",
		`{"title": "x", "files": [{}]}`:                  "a list of strings",
		`{"title": "x", "createdAt": "tomorrow"}`:        "2025-03-01",
		`{"title": "x", "createdAt": 1700000000}`:        "2025-03-01",
		`{"title": "x", "links": [{"weight":7}]}`:        "at most 1",
		`{"key": "a", "title": "again"}`:                 `line 1 has the key "a" too`,
		`{"key": "b"}`:                                   "empty",
		`{"title": "x", "text": "\u0000"}`:               "NUL",
		"{\"title\": \"caf\xe9\"}":                       "UTF-8",
		`{"skill": {"name": "Bad Name"}}`:                "lower-case",
		`{"text": "` + strings.Repeat("x", 20001) + `"}`: "the limit is 20000",
	} {
		_, err := p.tryImport(`{"key": "a", "title": "fine"}` + "\n\n" + bad + "\n" + `{"projectContext": "fine"}`)
		refused(t, err, codes.InvalidArgument, "notes.jsonl: line 3: ", want, "Nothing was imported.")
	}
	_, err := p.tryImport("[\n{\"title\": \"x\"}\n]")
	refused(t, err, codes.InvalidArgument, "this is a JSON list", "jq -c")
	equal(t, "what was stored", p.export(), "")
}

func TestAFileImportsTheSameHoweverItWasSaved(t *testing.T) {
	p := newProject(t)
	clean := `{"key":"a","kind":"gotcha","title":"Été","createdAt":"2024-03-01T00:00:00Z"}` + "\n" + `{"title":"No key"}` + "\n" + `{"title":"No key"}` + "\n"
	equal(t, "added", ok(p.tryImport(clean)).Added, 3)
	for name, saved := range map[string]string{
		"Windows":  "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(clean), "\n", "\r\n\r\n"),
		"UTF-16":   ok(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"old Mac":  strings.ReplaceAll(clean, "\n", "\r"),
		"a chat":   "```json\n" + clean + "```\n",
		"strftime": strings.ReplaceAll(clean, "T00:00:00Z", "T01:00:00+0100"),
		"by hand":  strings.NewReplacer("gotcha", "Gotcha", "T00:00:00Z", "").Replace(clean),
		"the API":  strings.NewReplacer("gotcha", "NOTE_KIND_GOTCHA", "createdAt", "created_at").Replace(clean),
	} {
		equal(t, name, ok(p.tryImport(saved)).Unchanged, 3)
	}
}

func TestAScriptsLooseValuesAreRead(t *testing.T) {
	p := newProject(t)
	ok(p.tryImport(`{"key": 3.10, "title": "Cut \ud83c", "text": null, "files": "a.go", "tags": "", "createdAt": null}`))
	note := p.note("3.10")
	equal(t, "the note", fmt.Sprint(note.Title, note.Files, note.Tags), "Cut \ufffd[a.go] []")
}

func TestASkillIsReadAsPeoplePublishThem(t *testing.T) {
	p := newProject(t)
	skill := ok(p.PutSkill(p.ctx, &houlev1.PutSkillRequest{ProjectId: p.id, Markdown: []byte(
		"---\nname: Résumé Tools\ndescription: Use when: asked\nargument-hint: [name] or --list\nmetadata:\n  version: 1.10\n  since: 2025-01-01\n---\nDo it.")}))
	written := ok(p.GetSkill(p.ctx, &houlev1.GetSkillRequest{ProjectId: p.id, Name: "resume-tools"})).Markdown
	equal(t, "the description", skill.Description, "Use when: asked")
	reads(t, written, "since: 2025-01-01\n", "version: 1.10\n", `argument-hint: "[name] or --list"`)
}

func TestImportingAKeyAgainKeepsWhatBecameOfTheNote(t *testing.T) {
	p := newProject(t)
	p.store(line{Key: "a", Title: "Use tabs", Text: "Always"}, line{Key: "b", Title: "Unrelated"})
	p.link("a", "b", 0.7)
	equal(t, "updated", ok(p.tryImport(jsonLines(line{Key: "a", Title: "Use spaces"}))).Updated, 1)
	equal(t, "text", p.note("a").Text, "")
	same(t, "the new words, and the link", keys(p.recall("spaces")), "a", "b")
	same(t, "the old words", keys(p.recall("tabs")))
}

func TestExportAndImportLoseNothing(t *testing.T) {
	p := newProject(t)
	p.register(testbed.Files{"a.go": "package a\n\nfunc Old() {}\n"})
	ok(p.SetProjectContext(p.ctx, &houlev1.SetProjectContextRequest{ProjectId: p.id, Text: "A <shop> & more\n"}))
	ok(p.PutSkill(p.ctx, &houlev1.PutSkillRequest{ProjectId: p.id, Markdown: []byte("---\nname: release\ndescription: Ship it\nlicense: MIT\n---\nTag it.")}))
	used := p.add(&houlev1.Note{Kind: gotcha, Title: "Old is slow", Symbols: []string{"a.go#Old"}, Tags: []string{"speed"}, Pins: []*houlev1.NotePin{{PlanId: "p"}}})
	taken := p.agent("r", "p", "t").add(&houlev1.Note{Kind: decision, Title: "Use CSV", Alternatives: []string{"XLSX"}})
	p.review(p.add(&houlev1.Note{Title: "Wrong"}).Id, houlev1.NoteVerdict_NOTE_VERDICT_INVALIDATE)
	p.land(&houlev1.TaskLanded{RunId: "r", PlanId: "p", TaskKey: "t", Title: "Drop it", NoteIds: []string{used.Id, taken.Id}}, testbed.Files{"a.go": "package a\n"})
	p.hear(&houlev1.Event{Kind: &houlev1.Event_RunEnded{RunEnded: &houlev1.RunEnded{RunId: "r", Title: "Clean", State: houlev1.RunState_RUN_STATE_COMPLETED}}})
	p.sync()
	var many []line
	for i := range 5100 {
		many = append(many, line{Key: fmt.Sprint(i), Title: fmt.Sprint("n", i)})
	}
	p.store(many...)

	exported, other := p.export(), p.another()
	for _, field := range []string{"projectContext", "license: MIT", "baselines", "review", "pins", "alternatives", "INVALIDATED", "USED_TOGETHER", "usedAt", "episode", "byAgent"} {
		reads(t, exported[:6000], field)
	}
	equal(t, "added", ok(other.tryImport(exported)).Added, 5108)
	equal(t, "the copy's export is the same", other.export() == exported, true)
	equal(t, "unchanged on a second import", ok(other.tryImport(exported)).Unchanged, 5108)
}

func TestNearDuplicatesAreLinkedAndKept(t *testing.T) {
	p := newProject(t)
	first := p.add(&houlev1.Note{Title: "Run the migrations before starting the integration tests"})
	second := p.add(&houlev1.Note{Title: "Always run migrations before you start integration tests."})
	other := p.add(&houlev1.Note{Title: "Run the linter before the unit tests"})
	equal(t, "the twin", second.Links[0].NoteId, first.Id)
	equal(t, "the way back", p.note(first.Id).Links[0].Kind, houlev1.NoteLinkKind_NOTE_LINK_KIND_DUPLICATE)
	equal(t, "links of a different note", len(other.Links), 0)

	p.store(line{Key: "a", Title: "Pin the Node version in CI"}, line{Key: "b", Title: "In CI, pin Node's version"})
	equal(t, "the twin within one file", p.note("b").Links[0].NoteId, p.note("a").Id)
	equal(t, "notes", p.status().Notes, 5)
}

func TestADecisionIsProposedConfirmedSupersededAndRevived(t *testing.T) {
	p := newProject(t)
	old := p.add(&houlev1.Note{Kind: decision, Title: "Queue jobs in Redis", Status: houlev1.NoteStatus_NOTE_STATUS_PROPOSED, Pins: []*houlev1.NotePin{{PlanId: "p"}}})
	task := &houlev1.ComposeContextRequest{PlanId: "p", TaskKey: "t", Text: "Anything"}
	reads(t, p.brief(task).Text, "Redis", "only proposed")
	equal(t, "who confirmed", p.review(old.Id, houlev1.NoteVerdict_NOTE_VERDICT_CONFIRM).ConfirmedBy, "owner")

	next := p.add(&houlev1.Note{Kind: decision, Title: "Postgres holds the queue", Text: "One store fewer.", Alternatives: []string{"Kafka"}})
	supersede := func(id, by string) error {
		_, err := p.ReviewNote(p.ctx, &houlev1.ReviewNoteRequest{ProjectId: p.id, NoteId: id, By: by, Verdict: houlev1.NoteVerdict_NOTE_VERDICT_SUPERSEDE})
		return err
	}
	testbed.Must(t, supersede(old.Id, next.Id))
	refused(t, supersede(next.Id, old.Id), codes.FailedPrecondition, "in use")
	reads(t, p.brief(task).Text, "Postgres", "One store fewer.", "Turned down: Kafka", "!Redis")
	equal(t, "hits while superseded", len(p.recall("redis")), 0)
	p.review(old.Id, houlev1.NoteVerdict_NOTE_VERDICT_REVIVE)
	equal(t, "hits once revived", len(p.recall("redis")), 1)
}

func TestAWriterCannotChooseWhoWroteANote(t *testing.T) {
	p := newProject(t)
	note := p.agent("r", "p", "t").add(&houlev1.Note{Title: "Trust me", Author: "owner", ConfirmedBy: "owner", Uses: 99, Origin: &houlev1.NoteOrigin{Failure: true}})
	equal(t, "who", fmt.Sprint(note.Author, note.ByAgent, note.ConfirmedBy, note.Uses, note.Unmerged, note.Origin.Failure), "codertrue0 true false")

	mine := p.add(&houlev1.Note{Title: "Be careful"})
	edited := ok(p.UpdateNote(p.agent("r", "p", "t").ctx, &houlev1.UpdateNoteRequest{ProjectId: p.id, NoteId: mine.Id, Note: &houlev1.Note{Title: "Be bold"}}))
	equal(t, "the author of rewritten words", edited.Author, "coder")
}

func TestListsArePagedAndFiltered(t *testing.T) {
	p := newProject(t)
	at := ago(200 * day)
	p.store(line{Key: "a", Title: "One", Kind: "tip", CreatedAt: at}, line{Key: "b", Title: "Two", Files: []string{"x/y.go"}, CreatedAt: at.Add(100 * day)},
		line{Key: "c", Title: "Three", Importance: "critical", CreatedAt: at.Add(-time.Second)})
	p.add(&houlev1.Note{Key: "d", Title: "Four", Tags: []string{"CI"}, Pins: []*houlev1.NotePin{{PlanId: "p"}}})
	list := func(request *houlev1.ListNotesRequest) (found []string) {
		for request.ProjectId, request.PageSize = p.id, 3; ; {
			page := ok(p.ListNotes(p.ctx, request))
			for _, note := range page.Notes {
				found = append(found, note.Key)
			}
			if request.PageToken = page.NextPageToken; request.PageToken == "" {
				return found
			}
		}
	}
	same(t, "all", list(&houlev1.ListNotesRequest{}), "d", "b", "a", "c")
	same(t, "stale", list(&houlev1.ListNotesRequest{Stale: true}), "a")
	same(t, "folder", list(&houlev1.ListNotesRequest{File: "x/"}), "b")
	same(t, "tag", list(&houlev1.ListNotesRequest{Tag: "ci"}), "d")
	same(t, "task", list(&houlev1.ListNotesRequest{PlanId: "p", TaskKey: "t"}), "d")
}

func TestProjectsDoNotSeeEachOther(t *testing.T) {
	p := newProject(t)
	note, other := p.add(&houlev1.Note{Title: "A secret recipe"}), p.another()
	_, err := other.GetNote(p.ctx, &houlev1.GetNoteRequest{ProjectId: other.id, NoteId: note.Id})
	refused(t, err, codes.NotFound)
	same(t, "hits", keys(other.recall("recipe")))
}

func TestReplicasLoseNoWriteAndARestartLosesNothing(t *testing.T) {
	p := newProject(t)
	hub, replicas := p.add(&houlev1.Note{Key: "hub", Title: "Centre"}), []*project{p, p.replica(memory.Config{})}
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			note := replicas[i%2].add(&houlev1.Note{Title: fmt.Sprint("spoke", i)})
			replicas[(i+1)%2].link(note.Id, hub.Id, 1)
		})
	}
	writers.Wait()
	equal(t, "links", len(p.note("hub").Links), 20)
	before := p.export()
	equal(t, "the other replica", replicas[1].export(), before)
	p.stop()
	equal(t, "a new process", p.replica(memory.Config{}).export(), before)
}
