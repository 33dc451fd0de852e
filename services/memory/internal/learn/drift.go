package learn

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/houle-dev/houle/services/memory/internal/hub"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/outline"
)

const (
	// Code has changed a lot when less than this share of its lines is the same.
	familiar = 0.5
	// A symbol that went is taken to be one that came with this share of the same lines.
	same = 0.7
	// maxSearched is how many changed files are searched for a symbol that left its own.
	maxSearched = 100
	gone        = "is gone"
)

func (c *comparison) judgeFile(ctx context.Context, baseline, file string) string {
	switch blob := c.tree[file]; {
	case baseline == manyFiles && c.holds(file) || blob == baseline:
		return ""
	case blob == "":
		return gone
	default:
		return drift(c.read(ctx, baseline).content, c.read(ctx, blob).content)
	}
}

// judgeSymbol also returns where the symbol is now, and under what name.
func (c *comparison) judgeSymbol(ctx context.Context, baseline, file, name string) (string, string, string) {
	oldBlob, oldName := notes.SplitSymbol(baseline)
	before := c.body(ctx, oldBlob, file, oldName)
	if before == nil { // the outline never had it, as in a language that is not parsed: the file stands in for it
		if blob := c.tree[file]; bytes.Contains(c.read(ctx, oldBlob).content, []byte(oldName)) && !bytes.Contains(c.read(ctx, blob).content, []byte(name)) {
			return file, name, gone
		}
		return file, name, c.judgeFile(ctx, oldBlob, file)
	}
	if after := c.body(ctx, c.tree[file], file, name); after != nil {
		return file, name, drift(before, after)
	}
	searched := slices.DeleteFunc(slices.Clone(c.changes), func(change hub.Change) bool { return outline.Language(change.To) != outline.Language(file) })
	if own := slices.IndexFunc(searched, func(change hub.Change) bool { return change.To == file }); own > 0 {
		searched[0], searched[own] = searched[own], searched[0]
	}
	for _, change := range searched[:min(len(searched), maxSearched)] {
		for _, symbol := range c.symbols(ctx, change.NewBlob, change.To) {
			isNew := c.body(ctx, change.OldBlob, change.To, symbol.Name) == nil
			if isNew && likeness(before, c.body(ctx, change.NewBlob, change.To, symbol.Name)) >= same {
				return change.To, symbol.Name, ""
			}
		}
	}
	return file, name, gone
}

func drift(before, after []byte) string {
	if share := likeness(before, after); share < familiar && before != nil {
		return fmt.Sprintf("has changed by %.0f%%", 100*(1-share))
	}
	return ""
}

// likeness is the share of lines that two texts have in common, in any order and at any indentation.
func likeness(a, b []byte) float64 {
	unmatched, shared, total := map[string]int{}, 0, 0
	for side, content := range [][]byte{a, b} {
		for line := range bytes.Lines(content) {
			key := string(bytes.Trim(line, " \t\r\n{}();,"))
			if key == "" {
				continue
			}
			if total++; side == 0 {
				unmatched[key]++
			} else if unmatched[key] > 0 {
				unmatched[key]--
				shared += 2
			}
		}
	}
	if total == 0 {
		return 1
	}
	return float64(shared) / float64(total)
}
