package exchange

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/services/memory/internal/library"
)

// Writer makes a file that Read reads. It keeps its first error.
type Writer struct {
	bytes.Buffer
	Err error
}

// Head writes all that is not a note.
func (w *Writer) Head(memory library.Memory) {
	if memory.Context != "" {
		w.line(map[string]string{contextField: memory.Context})
	}
	for _, name := range slices.Sorted(maps.Keys(memory.Skills)) {
		w.line(map[string]message{skillField: {memory.Skills[name]}})
	}
}

// Note writes a note with all that has become of it.
func (w *Writer) Note(note proto.Message) { w.line(message{note}) }

// message is protojson through encoding/json, which evens out its spacing.
type message struct{ proto.Message }

func (m message) MarshalJSON() ([]byte, error) { return protojson.Marshal(m.Message) }

func (w *Writer) line(value any) {
	if encoder := json.NewEncoder(w); w.Err == nil {
		encoder.SetEscapeHTML(false)
		w.Err = encoder.Encode(value)
	}
}
