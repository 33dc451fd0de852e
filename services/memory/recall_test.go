package memory_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestAnOldGotchaOutranksFreshCommitsOnItsFile(t *testing.T) {
	p := newProject(t)
	lines := []line{{Key: "old", Kind: "gotcha", Title: "Close the rows before releasing the connection", Files: []string{"pool.go"}, CreatedAt: ago(730 * day)}}
	for i := range 30 {
		lines = append(lines, line{Key: fmt.Sprint("c", i), Kind: "context", Title: fmt.Sprint("Tune pool setting ", i), Files: []string{"pool.go"}, CreatedAt: ago(time.Duration(i) * time.Hour)})
	}
	p.store(lines...)
	for _, task := range []string{"", "Add a health check", "Add a health check to the pool", "Release idle connections of the pool"} {
		equal(t, "the first hit for "+task, p.recall(task, "pool.go")[0].Key, "old")
	}
	equal(t, "among five files", p.recall("Add a health check", "pool.go", "a.go", "b.go", "c.go", "d.go")[0].Key, "old")
	equal(t, "by its words alone", p.recall("releasing a connection to the pool")[0].Key, "old")
}

func TestWordsMatchAcrossIdentifiersAccentsAndForms(t *testing.T) {
	p := newProject(t)
	p.store(
		line{Key: "camel", Title: "parseHTTPHeader rejects tabs"},
		line{Key: "snake", Title: "max_idle_conns is ignored"},
		line{Key: "french", Title: "Les échéances sont calculées en UTC"},
		line{Key: "english", Title: "Retrying uploads"},
		line{Key: "cjk", Title: "数据库连接超时", Files: []string{"dossier été/文件 🎉.go"}},
	)
	for query, want := range map[string]string{
		"http header": "camel", "parse_http_header": "camel", "MaxIdleConns": "snake", "echeance": "french", "CALCULER": "french",
		"e\u0301che\u0301ance": "french", "retries an upload": "english", "连接": "cjk",
	} {
		same(t, query, keys(p.recall(query)), want)
	}
	same(t, "a word that no note has", keys(p.recall("zeppelin")))
	equal(t, "why", p.recall("http header")[0].Why, "words: http, header")
	equal(t, "why", p.recall("", "dossier été/文件 🎉.go")[0].Why, "file: dossier été/文件 🎉.go")
}

func TestFoldersAndGlobsMeetTheFilesWithin(t *testing.T) {
	p := newProject(t)
	p.store(
		line{Key: "folder", Kind: "guideline", Title: "One", Files: []string{"./api/"}},
		line{Key: "glob", Kind: "guideline", Title: "Two", Files: []string{"**/*.sql"}},
		line{Key: "file", Kind: "guideline", Title: "Three", Files: []string{".ci/app/[id]/page.tsx"}},
	)
	for file, want := range map[string]string{"api/v1/users.go": "folder", "db/001.sql": "glob", ".ci": "file", ".ci/**/*.tsx": "file", ".ci/app/[id]/page.tsx": "file"} {
		same(t, file, keys(p.recall("", file)), want)
	}
	same(t, "a folder whose name only starts the same", keys(p.recall("", "api2/x.go")))
}

func TestActivationSpreadsTwoHopsAlongTheStrongestPath(t *testing.T) {
	p := newProject(t)
	p.store(
		line{Key: "seed", Title: "Invoices are rounded per line"}, line{Key: "near", Title: "The tax office audits each March"},
		line{Key: "far", Title: "Ask accounting first"}, line{Key: "beyond", Title: "Lunch is at noon"},
		line{Key: "faint", Title: "Printers jam"}, line{Key: "extinct", Title: "We once used a fax", CreatedAt: ago(500 * day)},
		line{Key: "critical", Title: "Never round twice over", Importance: "critical", CreatedAt: ago(500 * day)},
	)
	p.link("seed", "near", 1)
	p.link("near", "far", 1)
	p.link("seed", "far", 0.3)
	p.link("far", "beyond", 0.6)
	p.link("seed", "faint", 0.15)
	p.link("seed", "extinct", 1)
	p.link("seed", "critical", 0.8)

	hits := p.recall("invoices")
	same(t, "hits", keys(hits), "seed", "near", "critical", "far")
	for i, share := range []float64{1, 0.5, 0.4, 0.25} {
		if got := hits[i].Score / hits[0].Score; math.Abs(got-share) > 1e-4 {
			t.Errorf("%s has %v of the seed's score, not %v", hits[i].Key, got, share)
		}
	}
	equal(t, "why", hits[3].Why, "linked from “Invoices are rounded per line” → “The tax office audits each March”")
	same(t, "an extinct note, by its own words", keys(p.ask(&houlev1.RecallRequest{Text: "fax", Limit: 1})), "extinct")

	p.review("extinct", houlev1.NoteVerdict_NOTE_VERDICT_REVIVE)
	reads(t, fmt.Sprint(keys(p.recall("invoices"))), "extinct")
	reads(t, p.brief(&houlev1.ComposeContextRequest{TaskKey: "a", Text: "Round invoices"}).Text, "The tax office")
}

func TestBeforeAnswersAsOfThatTime(t *testing.T) {
	p := newProject(t)
	then := ago(10 * day).Truncate(time.Second)
	p.store(
		line{Key: "early", Title: "The cache is in Redis", CreatedAt: then.Add(-day)},
		line{Key: "aside", Title: "Mind the eviction policy", CreatedAt: then.Add(-day)},
		line{Key: "exact", Title: "A cache warms at boot", CreatedAt: then},
	)
	asOf := &houlev1.RecallRequest{Text: "cache", Before: timestamppb.New(then)}
	before := p.ask(asOf)

	p.link("early", "aside", 1)
	ok(p.CreateNote(p.ctx, &houlev1.CreateNoteRequest{ProjectId: p.id, Supersedes: "early", Note: &houlev1.Note{Key: "late", Title: "Caching moved into the process"}}))
	same(t, "then", keys(p.ask(asOf)), "early")
	equal(t, "its score, after later notes", p.ask(asOf)[0].Score, before[0].Score)
	same(t, "now", keys(p.recall("cache")), "late", "exact")
}

func TestBrowsingChangesNothing(t *testing.T) {
	p := newProject(t)
	p.store(line{Key: "a", Kind: "tip", Title: "Deploy on Tuesdays", CreatedAt: ago(day)}, line{Key: "b", Kind: "tip", Title: "Deploy with a canary"})
	before := p.export()
	equal(t, "hits", len(p.recall("deploy")), 2)
	equal(t, "notes in a brief", len(p.brief(&houlev1.ComposeContextRequest{Text: "deploy"}).NoteIds), 2)
	p.note("a")
	equal(t, "memory", p.export(), before)
}
