package catalogue

import (
	"testing"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

func TestOnlyAModelNewerThanItsWholeFamilyIsSuspect(t *testing.T) {
	known := []*houlev1.Model{{Id: "opus"}, {Id: "claude-opus-5-6"}, {Id: "claude-haiku-4-5-20251001"}, {Id: "gpt-5.5"}, {Id: "gpt-6.2-sol"}}
	for id, want := range map[string]string{
		"opus": "compatible", "gpt-5.5": "compatible", "": "unknown", "llama3": "unknown",
		"claude-opus-5-5": "unknown", "claude-opus-5-6-20270101": "unknown", "gpt-6-luna": "unknown",
		"claude-opus-5-10": "likely too recent", "claude-haiku-5": "likely too recent", "gpt-7": "likely too recent",
	} {
		if got := houlev1.Word(Compatibility(id, known)); got != want {
			t.Errorf("%q is %s, want %s", id, got, want)
		}
	}
}
