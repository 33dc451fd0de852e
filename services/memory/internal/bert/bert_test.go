//go:build full

package bert_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/houle-dev/houle/internal/testbed"
	"github.com/houle-dev/houle/services/memory/internal/bert"
	"github.com/houle-dev/houle/services/memory/internal/embedding"
)

// The numbers are the first of each text's vector as Hugging Face's transformers and tokenizers give it.
func TestTheDefaultModelGivesItsPublishersVectors(t *testing.T) {
	config := embedding.ConfigFromEnv()
	config.Source, config.Cache = embedding.DefaultModel, testbed.Tool("models")
	downloader := embedding.New(config)
	defer downloader.Close()
	testbed.Must(t, downloader.Load(t.Context()))
	model, err := bert.Load(filepath.Join(config.Cache, filepath.Base(config.Source)))
	testbed.Must(t, err)
	defer model.Close()

	for text, want := range map[string][]float64{
		"Close the rows before releasing the connection.":  {-0.207, 3.787, 1.993, -0.474, -0.153, 1.455, 2.880, 1.700},
		"Les échéances sont calculées en UTC, sauf l’été.": {1.979, 2.724, -0.760, 1.832, -0.119, 2.509, 2.628, 1.545},
		"parseHTTPHeader() rejects 数据库 🎉 tabs":             {3.093, 0.917, 0.202, 2.779, 1.272, -0.420, 1.204, 2.866},
	} {
		got, err := model.Embed(text, 48)
		testbed.Must(t, err)
		for i := range want {
			if math.Abs(float64(got[i])-want[i]) > 0.02 {
				t.Fatalf("%s: got %v, want %v", text, got[:len(want)], want)
			}
		}
	}
}
