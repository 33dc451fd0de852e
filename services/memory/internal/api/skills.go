package api

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/library"
	"github.com/houle-dev/houle/services/memory/internal/skills"
)

func findSkill(memory library.Memory, name string) (*houlev1.Skill, error) {
	if skill := memory.Skills[name]; skill != nil {
		return skill, nil
	}
	if name = text.Head(name, 80); len(memory.Skills) == 0 {
		return nil, rpc.NotFound("This project has no skills or personas yet. Add %q with `houle skill add` or `houle skill import`.", name)
	}
	return nil, rpc.NotFound("This project has no skill or persona %q. Did you mean %q?", name, text.Nearest(name, slices.Sorted(maps.Keys(memory.Skills))))
}

func (s *Server) PutSkill(ctx context.Context, request *houlev1.PutSkillRequest) (skill *houlev1.Skill, err error) {
	skill = cmp.Or(request.Skill, &houlev1.Skill{})
	if len(request.Markdown) > 0 {
		given := skill
		if skill, err = skills.Read(request.Markdown); err != nil {
			return nil, invalid(err)
		}
		given.Name = cmp.Or(skill.Name, given.Name)
		proto.Merge(skill, given)
	}
	if err := skills.Prepare(skill); err != nil {
		return nil, invalid(err)
	}
	skill.Author, skill.UpdatedAt = rpc.Caller(ctx).Name, timestamppb.Now()
	return skill, s.Library.Write(ctx, request.ProjectId, func(edit *library.Edit) error {
		const persona = houlev1.SkillKind_SKILL_KIND_PERSONA
		switch old := edit.Skills[skill.Name]; {
		case old == nil && len(edit.Skills) >= skills.MaxSkills:
			return rpc.Refused("A project takes at most %d skills and personas. Remove one first.", skills.MaxSkills)
		case old != nil && (old.Kind == persona) != (skill.Kind == persona):
			return rpc.Refused("%q is the name of a %s. Choose another, or remove that one first.", skill.Name, houlev1.Word(old.Kind))
		}
		edit.PutSkill(skill.Name, skill)
		return nil
	})
}

func (s *Server) GetSkill(ctx context.Context, request *houlev1.GetSkillRequest) (*houlev1.GetSkillResponse, error) {
	response := &houlev1.GetSkillResponse{}
	return response, s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) (err error) {
		if response.Skill, err = findSkill(memory, request.Name); err == nil {
			response.Markdown, err = skills.Write(response.Skill)
		}
		return err
	})
}

func (s *Server) ListSkills(ctx context.Context, request *houlev1.ListSkillsRequest) (*houlev1.ListSkillsResponse, error) {
	response := &houlev1.ListSkillsResponse{}
	return response, s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		for _, name := range slices.Sorted(maps.Keys(memory.Skills)) {
			if name <= request.PageToken || len(request.Kinds) > 0 && !slices.Contains(request.Kinds, memory.Skills[name].Kind) {
				continue
			}
			if count := len(response.Skills); count == int(rpc.PageSize(request.PageSize)) {
				response.NextPageToken = response.Skills[count-1].Name
				break
			}
			skill := proto.CloneOf(memory.Skills[name])
			skill.Instructions, skill.FrontMatter = "", ""
			response.Skills = append(response.Skills, skill)
		}
		return nil
	})
}

func (s *Server) DeleteSkill(ctx context.Context, request *houlev1.GetSkillRequest) (skill *houlev1.Skill, err error) {
	err = s.Library.Write(ctx, request.ProjectId, func(edit *library.Edit) (err error) {
		skill, err = findSkill(edit.Memory, request.Name)
		edit.PutSkill(request.Name, nil)
		return err
	})
	return skill, err
}

func (s *Server) SuggestSkills(ctx context.Context, request *houlev1.SuggestSkillsRequest) (*houlev1.SuggestSkillsResponse, error) {
	response := &houlev1.SuggestSkillsResponse{}
	return response, s.Library.Read(ctx, request.ProjectId, func(memory library.Memory) error {
		response.Skills = skills.Suggest(memory.Notes, memory.Skills)
		return nil
	})
}
