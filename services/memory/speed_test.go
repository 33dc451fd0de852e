//go:build full

package memory_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/houle-dev/houle/internal/postgres"
	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory"
	"github.com/houle-dev/houle/services/memory/internal/embedding"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/store"
)

// prose makes seeded text whose words and files are as unevenly used as real ones: the words of Go's specification.
type prose struct {
	words      []string
	word, file *rand.Zipf
}

func goRoot() string {
	return strings.TrimSpace(string(ok(exec.Command("go", "env", "GOROOT").Output())))
}

func newProse() prose {
	random, specification := rand.New(rand.NewPCG(1, 2)), string(ok(os.ReadFile(filepath.Join(goRoot(), "doc", "go_spec.html"))))
	words := strings.FieldsFunc(specification, func(r rune) bool { return r < 'a' || r > 'z' })
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return prose{words, rand.NewZipf(random, 1.1, 8, uint64(len(words)-1)), rand.NewZipf(random, 1.1, 8, 5000)}
}

func (p prose) sentence(length int) string {
	words := make([]string, length)
	for i := range words {
		words[i] = p.words[p.word.Uint64()]
	}
	return strings.Join(words, " ")
}

func (p prose) files() (files []string) {
	for range 3 {
		n := p.file.Uint64()
		files = append(files, fmt.Sprintf("part%d/file%d.go", n%100, n))
	}
	return files
}

// percentiles reports the median and the 95th percentile of what each times.
func percentiles(b *testing.B, name string, each func() time.Duration) {
	b.Run(name, func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			times = append(times, each())
		}
		slices.Sort(times)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
	})
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

// BenchmarkRecallSpeed times Recall over gRPC, with the real model embedding each query. So that it takes a minute
// rather than an hour, the notes share 200 real vectors, which does not change the work of a search.
func BenchmarkRecallSpeed(b *testing.B) {
	config := memory.ConfigFromEnv()
	config.Cache = testbed.Tool("models")
	embedder, text := embedding.New(config), newProse()
	defer embedder.Close()
	testbed.Must(b, embedder.Load(b.Context()))
	var vectors [][]int8
	percentiles(b, "embed a note", func() time.Duration {
		return timed(func() { ok(embedder.Passages(b.Context(), []string{text.sentence(38)})) })
	})
	for range 200 {
		vectors = append(vectors, embedder.Query(b.Context(), text.sentence(8)))
	}

	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			p, lines := newProject(b), make([]line, size)
			for i := range lines {
				lines[i] = line{Key: fmt.Sprint(i), Kind: "context", Title: text.sentence(8), Text: text.sentence(30), Files: text.files(), CreatedAt: ago(time.Duration(i) * 20 * time.Minute)}
			}
			content := jsonLines(lines...)
			fmt.Println(size, "imported, and found by words, in", timed(func() {
				ok(p.tryImport(content))
				equal(b, "the first hit", p.recall(lines[0].Title + " " + lines[0].Text)[0].Key, "0")
			}))
			p.stop()
			pool := ok(postgres.Open(p.ctx, p.env.DatabaseURL, "memory", store.Migrations))
			defer pool.Close()
			testbed.Must(b, library.New(pool, embedder.Name()).Write(p.ctx, p.id, func(edit *library.Edit) error {
				for i, note := range slices.Collect(edit.Notes.All()) {
					edit.PutVector(note, vectors[i%len(vectors)])
				}
				return nil
			}))
			p = p.replica(config)
			fmt.Println(size, "loaded after a restart in", timed(func() { p.settle() }))
			for _, given := range []string{"text", "files"} {
				percentiles(b, given, func() time.Duration {
					request := &houlev1.RecallRequest{ProjectId: p.id, Text: text.sentence(8)}
					if given == "files" {
						request.Files = text.files()
					}
					return timed(func() { equal(b, "by meaning", ok(p.Recall(p.ctx, request)).ByMeaning, true) })
				})
			}
		})
	}
}

// BenchmarkCodeIndex indexes the sources of Go itself, then one changed file at a time.
func BenchmarkCodeIndex(b *testing.B) {
	p := newProject(b)
	p.repo = testbed.NewRepo(b, nil)
	testbed.Must(b, os.CopyFS(filepath.Join(p.repo.Dir, "src"), os.DirFS(filepath.Join(goRoot(), "src"))))
	p.repo.Commit("Add Go", nil)
	var status *houlev1.MemoryStatus
	took := timed(func() { status = p.sync() })
	fmt.Println(strings.Count(p.repo.Git("ls-files"), "\n")+1, "files, of which", status.CodeFiles, "are kept, indexed in", took)

	const changed = "src/net/http/server.go"
	source, serial := string(ok(os.ReadFile(filepath.Join(p.repo.Dir, changed)))), 0
	percentiles(b, "one changed file", func() time.Duration {
		serial++
		name := fmt.Sprint("Added", serial, "Function")
		commit := p.repo.Commit("Add a function", testbed.Files{changed: source + "\nfunc " + name + "() {}\n"})
		return timed(func() {
			p.hear(&houlev1.Event{Kind: &houlev1.Event_ProjectSynced{ProjectSynced: &houlev1.ProjectSynced{Hub: p.repo.Dir, Commit: commit, DefaultCommit: commit}}})
			found := ok(p.SearchSymbols(p.ctx, &houlev1.SearchSymbolsRequest{ProjectId: p.id, Name: name})).Symbols
			equal(b, "the new symbol", found[0].Name, name)
		})
	})
}
