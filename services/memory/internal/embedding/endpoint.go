package embedding

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/houle-dev/houle/internal/text"
)

// ask has an OpenAI-compatible endpoint embed texts.
func (c Config) ask(ctx context.Context, texts []string) ([][]float32, error) {
	if c.Model == "" {
		return nil, errors.New("set HOULE_EMBEDDINGS_MODEL to the name of the endpoint's model")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	body, _ := json.Marshal(map[string]any{"model": c.Model, "input": texts, "encoding_format": "float"})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Source, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("HOULE_EMBEDDINGS is not a valid address")
	}
	request.URL.Path = strings.TrimSuffix(strings.TrimRight(request.URL.Path, "/"), "/embeddings") + "/embeddings"
	request.Header.Set("Content-Type", "application/json")
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := send(request, c.Key)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 64<<20)).Decode(&answer); err != nil {
		return nil, fmt.Errorf("the endpoint's answer is not a list of embeddings: %w", err)
	}
	vectors := make([][]float32, len(texts))
	for _, item := range answer.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = item.Embedding
		}
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return nil, fmt.Errorf("the endpoint did not give %s of one size", text.Count(len(texts), "embedding"))
		}
	}
	return vectors, nil
}

// send turns a refusal into an error in the server's own words, less the secret, which they sometimes repeat.
func send(request *http.Request, secret string) (*http.Response, error) {
	address := withoutSecrets(request.URL.String())
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w", address, failure.Err)
	}
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
	said := string(body)
	if secret != "" {
		said = strings.ReplaceAll(said, secret, "…")
	}
	return nil, fmt.Errorf("%s answered %s: %s", address, response.Status, text.Head(text.Line(said), 300))
}

func withoutSecrets(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "an invalid address"
	}
	parsed.User, parsed.RawQuery = nil, ""
	return parsed.String()
}
