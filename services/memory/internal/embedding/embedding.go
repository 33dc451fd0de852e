// Package embedding gives texts their meaning, with a model that is downloaded, in a folder, or behind an endpoint.
package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/bert"
)

// Config says where meaning comes from. Its zero value is off.
type Config struct {
	// Source is DefaultModel, a folder that holds a model, or the base address of an OpenAI-compatible API.
	Source string
	// Model and Key are for an endpoint.
	Model, Key string
	// Hub is where DefaultModel is downloaded from, and Cache where it is kept.
	Hub, Cache string
}

// ConfigFromEnv reads HOULE_EMBEDDINGS, HOULE_EMBEDDINGS_MODEL, HOULE_EMBEDDINGS_KEY and HF_ENDPOINT.
func ConfigFromEnv() Config {
	config := Config{
		Source: cmp.Or(os.Getenv("HOULE_EMBEDDINGS"), DefaultModel),
		Model:  os.Getenv("HOULE_EMBEDDINGS_MODEL"), Key: os.Getenv("HOULE_EMBEDDINGS_KEY"),
		Hub: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
	}
	if strings.EqualFold(config.Source, "off") {
		return Config{}
	}
	if cache, err := os.UserCacheDir(); err == nil {
		config.Cache = filepath.Join(cache, "houle", "models")
	}
	return config
}

func (c Config) remote() bool {
	return strings.HasPrefix(c.Source, "http://") || strings.HasPrefix(c.Source, "https://")
}

// The cost of a text grows with its tokens, and its start says the most.
const (
	passageTokens = 48
	queryTokens   = 32
)

// Embedder loads its model when it is first asked to.
type Embedder struct {
	config Config
	name   string
	// loading is held for the whole of a load, download included.
	loading sync.Mutex
	centre  atomic.Pointer[centre]

	mu       sync.Mutex
	local    *bert.Model
	state    houlev1.EmbeddingState
	progress string
	// downloading tells a wait of minutes from one of a second.
	downloading bool
}

// New returns an embedder that has done nothing yet.
func New(config Config) *Embedder {
	e := &Embedder{config: config, name: config.Source, state: houlev1.EmbeddingState_EMBEDDING_STATE_IDLE}
	if config.Source == "" {
		e.state = houlev1.EmbeddingState_EMBEDDING_STATE_OFF
	} else if config.remote() {
		e.name = config.Model + " at " + withoutSecrets(config.Source)
	} else if info, err := os.Stat(filepath.Join(config.Source, "model.safetensors")); err == nil {
		e.name += " of " + info.ModTime().UTC().Format(time.RFC3339)
	}
	return e
}

// Name changes whenever the vectors would.
func (e *Embedder) Name() string { return e.name }

// Close releases the model.
func (e *Embedder) Close() {
	if e.local != nil {
		e.local.Close()
	}
}

// Status says what recall can do, and why.
func (e *Embedder) Status() *houlev1.RecallStatus {
	e.mu.Lock()
	defer e.mu.Unlock()
	summary := "by words, files and links"
	switch e.state {
	case houlev1.EmbeddingState_EMBEDDING_STATE_READY:
		summary = "by words, meaning, files and links, with " + e.name
	case houlev1.EmbeddingState_EMBEDDING_STATE_OFF:
		summary += "; HOULE_EMBEDDINGS turns search by meaning off"
	case houlev1.EmbeddingState_EMBEDDING_STATE_IDLE:
		summary += "; meaning joins them once a note needs " + e.name
	case houlev1.EmbeddingState_EMBEDDING_STATE_FAILED:
		summary += "; search by meaning failed and will be tried again: " + e.progress
	default:
		summary += " until the model is there: " + e.progress
	}
	return &houlev1.RecallStatus{State: e.state, Model: e.name, Summary: summary}
}

// Imminent says whether the model is not ready yet, but needs no download to be.
func (e *Embedder) Imminent() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.state == houlev1.EmbeddingState_EMBEDDING_STATE_IDLE || e.state == houlev1.EmbeddingState_EMBEDDING_STATE_LOADING && !e.downloading
}

func (e *Embedder) report(state houlev1.EmbeddingState, progress string, downloading bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.state, e.progress, e.downloading = state, text.Line(progress), downloading
}

func (e *Embedder) ready() bool {
	return e.Status().State == houlev1.EmbeddingState_EMBEDDING_STATE_READY
}

func (e *Embedder) outcome(err error) error {
	if err != nil {
		e.report(houlev1.EmbeddingState_EMBEDDING_STATE_FAILED, err.Error(), false)
	} else {
		e.report(houlev1.EmbeddingState_EMBEDDING_STATE_READY, "", false)
	}
	return err
}

// Load makes the model ready, however long that takes.
func (e *Embedder) Load(ctx context.Context) error {
	e.loading.Lock()
	defer e.loading.Unlock()
	if e.ready() {
		return nil
	}
	e.report(houlev1.EmbeddingState_EMBEDDING_STATE_LOADING, "loading "+e.name, false)
	if !e.config.remote() && e.local == nil {
		if err := e.loadLocal(ctx); err != nil {
			return e.outcome(err)
		}
	}
	vectors, err := e.exact(ctx, commonplaces, passageTokens)
	if err == nil {
		e.centre.Store(new(centreOf(vectors)))
	}
	return e.outcome(err)
}

func (e *Embedder) loadLocal(ctx context.Context) (err error) {
	dir := e.config.Source
	if dir == DefaultModel {
		dir = filepath.Join(e.config.Cache, filepath.Base(DefaultModel))
		err := download(ctx, e.config.Hub, dir, defaultFiles, func(done, total int64) {
			e.report(houlev1.EmbeddingState_EMBEDDING_STATE_LOADING, fmt.Sprintf("downloading %s, %d of %d MB", e.name, done/1e6, total/1e6), true)
		})
		if err != nil {
			return err
		}
	} else if !filepath.IsAbs(dir) {
		return fmt.Errorf("HOULE_EMBEDDINGS is %q; it takes off, a folder's absolute path or an http(s) address", dir)
	}
	e.local, err = bert.Load(dir)
	debug.FreeOSMemory() // reading the vocabulary leaves more garbage than the model weighs
	return err
}

// Passages embeds texts that will be searched. Load must have succeeded.
func (e *Embedder) Passages(ctx context.Context, texts []string) ([][]int8, error) {
	vectors, err := e.embed(ctx, texts, passageTokens)
	return vectors, e.outcome(err)
}

// Query embeds what is searched for. It returns nil rather than wait for a model or fail.
func (e *Embedder) Query(ctx context.Context, query string) []int8 {
	if !e.ready() || strings.TrimSpace(query) == "" {
		return nil
	}
	vectors, err := e.embed(ctx, []string{text.Head(query, 2000)}, queryTokens)
	if err != nil {
		if ctx.Err() == nil {
			_ = e.outcome(err)
		}
		return nil
	}
	return vectors[0]
}

func (e *Embedder) embed(ctx context.Context, texts []string, tokens int) (vectors [][]int8, err error) {
	all, err := e.exact(ctx, texts, tokens)
	if err != nil {
		return nil, err
	}
	centre := *e.centre.Load()
	for _, exact := range all {
		if len(exact) != len(centre) {
			return nil, errors.New("the endpoint now serves another model under that name")
		}
		vectors = append(vectors, centre.direction(exact))
	}
	return vectors, nil
}

func (e *Embedder) exact(ctx context.Context, texts []string, tokens int) (vectors [][]float32, err error) {
	if e.config.remote() {
		return e.config.ask(ctx, texts)
	}
	vectors = make([][]float32, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			vectors[i], err = e.local.Embed(texts[i], tokens)
		}
	}
	return vectors, err
}
