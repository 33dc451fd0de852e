package notes

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Confirm records that a note is true of the code as it is now, which later changes are then measured from.
func Confirm(note *houlev1.Note, by string, at time.Time) {
	Revive(note, at)
	note.Review, note.Baselines = "", nil
	note.ConfirmedBy, note.ConfirmedAt = by, timestamppb.New(at)
}

// Revive makes a note active, with full energy.
func Revive(note *houlev1.Note, at time.Time) {
	note.Status, note.Reason, note.SupersededBy, note.RetiredAt = houlev1.NoteStatus_NOTE_STATUS_ACTIVE, "", "", nil
	note.EnergyWhenUsed, note.UsedAt, note.UpdatedAt = 1, timestamppb.New(at), timestamppb.New(at)
}

// Invalidate takes a note out of recall and of briefs.
func Invalidate(note *houlev1.Note, reason string, at time.Time) {
	note.Status, note.Reason, note.SupersededBy = houlev1.NoteStatus_NOTE_STATUS_INVALIDATED, reason, ""
	note.UpdatedAt = timestamppb.New(at)
	if note.RetiredAt == nil {
		note.RetiredAt = note.UpdatedAt
	}
}

// Supersede retires a note in favour of another, which takes its place in the briefs that it was linked to.
func Supersede(old, next *houlev1.Note, reason string, at time.Time) {
	Invalidate(old, reason, at)
	old.Status, old.SupersededBy = houlev1.NoteStatus_NOTE_STATUS_SUPERSEDED, next.Id
	for _, pin := range old.Pins {
		Pin(next, pin)
	}
}
