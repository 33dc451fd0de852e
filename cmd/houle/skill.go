package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/houle-dev/houle/cmd/houle/internal/screen"
	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

const skillFile = "SKILL.md"

// skillNoun is what tells the commands of skills from those of personas.
type skillNoun struct {
	word string
	// kind is 0 for a skill, whose file or flag says which it is.
	kind   houlev1.SkillKind
	listed []houlev1.SkillKind
}

func skillCommand() *cobra.Command {
	noun := skillNoun{word: "skill", listed: []houlev1.SkillKind{houlev1.SkillKind_SKILL_KIND_WORKFLOW, houlev1.SkillKind_SKILL_KIND_REFERENCE}}
	command := noun.group("Keep know-how that goes to the tasks it suits")
	command.AddCommand(skillSuggestCommand())
	return command
}

func personaCommand() *cobra.Command {
	const persona = houlev1.SkillKind_SKILL_KIND_PERSONA
	return skillNoun{"persona", persona, []houlev1.SkillKind{persona}}.group("Keep roles that agents take on for the tasks they suit")
}

func (n skillNoun) group(summary string) *cobra.Command {
	return group(n.word, summary, n.addCommand(),
		&cobra.Command{Use: "list", Short: "List them", Args: cobra.NoArgs, RunE: inProject(n.list)},
		&cobra.Command{Use: "show NAME", Short: "Print one as a " + skillFile, Args: cobra.ExactArgs(1), RunE: inProject(showSkill)},
		&cobra.Command{Use: "edit NAME", Short: "Edit one in $EDITOR", Args: cobra.ExactArgs(1), RunE: inProject(n.edit)},
		&cobra.Command{Use: "remove NAME", Short: "Remove one", Args: cobra.ExactArgs(1), RunE: inProject(removeSkill)},
		&cobra.Command{Use: "import PATH...", Short: "Read a " + skillFile + ", its folder, or a folder of such folders", Args: cobra.MinimumNArgs(1), RunE: inProject(n.importAll)},
		&cobra.Command{Use: "export FOLDER [NAME...]", Short: "Write each as FOLDER/NAME/" + skillFile, Args: cobra.MinimumNArgs(1), RunE: inProject(n.export)},
	)
}

func (n skillNoun) addCommand() *cobra.Command {
	skill := &houlev1.Skill{Kind: n.kind}
	command := &cobra.Command{Use: `add NAME "DESCRIPTION"`, Short: "Write a " + n.word + ", or replace the one of that name", Args: cobra.ExactArgs(2)}
	flags := command.Flags()
	flags.StringVar(&skill.Instructions, "text", "", "the instructions; - reads the standard input")
	flags.StringArrayVar(&skill.Files, "file", nil, "give it to tasks that touch this `path`, folder or glob")
	flags.StringSliceVar(&skill.Tags, "tag", nil, "give it to tasks that mention this `word`")
	if n.kind == 0 {
		flags.Var(enumFlag(&skill.Kind), "kind", "workflow (the default) or reference")
	}
	command.RunE = inProject(func(ctx context.Context, c *client, args []string) (err error) {
		if skill.Name, skill.Description, skill.Files = args[0], args[1], fromTop(skill.Files); skill.Instructions == "-" {
			if skill.Instructions, err = readText("-"); err != nil {
				return err
			}
		}
		skill, err = c.memory.PutSkill(ctx, &houlev1.PutSkillRequest{ProjectId: c.project.Id, Skill: skill})
		return showSkills("Stored", err, skill)
	})
	return command
}

func (n skillNoun) all(ctx context.Context, c *client) (*houlev1.ListSkillsResponse, error) {
	return c.memory.ListSkills(ctx, &houlev1.ListSkillsRequest{ProjectId: c.project.Id, Kinds: n.listed, PageSize: 1000}) // as many as a project has
}

func (n skillNoun) list(ctx context.Context, c *client, _ []string) error {
	list, err := n.all(ctx, c)
	if err != nil {
		return err
	}
	return show(list, func() {
		var table screen.Table
		for _, skill := range list.Skills {
			table.Add(screen.Bold.Of("%s", skill.Name), screen.Dim.Of("%s", houlev1.Word(skill.Kind)), screen.Plain.Of("%s", text.Head(skill.Description, 120)))
		}
		if table.Print(); len(table) == 0 {
			say("No %ss.", n.word)
		}
	})
}

func showSkill(ctx context.Context, c *client, args []string) error {
	found, err := c.memory.GetSkill(ctx, &houlev1.GetSkillRequest{ProjectId: c.project.Id, Name: args[0]})
	if err != nil {
		return err
	}
	return show(found, func() { say("%s", strings.TrimSpace(found.Markdown)) })
}

func removeSkill(ctx context.Context, c *client, args []string) error {
	skill, err := c.memory.DeleteSkill(ctx, &houlev1.GetSkillRequest{ProjectId: c.project.Id, Name: args[0]})
	return showSkills("Removed", err, skill)
}

func (n skillNoun) edit(ctx context.Context, c *client, args []string) error {
	found, err := c.memory.GetSkill(ctx, &houlev1.GetSkillRequest{ProjectId: c.project.Id, Name: args[0]})
	if err != nil {
		return err
	}
	var skill *houlev1.Skill
	err = editText(ctx, "houle-skill-*.md", found.Markdown, func(path string) (err error) {
		skill, err = putSkillFile(ctx, c, path, &houlev1.Skill{Name: args[0], NoteIds: found.Skill.NoteIds})
		return err
	})
	return showSkills("Stored", err, skill)
}

func skillSuggestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "suggest [NAME]", Short: "List skills that clusters of linked notes could become, or store the one named", Args: cobra.MaximumNArgs(1),
		RunE: inProject(func(ctx context.Context, c *client, args []string) error {
			drafts, err := c.memory.SuggestSkills(ctx, &houlev1.SuggestSkillsRequest{ProjectId: c.project.Id})
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return show(drafts, func() { printSuggestions(drafts.Skills) })
			}
			i := slices.IndexFunc(drafts.Skills, func(draft *houlev1.Skill) bool { return draft.Name == args[0] })
			if i < 0 {
				return rpc.NotFound("No suggestion is named %q. `houle skill suggest` lists them.", args[0])
			}
			skill, err := c.memory.PutSkill(ctx, &houlev1.PutSkillRequest{ProjectId: c.project.Id, Skill: drafts.Skills[i]})
			return showSkills("Stored", err, skill)
		}),
	}
}

func printSuggestions(drafts []*houlev1.Skill) {
	for _, draft := range drafts {
		fmt.Println(screen.Bold.Of("%s", draft.Name), screen.Dim.Of("(%s)", text.Count(len(draft.NoteIds), "note")))
		say("  %s", text.Line(draft.Description))
	}
	if len(drafts) == 0 {
		say("No cluster of notes is strongly linked yet.")
	} else {
		tell("Keep one with `houle skill suggest NAME`, then shape it with `houle skill edit NAME`.")
	}
}

func showSkills(done string, err error, skills ...*houlev1.Skill) error {
	if err != nil {
		return err
	}
	return show(&houlev1.ListSkillsResponse{Skills: skills}, func() {
		for _, skill := range skills {
			say("%s %s %s.", done, houlev1.Word(skill.Kind), skill.Name)
		}
	})
}
