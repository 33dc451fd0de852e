package recall

import houlev1 "github.com/houle-dev/houle/proto/houle/v1"

// The weights were chosen by coordinate ascent on the older queries of two repositories' histories, and rounded.
// docs/performance.md has what they reach on the newer ones.
const (
	// A word of a note's paths counts this much beside one of its text.
	pathWeight = 1.5
	// BM25's k1 and b.
	saturation, lengthEffect = 1.2, 0.25
	// A match is perfect when it reaches this share of the length of the query's vector of rarities.
	perfectMatch = 0.7

	// Unrelated texts reach this cosine.
	unrelated     = 0.25
	meaningWeight = 0.9

	// What closeness to the task's files adds, alone and together with a match in words or meaning.
	filesWeight, bothWeight = 2.7, 3
	// A rarely touched file has a slightly larger share than a busy one.
	fileRarityPower = 0.3
	// The latest note on a file has a closeness of 1, and older ones fall toward the floor, half way at this depth.
	fileFloor, fileDepth = 0.4, 2
	// The note that brought a file explains much of it, and so to a lesser degree do the next few.
	firstCloseness, earlyCloseness = 2, 0.5
	// Knowledge about a file comes before any of its history.
	knowledgeCloseness = 2.6
	// A note on this many files counts half.
	sweepingFiles = 45

	// With no files given, so many of the best matches elect so many files, which multiply a score by up to this.
	voters, elected, impliedWeight = 20, 10, 5

	// History's score is multiplied by (1 + days/ageDays)^-agePower: 0.85 after a month, 0.56 after two years.
	ageDays, agePower = 16, 0.15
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
