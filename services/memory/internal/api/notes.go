package api

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/ids"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/learn"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
)

func noSuchNote(name string) error {
	return rpc.NotFound("This project has no note %q. `houle recall` and `houle note list` give ids.", text.Head(name, 80))
}

func (s *Server) CreateNote(ctx context.Context, request *houlev1.CreateNoteRequest) (*houlev1.Note, error) {
	given, caller := request.Note, rpc.Caller(ctx)
	note := &houlev1.Note{Key: cmp.Or(given.Key, ids.New("key")), Pins: given.Pins, Author: caller.Name, ByAgent: caller.Agent}
	copyFields(note, given, notes.ContentFields)
	if given.Status == houlev1.NoteStatus_NOTE_STATUS_PROPOSED {
		note.Status = given.Status
	}
	if caller.RunId != "" {
		note.Origin, note.Unmerged = &houlev1.NoteOrigin{RunId: caller.RunId, PlanId: caller.PlanId, TaskKey: caller.TaskKey}, true
	}
	err := s.Library.Write(ctx, request.ProjectId, func(edit *library.Edit) error {
		if err := notes.Prepare(note, edit.Now); err != nil {
			return invalid(err)
		}
		if edit.Notes.Get(note.Key) != nil {
			return rpc.Refused("A note has the key %q already. Edit it, or choose another key.", note.Key)
		}
		if edit.Add(note); request.Supersedes == "" {
			return nil
		}
		if edit.Notes.Get(request.Supersedes) == nil {
			return noSuchNote(request.Supersedes)
		}
		notes.Supersede(edit.Note(request.Supersedes), note, "", edit.Now)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return notes.Shown(note, time.Now()), nil
}

func copyFields(to, from *houlev1.Note, names []string) {
	source, target := from.ProtoReflect(), to.ProtoReflect()
	for _, name := range names {
		field := source.Descriptor().Fields().ByName(protoreflect.Name(name))
		if target.Clear(field); source.Has(field) {
			target.Set(field, source.Get(field))
		}
	}
}

func (s *Server) GetNote(ctx context.Context, request *houlev1.GetNoteRequest) (note *houlev1.Note, err error) {
	err = s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		if note = memory.Notes.Get(request.NoteId); note == nil {
			return noSuchNote(request.NoteId)
		}
		note = notes.Shown(note, time.Now())
		return nil
	})
	return note, err
}

// changeNote applies change to one note, and returns the result.
func (s *Server) changeNote(ctx context.Context, projectID, name string, change func(*library.Edit, *houlev1.Note) error) (*houlev1.Note, error) {
	var note *houlev1.Note
	err := s.Library.Write(ctx, projectID, func(edit *library.Edit) error {
		if note = edit.Note(name); note == nil {
			return noSuchNote(name)
		}
		if err := change(edit, note); err != nil {
			return err
		}
		return invalid(notes.Prepare(note, edit.Now))
	})
	if err != nil {
		return nil, err
	}
	return notes.Shown(note, time.Now()), nil
}

func (s *Server) UpdateNote(ctx context.Context, request *houlev1.UpdateNoteRequest) (*houlev1.Note, error) {
	fields := request.Fields
	for _, name := range fields {
		if !slices.Contains(notes.ContentFields, name) {
			return nil, rpc.Invalid("%q cannot be edited. These can: %s.", name, strings.Join(notes.ContentFields, ", "))
		}
	}
	if len(fields) == 0 {
		given := request.Note.ProtoReflect()
		fields = slices.DeleteFunc(slices.Clone(notes.ContentFields), func(name string) bool {
			return !given.Has(given.Descriptor().Fields().ByName(protoreflect.Name(name)))
		})
	}
	return s.changeNote(ctx, request.ProjectId, request.NoteId, func(edit *library.Edit, note *houlev1.Note) error {
		copyFields(note, request.Note, fields)
		note.UpdatedAt = timestamppb.New(edit.Now)
		if slices.ContainsFunc(fields, func(name string) bool { return name != "kind" && name != "importance" && name != "tags" }) {
			// What it says is now the editor's, and is about the code as it is.
			note.Author, note.ByAgent, note.Review, note.Baselines = rpc.Caller(ctx).Name, rpc.Caller(ctx).Agent, "", nil
		}
		return nil
	})
}

func (s *Server) ReviewNote(ctx context.Context, request *houlev1.ReviewNoteRequest) (*houlev1.Note, error) {
	return s.changeNote(ctx, request.ProjectId, request.NoteId, func(edit *library.Edit, note *houlev1.Note) error {
		switch request.Verdict {
		case houlev1.NoteVerdict_NOTE_VERDICT_CONFIRM:
			if notes.Retired(note) {
				return rpc.Refused("%s was %s. Revive it first, with `houle note revive`.", note.Id, houlev1.Word(note.Status))
			}
			notes.Confirm(note, rpc.Caller(ctx).Name, edit.Now)
		case houlev1.NoteVerdict_NOTE_VERDICT_REVIVE:
			notes.Revive(note, edit.Now)
		case houlev1.NoteVerdict_NOTE_VERDICT_INVALIDATE:
			notes.Invalidate(note, request.Reason, edit.Now)
		default:
			next := edit.Note(request.By)
			if next == nil {
				return noSuchNote(request.By)
			}
			if next == note || notes.Retired(next) {
				return rpc.Refused("A note can only be superseded by another that is in use, and %s is not one.", next.Id)
			}
			notes.Supersede(note, next, request.Reason, edit.Now)
		}
		return nil
	})
}

func (s *Server) LinkNote(ctx context.Context, request *houlev1.LinkNoteRequest) (*houlev1.Note, error) {
	return s.changeNote(ctx, request.ProjectId, request.NoteId, func(edit *library.Edit, note *houlev1.Note) error {
		switch pin, other := request.GetPin(), edit.Note(request.GetOtherNoteId()); {
		case pin != nil && request.Remove:
			notes.Unpin(note, pin)
		case pin != nil:
			notes.Pin(note, pin)
		case other == nil:
			return noSuchNote(request.GetOtherNoteId())
		case other == note:
			return rpc.Invalid("A note cannot be linked to itself.")
		case request.Remove:
			notes.Unlink(note, other)
		default:
			notes.Link(note, other, houlev1.NoteLinkKind_NOTE_LINK_KIND_RELATED, cmp.Or(request.Weight, 1), edit.Now)
		}
		return nil
	})
}

func (s *Server) DiscardNotes(ctx context.Context, request *houlev1.DiscardNotesRequest) (*houlev1.DiscardNotesResponse, error) {
	response := &houlev1.DiscardNotesResponse{}
	return response, s.Library.Write(ctx, request.ProjectId, func(edit *library.Edit) error {
		response.Invalidated = learn.Discard(edit, &houlev1.WorkDiscarded{RunId: request.RunId, TaskKeys: request.TaskKeys}, edit.Now)
		return nil
	})
}
