package recall

import (
	"maps"
	"slices"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/notes"
)

const (
	seeds = 20
	hops  = 2
	decay = 0.5
	// cutOff is a share of the best score.
	cutOff = 0.1
)

// activation is the strongest path of links to a note.
type activation struct {
	score float32
	path  []int32
}

// spread lets the best matches activate the notes that they are linked to.
func (s *search) spread() {
	s.reached = map[int32]activation{}
	top, frontier := s.best(seeds, s.seed), map[int32]activation{}
	for _, seed := range top {
		frontier[seed.slot] = activation{score: seed.score}
	}
	for range hops {
		next := map[int32]activation{}
		for _, from := range slices.Sorted(maps.Keys(frontier)) {
			for _, link := range s.entries[from].note.Links {
				to, known := s.slots[link.NoteId]
				score := frontier[from].score * float32(link.Weight) * decay
				if known && score >= cutOff*top[0].score && score > max(s.seed(to), s.reached[to].score) && s.conducts(link, &s.entries[to]) {
					s.reached[to] = activation{score, append(slices.Clip(frontier[from].path), from)}
					next[to] = s.reached[to]
				}
			}
		}
		frontier = next
	}
}

func (s *search) conducts(link *houlev1.NoteLink, to *entry) bool {
	return s.visible(to) && link.CreatedAt.AsTime().UnixMicro() < s.horizon && !notes.Extinct(to.note, s.Now)
}
