package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"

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

func putSkillFile(ctx context.Context, c *client, path string, given *houlev1.Skill) (*houlev1.Skill, error) {
	content, err := readInput(path, 1<<20)
	if err != nil {
		return nil, err
	}
	skill, err := c.memory.PutSkill(ctx, &houlev1.PutSkillRequest{ProjectId: c.project.Id, Skill: given, Markdown: content})
	if err != nil {
		return nil, status.Errorf(status.Code(err), "%s: %s", path, rpc.Message(err))
	}
	return skill, nil
}

func (n skillNoun) importAll(ctx context.Context, c *client, args []string) error {
	var stored []*houlev1.Skill
	for _, arg := range args {
		files := skillFilesAt(arg)
		if len(files) == 0 {
			return rpc.Invalid("%s has no %s, nor do its folders.", arg, skillFile)
		}
		for _, file := range files {
			absolute, _ := filepath.Abs(file)
			skill, err := putSkillFile(ctx, c, file, &houlev1.Skill{Name: filepath.Base(filepath.Dir(absolute)), Kind: n.kind})
			if err != nil {
				if len(stored) > 0 {
					tell("Stored the %s before this one.", text.Count(len(stored), n.word))
				}
				return err
			}
			if beside, _ := os.ReadDir(filepath.Dir(file)); len(beside) > 1 && filepath.Base(file) == skillFile {
				tell("Note: only %s is stored. Agents find the files beside it if they are in the repository.", file)
			}
			stored = append(stored, skill)
		}
	}
	return showSkills("Stored", nil, stored...)
}

func skillFilesAt(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	for _, entry := range entries {
		if entry.Name() == skillFile {
			return []string{filepath.Join(path, skillFile)}
		}
		if file := filepath.Join(path, entry.Name(), skillFile); isFile(file) {
			files = append(files, file)
		}
	}
	return files
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (n skillNoun) export(ctx context.Context, c *client, args []string) error {
	names := args[1:]
	if len(names) == 0 {
		list, err := n.all(ctx, c)
		if err != nil {
			return err
		}
		for _, skill := range list.Skills {
			names = append(names, skill.Name)
		}
	}
	var written []*houlev1.Skill
	for _, name := range names {
		found, err := c.memory.GetSkill(ctx, &houlev1.GetSkillRequest{ProjectId: c.project.Id, Name: name})
		if err != nil {
			return err
		}
		folder := filepath.Join(args[0], found.Skill.Name)
		if err := cmp.Or(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, skillFile), []byte(found.Markdown), 0o644)); err != nil {
			return err
		}
		written = append(written, found.Skill)
	}
	return showSkills("Wrote", nil, written...)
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
