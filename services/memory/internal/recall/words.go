package recall

import (
	"cmp"
	"math"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/words"
)

const (
	// maxQueryTerms bounds the work for a long task, whose title and first lines say the most.
	maxQueryTerms = 64
	// alike is the share of their terms that near-duplicates have in common.
	alike = 0.7
)

type queryTerm struct {
	word     string
	postings []posting
	rarity   float32
}

// matchWords is BM25 among the notes that the query may see, scaled so that the best match is near 1 if it has
// much of the query, and well below if it has only a common word of it.
func (s *search) matchWords() {
	seen, ideal := map[string]bool{}, float32(0)
	for word := range words.Split(s.Text) {
		term := words.Stem(word)
		if seen[term] {
			continue
		}
		if seen[term] = true; len(seen) > maxQueryTerms {
			break
		}
		postings, holders := s.terms[term], 0
		for _, p := range postings {
			if s.visible(&s.entries[p.slot]) {
				holders++
			}
		}
		rarity := s.rarity(holders)
		ideal += rarity * rarity
		s.asked = append(s.asked, queryTerm{word, postings, rarity})
		for _, p := range postings {
			if e := &s.entries[p.slot]; s.visible(e) {
				s.signals[p.slot].words += rarity * p.count * (saturation + 1) / (p.count + saturation*(1-lengthEffect+lengthEffect*e.length/s.meanLength))
			}
		}
	}
	best := max(perfectMatch*float32(math.Sqrt(float64(ideal))), 1e-6)
	for i := range s.signals {
		best = max(best, s.signals[i].words)
	}
	for i := range s.signals {
		share := s.signals[i].words / best
		s.signals[i].words = share * (1 - convexity + convexity*share)
	}
	slices.SortStableFunc(s.asked, func(a, b queryTerm) int { return cmp.Compare(b.rarity, a.rarity) })
}

func (s *search) rarity(holders int) float32 {
	return float32(math.Log(1 + (float64(s.count-holders)+0.5)/(float64(holders)+0.5)))
}

func find(postings []posting, slot int32) (posting, bool) {
	i, ok := slices.BinarySearchFunc(postings, slot, func(p posting, slot int32) int { return cmp.Compare(p.slot, slot) })
	if !ok {
		return posting{}, false
	}
	return postings[i], true
}

// Duplicates returns a few notes in use that say nearly the same as note, which is not in the index.
func (x *Index) Duplicates(note *houlev1.Note) (found []*houlev1.Note) {
	const most, tries = 3, 100
	var lists [][]posting
	seen := map[string]bool{}
	for word := range words.Split(prose(note)) {
		term, ok := x.stems[word]
		if !ok {
			term = words.Stem(word)
		}
		if !seen[term] {
			seen[term], lists = true, append(lists, x.terms[term])
		}
	}
	slices.SortFunc(lists, func(a, b []posting) int { return cmp.Compare(len(a), len(b)) })
	// A duplicate lacks only so many terms, so it has one of the rarest.
	spare := int((1 - alike) * float64(len(lists)))
	tried := map[int32]bool{}
	for _, list := range lists[:min(spare+1, len(lists))] {
		for i := len(list) - 1; i >= 0 && len(tried) < tries && len(found) < most; i-- {
			if slot := list[i].slot; !tried[slot] {
				tried[slot] = true
				if e := &x.entries[slot]; e.retired == math.MaxInt64 && sharesMost(lists, slot, int(e.distinct)) {
					found = append(found, e.note)
				}
			}
		}
	}
	return found
}

func sharesMost(lists [][]posting, slot int32, distinct int) bool {
	// shared / (a + b - shared) ≥ alike, solved for shared.
	needed, possible := alike*float64(len(lists)+distinct)/(1+alike), len(lists)
	for _, list := range lists {
		if float64(min(possible, distinct)) < needed {
			return false
		}
		if p, _ := find(list, slot); !p.said {
			possible--
		}
	}
	return float64(possible) >= needed
}
