// Package recall finds the notes that bear on a task: by words, meaning and files, then along links.
package recall

import (
	"hash/fnv"
	"iter"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/words"
)

// Index holds a project's notes, which nobody may change once they are in it. Any number of goroutines may read it
// while none writes.
type Index struct {
	// A note whose words or files change moves to a new slot, so postings only ever grow.
	entries []entry
	slots   map[string]int32
	terms   map[string][]posting
	stems   map[string]string
	files   map[string][]int32
	globs   []string
	folders map[string]bool
	named   map[string][]string
	// planned lists, for each plan, the notes that came from it or were ever linked to it.
	planned  map[string]map[string]bool
	vectors  []int8
	width    int
	embedded int
}

// entry repeats, in a form that is quick to scan, what ranking needs of a note.
type entry struct {
	note *houlev1.Note // nil once it has moved
	// Unix microseconds.
	created, used, retired int64
	kind                   houlev1.NoteKind
	lasting                bool
	standing, substance    float32
	length                 float32
	distinct, files        int32
	// norm is the length of its vector, or 0 while it has none.
	norm float32
}

type posting struct {
	slot int32
	// count is how often the note has the term, weighted by where. said is false if only its paths have it.
	count float32
	said  bool
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{
		slots: map[string]int32{}, terms: map[string][]posting{}, stems: map[string]string{},
		files: map[string][]int32{}, folders: map[string]bool{}, named: map[string][]string{},
		planned: map[string]map[string]bool{},
	}
}

// Len counts the notes, retired ones included.
func (x *Index) Len() int { return len(x.slots) }

// Get returns the note with that id or key, or nil.
func (x *Index) Get(name string) *houlev1.Note {
	slot, ok := x.slots[name]
	if !ok {
		if slot, ok = x.slots[notes.ID(name)]; !ok {
			return nil
		}
	}
	return x.entries[slot].note
}

// All yields every note.
func (x *Index) All() iter.Seq[*houlev1.Note] {
	return func(yield func(*houlev1.Note) bool) {
		for i := range x.entries {
			if note := x.entries[i].note; note != nil && !yield(note) {
				return
			}
		}
	}
}

// OfPlan returns the notes that came from a plan or may be linked to it, newest first.
func (x *Index) OfPlan(planID string) (found []*houlev1.Note) {
	for id := range x.planned[planID] {
		found = append(found, x.Get(id))
	}
	slices.SortFunc(found, notes.NewestFirst)
	return found
}

// Universal returns the critical notes that are about no file in particular, and so bear on every task.
func (x *Index) Universal() (found []*houlev1.Note) {
	for i := range x.entries {
		if e := &x.entries[i]; e.standing > 1 && e.files == 0 && e.note.Importance == houlev1.Priority_PRIORITY_CRITICAL && !notes.Retired(e.note) {
			found = append(found, e.note)
		}
	}
	return found
}

// Put adds a note, or replaces the one with its id.
func (x *Index) Put(note *houlev1.Note) {
	slot, known := x.slots[note.Id]
	if !known {
		slot = x.add(note)
	} else if old := x.entries[slot]; prose(old.note) != prose(note) || !slices.Equal(notes.Paths(old.note), notes.Paths(note)) {
		vector := x.vector(slot)
		x.entries[slot] = entry{created: math.MaxInt64}
		slot = x.add(note)
		if vector != nil {
			x.embedded--
			x.SetVector(note.Id, Digest(old.note), vector)
		}
	}
	e := &x.entries[slot]
	e.note, e.kind, e.lasting, e.standing = note, note.Kind, notes.Lasting(note), standing(note)
	e.created, e.used, e.retired = note.CreatedAt.AsTime().UnixMicro(), math.MaxInt64, math.MaxInt64
	if note.UsedAt != nil {
		e.used = note.UsedAt.AsTime().UnixMicro()
	}
	if note.RetiredAt != nil {
		e.retired = note.RetiredAt.AsTime().UnixMicro()
	}
	x.plan(note.Origin.GetPlanId(), note.Id)
	for _, pin := range note.Pins {
		x.plan(pin.PlanId, note.Id)
	}
}

func (x *Index) plan(planID, noteID string) {
	if planID == "" {
		return
	}
	if x.planned[planID] == nil {
		x.planned[planID] = map[string]bool{}
	}
	x.planned[planID][noteID] = true
}

func (x *Index) add(note *houlev1.Note) int32 {
	slot, files := int32(len(x.entries)), notes.Paths(note)
	e := entry{note: note, files: int32(len(files)), substance: substance(note, len(files))}
	count := func(text string, weight float32, said bool) {
		for word := range words.Split(text) {
			term, ok := x.stems[word]
			if !ok {
				term = words.Stem(word)
				x.stems[word] = term
			}
			e.length += weight
			if postings := x.terms[term]; len(postings) > 0 && postings[len(postings)-1].slot == slot {
				postings[len(postings)-1].count += weight
			} else if x.terms[term] = append(postings, posting{slot, weight, said}); said {
				e.distinct++
			}
		}
	}
	count(prose(note), 1, true)
	for i, file := range files {
		if i < 20 {
			count(file, pathWeight, false)
		}
		if name := path.Base(file); x.files[file] == nil {
			if x.named[name] = append(x.named[name], file); isGlob(file) {
				x.globs = append(x.globs, file)
			}
		}
		for dir := path.Dir(file); !x.folders[dir]; dir = path.Dir(dir) {
			x.folders[dir] = true
		}
		x.files[file] = append(x.files[file], slot)
	}
	x.entries, x.slots[note.Id] = append(x.entries, e), slot
	return slot
}

// prose is all that a note says.
func prose(note *houlev1.Note) string {
	parts := slices.Concat([]string{note.Title, note.Text}, note.Alternatives, note.Tags)
	for _, symbol := range note.Symbols {
		_, name := notes.SplitSymbol(symbol)
		parts = append(parts, name)
	}
	return strings.Join(parts, "\n")
}

// Passage is the text that gives a note its meaning.
func Passage(note *houlev1.Note) string {
	return strings.TrimSpace(note.Title + "\n" + text.Head(note.Text, 1000))
}

// Digest changes when a note needs a new vector.
func Digest(note *houlev1.Note) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(Passage(note)))
	return int64(hash.Sum64())
}
