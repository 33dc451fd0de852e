package recall

import houlev1 "github.com/houle-dev/houle/proto/houle/v1"

// Weights are what ranking can be tuned by.
type Weights struct {
	Title, Path, K1, B, Ideal               float32
	Meaning, Unrelated                      float32
	Given, Implied, Both                    float32
	FileRarity, FileFloor, FileDepth, Sweep float32
	Voters, Voted, VotePower                float32
	AgeFloor, AgeDays                       float32
}

// Tuned are the weights in use.
var Tuned = Weights{
	Title: 1.5, Path: 0.5, K1: 1.2, B: 0.6, Ideal: 0.7,
	Meaning: 0.6, Unrelated: 0.25,
	Given: 2, Implied: 0.5, Both: 0.5,
	FileRarity: 1, FileFloor: 0.3, FileDepth: 4, Sweep: 30,
	Voters: 10, Voted: 5, VotePower: 2,
	AgeFloor: 0.5, AgeDays: 90,
}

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
