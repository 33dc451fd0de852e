package notes

import (
	"math"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	halfLife  = 90 * 24 * time.Hour
	newEnergy = 0.8
	// A note that nothing uses is stale after six months, and extinct after a year.
	staleEnergy   = 0.2
	extinctEnergy = 0.05
)

// Energy is computed from the last use alone, so no job has to lower it and it cannot compound.
func Energy(note *houlev1.Note, at time.Time) float64 {
	if note.Importance == houlev1.Priority_PRIORITY_CRITICAL {
		return 1
	}
	energy, since := note.EnergyWhenUsed, note.CreatedAt.AsTime()
	if note.UsedAt != nil {
		if used := note.UsedAt.AsTime(); used.After(at) {
			energy = newEnergy // asked about a time before its last use
		} else {
			since = used
		}
	}
	return energy * math.Exp2(-float64(max(at.Sub(since), 0))/float64(halfLife))
}

// Stale says whether a note has long gone unused.
func Stale(note *houlev1.Note, at time.Time) bool { return Energy(note, at) < staleEnergy }

// Extinct notes are still found by what they say, but no link leads to them.
func Extinct(note *houlev1.Note, at time.Time) bool { return Energy(note, at) < extinctEnergy }

// Use gives a note back half of the energy that it lacks.
func Use(note *houlev1.Note, at time.Time) {
	if note.UsedAt.AsTime().After(at) { // an event that came late
		at = note.UsedAt.AsTime()
	}
	note.EnergyWhenUsed, note.UsedAt = (1+Energy(note, at))/2, timestamppb.New(at)
	note.Uses++
}

// Shown returns a copy of a stored note with its energy at that time.
func Shown(note *houlev1.Note, at time.Time) *houlev1.Note {
	shown := proto.CloneOf(note)
	shown.Energy, shown.Stale = Energy(note, at), Stale(note, at)
	return shown
}
