package recall

import houlev1 "github.com/houle-dev/houle/proto/houle/v1"

// The weights were chosen by coordinate ascent on two repositories' histories, and rounded. docs/performance.md has
// what they reach.
const (
	// A word of a note's paths counts this much beside one of its text.
	pathWeight = 1.5
	// BM25's k1 and b.
	saturation, lengthEffect = 1.25, 0.28
	// A match is perfect when it reaches this share of the length of the query's vector of rarities.
	perfectMatch = 0.7
	// Half of a match is worth less than half.
	convexity = 0.43

	// Few unrelated texts pass this cosine.
	unrelated     = 0.25
	meaningWeight = 1.2
	// Knowledge is prose, often asked for in other words, where history is mostly names.
	knowledgeMeaning = 1.8

	// What closeness to the task's files adds, alone and together with a match in words or meaning.
	filesWeight, bothWeight = 4, 8
	// The latest note on a file has a closeness of 1, and older ones fall toward the floor, half way at this depth.
	fileFloor, fileDepth = 0.5, 0.13
	// The note that brought a file explains much of it, and so to a lesser degree do the next few.
	firstCloseness, earlyCloseness = 2, 0.3
	// Knowledge about a file comes before any of its history.
	knowledgeCloseness = 2.6
	// A change after so many quiet days gains half of this: those that follow it closely mostly adjust it.
	openingDays, openingWeight = 60, 0.42
	namesakeCloseness          = 0.16
	// A note on this many files counts half, and one on many more next to nothing.
	sweepingFiles, sweepPower = 27, 16
	mendingWeight             = 0.8

	// With no files given, so many of the best matches elect so many files, which multiply a score by up to this.
	voters, elected, impliedWeight = 20, 10, 5

	// History's score is multiplied by (1 + days/ageDays)^-agePower: 0.65 after a month, 0.32 after two years.
	ageDays, agePower = 6, 0.24
	// A perfect match wins back this share of what its age costs.
	timelessness = 0.17
)

// standing is how much a note counts, whatever the query.
func standing(note *houlev1.Note) float32 {
	standing := float32(1)
	switch note.Importance {
	case houlev1.Priority_PRIORITY_LOW:
		standing = 0.8
	case houlev1.Priority_PRIORITY_HIGH:
		standing = 1.15
	case houlev1.Priority_PRIORITY_CRITICAL:
		standing = 1.3
	}
	if note.Review != "" {
		standing *= 0.9
	}
	return standing
}
