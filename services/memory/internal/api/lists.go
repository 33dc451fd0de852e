package api

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/exchange"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/notes"
	"github.com/houle-dev/houle/services/memory/internal/recall"
)

// page returns the notes that follow the one that token names, and the token of the next page.
func page(index *recall.Index, listed []*houlev1.Note, order func(a, b *houlev1.Note) int, token string, size int) ([]*houlev1.Note, string, error) {
	if token != "" {
		last := index.Get(token)
		if last == nil {
			return nil, "", rpc.Invalid("The page token is not one that this list gave.")
		}
		listed = slices.DeleteFunc(listed, func(note *houlev1.Note) bool { return order(note, last) <= 0 })
	}
	slices.SortFunc(listed, order)
	bytes := 0
	for i, note := range listed {
		if bytes += proto.Size(note); i == size || i > 0 && bytes > maxReplyBytes {
			return listed[:i], listed[i-1].Id, nil
		}
	}
	return listed, "", nil
}

func (s *Server) ListNotes(ctx context.Context, request *houlev1.ListNotesRequest) (*houlev1.ListNotesResponse, error) {
	response, now := &houlev1.ListNotesResponse{}, time.Now()
	return response, s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) (err error) {
		var listed []*houlev1.Note
		if request.File == "" {
			listed = slices.Collect(memory.Notes.All())
		} else if files, err := notes.CleanPaths([]string{request.File}); err != nil {
			return invalid(err)
		} else {
			listed = memory.Notes.On(files[0])
		}
		listed = slices.DeleteFunc(listed, func(note *houlev1.Note) bool { return !wanted(request, note, now) })
		listed, response.NextPageToken, err = page(memory.Notes, listed, notes.NewestFirst, request.PageToken, int(rpc.PageSize(request.PageSize)))
		for _, note := range listed {
			response.Notes = append(response.Notes, notes.Shown(note, now))
		}
		return err
	})
}

func wanted(filter *houlev1.ListNotesRequest, note *houlev1.Note, now time.Time) bool {
	ofWork := func(planID, taskKey string) bool {
		return planID == filter.PlanId && (filter.TaskKey == "" || taskKey == filter.TaskKey)
	}
	return (len(filter.Kinds) == 0 || slices.Contains(filter.Kinds, note.Kind)) &&
		(filter.Retired || !notes.Retired(note)) &&
		(!filter.ToReview || note.Review != "") &&
		(!filter.Stale || notes.Stale(note, now)) &&
		(filter.Tag == "" || slices.ContainsFunc(note.Tags, func(tag string) bool { return strings.EqualFold(tag, filter.Tag) })) &&
		(filter.PlanId == "" || ofWork(note.Origin.GetPlanId(), note.Origin.GetTaskKey()) ||
			slices.ContainsFunc(note.Pins, func(pin *houlev1.NotePin) bool { return ofWork(pin.PlanId, cmp.Or(pin.TaskKey, filter.TaskKey)) }))
}

func (s *Server) ExportNotes(ctx context.Context, request *houlev1.ExportNotesRequest) (*houlev1.ExportNotesResponse, error) {
	var out exchange.Writer
	var listed []*houlev1.Note
	response := &houlev1.ExportNotesResponse{}
	err := s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) (err error) {
		if request.PageToken == "" {
			out.Head(memory)
		}
		oldestFirst := func(a, b *houlev1.Note) int { return notes.NewestFirst(b, a) }
		listed, response.NextPageToken, err = page(memory.Notes, slices.Collect(memory.Notes.All()), oldestFirst, request.PageToken, 5000)
		return err
	})
	for _, note := range listed {
		out.Note(note)
	}
	response.Lines = out.String()
	return response, cmp.Or(err, out.Err)
}

func (s *Server) ImportNotes(ctx context.Context, request *houlev1.ImportNotesRequest) (response *houlev1.ImportNotesResponse, err error) {
	refuse := func(err error) error {
		return rpc.Invalid("%s: %v. Nothing was imported.", cmp.Or(request.FileName, "The file"), strings.TrimSuffix(err.Error(), "."))
	}
	lines, err := exchange.Read(request.Content)
	if err != nil {
		return nil, refuse(err)
	}
	err = s.Library.Write(ctx, request.ProjectId, func(edit *library.Edit) (err error) {
		if response, err = exchange.Apply(edit, lines, rpc.Caller(ctx).Name); err != nil {
			return refuse(err)
		}
		return nil
	})
	return response, err
}
