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

// The numbers are the first of each text's vector as ONNX Runtime and Hugging Face's tokenizer give it, with the
// publisher's own export of the model.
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
		"Close the rows before releasing the connection.":  {0.154, -0.033, -0.113, -0.163, -0.293, 0.076, -0.243, 0.186},
		"Les échéances sont calculées en UTC, sauf l’été.": {-0.087, 0.175, 0.230, 0.277, 0.343, 0.005, -0.261, -0.002},
		"parseHTTPHeader() rejects 数据库 🎉 tabs":             {-0.259, 0.039, -0.181, 0.125, -0.239, -0.168, -0.072, -0.107},
	} {
		got, err := model.Embed(text, 48)
		testbed.Must(t, err)
		for i := range want {
			if math.Abs(float64(got[i])-want[i]) > 0.005 {
				t.Fatalf("%s: got %v, want %v", text, got[:len(want)], want)
			}
		}
	}
}
