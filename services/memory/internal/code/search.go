package code

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/outline"
	"github.com/houle-dev/houle/services/memory/internal/words"
)

// term is a word of a file's path or of its symbols' names, hashed to keep a large repository small.
type term struct {
	hash   uint32
	weight float32
}

func hashOf(stem string) uint32 { return crc32.ChecksumIEEE([]byte(stem)) }

func termsOf(f *file) (terms []term) {
	var names strings.Builder
	for _, symbol := range f.symbols {
		names.WriteString(symbol.Name + " ")
	}
	weights := map[uint32]float32{}
	for weight, source := range map[float32]string{2: path.Base(withoutExtension(f.path)), 1: path.Dir(f.path), 0.9: names.String()} {
		for stem := range words.Terms(source) {
			weights[hashOf(stem)] += weight
		}
	}
	for _, hash := range slices.Sorted(maps.Keys(weights)) {
		terms = append(terms, term{hash, weights[hash]})
	}
	return terms
}

// relevance scores files by the words of a text that their paths and symbols have, the rarer the more.
func relevance(files []*file, about string) map[*file]float32 {
	scores := map[*file]float32{}
	for _, stem := range slices.Sorted(maps.Keys(words.Terms(text.Head(about, 600)))) {
		var holders []*file
		var weights []float32
		hash := hashOf(stem)
		for _, f := range files {
			if i, ok := slices.BinarySearchFunc(f.terms, hash, func(t term, hash uint32) int { return cmp.Compare(t.hash, hash) }); ok {
				holders, weights = append(holders, f), append(weights, f.terms[i].weight)
			}
		}
		rarity := float32(math.Log(1 + float64(len(files))/float64(len(holders)+1)))
		for i, f := range holders {
			scores[f] += rarity * weights[i] / (1 + float32(len(f.terms))/200)
		}
	}
	for f := range scores {
		if f.test {
			scores[f] *= 0.6 // a test comes anyway, beside what it tests
		}
	}
	return scores
}

// Guess returns the files that a text is likely to change: those that it names, then those whose paths and symbols
// have its words, helped by the files that similar notes are about.
func (s *Snapshot) Guess(about string, implied []string, limit int) (guessed []string) {
	scores, best := relevance(s.sorted, about), float32(1)
	maps.DeleteFunc(scores, func(f *file, _ float32) bool { return !f.source() })
	for _, score := range scores {
		best = max(best, score)
	}
	for rank, name := range implied {
		if f := s.files[name]; f != nil && !f.skipped {
			scores[f] += best / float32(rank+2)
		}
	}
	for word := range strings.FieldsFuncSeq(about, func(r rune) bool { return strings.ContainsRune(" \t\r\n`'\",;:()", r) }) {
		word = strings.TrimPrefix(strings.TrimRight(word, ".?!"), "./")
		f := s.files[word]
		if same := s.endingIn(word, withoutExtension(word), pathOf); f == nil && len(same) == 1 {
			f = same[0]
		}
		if f != nil && !f.skipped && strings.ContainsAny(word, "./") {
			scores[f] = max(scores[f], 2*best)
		}
	}
	for _, f := range slices.SortedFunc(maps.Keys(scores), func(a, b *file) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a.path, b.path)) }) {
		if len(guessed) < limit && scores[f] >= best/2 {
			guessed = append(guessed, f.path)
		}
	}
	return guessed
}

// Search returns the symbols with that name, then those that start with it, then those that contain it.
// Type.Method looks only in that type.
func (s *Snapshot) Search(name string, limit int) (found []*houlev1.CodeSymbol) {
	type match struct {
		rank   int
		file   *file
		symbol *houlev1.CodeSymbol
	}
	fold := func(name string) string { return strings.ToLower(words.Unaccent(strings.ReplaceAll(name, "_", ""))) }
	var matches []match
	owner, member := outline.SplitName(name)
	wanted := fold(member)
	for _, f := range s.sorted {
		for i, symbol := range f.symbols {
			folded := fold(symbol.Name)
			rank := slices.Index([]bool{symbol.Name == member, folded == wanted, strings.HasPrefix(folded, wanted), strings.Contains(folded, wanted)}, true)
			if rank >= 0 && (owner == "" || strings.EqualFold(outline.Owner(f.symbols, i), owner)) {
				matches = append(matches, match{rank, f, symbol})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.rank-b.rank, len(a.symbol.Name)-len(b.symbol.Name)) })
	for _, m := range matches[:min(len(matches), limit)] {
		symbol := proto.CloneOf(m.symbol)
		symbol.Path = m.file.path
		found = append(found, symbol)
	}
	return found
}

// Map describes the repository in at most that many lines, one for each folder, as deep as they allow.
func (s *Snapshot) Map(most int) (lines []string) {
	var folders map[string][]string
	for depth := 1; depth <= 5; depth++ {
		deeper := map[string][]string{}
		for _, f := range s.sorted {
			parts := strings.Split(f.path, "/")
			cut := min(depth, len(parts)-1)
			folder := cmp.Or(path.Join(parts[:cut]...), ".")
			deeper[folder] = append(deeper[folder], path.Join(parts[cut:]...))
		}
		if folders != nil && len(deeper) > most {
			break
		}
		folders = deeper
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		lines = append(lines, fmt.Sprintf("`%s/`: %s", folder, text.List(folders[folder], 6)))
	}
	return lines[:min(len(lines), most)]
}
