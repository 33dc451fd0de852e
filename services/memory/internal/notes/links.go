package notes

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const (
	// closer is the share of the remaining distance that one use together removes.
	closer = 0.15
	// maxLearnedLinks bounds the links that a much-used note gathers. Those made on purpose are never dropped.
	maxLearnedLinks = 48
)

// LinkTo returns a note's link to another, or nil.
func LinkTo(note *houlev1.Note, id string) *houlev1.NoteLink {
	if i := slices.IndexFunc(note.Links, func(link *houlev1.NoteLink) bool { return link.NoteId == id }); i >= 0 {
		return note.Links[i]
	}
	return nil
}

// Link joins two notes, or changes the link that they have.
func Link(a, b *houlev1.Note, kind houlev1.NoteLinkKind, weight float64, at time.Time) {
	for _, ends := range [][2]*houlev1.Note{{a, b}, {b, a}} {
		link := LinkTo(ends[0], ends[1].Id)
		if link == nil {
			link = &houlev1.NoteLink{NoteId: ends[1].Id, CreatedAt: timestamppb.New(at)}
			ends[0].Links = append(ends[0].Links, link)
		}
		link.Kind, link.Weight = kind, weight
	}
}

// Unlink parts two notes.
func Unlink(a, b *houlev1.Note) {
	a.Links = slices.DeleteFunc(a.Links, func(link *houlev1.NoteLink) bool { return link.NoteId == b.Id })
	b.Links = slices.DeleteFunc(b.Links, func(link *houlev1.NoteLink) bool { return link.NoteId == a.Id })
}

// DrawCloser strengthens the link between two notes that were used together.
func DrawCloser(a, b *houlev1.Note, at time.Time) {
	link := LinkTo(a, b.Id)
	kind := cmp.Or(link.GetKind(), houlev1.NoteLinkKind_NOTE_LINK_KIND_USED_TOGETHER)
	Link(a, b, kind, link.GetWeight()+closer*(1-link.GetWeight()), at)
}

// Surplus returns the notes at the end of the weakest and oldest learned links, beyond those that a note keeps.
func Surplus(note *houlev1.Note) (ids []string) {
	learned := slices.DeleteFunc(slices.Clone(note.Links), func(link *houlev1.NoteLink) bool {
		return link.Kind != houlev1.NoteLinkKind_NOTE_LINK_KIND_USED_TOGETHER
	})
	slices.SortStableFunc(learned, func(a, b *houlev1.NoteLink) int { return cmp.Compare(a.Weight, b.Weight) })
	for _, link := range learned[:max(0, len(learned)-maxLearnedLinks)] {
		ids = append(ids, link.NoteId)
	}
	return ids
}

// Pin links a note to a plan or a task.
func Pin(note *houlev1.Note, pin *houlev1.NotePin) {
	Unpin(note, pin)
	note.Pins = append(note.Pins, pin)
}

// Unpin removes that link.
func Unpin(note *houlev1.Note, pin *houlev1.NotePin) {
	note.Pins = slices.DeleteFunc(note.Pins, func(other *houlev1.NotePin) bool {
		return other.PlanId == pin.PlanId && other.TaskKey == pin.TaskKey
	})
}

// Pinned says whether a note belongs in every brief of a task: it is linked to the task or its plan, or an
// earlier try of the task left it.
func Pinned(note *houlev1.Note, planID, taskKey string) bool {
	if origin := note.Origin; taskKey != "" && origin.GetTaskKey() == taskKey && origin.PlanId == planID && origin.Commit == "" {
		return true
	}
	return slices.ContainsFunc(note.Pins, func(pin *houlev1.NotePin) bool {
		return pin.PlanId == planID && (pin.TaskKey == "" || pin.TaskKey == taskKey)
	})
}
