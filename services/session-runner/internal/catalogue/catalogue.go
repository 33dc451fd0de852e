// Package catalogue lists the models that a profile might use, from the best source that answers. It only advises.
package catalogue

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/adapters"
	"github.com/houle-dev/houle/services/session-runner/internal/agent"
	"github.com/houle-dev/houle/services/session-runner/internal/environ"
	"github.com/houle-dev/houle/services/session-runner/internal/probe"
)

const maxModels = 1000

// List returns a profile's catalogue. key is its secret's value.
func List(ctx context.Context, prober *probe.Prober, profile *houlev1.Profile, key string, shell environ.Variables) *houlev1.ModelCatalogue {
	driver := adapters.Of(profile.Adapter)
	catalogue := &houlev1.ModelCatalogue{Efforts: driver.Efforts}
	warn := func(source string, err error) {
		if err != nil {
			catalogue.Warnings = append(catalogue.Warnings, text.Valid(fmt.Sprintf("%s gave no list: %s", source, rpc.Message(err))))
		}
	}
	var known, offered []*houlev1.Model
	if profile.Adapter == houlev1.Adapter_ADAPTER_OPENCODE {
		catalogue.Providers, known = openCodesCache(profile, shell)
	} else if driver.Models != nil {
		warn(driver.Title, prober.With(&houlev1.Profile{Adapter: profile.Adapter, Command: profile.Command}, shell, func(launch *agent.Launch) (err error) {
			known, err = driver.Models(ctx, launch)
			return err
		}))
	}
	account, _ := adapters.Account(profile, key, shell) // with none, there is no provider to ask
	if api := cmp.Or(profile.Endpoint, driver.API); api != "" && (profile.Endpoint != "" || account.Key != "" && !account.Subscription) {
		var err error
		offered, err = fromProvider(ctx, profile.Adapter, api, account.Key)
		warn(api, err)
	}
	var builtIn []*houlev1.Model
	for _, id := range driver.Known {
		if len(known)+len(offered) == 0 {
			builtIn = append(builtIn, &houlev1.Model{Id: id})
		}
	}

	judge := func(id string) houlev1.Compatibility { return Compatibility(id, known) }
	if profile.Endpoint != "" && (profile.Adapter == houlev1.Adapter_ADAPTER_BUILTIN || profile.Adapter == houlev1.Adapter_ADAPTER_OPENCODE) {
		judge = func(id string) houlev1.Compatibility { return Compatibility(id, offered) } // these take whatever it serves
	}
	for source, models := range [][]*houlev1.Model{houlev1.ModelSource_MODEL_SOURCE_PROVIDER: offered, houlev1.ModelSource_MODEL_SOURCE_CLI: known, houlev1.ModelSource_MODEL_SOURCE_BUILT_IN: builtIn} {
		for _, model := range models {
			if model.Id != "" && len(catalogue.Models) < maxModels && !has(catalogue.Models, model.Id) {
				model.Source, model.Compatibility = houlev1.ModelSource(source), judge(model.Id)
				catalogue.Models = append(catalogue.Models, model)
			}
		}
	}
	if judge(profile.Model) == houlev1.Compatibility_COMPATIBILITY_LIKELY_TOO_RECENT && driver.Package != "" {
		catalogue.Warnings = append(catalogue.Warnings, fmt.Sprintf("%s is likely too recent for the installed %s. To update: npm install -g %s", profile.Model, driver.Title, driver.Package))
	}
	return catalogue
}

func has(models []*houlev1.Model, id string) bool {
	return slices.ContainsFunc(models, func(model *houlev1.Model) bool { return model.Id == id })
}

// Compatibility judges a model by those that a program knows: one that is newer than all of its family is suspect.
func Compatibility(id string, known []*houlev1.Model) houlev1.Compatibility {
	if has(known, id) {
		return houlev1.Compatibility_COMPATIBILITY_COMPATIBLE
	}
	verdict := houlev1.Compatibility_COMPATIBILITY_UNKNOWN
	for _, model := range known {
		if family(model.Id) != family(id) || len(numbers(model.Id)) == 0 {
			continue
		} else if !Older(model.Id, id) {
			return houlev1.Compatibility_COMPATIBILITY_UNKNOWN
		}
		verdict = houlev1.Compatibility_COMPATIBILITY_LIKELY_TOO_RECENT
	}
	return verdict
}

func family(id string) string {
	return id[:strings.IndexFunc(id+"0", unicode.IsDigit)]
}

// numbers returns the version in a name, without a date that may follow it.
func numbers(name string) (version []int) {
	for _, digits := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }) {
		number, _ := strconv.Atoi(digits)
		if len(digits) > 3 {
			break
		}
		version = append(version, number)
	}
	return version
}

// Older compares the versions in two names.
func Older(name, other string) bool { return slices.Compare(numbers(name), numbers(other)) < 0 }

func fromProvider(ctx context.Context, adapter houlev1.Adapter, api, key string) (models []*houlev1.Model, err error) {
	path, headers := "/models", map[string]string{"Authorization": "Bearer " + cmp.Or(key, "none")}
	switch adapter {
	case houlev1.Adapter_ADAPTER_CLAUDE:
		path, headers = "/v1/models?limit=1000", map[string]string{"X-Api-Key": key, "Anthropic-Version": "2023-06-01"}
	case houlev1.Adapter_ADAPTER_GEMINI:
		path, headers = "/v1beta/models?pageSize=1000", map[string]string{"X-Goog-Api-Key": key}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(api, "/")+path, nil)
	if err != nil {
		return nil, err
	}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	// A redirect would carry the key to another host.
	response, err := (&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var listed struct {
		Data []struct {
			ID    string
			Title string `json:"display_name"`
		}
		Models []struct{ Name, DisplayName string }
	}
	if response.StatusCode != http.StatusOK { // its words may repeat the key
		return nil, fmt.Errorf("it answered %s", response.Status)
	} else if err := json.NewDecoder(io.LimitReader(response.Body, 32<<20)).Decode(&listed); err != nil {
		return nil, err
	}
	for _, model := range listed.Data {
		models = append(models, &houlev1.Model{Id: model.ID, Title: model.Title})
	}
	for _, model := range listed.Models {
		models = append(models, &houlev1.Model{Id: strings.TrimPrefix(model.Name, "models/"), Title: model.DisplayName})
	}
	return models, nil
}

// openCodesCache reads the providers that OpenCode last heard of, and the models of the profile's.
func openCodesCache(profile *houlev1.Profile, shell environ.Variables) (providers []string, models []*houlev1.Model) {
	var cached map[string]struct {
		Models map[string]struct{ Name string }
	}
	content, _ := os.ReadFile(filepath.Join(shell.Folder("XDG_CACHE_HOME", ".cache"), "opencode", "models.json")) // it may never have run
	if json.Unmarshal(content, &cached) != nil || len(cached) == 0 {
		return strings.Fields("anthropic deepseek google groq mistral openai opencode openrouter xai"), nil
	}
	offered := cached[profile.Provider].Models
	for _, id := range slices.Sorted(maps.Keys(offered)) {
		models = append(models, &houlev1.Model{Id: id, Title: offered[id].Name})
	}
	return slices.Sorted(maps.Keys(cached)), models
}
