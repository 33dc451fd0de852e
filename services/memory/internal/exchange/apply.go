package exchange

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/skills"
)

// Apply stores lines, as written by author unless they name another.
func Apply(edit *library.Edit, lines []Line, author string) (*houlev1.ImportNotesResponse, error) {
	counts, skillCount := &houlev1.ImportNotesResponse{}, len(edit.Skills)
	tally := func(existed, same bool) {
		switch {
		case same:
			counts.Unchanged++
		case existed:
			counts.Updated++
		default:
			counts.Added++
		}
	}
	var linked []*houlev1.Note
	keyless := map[string]bool{}
	for _, line := range lines {
		switch note := line.note; {
		case line.context != nil:
			tally(edit.Context != "", edit.Context == *line.context)
			edit.Context = *line.context
		case line.skill != nil:
			old := edit.Skills[line.skill.Name]
			if old == nil {
				if skillCount++; skillCount > skills.MaxSkills {
					return nil, line.wrong(fmt.Errorf("a project takes at most %d skills and personas", skills.MaxSkills))
				}
			}
			tally(old != nil, proto.Equal(old, line.skill))
			edit.PutSkill(line.skill.Name, line.skill)
		default:
			if note.Key == "" { // so that importing the file again adds nothing
				note.Key = notes.ID(fmt.Sprintf("%q %q %q %d", note.Title, note.Text, note.Files, note.CreatedAt.GetSeconds()))
				for keyless[note.Key] {
					note.Key = notes.ID(note.Key)
				}
				keyless[note.Key] = true
			}
			existed, same, err := applyNote(edit, note, author)
			if err != nil {
				return nil, line.wrong(err)
			}
			if tally(existed, same); !same && len(note.Links) > 0 {
				linked = append(linked, note)
			}
		}
	}
	for _, note := range linked {
		mirrorLinks(edit, note)
	}
	return counts, nil
}

func applyNote(edit *library.Edit, note *houlev1.Note, author string) (existed, same bool, err error) {
	old, exported := edit.Notes.Get(notes.ID(note.Key)), note.Id != ""
	if old != nil && !exported {
		// The line says what the note holds. What has become of the note stays.
		given := note.ProtoReflect()
		proto.CloneOf(old).ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
			if !given.Has(field) && !slices.Contains(notes.ContentFields, string(field.Name())) {
				given.Set(field, value)
			}
			return true
		})
	}
	note.Author = cmp.Or(note.Author, author)
	for _, link := range note.Links {
		link.Kind, link.Weight = cmp.Or(link.Kind, houlev1.NoteLinkKind_NOTE_LINK_KIND_RELATED), cmp.Or(link.Weight, 1)
	}
	if err := notes.Prepare(note, edit.Now); err != nil || proto.Equal(old, note) {
		return true, true, err
	}
	switch {
	case exported:
		edit.Put(note)
	case old == nil:
		edit.Add(note)
	default:
		note.UpdatedAt = timestamppb.New(edit.Now)
		edit.Put(note)
	}
	return old != nil, false, nil
}

// mirrorLinks gives the other end of each link its half. A link to a note that is not there yet waits for it.
func mirrorLinks(edit *library.Edit, note *houlev1.Note) {
	for _, link := range note.Links {
		if other := edit.Note(link.NoteId); other != nil && other != note {
			if link.NoteId = other.Id; notes.LinkTo(other, note.Id) == nil {
				other.Links = append(other.Links, &houlev1.NoteLink{NoteId: note.Id, Kind: link.Kind, Weight: link.Weight, CreatedAt: link.CreatedAt})
			}
		}
	}
}
