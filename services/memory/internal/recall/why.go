package recall

import (
	"fmt"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/paths"
	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/memory/internal/notes"
)

// why says what brought a note.
func (s *search) why(slot int32) string {
	var reasons []string
	if reached, ok := s.reached[slot]; ok {
		var titles []string
		for _, step := range reached.path {
			titles = append(titles, "“"+text.Head(s.entries[step].note.Title, 60)+"”")
		}
		reasons = append(reasons, "linked from "+strings.Join(titles, " → "))
	}
	match := s.signals[slot]
	if match.words > 0 {
		var matched []string
		for _, term := range s.asked {
			if _, ok := find(term.postings, slot); ok {
				matched = append(matched, term.word)
			}
		}
		reasons = append(reasons, "words: "+text.List(matched, 5))
	}
	if match.meaning > 0 {
		reasons = append(reasons, fmt.Sprintf("meaning: %.2f", Cosine(s.Vector, s.vector(slot))))
	}
	if match.files > 0 {
		label, wanted := "file: ", s.Files
		if len(wanted) == 0 {
			label, wanted = "file of the best matches: ", s.implied
		}
		shared := slices.DeleteFunc(slices.Clone(notes.Paths(s.entries[slot].note)), func(file string) bool {
			return !slices.ContainsFunc(wanted, func(pattern string) bool { return paths.Match(pattern, file) || paths.Match(file, pattern) })
		})
		if len(shared) > 0 {
			reasons = append(reasons, label+text.List(shared, 3))
		} else if len(s.Files) > 0 {
			reasons = append(reasons, "file: an earlier path of one of the same name")
		}
	}
	return strings.Join(reasons, "; ")
}
