// Package words turns French or English prose, and the identifiers in it, into search terms.
package words

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/french"
	"golang.org/x/text/unicode/norm"
)

// longestWord keeps encoded data out of the index.
const longestWord = 64

var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a an and are as at be been but by can did do does for from had has have how i if
		in into is it its of on or our s should so t than that the their them then there these they this to us was we were
		what when where which who why will with would you your
		au aux avec c ce ces cet cette d dans de des du elle en est et etre il ils j je l la le les leur lui m mais n ne
		nous ou par pas pour qu quand que quel quelle qui sa se ses sont sur un une vous y`) {
		set[word] = true
	}
	return set
})

// Split yields the words of a text in lower case, without accents or stop words. An identifier gives its parts,
// then itself: parseHTTPHeader and parse_http_header both give parse, http, header and parsehttpheader.
func Split(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		for field := range strings.FieldsFuncSeq(Unaccent(text), separates) {
			for _, word := range parts(field) {
				if word = strings.ToLower(word); len(word) <= longestWord && !stopWords()[word] && !yield(word) {
					return
				}
			}
		}
	}
}

// Unaccent removes accents and ligatures.
func Unaccent(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	return norm.NFC.String(strings.NewReplacer("œ", "oe", "Œ", "Oe", "æ", "ae", "Æ", "Ae").Replace(bare))
}

func parts(field string) (found []string) {
	runes, start := []rune(field), 0
	cut := func(end, next int) {
		if end > start {
			found = append(found, string(runes[start:end]))
		}
		start = next
	}
	for i, r := range runes {
		switch {
		case r == '_':
			cut(i, i+1)
		case unspaced(r): // with no spaces to go by, each character and each pair is a word
			cut(i, i+1)
			found = append(found, string(r))
			if i > 0 && unspaced(runes[i-1]) {
				found = append(found, string(runes[i-1:i+1]))
			}
		case i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || startsWord(runes[i+1:])):
			cut(i, i)
		}
	}
	cut(len(runes), 0)
	if len(found) > 1 && !slices.ContainsFunc(runes, unspaced) {
		found = append(found, strings.Join(found, ""))
	}
	return found
}

// startsWord tells the H of HTTPHeader, which does, from the D of IDs.
func startsWord(rest []rune) bool {
	return len(rest) > 1 && unicode.IsLower(rest[0]) && unicode.IsLower(rest[1])
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// Stem returns the term that a word from Split shares with its other forms. A short text does not tell its
// language, so every word loses the endings of both.
func Stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	env.SetCurrent(env.Current())
	french.Stem(env)
	return env.Current()
}

// Terms returns the set of a text's stems.
func Terms(text string) map[string]bool {
	terms := map[string]bool{}
	for word := range Split(text) {
		terms[Stem(word)] = true
	}
	return terms
}
