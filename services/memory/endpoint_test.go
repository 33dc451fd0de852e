package memory_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory"
)

// scriptedModel serves OpenAI's embeddings API. A text's meaning is which of two topics it has a word of,
// beside a part that all texts share, as they do with real models.
type scriptedModel struct {
	*httptest.Server
	down  atomic.Bool
	texts atomic.Int32
}

func newScriptedModel(t *testing.T) *scriptedModel {
	m := &scriptedModel{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if m.down.Load() || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer made-up" || json.NewDecoder(r.Body).Decode(&request) != nil {
			http.Error(w, "No quota for "+r.Header.Get("Authorization"), http.StatusTooManyRequests)
			return
		}
		var data []map[string]any
		for i, text := range request.Input {
			vector := []float32{0, 0, 1}
			for word, topic := range map[string]int{"car": 0, "automobile": 0, "soup": 1, "broth": 1} {
				if strings.Contains(text, word) {
					vector[topic] = 1
				}
			}
			data = append([]map[string]any{{"index": i, "embedding": vector}}, data...)
		}
		m.texts.Add(int32(len(data)))
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *scriptedModel) config(name string) memory.Config {
	return memory.Config{Source: m.URL + "/v1/", Model: name, Key: "made-up"}
}

func TestMeaningFindsNotesAndSkillsAndFollowsEditsAndModels(t *testing.T) {
	model := newScriptedModel(t)
	p := newProjectWith(t, model.config("first"))
	p.store(line{Key: "a", Title: "The car is red"}, line{Key: "b", Title: "The soup is hot"})
	ok(p.PutSkill(p.ctx, &houlev1.PutSkillRequest{ProjectId: p.id, Skill: &houlev1.Skill{Name: "cooking", Description: "Make soup"}}))
	equal(t, "embedded", p.settle().Embedded, 2)
	hits := p.recall("automobile")
	same(t, "hits", keys(hits), "a")
	equal(t, "why", hits[0].Why, "meaning: 1.00")
	reads(t, p.brief(&houlev1.ComposeContextRequest{TaskKey: "t", Text: "broth"}).Text, "cooking", "The soup", "!The car")

	p.store(line{Key: "a", Title: "The weather is fine"}, line{Key: "b", Title: "The soup is hot", Files: []string{"moved.go"}})
	p.settle()
	same(t, "after an edit", keys(p.recall("automobile")))
	same(t, "after a change of files alone", keys(p.recall("broth")), "b")

	const commonplacesSkillAndQuery = 16 + 2
	for again, name := range []string{"first", "second"} {
		p.stop()
		before := model.texts.Load()
		p = p.replica(model.config(name))
		equal(t, "embedded by the "+name+" model", p.settle().Embedded, 2)
		same(t, "hits with the "+name+" model", keys(p.recall("broth")), "b")
		equal(t, "notes sent to the "+name+" model", int(model.texts.Load()-before-commonplacesSkillAndQuery), 2*again)
	}
}

func TestWritesAndRecallGoOnWhileTheModelFails(t *testing.T) {
	model := newScriptedModel(t)
	model.down.Store(true)
	p := newProjectWith(t, model.config("m"))
	p.store(line{Key: "a", Title: "The car is red"})
	same(t, "by words", keys(p.recall("red")), "a")
	testbed.Eventually(t, "the failure shows", func() bool {
		summary := p.status().Recall.Summary
		reads(t, summary, "!made-up")
		return strings.Contains(summary, "by words, files and links; search by meaning failed") && strings.Contains(summary, "429 Too Many Requests: No quota")
	})
	model.down.Store(false)
	testbed.Eventually(t, "meaning comes back by itself", func() bool { return len(p.recall("automobile")) == 1 })
}
