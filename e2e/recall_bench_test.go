//go:build full

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// commitRecord is a line of a set's corpus.jsonl or queries.jsonl.
type commitRecord struct {
	ID                 string `json:"_id"`
	Title, Text, Split string
	Files              []string
	Time               int64
}

// recallSet asks, for each of a repository's commits, which earlier ones it built on.
type recallSet struct {
	corpus, queries []commitRecord
	// grades are by query, then by note.
	grades map[string]map[string]float64
}

func readRecallSet(t testing.TB, dir string) recallSet {
	lines := func(name string) []string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		testbed.Must(t, err)
		return strings.Split(strings.TrimSpace(string(content)), "\n")
	}
	records := func(name string) (all []commitRecord) {
		testbed.Must(t, json.Unmarshal([]byte("["+strings.Join(lines(name), ",")+"]"), &all))
		return all
	}
	set := recallSet{records("corpus.jsonl"), records("queries.jsonl"), map[string]map[string]float64{}}
	for _, query := range set.queries {
		set.grades[query.ID] = map[string]float64{}
	}
	for _, line := range lines("qrels.tsv")[1:] {
		fields := strings.Fields(line)
		grade, err := strconv.ParseFloat(fields[2], 64)
		testbed.Must(t, err)
		set.grades[fields[0]][fields[1]] = grade
	}
	return set
}

// report gives a ranker's mean nDCG@10 on all the queries, on the older ones (dev) and on the newer (test).
func (s recallSet) report(b *testing.B, name string, rank func(commitRecord) []string) {
	b.Run(name, func(b *testing.B) {
		sums, counts := map[string]float64{}, map[string]float64{}
		for _, query := range s.queries {
			var found []float64
			for _, key := range rank(query) {
				found = append(found, s.grades[query.ID][key])
			}
			ideal := slices.Sorted(maps.Values(s.grades[query.ID]))
			slices.Reverse(ideal)
			for _, split := range []string{"all", query.Split} {
				sums[split] += discountedGain(found) / discountedGain(ideal)
				counts[split]++
			}
		}
		b.ReportMetric(0, "ns/op")
		for split, sum := range sums {
			b.ReportMetric(sum/counts[split], "nDCG@10-"+split)
		}
	})
}

func discountedGain(grades []float64) (sum float64) {
	for i, grade := range grades[:min(len(grades), 10)] {
		sum += grade / math.Log2(float64(i+2))
	}
	return sum
}

// bm25 is the textbook ranker (k1 1.2, b 0.75) over titles, texts and paths, with identifiers split. It shares no code with the product.
func bm25(corpus []commitRecord) func(commitRecord) []string {
	word, hump := regexp.MustCompile(`[a-z0-9]+`), regexp.MustCompile(`([a-z0-9])([A-Z])`)
	terms := func(text string) []string {
		return word.FindAllString(strings.ToLower(hump.ReplaceAllString(text, "$1 $2")), -1)
	}
	counts, lengths := make([]map[string]float64, len(corpus)), make([]float64, len(corpus))
	for i, note := range corpus {
		counts[i] = map[string]float64{}
		for _, term := range terms(fmt.Sprint(note.Title, " ", note.Text, " ", note.Files)) {
			counts[i][term]++
			lengths[i]++
		}
	}
	return func(query commitRecord) (keys []string) {
		earlier, total, scores := []int{}, 0.0, map[int]float64{}
		for i, note := range corpus {
			if note.Time < query.Time {
				earlier, total = append(earlier, i), total+lengths[i]
			}
		}
		notes := float64(len(earlier))
		for _, term := range slices.Compact(slices.Sorted(slices.Values(terms(query.Text)))) {
			holders := slices.DeleteFunc(slices.Clone(earlier), func(i int) bool { return counts[i][term] == 0 })
			rarity := math.Log(1 + (notes-float64(len(holders))+0.5)/(float64(len(holders))+0.5))
			for _, i := range holders {
				scores[i] += rarity * counts[i][term] * 2.2 / (counts[i][term] + 1.2*(0.25+0.75*lengths[i]*notes/total))
			}
		}
		for _, i := range slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), b-a) }) {
			keys = append(keys, corpus[i].ID)
		}
		return keys
	}
}

// BenchmarkRecallQuality scores recall through the gateway on each set in the folder HOULE_RECALL_SETS: in full,
// and without each stage in turn. A set is a folder with corpus.jsonl, queries.jsonl and qrels.tsv.
func BenchmarkRecallQuality(b *testing.B) {
	corpora, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("HOULE_RECALL_SETS"), "../../shared/data/recall"), "*", "corpus.jsonl"))
	if len(corpora) == 0 {
		b.Fatal("set HOULE_RECALL_SETS to a folder of sets")
	}
	for _, corpus := range corpora {
		b.Run(filepath.Base(filepath.Dir(corpus)), func(b *testing.B) {
			set, u := readRecallSet(b, filepath.Dir(corpus)), newUser(b, nil).withModel()
			var notes []map[string]any
			for _, note := range set.corpus {
				notes = append(notes, map[string]any{"key": note.ID, "kind": "context", "title": note.Title, "text": note.Text, "files": note.Files, "createdAt": time.Unix(note.Time, 0)})
			}
			u.importNotes(notes)
			project, memory := ask[houlev1.Project](u, "project", "add").Id, houlev1.NewMemoryServiceClient(u.dial())

			set.report(b, "BM25", bm25(set.corpus))
			for _, given := range []string{"files", "text"} {
				for stage := range houlev1.RecallStage(len(houlev1.RecallStage_name)) {
					name := given
					if stage != houlev1.RecallStage_RECALL_STAGE_UNSPECIFIED {
						name = fmt.Sprint(given, " without ", houlev1.Word(stage))
					}
					set.report(b, name, func(query commitRecord) (keys []string) {
						request := &houlev1.RecallRequest{ProjectId: project, Text: query.Text, Before: &timestamppb.Timestamp{Seconds: query.Time}, Without: []houlev1.RecallStage{stage}}
						if given == "files" {
							request.Files = query.Files
						}
						response, err := memory.Recall(b.Context(), request)
						testbed.Must(b, err)
						for _, hit := range response.Hits {
							keys = append(keys, hit.Key)
						}
						return keys
					})
				}
			}
		})
	}
}
