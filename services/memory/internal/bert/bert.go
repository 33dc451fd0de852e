// Package bert runs a sentence-embedding model of the BERT family from the files that its publisher ships, so that
// Houle needs no native library. Its large products are taken in 16-bit integers, which doubles their speed.
package bert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/houle-dev/houle/services/memory/internal/simd"
)

// Model is safe for concurrent use.
type Model struct {
	config
	tokenizer *tokenizer
	// The table of words is most of the file and little of it is ever needed, so it stays on disk.
	file      *tensorFile
	positions []float32
	norm      layerNorm
	layers    []layer
	scratch   sync.Pool
}

type config struct {
	Type       string  `json:"model_type"`
	Activation string  `json:"hidden_act"`
	Width      int     `json:"hidden_size"`
	Inner      int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	Layers     int     `json:"num_hidden_layers"`
	Positions  int     `json:"max_position_embeddings"`
	Epsilon    float32 `json:"layer_norm_eps"`
	FirstToken bool    `json:"pooling_mode_cls_token"`
}

type layer struct {
	query, key, value, mix, expand, reduce linear
	attended, fed                          layerNorm
}

const (
	wordTable  = "embeddings.word_embeddings.weight"
	xlmRoberta = "xlm-roberta"
)

// Load reads config.json, tokenizer.json and model.safetensors from a folder.
func Load(dir string) (m *Model, err error) {
	m = &Model{}
	if err := readJSON(filepath.Join(dir, "config.json"), &m.config); err != nil {
		return nil, err
	}
	if err := readJSON(filepath.Join(dir, "1_Pooling", "config.json"), &m.config); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if m.Type != "bert" && m.Type != xlmRoberta || m.Activation != "gelu" || min(m.Heads, m.Width, m.Inner, m.Positions-2) <= 0 ||
		m.Width%m.Heads != 0 || m.Width%simd.Tile != 0 || m.Inner%simd.Tile != 0 {
		return nil, fmt.Errorf("%s holds a %q model, and only BERT and XLM-RoBERTa models with GELU run here: serve it from an endpoint instead", dir, m.Type)
	}
	if m.tokenizer, err = loadTokenizer(filepath.Join(dir, "tokenizer.json")); err != nil {
		return nil, err
	}
	if m.file, err = openTensors(filepath.Join(dir, "model.safetensors")); err != nil {
		return nil, err
	}
	if err := m.loadWeights(); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func (m *Model) loadWeights() (failure error) {
	tensor := func(name string, size int) []float32 {
		values := make([]float32, size)
		failure = cmp.Or(failure, m.file.read(name, 0, values))
		return values
	}
	dense := func(name string, in, out int) linear {
		l := linear{bias: tensor(name+".bias", out)}
		l.weights.set(tensor(name+".weight", in*out), in)
		return l
	}
	norm := func(name string) layerNorm {
		return layerNorm{tensor(name+".LayerNorm.weight", m.Width), tensor(name+".LayerNorm.bias", m.Width), m.Epsilon}
	}
	m.norm, m.positions = norm("embeddings"), tensor("embeddings.position_embeddings.weight", m.Positions*m.Width)
	if m.Type == xlmRoberta { // it counts from after its padding token
		m.positions, m.Positions = m.positions[2*m.Width:], m.Positions-2
	}
	segment := tensor("embeddings.token_type_embeddings.weight", m.Width)
	for i := range m.positions {
		m.positions[i] += segment[i%m.Width]
	}
	for i := 0; i < m.Layers && failure == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		m.layers = append(m.layers, layer{
			query: dense(at+"attention.self.query", m.Width, m.Width), key: dense(at+"attention.self.key", m.Width, m.Width),
			value: dense(at+"attention.self.value", m.Width, m.Width), mix: dense(at+"attention.output.dense", m.Width, m.Width),
			expand: dense(at+"intermediate.dense", m.Width, m.Inner), reduce: dense(at+"output.dense", m.Inner, m.Width),
			attended: norm(at + "attention.output"), fed: norm(at + "output"),
		})
	}
	return failure
}

// Close releases the model's file.
func (m *Model) Close() { _ = m.file.Close() }

// scratch is the memory of one pass, kept for the next.
type scratch struct {
	state, query, key, value, mixed, inner []float32
	headA, headB, headOut, scores          []float32
	input                                  quantised
	products                               []int32
}

// Embed returns the meaning of a text's first tokens.
func (m *Model) Embed(text string, maxTokens int) ([]float32, error) {
	s, _ := m.scratch.Get().(*scratch)
	s = cmp.Or(s, &scratch{})
	defer m.scratch.Put(s)

	tokens := m.tokenizer.encode(text, min(maxTokens, m.Positions))
	s.state = resize(s.state, len(tokens)*m.Width)
	for i, token := range tokens {
		if err := m.file.read(wordTable, token*m.Width, s.state[i*m.Width:][:m.Width]); err != nil {
			return nil, err
		}
	}
	m.norm.addAndApply(s.state, m.positions)
	for i := range m.layers {
		m.apply(&m.layers[i], s)
	}
	if m.FirstToken {
		tokens = tokens[:1]
	}
	pooled := make([]float32, m.Width)
	for i := range tokens {
		for j, x := range s.state[i*m.Width:][:m.Width] {
			pooled[j] += x / float32(len(tokens))
		}
	}
	return pooled, nil
}

func (m *Model) apply(l *layer, s *scratch) {
	s.input.set(s.state, m.Width)
	s.query, s.key, s.value = l.query.apply(s.query, s), l.key.apply(s.key, s), l.value.apply(s.value, s)
	m.attend(s)
	s.input.set(s.mixed, m.Width)
	s.mixed = l.mix.apply(s.mixed, s)
	l.attended.addAndApply(s.state, s.mixed)

	s.input.set(s.state, m.Width)
	s.inner = l.expand.apply(s.inner, s)
	gelu(s.inner)
	s.input.set(s.inner, m.Inner)
	s.mixed = l.reduce.apply(s.mixed, s)
	l.fed.addAndApply(s.state, s.mixed)
}

// attend mixes the tokens' values, one head at a time.
func (m *Model) attend(s *scratch) {
	n, size := len(s.state)/m.Width, m.Width/m.Heads
	s.headA, s.headB, s.headOut = resize(s.headA, n*size), resize(s.headB, n*size), resize(s.headOut, n*size)
	s.scores, s.mixed = resize(s.scores, n*n), resize(s.mixed, n*m.Width)
	for from := 0; from < m.Width; from += size {
		for i := range n {
			copy(s.headA[i*size:][:size], s.query[i*m.Width+from:])
			for j, x := range s.key[i*m.Width+from:][:size] {
				s.headB[j*n+i] = x
			}
		}
		simd.Multiply(s.scores, s.headA, s.headB, size)
		for i := range n {
			softmax(s.scores[i*n:][:n], float32(1/math.Sqrt(float64(size))))
			copy(s.headB[i*size:][:size], s.value[i*m.Width+from:])
		}
		simd.Multiply(s.headOut, s.scores, s.headB, n)
		for i := range n {
			copy(s.mixed[i*m.Width+from:][:size], s.headOut[i*size:])
		}
	}
}
