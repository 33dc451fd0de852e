package learn

import (
	"bytes"
	"cmp"
	"context"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/hub"
	"github.com/houle-dev/houle/services/memory/internal/outline"
)

// sources reads and parses each blob once. It keeps its first error.
type sources struct {
	hub   hub.Hub
	blobs map[string]*source
	err   error
}

type source struct {
	// content is nil for a blob that is huge or no longer there.
	content []byte
	parsed  *houlev1.CodeFile
}

func (s *sources) read(ctx context.Context, blob string) *source {
	if len(s.blobs) == 0 || len(s.blobs) > 4*maxSearched {
		s.blobs = map[string]*source{"": {}}
	}
	if s.blobs[blob] == nil {
		s.blobs[blob] = &source{}
		s.err = cmp.Or(s.err, s.hub.Read(ctx, []string{blob}, 8*outline.MaxBytes, func(_ string, content []byte) { s.blobs[blob].content = content }))
	}
	return s.blobs[blob]
}

func (s *sources) symbols(ctx context.Context, blob, file string) []*houlev1.CodeSymbol {
	read := s.read(ctx, blob)
	if language := outline.Language(file); read.parsed == nil && language != "" {
		var err error
		read.parsed, err = outline.Parse(language, read.content)
		s.err = cmp.Or(s.err, err)
	}
	return read.parsed.GetSymbols()
}

// body returns the lines that define a name, less the name itself, or nil. Type.Method is that type's method if it
// has one, and otherwise any.
func (s *sources) body(ctx context.Context, blob, file, name string) []byte {
	owner, member := outline.SplitName(name)
	var all, owned []byte
	symbols := s.symbols(ctx, blob, file)
	for i, symbol := range symbols {
		if _, found := outline.SplitName(symbol.Name); found == member {
			lines := bytes.SplitAfterN(s.read(ctx, blob).content, []byte("\n"), int(symbol.EndLine)+1)
			definition := bytes.Join(lines[symbol.Line-1:min(int(symbol.EndLine), len(lines))], nil)
			definition = bytes.ReplaceAll(definition, []byte(member), []byte("_"))
			if all = append(all, definition...); owner != "" && outline.Owner(symbols, i) == owner {
				owned = append(owned, definition...)
			}
		}
	}
	if owned != nil {
		return owned
	}
	return all
}
