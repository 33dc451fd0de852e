package bert

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/houle-dev/houle/internal/text"
	"github.com/houle-dev/houle/services/memory/internal/words"
)

// longestPiece, in characters, bounds the search for pieces.
const longestPiece = 24

// tokenizer cuts text into a vocabulary's pieces, as SentencePiece's Unigram or as WordPiece does.
type tokenizer struct {
	ids map[string]int
	// scores are the pieces' log-probabilities, which only Unigram has.
	scores               []float64
	lowercase            bool
	first, last, unknown int
}

func loadTokenizer(path string) (*tokenizer, error) {
	var file struct {
		Normalizer struct{ Lowercase bool }
		Model      struct {
			Type  string
			Vocab json.RawMessage
		}
	}
	if err := readJSON(path, &file); err != nil {
		return nil, err
	}
	t := &tokenizer{ids: map[string]int{}, lowercase: file.Normalizer.Lowercase}
	var err error
	switch file.Model.Type {
	case "WordPiece":
		err = json.Unmarshal(file.Model.Vocab, &t.ids)
		t.first, t.last, t.unknown = t.ids["[CLS]"], t.ids["[SEP]"], t.ids["[UNK]"]
	case "Unigram":
		var pieces [][2]any
		err = json.Unmarshal(file.Model.Vocab, &pieces)
		for id, pair := range pieces {
			piece, _ := pair[0].(string)
			score, _ := pair[1].(float64)
			t.ids[piece], t.scores = id, append(t.scores, score)
		}
		t.first, t.last, t.unknown = t.ids["<s>"], t.ids["</s>"], t.ids["<unk>"]
	default:
		err = fmt.Errorf("it is a %q tokenizer, and only WordPiece and Unigram are read", file.Model.Type)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return t, nil
}

// encode returns at most limit tokens, the two that frame them included.
func (t *tokenizer) encode(input string, limit int) []int {
	input, cut := text.Printable(text.Head(input, limit*4*longestPiece)), t.wordPieces
	if t.scores != nil {
		input, cut = norm.NFKC.String(input), t.likeliestPieces
	} else {
		input = t.isolatePunctuation(input)
	}
	tokens := []int{t.first}
	for word := range strings.FieldsSeq(input) {
		if tokens = append(tokens, cut(word)...); len(tokens) >= limit {
			break
		}
	}
	return append(tokens[:min(len(tokens), limit-1)], t.last)
}

// likeliestPieces finds the cut of a word whose pieces' scores have the highest sum.
func (t *tokenizer) likeliestPieces(word string) (tokens []int) {
	type step struct {
		score       float64
		from, token int
	}
	const unknownScore = -100
	runes := []rune("▁" + word)
	best := make([]step, len(runes)+1)
	for end := 1; end <= len(runes); end++ {
		best[end] = step{best[end-1].score + unknownScore, end - 1, t.unknown}
		for from := max(0, end-longestPiece); from < end; from++ {
			if id, ok := t.ids[string(runes[from:end])]; ok && best[from].score+t.scores[id] > best[end].score {
				best[end] = step{best[from].score + t.scores[id], from, id}
			}
		}
	}
	for end := len(runes); end > 0; end = best[end].from {
		tokens = append(tokens, best[end].token)
	}
	slices.Reverse(tokens)
	return slices.CompactFunc(tokens, func(a, b int) bool { return a == b && a == t.unknown })
}

func (t *tokenizer) isolatePunctuation(input string) string {
	if t.lowercase {
		input = strings.ToLower(words.Unaccent(input))
	}
	var out strings.Builder
	for _, r := range input {
		if unicode.IsPunct(r) || unicode.Is(unicode.Han, r) || r < unicode.MaxASCII && unicode.IsSymbol(r) {
			out.WriteString(" " + string(r) + " ")
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// wordPieces takes the longest piece that fits, again and again.
func (t *tokenizer) wordPieces(word string) (tokens []int) {
	for rest, prefix := []rune(word), ""; len(rest) > 0; prefix = "##" {
		for end := min(len(rest), longestPiece); ; end-- {
			if end == 0 {
				return []int{t.unknown}
			}
			if id, ok := t.ids[prefix+string(rest[:end])]; ok {
				tokens, rest = append(tokens, id), rest[end:]
				break
			}
		}
	}
	return tokens
}
