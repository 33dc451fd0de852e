package recall

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
)

// Query is what to recall. Text, Vector and Files may each be empty.
type Query struct {
	Text   string
	Vector Vector
	Files  []string
	// Guessed files count for less than those that a task declares.
	Guessed bool
	// Now is the time that ages are counted to. With AsOf, only what was known strictly before it is seen.
	Now     time.Time
	AsOf    bool
	Without []houlev1.RecallStage
}

// Hit is a note that a query found.
type Hit struct {
	Note *houlev1.Note
	// Score ranks it. Match, where 1 is a good match, says whether it is worth showing at all.
	Score, Match float32
	Why          string
}

// search is one query's working state.
type search struct {
	*Index
	Query
	now, horizon int64
	count        int
	meanLength   float32
	signals      []signals
	asked        []queryTerm
	implied      []string
	reached      map[int32]activation
}

// signals are how well one note matches, where 1 is well, and the score that they come to.
type signals struct{ words, meaning, files, fresh, score float32 }

func (m signals) said() float32 { return m.words + m.meaning }

type scored struct {
	slot  int32
	score float32
}

// Results are a query's scores for every note. They are valid until the index changes.
type Results struct{ search *search }

// Search scores every note.
func (x *Index) Search(query Query) Results {
	s := &search{Index: x, Query: query, signals: make([]signals, len(x.entries))}
	s.survey()
	if s.uses(houlev1.RecallStage_RECALL_STAGE_WORDS) {
		s.matchWords()
	}
	if s.uses(houlev1.RecallStage_RECALL_STAGE_MEANING) {
		s.matchMeaning()
	}
	if s.uses(houlev1.RecallStage_RECALL_STAGE_FILES) {
		shares := map[string]float32{}
		for _, file := range query.Files {
			shares[file] = 1
		}
		if s.matchFiles(shares); len(shares) == 0 {
			s.implyFiles()
		}
	}
	if s.fuse(); s.uses(houlev1.RecallStage_RECALL_STAGE_LINKS) {
		s.spread()
	}
	return Results{s}
}

// Top returns the best notes among those that keep accepts.
func (r Results) Top(limit int, keep func(kind houlev1.NoteKind, lasting bool) bool) (hits []Hit) {
	s := r.search
	best := s.best(limit, func(slot int32) float32 {
		if e := &s.entries[slot]; !keep(e.kind, e.lasting) {
			return 0
		}
		return max(s.seed(slot), s.reached[slot].score)
	})
	for _, hit := range best {
		hits = append(hits, Hit{s.entries[hit.slot].note, hit.score, s.match(hit.slot), s.why(hit.slot)})
	}
	return hits
}

// Implied returns the files that a query without any seems to be about, the likeliest first.
func (r Results) Implied() []string { return r.search.implied }

func (s *search) uses(stage houlev1.RecallStage) bool { return !slices.Contains(s.Without, stage) }

func (s *search) visible(e *entry) bool { return e.created < s.horizon && e.retired >= s.horizon }

func (s *search) survey() {
	s.now, s.horizon = s.Now.UnixMicro(), math.MaxInt64
	if s.AsOf {
		s.horizon = s.now
	}
	var length float64
	for i := range s.entries {
		if e := &s.entries[i]; s.visible(e) {
			s.count++
			length += float64(e.length)
		}
	}
	s.meanLength = float32(max(length, 1) / float64(max(s.count, 1)))
}

// fuse turns each note's own signals into its score.
func (s *search) fuse() {
	for slot := range s.signals {
		match, e := &s.signals[slot], &s.entries[slot]
		said := match.said()
		score := said + match.files*(filesWeight+bothWeight*said)
		switch {
		case len(s.implied) > 0:
			score = said * (1 + impliedWeight*match.files) / (1 + impliedWeight)
		case len(s.Files) > 0 && e.lasting && e.files == 0: // it may be about any file, if it matches well
			score = said * (1 + bothWeight*min(said, 1))
		}
		if s.Guessed {
			score = (said + score) / 2
		}
		if score > 0 && match.fresh == 0 {
			match.fresh = s.freshness(e)
		}
		// The better a note matches, the less its age matters.
		match.score = score * e.standing * (match.fresh + (1-match.fresh)*timelessness*min(said, 1))
	}
}

func (s *search) seed(slot int32) float32 { return s.signals[slot].score }

// match is how surely a note is about the query, whatever its age or rank.
func (s *search) match(slot int32) float32 {
	own := s.signals[slot].said()
	if len(s.implied) == 0 {
		own += s.signals[slot].files
	}
	if reached, ok := s.reached[slot]; ok {
		from := s.signals[reached.path[0]]
		return max(own, min(from.said()+from.files, 1)*reached.score/from.score)
	}
	return own
}

// freshness lets history fade with the time since it was last used. Knowledge barely does: old gotchas still bite.
func (s *search) freshness(e *entry) float32 {
	if !s.uses(houlev1.RecallStage_RECALL_STAGE_RECENCY) {
		return 1
	}
	since := e.created
	if e.used <= s.now {
		since = e.used
	}
	table := fading()
	age := min(days(s.now-since), float32(len(table)-2))
	day := int(age)
	fresh := table[day] + (table[day+1]-table[day])*(age-float32(day))
	if e.lasting {
		return 0.9 + 0.1*fresh
	}
	return fresh
}

// fading is what history is worth on each day of 30 years. A power for each note would cost a third of a search.
var fading = sync.OnceValue(func() []float32 {
	table := make([]float32, 30*365)
	for day := range table {
		table[day] = pow(1+float32(day)/ageDays, -agePower)
	}
	return table
})

// best returns the highest scores above 0, in order. The newer note wins a tie.
func (s *search) best(limit int, score func(slot int32) float32) (top []scored) {
	order := func(a, b scored) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return notes.NewestFirst(s.entries[a.slot].note, s.entries[b.slot].note)
	}
	for slot := int32(len(s.entries)) - 1; slot >= 0 && limit > 0; slot-- {
		if next := (scored{slot, score(slot)}); next.score > 0 && (len(top) < limit || order(next, top[limit-1]) < 0) {
			at, _ := slices.BinarySearchFunc(top, next, order)
			top = slices.Insert(top[:min(len(top), limit-1)], at, next)
		}
	}
	return top
}
