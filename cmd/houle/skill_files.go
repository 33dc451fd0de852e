package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc/status"

	"github.com/houle-dev/houle/internal/rpc"
	"github.com/houle-dev/houle/internal/text"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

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
			return rpc.Invalid("%s has no %s, nor do its folders. To import other files, name them: %s", arg, skillFile, filepath.Join(arg, "*.md"))
		}
		for _, file := range files {
			skill, err := putSkillFile(ctx, c, file, &houlev1.Skill{Name: defaultSkillName(file), Kind: n.kind})
			if err != nil {
				if len(stored) > 0 {
					tell("Stored the %s before this one.", text.Count(len(stored), n.word))
				}
				return err
			}
			if beside, _ := os.ReadDir(filepath.Dir(file)); len(beside) > 1 && isSkillFile(file) {
				tell("Note: only %s is stored. Agents find the files beside it if they are in the repository.", file)
			}
			stored = append(stored, skill)
		}
	}
	return showSkills("Stored", nil, stored...)
}

// skillFilesAt returns a file, or the SKILL.md of a folder, or else those of its folders.
func skillFilesAt(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	if own := skillFileIn(path); own != "" {
		return []string{own}
	}
	for _, entry := range entries {
		if file := skillFileIn(filepath.Join(path, entry.Name())); file != "" {
			files = append(files, file)
		}
	}
	return files
}

func skillFileIn(folder string) string {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if isSkillFile(entry.Name()) {
			return filepath.Join(folder, entry.Name())
		}
	}
	return ""
}

// isSkillFile ignores letter case, as the file systems on which many are written do.
func isSkillFile(path string) bool { return strings.EqualFold(filepath.Base(path), skillFile) }

// defaultSkillName is for a file that gives no name: its folder's for a SKILL.md, and otherwise its own.
func defaultSkillName(file string) string {
	if absolute, _ := filepath.Abs(file); isSkillFile(file) {
		return filepath.Base(filepath.Dir(absolute))
	}
	return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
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
